import csv
import json
import shutil
from xml.etree import ElementTree

import pytest
import yaml

from rl_service import UserError, compare, train
from rl_service.comparison.results import curve_fall, curve_mean, first_reaching, learning_curve
from rl_service.comparison.study import load_study, plan_trials
from rl_service.comparison.trials import Worker
from rl_service.config import preset_names
from rl_service.storage import Folder
from rl_service.training.record import CurvePoint
from tests.rl_service import duel

ODD_NAME = "no <b>$learning$ | 学"
STUDY = {
    "base": {**duel.QUICK, "opponents": "random"},
    "seeds": 2,
    "env_steps": 512,
    "curve_points": 4,
    "threshold": 0.95,
    "evaluation": {"opponent": "idle", "episodes": 40},
    "set": {"validation.opponents": "idle"},
    "cross_play_episodes": 40,
    "measures": {
        "length": {"metric": "mean_length"},
        "against sharp": {"opponent": duel.SHARP, "episodes": 5},
    },
    "variants": [
        {"name": "learning"},
        {"name": ODD_NAME, "set": {"algorithm": {"warmup_steps": 10_000}}},
    ],
}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    return folder, compare(STUDY, folder, workers=0, quiet=True)


def plan(study, tmp_path, scale=1, overrides=()):
    return plan_trials(load_study(study, overrides), "test", Folder(tmp_path), tmp_path, scale)


def test_tells_a_variant_that_learns_from_one_that_does_not(finished):
    result = finished[1]
    good, bad = result.variants
    assert min(good.scores) > 0.9 > bad.iqm  # one untrained seed may lean the right way
    assert good.interval[0] <= good.iqm <= good.interval[1] <= 1
    assert good.differences[ODD_NAME].iqm == pytest.approx(good.iqm - bad.iqm)
    assert good.env_steps == bad.env_steps == [512, 512]
    assert all(0 < steps <= 512 for steps in good.steps_to_threshold)
    assert all(good.seconds_to_threshold) and good.curve[-1].iqm > 0.9
    assert result.cross_play["learning"][ODD_NAME].iqm > 0.8
    assert result.cross_play[ODD_NAME]["learning"].iqm < 0.2
    assert result.cross_play_of_columns[ODD_NAME]["learning"].iqm > 0.8


def test_measures_score_the_same_runs_in_other_ways(finished):
    good = {name: each.variants[0] for name, each in finished[1].measures.items()}
    assert good["length"].scores == [3, 3] and good["against sharp"].scores == [0, 0]
    assert good["mean of the curve"].differences[ODD_NAME].iqm > 0
    for side in ("left", "right"):  # it beats the other variant, and ties with itself
        assert 0.4 < good[f"cross-play as {side}"].iqm <= 0.5
    assert "| against sharp" in (finished[0] / "report.md").read_text(encoding="utf-8")


def test_a_stage_is_scored_as_it_ended_and_can_play_itself(tmp_path):
    stages = [
        {"name": "waiting", "algorithm": {"warmup_steps": 10_000}, "budget": {"env_steps": 64}},
        {"name": "learning"},
    ]
    study = {
        "base": {**duel.QUICK, "stages": stages},
        "seeds": 1,
        "metric": "mean_return",
        "evaluation": {"stage": "learning", "opponent": "itself", "episodes": 20},
        "measures": {"early": {"stage": "waiting"}},
        "variants": [{"name": "both"}],
    }
    result = compare(study, tmp_path, workers=0, quiet=True)
    assert result.measures["early"].variants[0].iqm < -0.8 < -0.4 < result.variants[0].iqm
    score = json.loads((tmp_path / "runs/both-seed-0/score.json").read_text())
    assert score["opponents"] == {"right": "itself"} and score["team_returns"]["right"] > -0.4


def test_writes_tables_and_plots_in_which_names_stay_text(finished):
    folder, result = finished
    with (folder / "scores.csv").open(encoding="utf-8") as file:
        rows = [(row["variant"], float(row["win_rate"])) for row in csv.DictReader(file)]
    assert rows == [(each.name, score) for each in result.variants for score in each.scores]
    assert r"no \<b>\$learning\$ \| 学" in (folder / "report.md").read_text(encoding="utf-8")
    for name in ("curves.svg", "scores.svg"):
        assert ODD_NAME in ElementTree.parse(folder / name).getroot().itertext()
    assert not list(folder.rglob("checkpoints/*"))


