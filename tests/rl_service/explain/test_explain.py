import json
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer
from typer.testing import CliRunner

import rl_service.explain
from explainers.tracks import read_tracks
from rl_service.commands.explain import explain as command
from rl_service.episodes import recorder
from rl_service.errors import UserError
from rl_service.storage import Folder
from rl_service.tracking import Tracker, destination_for
from tests.rl_service.explain.toys import Approach, Signals, record

explain = partial(rl_service.explain.explain, workers=0, track=False, trust_code=True)


def table(summary, name):
    return pd.read_parquet(Path(summary.tables, name))


def run_command(*arguments):
    app = typer.Typer()
    app.command()(command)
    flags = ["--workers", "0", "--no-track", "--trust-code"]
    return CliRunner().invoke(app, [*map(str, arguments), *flags])


@pytest.fixture
def approach(tmp_path, monkeypatch):
    """Six episodes in three shards."""
    monkeypatch.setattr(recorder, "SHARD_EPISODES", 2)
    return record(tmp_path / "episodes", Approach(3), 6)


def test_a_turn_is_put_down_to_the_feature_that_causes_it(approach):
    summary = explain(approach)
    assert (summary.episodes_explained, summary.key_decisions) == (6, 6)
    for decision in table(summary, "decisions").itertuples():
        assert 20 <= decision.step <= 22
        assert decision.sentence == (
            f"At {decision.step} s runner went from straight to left turn, mainly because the "
            f"gate came {0.2 * decision.step:.2g} km closer "
            f"(now {10 - 0.2 * decision.step:.2g} km)."
        )
    for _, causes in table(summary, "contributions").groupby("episode_id"):
        assert list(causes.feature) == ["gap", "wind"]
        np.testing.assert_allclose(causes["values"].iloc[0], [0.1, 0], atol=1e-6)
        assert causes.share.sum() == pytest.approx(1, abs=1e-5)


def test_the_ranking_estimates_the_sum_over_all_steps(approach):
    def ranking(**settings):
        return json.loads(Path(explain(approach, **settings).ranking).read_text())["teams"]["home"]

    # In each episode the gap moves the turn once, by a quarter of its range.
    steps = pd.read_parquet(approach / "steps")
    expected = 6 * 0.25 / (len(steps) - 2 * 6)
    whole = ranking(ranking_steps=100)
    assert [each["name"] for each in whole["features"][:2]] == ["gap", "wind"]
    assert whole["features"][0]["importance"] == pytest.approx(expected, rel=1e-4)
    assert whole["check"][0]["top"] > 1.3 * whole["check"][0]["random"]
    sampled = ranking(ranking_steps=20)
    assert sampled["steps_sampled"] == 6 * 20
    wind = {each["name"]: each["importance"] for each in sampled["features"]}["wind"]
    assert wind == pytest.approx(whole["features"][1]["importance"], rel=0.1)


def test_choices_are_explained_by_margins_patches_and_masks(tmp_path):
    summary = explain(record(tmp_path, Signals(1), 1))
    assert list(table(summary, "decisions").sentence) == [
        "At step 10 driver went from wait to go, mainly because the top right of image.0 changed.",
        "At step 25 driver went from go to wait, because go was no longer allowed.",
    ]
    first = table(summary, "contributions").query("step == 10")
    assert list(first.feature) == ["image.0, top right", "clock"]
    np.testing.assert_allclose(np.stack(first["values"]), [[3], [0.1]], rtol=1e-5)
    with pytest.raises(UserError, match="signals has no tracks"):
        explain(tmp_path, acmi=True)


def test_baselines_groups_and_held_features_each_get_their_own_tables(approach):
    held = explain(approach, hold=["ga*"])
    assert set(table(held, "contributions").feature) == {"wind"}
    assert "not held barely changed" in table(held, "decisions").sentence[0]
    grouped = explain(approach, group_by="subject", groups={"mine": ["gap", "last_action"]})
    assert set(table(grouped, "contributions").feature) == {"mine", "weather"}
    assert "on average" in table(explain(approach, baseline="background"), "decisions").sentence[0]
    assert len(list((approach / "explanation" / "tables").iterdir())) == 3


def test_only_new_or_unfinished_shards_are_explained(approach):
    first = explain(approach)
    next(Path(first.tables, "contributions").iterdir()).unlink()
    record(approach, Approach(1), 1, seed=1)
    second = explain(approach)
    assert (second.episodes_explained, second.episodes_skipped, second.key_decisions) == (3, 4, 7)
    assert table(second, "contributions").episode_id.nunique() == 7


