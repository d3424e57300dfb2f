import json
import shlex
import shutil

import pytest
import yaml
from mlflow import MlflowClient

from rl_service import UserError, evaluate, load_policy, train
from rl_service.games import game_facts
from rl_service.matches import play
from rl_service.seating import alone
from rl_service.seeds import Purpose
from tests.rl_service import probes


def test_updates_follow_the_steps_after_the_warm_up(teaming_run):
    summary = json.loads((teaming_run / "summary.json").read_text())
    assert summary["env_steps"] == 4096
    assert summary["updates"] == (4096 - 256) // 32
    assert summary["train_seconds"] > 0


def test_the_kept_policy_is_the_one_that_validated_best(tiny_teaming, tmp_path):
    jumpy = {"validation.every_steps": 512, "algorithm.actor_learning_rate": 0.05}
    summary = train(tiny_teaming, tmp_path, overrides=jumpy, quiet=True)
    returns = [point.mean_return for point in summary.curve]
    assert returns[-1] < max(returns)

    policy = load_policy(tmp_path)
    again = play(
        policy.env,
        game_facts(policy.env),
        sides={"red": policy},
        opponents={"blue": alone("minmax")},
        episodes=8,
        seed=(0, Purpose.VALIDATION),
    )
    assert again.metric("mean_return", ["red"]) == max(returns)
    assert evaluate(policy, episodes=8).mean_return not in returns  # those are other episodes


def test_mlflow_gets_a_parent_run_and_a_nested_run_for_each_stage(
    tiny_teaming, tmp_path, tracking_uri
):
    ramp = {
        "name": "radar",
        "ramp": {"env_args.blue.radar_range_m": [44000, 50000]},
        "budget": {"env_steps": 1024},
    }
    changes = {"stages": [ramp], "seed": 3, "tracking.experiment": "nested"}
    train(tiny_teaming, tmp_path / "run", overrides=changes, quiet=True)

    client = MlflowClient(tracking_uri)
    found = client.search_runs([client.get_experiment_by_name("nested").experiment_id])
    runs = {run.info.run_name: run for run in found}
    parent = runs.pop("run")
    assert parent.data.params["seed"] == "3"
    assert parent.data.params["algorithm.batch_size"] == "32"
    assert "version.torch" in parent.data.params
    assert {"validation/outcome/loss", "learner/red/critic_loss"} <= set(parent.data.metrics)
    saved = client.download_artifacts(parent.info.run_id, "policy", str(tmp_path))
    assert load_policy(saved).digest == load_policy(tmp_path / "run").digest
    assert {name: run.data.params["env_args.blue.radar_range_m"] for name, run in runs.items()} == {
        "radar 44000": "44000",
        "radar 50000": "50000",
    }
    assert {run.data.tags["mlflow.parentRunId"] for run in runs.values()} == {parent.info.run_id}


def test_the_command_trains_quietly_beside_a_users_own_packages_and_leaves_home_alone(
    cli, tmp_path, monkeypatch
):
    home, project = tmp_path / "home", tmp_path / "my 项目"
    home.mkdir()
    (project / "envs").mkdir(parents=True)
    shutil.copy(probes.__file__, project / "envs/__init__.py")
    (project / "policies.py").write_text("raise SystemExit('not ours')\n")
    (project / "game.py").write_text("from envs import Chain as make\n")
    config = {"env": "game.py:make", "budget": {"env_steps": 1100}}
    (project / "chain.yaml").write_text(yaml.safe_dump(config))
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.delenv("MLFLOW_TRACKING_URI")

    done = cli("train", "chain.yaml", "--out", "runs/first", cwd=project)
    where, ui, *progress, last = done.stderr.splitlines()
    assert where == f"Run: {project}/runs/first"
    assert f"sqlite:///{project}/runs/mlflow.db" in shlex.split(ui)
    assert all(" steps | " in line for line in progress)
    assert last.startswith("Trained for 1,1")
    assert not done.stdout
    assert not list(home.iterdir())


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("nan", ["red_0", "step 2", "NaN"]),
        ("reward", ["red_0", "step 2", "reward"]),
        ("shape", ["red_0", "step 2", "(4,)"]),
        ("unbounded", ["red_0", "bound"]),
    ],
)
def test_a_faulty_env_stops_training_with_the_agent_and_the_step(quick_cli, tmp_path, fault, words):
    config = {"env": probes.named(probes.Faulty), "env_args": {"fault": fault}}
    (tmp_path / "faulty.yaml").write_text(yaml.safe_dump(config))
    error = quick_cli("train", tmp_path / "faulty.yaml", "--out", tmp_path / "run", code=2).stderr
    assert all(word.lower() in error.lower() for word in words), error
    assert "Traceback" not in error


def test_an_exception_in_an_env_keeps_its_own_traceback(tmp_path):
    config = {"env": probes.named(probes.Faulty), "env_args": {"fault": "raises"}}
    with pytest.raises(KeyError, match="the rudder is missing") as raised:
        train(config, tmp_path, quiet=True)
    assert raised.traceback[-1].path.name == "probes.py"


def test_a_run_that_ends_in_a_handicapped_stage_is_still_judged_on_its_own_game(
    tiny_teaming, tmp_path
):
    alone = {"name": "alone", "env_args": {"wingmen": 0}, "budget": {"env_steps": 10**6}}
    train(tiny_teaming, tmp_path, overrides={"stages": [alone, {"name": "team"}]}, quiet=True)
    with pytest.raises(UserError, match="does not fit"):
        evaluate(tmp_path, episodes=1)
    assert evaluate(tmp_path, episodes=1, overrides={"env_args.wingmen": 0}).episodes == 1
