"""Runners and learners in processes of their own."""

import json
import time

import numpy as np
import pytest
import ray
import torch
from mlflow import MlflowClient

from rl_service import UserError, cluster, load_config, train
from rl_service.config.plan import plan_stages
from rl_service.config.schema import Resources
from rl_service.errors import UserCodeError
from rl_service.rllib.supply import IN_FLIGHT
from rl_service.storage import Folder
from rl_service.training.casting import cast_stage
from rl_service.training.league import League
from rl_service.training.roster import Roster
from rl_service.training.run_folder import RunFolder

LAG = 10  # a fragment pays for 4 updates, so unchecked the lag would reach 16


def logged(run, name):
    link = json.loads((run / "run.json").read_text())["mlflow"]
    client = MlflowClient(link["uri"])
    experiment = client.get_experiment_by_name(link["experiment"]).experiment_id
    (found,) = client.search_runs([experiment], f"tags.`rl_service.key` = '{link['key']}'")
    history = sorted(client.get_metric_history(found.info.run_id, name), key=lambda each: each.step)
    return [each.value for each in history]


def notes(folder, kind):
    return [line for file in folder.glob(f"*.{kind}") for line in file.read_text().splitlines()]


def learner_states(run):
    return RunFolder(Folder(run)).load_checkpoint()["roster"]["algorithm"]["learners"]


def networks(state):
    (team,) = state["teams"].values()
    return team["networks"]


def test_runners_keep_the_ratio_and_the_bounds_and_lose_nothing(config, tmp_path):
    run = tmp_path / "run"
    stages = [{"name": "a", "budget": {"env_steps": 512}}, {"name": "b", "keep_replay": True}]
    shared = {"stages": stages, "collection.max_weight_lag": LAG}

    first = train(config, run, overrides={**shared, "resources.env_runners": 2}, quiet=True)

    assert len(list(tmp_path.glob("*.starts"))) == 2
    assert first.env_steps == sum(map(int, notes(tmp_path, "steps")))
    assert first.env_steps == logged(run, "replay/transitions")[-1]
    assert first.updates == (first.env_steps - 64) // 8
    assert 0 < max(logged(run, "async/weight_lag")) <= LAG
    assert 0 < max(logged(run, "async/queued_fragments")) <= 2 * IN_FLIGHT
    assert min(logged(run, "async/queued_bytes")) > 0
    assert set(logged(run, "async/dropped_fragments")) == {0}
    assert set(logged(run, "async/healthy_runners")) == {2}

    later = {"resources": {"env_runners": 1, "learners": 1}, "budget.env_steps": 2048}
    second = train(config, run, overrides=shared | later, resume=True, quiet=True)

    assert second.env_steps == sum(map(int, notes(tmp_path, "steps"))) >= 2048
    assert second.env_steps == logged(run, "replay/transitions")[-1]
    assert second.updates == (second.env_steps - 64) // 8
    starts = notes(tmp_path, "starts")
    assert len(set(starts)) == len(starts) >= second.episodes


def test_an_exception_in_a_remote_env_shows_its_own_traceback(config, tmp_path):
    changes = {"env_args.fail": True, "resources.env_runners": 1}
    with pytest.raises(UserCodeError, match=r'(?s)user_game.py", line \d+, in step.*no such gear'):
        train(config, tmp_path / "run", overrides=changes, quiet=True)
    (started,) = tmp_path.glob("*.starts")
    assert time.time() - started.stat().st_mtime < 20  # RLlib would sleep for 60 s, and try again


def test_two_learners_stay_identical_and_resume(config, tmp_path):
    run, changes = tmp_path / "run", {"resources.learners": 2, "algorithm.name": "per_matd3"}
    train(config, run, overrides=changes, quiet=True)
    before = learner_states(run)
    summary = train(
        config, run, overrides={**changes, "budget.env_steps": 2048}, resume=True, quiet=True
    )
    first, second = learner_states(run)

    np.testing.assert_equal(networks(first), networks(second))
    weight = next(name for name in networks(first) if name.endswith("weight"))
    assert (networks(first)[weight] != networks(before[0])[weight]).any()
    replays = [each["trainer"]["replay"] for each in (first, second)]
    assert [each["links"]["stepped"].sum() for each in replays] == [summary.env_steps / 2] * 2
    assert (replays[0]["links"]["rewards"] != replays[1]["links"]["rewards"]).any()

    with pytest.raises(UserError, match="saved by 2 learners"):
        train(config, run, overrides={"algorithm.name": "per_matd3"}, resume=True, quiet=True)


@pytest.mark.parametrize(
    ("resources", "message"),
    [
        ({"env_runners": 3}, "needs 3 CPUs, and the cluster has 2"),
        ({"env_runners": 1, "learners": 1, "threads": 2}, "needs 3 CPUs"),
        ({"gpus": 4}, "4 GPUs, and the cluster has"),
    ],
)
def test_asking_for_too_much_is_refused_before_anything_is_written(
    config, tmp_path, resources, message
):
    with pytest.raises(UserError, match=message):
        train(config, tmp_path / "run", overrides={"resources": resources}, quiet=True)
    assert not (tmp_path / "run").exists()


def test_a_cluster_that_can_grow_is_waited_for(user_folder, monkeypatch):
    said = []

    def give_up(message, need):
        said.append(message % need)
        if len(said) == 2:
            raise KeyboardInterrupt

    monkeypatch.setenv(cluster.AUTOSCALING_VARIABLE, "1")
    monkeypatch.setattr(cluster, "_REMINDER_SECONDS", 1)
    monkeypatch.setattr(cluster.log, "warning", give_up)
    with pytest.raises(KeyboardInterrupt):
        cluster.require_resources(Resources(env_runners=5))
    assert said == ["Waiting for the autoscaler: the run needs 5 CPUs, and the cluster has 2"] * 2
    assert {each["state"] for each in ray.util.placement_group_table().values()} == {"REMOVED"}


def first_weights(config, resources):
    """After the first updates, which follow from the same fragments on any device."""
    settings = {"name": "maddpg", "precision": "fp32"}  # it draws no noise on the device
    config = load_config(config, {f"algorithm.{key}": value for key, value in settings.items()})
    cast = cast_stage(config, plan_stages(config)[0], trust_code=False)
    roster = Roster(config, resources, League(0))
    try:
        roster.enter(cast)
        while not roster.algorithm.pace.updates:
            roster.algorithm.train()
        (device,) = roster.algorithm.on_learners(lambda each: each.trainer.replay.device.type)
        return device, roster.learning_policy(cast).weights
    finally:
        roster.close()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("learners", [0, 1])
def test_a_gpu_learner_agrees_with_the_cpu(config, learners):
    _, expected = first_weights(config, Resources())
    device, found = first_weights(config, Resources(learners=learners, gpus=1))
    assert device == "cuda"
    for name, values in expected.items():
        np.testing.assert_allclose(found[name], values, atol=1e-4, err_msg=name)