def test_resumes_as_ray_tasks_and_repeats_only_what_is_missing(finished, tmp_path, quick_cli):
    out = shutil.copytree(finished[0], tmp_path / "out")
    shutil.rmtree(out / "runs/learning-seed-1")
    kept = (out / "runs/learning-seed-0/summary.json").read_bytes()
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(STUDY))
    done = quick_cli("compare", tmp_path / "study.yaml", "--out", out, "--json")
    assert "4 runs, of which 3 are done" in done.stderr
    assert [
        (v["name"], v["scores"], tuple(v["interval"])) for v in json.loads(done.stdout)["variants"]
    ] == [(each.name, each.scores, each.interval) for each in finished[1].variants]
    assert (out / "runs/learning-seed-0/summary.json").read_bytes() == kept


def test_another_evaluation_scores_again_and_other_settings_are_refused(finished, tmp_path):
    out = shutil.copytree(finished[0], tmp_path / "out")
    harder = {"evaluation.opponent": duel.SHARP, "cross_play_episodes": None}
    good = compare(STUDY, out, workers=0, overrides=harder, quiet=True).variants[0]
    assert good.scores == [0, 0] and good.train_seconds == finished[1].variants[0].train_seconds
    with pytest.raises(UserError, match="env_steps was 512 and is now 1024"):
        compare(STUDY, out, scale=2)


def test_one_variant_plays_another_and_a_failure_spares_the_rest(tmp_path, quick_cli):
    variants = [
        {"name": "first"},
        {"name": "broken", "set": {"env_args.breaks_at": 10}},
        {"name": "second", "set": {"opponents": "variant:first"}},
        {"name": "orphan", "set": {"opponents": "variant:broken"}},
    ]
    study = {**STUDY, "seeds": 1, "env_steps": 128, "curve_points": 1, "variants": variants}
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(study))
    arguments = [tmp_path / "study.yaml", "--out", tmp_path, "--workers", 0, "--json"]
    done = quick_cli("compare", *arguments, code=2)
    result = json.loads(done.stdout)
    assert [each["name"] for each in result["variants"]] == ["first", "second"]
    assert "the duel broke" in result["failures"][0] and "did not finish" in result["failures"][1]
    summary = json.loads((tmp_path / "runs/second-seed-0/summary.json").read_text())
    assert summary["stages"][0]["opponents"] == [str(tmp_path / "runs/first-seed-0")]


def test_a_study_that_names_code_does_not_thereby_trust_an_opponents(tmp_path):
    (tmp_path / "net.py").write_text("import torch\nmake = lambda i, o, _: torch.nn.Linear(i, o)")
    own_network = {"algorithm.network": f"{tmp_path}/net.py:make", "budget.env_steps": 128}
    train(duel.QUICK, tmp_path / "theirs", overrides=own_network, quiet=True)
    second = {
        "set": {"opponents": "variant:first"},
        "evaluation": {"opponent": f"{tmp_path}/theirs"},
    }
    variants = [{"name": "first"}, {"name": "second", **second}]
    study = {**STUDY, "seeds": 1, "env_steps": 128, "curve_points": 1, "variants": variants}
    (failure,) = compare(study, tmp_path / "out", workers=0, quiet=True).failures
    assert failure.startswith("second") and "--trust-code" in failure


def test_stock_ppo_gets_the_same_budget_curve_and_score(tmp_path):
    small = {"train_batch_size_per_learner": 64, "minibatch_size": 64, "num_epochs": 1}
    study = {
        "base": {"env": "teaming", "env_args": {"max_steps": 5}},
        "variants": [{"name": "PPO", "stock_ppo": small}],
        "evaluation": {"episodes": 2},
    }
    changes = {"seeds": 1, "env_steps": 128, "metric": "mean_return"}
    (ppo,) = compare(study, tmp_path, overrides=changes, workers=0, quiet=True).variants
    assert [each.env_steps for each in ppo.curve] == [64, 128]
    assert ppo.curve[0].iqm != ppo.curve[1].iqm
    with pytest.raises(UserError, match=r"variant 'PPO': stock_ppo: .*'gama'"):
        compare(study, tmp_path / "other", overrides={"variants.0.stock_ppo.gama": 1})