def test_the_command_names_a_damaged_file_and_does_the_rest(approach):
    shard = next((approach / "steps").iterdir())
    shard.write_bytes(shard.read_bytes()[:-20])
    result = run_command(approach, "--json")
    assert result.exit_code == 2
    assert shard.name in result.stderr
    summary = json.loads(result.stdout)
    assert summary["episodes_explained"] == 4
    assert shard.name in Path(summary["report"]).read_text()


def test_a_moved_folder_is_explained_through_a_uri_and_exported(approach, tmp_path):
    moved = Path(shutil.move(approach, tmp_path / "moved"))
    result = run_command(moved.as_uri(), "--out", (tmp_path / "out").as_uri(), "--acmi")
    assert result.exit_code == 0, result.output
    files = list(tmp_path.glob("out/acmi/*/*.acmi"))
    assert len(files) == 6
    (track,) = read_tracks(files[0])
    np.testing.assert_allclose(np.linalg.norm(np.diff(track.position_m, axis=0), axis=1), 100, 0.01)
    assert "Label=left_turn" in files[0].read_text()
    assert "Event=Bookmark|1|At 2" in files[0].read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hold": ["wnd"]}, "no feature matches 'wnd'; the nearest are wind"),
        ({"hold": ["*"]}, "every feature is held"),
        ({"evaluations": 1}, "evaluations: .* 64"),
        ({"baseline": "zero"}, "baseline: .*'manoeuvre'"),
        ({"show": ["abc"]}, "no explained episode has the id abc"),
        ({"trust_code": False}, "--trust-code"),
    ],
)
def test_bad_requests_are_refused(approach, options, message):
    with pytest.raises(UserError, match=message):
        explain(approach, **options)


def test_a_folder_without_episodes_is_refused(tmp_path):
    with pytest.raises(UserError, match="holds no episodes"):
        explain(tmp_path)


def test_ray_and_mlflow_get_new_work_only(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "SHARD_EPISODES", 2)
    run = Folder(tmp_path / "run")
    destination = destination_for(run, "toys")
    with Tracker(destination, run) as tracker:
        tracker.start("training", "training", params={})
    link = {"uri": destination.uri, "experiment": "toys", "key": "training"}
    episodes = record(tmp_path / "episodes", Approach(2), 4, mlflow=link)
    monkeypatch.delenv("MLFLOW_TRACKING_URI")  # the episodes know where their run is tracked
    damaged = episodes / "steps" / "damaged.parquet"
    damaged.write_text("PAR1")

    on_ray = explain(episodes, workers=1, track=True)
    assert [str(damaged) in problem for problem in on_ray.problems] == [True]
    damaged.unlink()
    here = explain(episodes, tmp_path / "here")
    pd.testing.assert_frame_equal(table(on_ray, "contributions"), table(here, "contributions"))
    monkeypatch.setattr("rl_service.cluster.ray_session", None)
    assert explain(episodes, workers=None, track=True).episodes_skipped == 4

    from rl_service.tracking.delivery import MlflowClient

    client = MlflowClient(destination.uri)
    explanation, training = client.search_runs(
        [client.get_experiment_by_name("toys").experiment_id]
    )
    assert explanation.data.tags["mlflow.parentRunId"] == training.info.run_id
    assert explanation.data.metrics["key_decisions"] == 4
    artifacts = [Path(each.path).suffix for each in client.list_artifacts(explanation.info.run_id)]
    assert sorted(artifacts) == [".html", ".json", ".parquet", ".parquet"]


def test_one_shard_starts_no_ray_unless_asked(tmp_path, monkeypatch):
    monkeypatch.setattr("rl_service.cluster.ray_session", None)
    assert explain(record(tmp_path, Approach(2), 2), workers=None).episodes_explained == 2


def test_a_killed_run_and_overlapping_runs_leave_each_result_once(tmp_path, monkeypatch):
    monkeypatch.setattr(recorder, "SHARD_EPISODES", 1)
    episodes = record(tmp_path, Approach(10), 60)
    code = (
        "import sys, rl_service.explain as e;"
        "e.explain(sys.argv[1], workers=0, track=False, trust_code=True)"
    )

    def finished():
        return len(list(episodes.glob("explanation/tables/*/episodes/*.parquet")))

    def start_and_await_progress():
        before = finished()
        process = subprocess.Popen([sys.executable, "-c", code, episodes])
        while finished() == before and process.poll() is None:
            time.sleep(0.002)
        return process

    killed = start_and_await_progress()
    killed.kill()
    killed.wait()
    assert 0 < finished() < 60
    rival = start_and_await_progress()
    summary = explain(episodes)
    assert rival.wait() == 0
    assert 0 < summary.episodes_explained < 60
    assert table(summary, "decisions").episode_id.value_counts().tolist() == [1] * 60