def test_one_option_scales_every_budget_and_schedule(tmp_path):
    stages = [{"name": "a", "budget": {"env_steps": 100}}, {"name": "b", "budget": {"minutes": 1}}]
    changes = {"set.stages": stages, "set.algorithm.anneal_steps": 500}
    config = plan(STUDY, tmp_path, 10, changes)[0].config
    assert (config.budget.env_steps, config.budget.minutes) == (5120, None)
    assert (config.stages[0].budget.env_steps, config.stages[1].budget.minutes) == (1000, 10)
    assert (config.algorithm.anneal_steps, config.validation.every_steps) == (5000, 1280)
    assert config.algorithm.hidden == duel.QUICK["algorithm"]["hidden"]


def test_files_are_found_beside_the_study(tmp_path):
    shutil.copy(duel.__file__, tmp_path / "game.py")
    (tmp_path / "base.yaml").write_text("env: game.py:Duel")
    variants = [{"name": "a", "base": "base.yaml"}, {"name": "b", "base": {"env": "game.py:Duel"}}]
    envs = {trial.config.env for trial in plan({"variants": variants}, tmp_path)}
    assert envs == {f"{tmp_path}/game.py:Duel"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seed": 3}, "seed: unknown key. Did you mean 'seeds'"),
        ({"variants.1.name": "Learning!"}, "would share a folder"),
        ({"base": None}, "'learning' has no base"),
        ({"base": "teeming"}, "Did you mean 'teaming'"),
        ({"set.seed": 1}, "the study chooses it"),
        ({"variants.1.set.algorithm.gama": 1}, "variant 'no .*gama: unknown key.*'gamma'"),
        ({"variants.1.set.algorithm.name": "dqn"}, "variant 'no .*needs discrete actions"),
        ({"variants.0.set.opponents": "variant:later"}, "no variant of that name comes before"),
        ({"evaluation.opponent": None}, "name who plays team right"),
        ({"evaluation.opponent": "idel"}, "Did you mean 'idle'"),
        ({"measures.length.opponent": "idel"}, "Did you mean 'idle'"),
        ({"measures.length.stage": "mian"}, "measures.length.stage: .*Did you mean 'main'"),
        ({"evaluation.opponent": "itself"}, "never trains team right"),
        ({"measures.mean of the curve": {}}, "rename yours"),
    ],
)
def test_mistakes_are_named_before_anything_is_written(tmp_path, changes, message):
    with pytest.raises(UserError, match=message):
        compare(STUDY, tmp_path / "out", overrides=changes)
    assert not (tmp_path / "out").exists()


def test_a_study_file_is_read_as_strictly_as_a_config(tmp_path, quick_cli):
    (tmp_path / "study.yaml").write_text("seeds: 1\nseeds: 2\n")
    assert "on line 1 and on line 2" in quick_cli("compare", tmp_path / "study.yaml", code=2).stderr


@pytest.mark.parametrize("name", preset_names("studies"))
def test_the_shipped_studies_hold_together(name, tmp_path):
    trials = plan(name, tmp_path, overrides={"seeds": 1})
    assert len({trial.config.budget for trial in trials}) == 1
    for trial in trials:
        Worker(trust_code=False, keep_checkpoints=False).check(trial)


def test_curves_meet_on_one_grid_and_thresholds_count_the_first_crossing():
    def curve(*points):
        return [CurvePoint(env_steps=n, seconds=n / 10, stage="", mean_return=y) for n, y in points]

    early, late = curve((0, 0), (10, 4)), curve((0, 0), (5, 3), (20, 0))
    bands = learning_curve([early, late], "mean_return")
    assert [(each.env_steps, each.iqm) for each in bands] == [(0, 0), (10, 3), (20, 2)]
    assert first_reaching(late, "mean_return", 3).env_steps == 5
    assert first_reaching(late, "mean_return", 3.5) is None
    assert curve_mean(early, "mean_return", 20) == 3 and curve_mean(late, "mean_return", 20) == 1.5
    assert (curve_fall(early, "mean_return"), curve_fall(late, "mean_return")) == (0, 3)
