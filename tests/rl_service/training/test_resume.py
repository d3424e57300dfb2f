import contextlib
import json
import multiprocessing
import os
import random
import resource
import signal
import time

import numpy as np
import pytest
from mlflow import MlflowClient

from policies.errors import LearningError
from policies.trainer import Trainer
from rl_service import UserError, load_config, load_policy, train
from rl_service.errors import Interrupted
from rl_service.storage import Folder
from rl_service.training.run_folder import RunFolder
from rl_service.trees import mapped
from tests.rl_service import probes

# Everything that a checkpoint must hold is in play: priorities, a ring that wraps, and two stages.
EVERYTHING = {
    "algorithm.name": "per_matd3",
    "algorithm.normalise": True,
    "env_args.max_steps": 20,
    "replay.capacity": 2000,
    "validation.every_steps": 1024,
    "opponents": ["random", "minmax"],
    "stages": [{"name": "a", "budget": {"env_steps": 1500}}, {"name": "b", "keep_replay": True}],
}
CHAIN = {
    "env": probes.named(probes.Chain),
    "algorithm": {"hidden": [8], "batch_size": 8, "steps_per_update": 64, "warmup_steps": 64},
    "collection": {"worlds": 4, "fragment_steps": 16},
    "validation": {"episodes": 2},
    "budget": {"env_steps": 512},
}


def learning_state(run):
    state = RunFolder(Folder(run)).load_checkpoint()["roster"]
    return mapped(state, lambda leaf: leaf.tobytes() if isinstance(leaf, np.ndarray) else leaf)


def checkpoints(run):
    return sorted((run / "checkpoints").glob("*.safetensors"))


def stop_after(env_steps, number):
    return lambda point: point.env_steps >= env_steps and signal.raise_signal(number)


def test_the_seed_decides_the_weights(tiny_teaming, teaming_run, tmp_path):
    for seed in (0, 1):
        train(tiny_teaming, tmp_path / str(seed), overrides={"seed": seed}, quiet=True)
    assert learning_state(tmp_path / "0") == learning_state(teaming_run)
    assert load_policy(tmp_path / "1").digest != load_policy(teaming_run).digest


@pytest.mark.parametrize(
    "changes",
    [
        EVERYTHING,
        {"env": "dogfight", "algorithm.name": "dddqn", "validation.every_steps": 1024, "frames": 2},
    ],
    ids=["teaming", "dogfight"],
)
def test_a_run_stopped_by_signals_and_resumed_equals_an_unbroken_one(
    tiny_teaming, changes, tmp_path, tracking_uri
):
    config = load_config(tiny_teaming, {**changes, "tracking.experiment": tmp_path.name})
    unbroken, broken = tmp_path / "unbroken", tmp_path / "broken"
    whole = train(config, unbroken, quiet=True)
    for env_steps, number in ((1000, signal.SIGINT), (3000, signal.SIGTERM)):
        with pytest.raises(Interrupted, match="--resume"):
            train(config, broken, resume=True, on_validation=stop_after(env_steps, number))
        saved = json.loads((broken / "summary.json").read_text())
        assert saved["status"] == "interrupted"
        assert env_steps <= saved["env_steps"] < whole.env_steps
    pieced = train(config, broken, resume=True, quiet=True)

    assert learning_state(broken) == learning_state(unbroken)
    assert load_policy(broken).digest == load_policy(unbroken).digest
    assert [p.mean_return for p in pieced.curve] == [p.mean_return for p in whole.curve]
    client = MlflowClient(tracking_uri)
    runs = client.search_runs([client.get_experiment_by_name(tmp_path.name).experiment_id])
    assert len(runs) == 2 * (1 + len(whole.stages))
    assert {run.info.status for run in runs} == {"FINISHED"}


def test_a_finished_run_goes_on_under_a_larger_budget(tmp_path):
    train(CHAIN, tmp_path, quiet=True)
    longer = train(CHAIN, tmp_path, overrides={"budget.env_steps": 1024}, resume=True, quiet=True)
    assert longer.env_steps == 1024


def test_a_folder_that_holds_a_run_is_refused_and_left_alone(tiny_teaming, teaming_run):
    before = load_policy(teaming_run).digest
    with pytest.raises(UserError, match="already holds a run"):
        train(tiny_teaming, teaming_run)
    with pytest.raises(UserError, match=r"algorithm.gamma was 0.99 and is now 0.5"):
        train(tiny_teaming, teaming_run, overrides={"algorithm.gamma": 0.5}, resume=True)
    assert load_policy(teaming_run).digest == before


def test_a_users_own_config_file_is_not_overwritten(tmp_path):
    (tmp_path / "config.yaml").write_text("mine")
    with pytest.raises(UserError, match=r"overwrite its config\.yaml"):
        train(CHAIN, tmp_path)
    assert (tmp_path / "config.yaml").read_text() == "mine"


def test_a_warm_start_begins_with_the_other_runs_actor(tiny_teaming, teaming_run, tmp_path):
    changes = {"warm_start": str(teaming_run), "seed": 5, "budget.env_steps": 512}
    train(tiny_teaming, tmp_path, overrides=changes, quiet=True)
    assert load_policy(tmp_path).digest == load_policy(teaming_run).digest


def test_old_checkpoints_go_and_a_truncated_one_is_passed_over(tmp_path, caplog):
    often = load_config(CHAIN, {"checkpoints.every_seconds": 1e-9})
    train(often, tmp_path, quiet=True)
    _, newest = checkpoints(tmp_path)
    assert int(newest.stem) > 8
    os.truncate(newest, newest.stat().st_size // 2)
    summary = train(often, tmp_path, overrides={"budget.env_steps": 640}, resume=True, quiet=True)
    assert summary.env_steps == 640
    assert f"{newest} is damaged" in caplog.text


def test_with_every_checkpoint_damaged_nothing_is_overwritten(tmp_path):
    train(CHAIN, tmp_path, quiet=True)
    (only,) = checkpoints(tmp_path)
    only.write_bytes(only.read_bytes()[:-8] + b"12345678")
    with pytest.raises(UserError, match="is damaged"):
        train(CHAIN, tmp_path, resume=True)
    assert checkpoints(tmp_path) == [only]


def test_a_write_that_fails_is_named_and_the_last_checkpoint_survives(tmp_path, monkeypatch):
    train(CHAIN, tmp_path, quiet=True)
    (good,) = checkpoints(tmp_path)
    longer = load_config(CHAIN, {"budget.env_steps": 2048})
    save = RunFolder.save_checkpoint

    def save_on_a_small_disk(*arguments):
        limits = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.setrlimit(resource.RLIMIT_FSIZE, (good.stat().st_size, limits[1]))
        try:
            save(*arguments)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    with monkeypatch.context() as patch:
        patch.setattr(RunFolder, "save_checkpoint", save_on_a_small_disk)
        with pytest.raises(UserError, match=r"cannot write .*checkpoints.*too large"):
            train(longer, tmp_path, resume=True, quiet=True)
    assert list((tmp_path / "checkpoints").iterdir()) == [good]
    assert train(longer, tmp_path, resume=True, quiet=True).env_steps == 2048


def test_a_loss_that_turns_nan_is_named_and_the_last_checkpoint_survives(tmp_path, monkeypatch):
    train(CHAIN, tmp_path, quiet=True)
    (good,) = checkpoints(tmp_path)
    longer = load_config(CHAIN, {"budget.env_steps": 2048, "checkpoints.every_seconds": 1e-9})
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "reward_scale", lambda *_: float("nan"))
        with pytest.raises(LearningError, match="loss of team red became nan"):
            train(longer, tmp_path, resume=True, quiet=True)
    assert checkpoints(tmp_path) == [good]
    assert train(longer, tmp_path, resume=True, quiet=True).env_steps == 2048


def saved_steps(run):
    with contextlib.suppress(FileNotFoundError):
        return json.loads((run / "summary.json").read_text())["env_steps"]
    return 0


def test_a_run_killed_at_twenty_random_moments_always_resumes(tmp_path):
    """It writes a checkpoint after every iteration, so most kills land inside a write."""
    endless = load_config(CHAIN, {"checkpoints.every_seconds": 1e-9, "budget.env_steps": 10**9})
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["tests.rl_service.preload"])
    chance = random.Random(0)
    for kill in range(20):
        before = saved_steps(tmp_path)
        options = {"resume": True, "quiet": True}
        process = processes.Process(target=train, args=(endless, tmp_path), kwargs=options)
        process.start()
        while kill % 4 and saved_steps(tmp_path) == before:  # every fourth lands in start-up
            assert process.is_alive()
            time.sleep(0.01)
        time.sleep(chance.uniform(0, 0.2))
        process.kill()
        process.join()
        assert process.exitcode == -signal.SIGKILL
        assert saved_steps(tmp_path) >= before

    goal = saved_steps(tmp_path) + 256
    summary = train(endless, tmp_path, overrides={"budget.env_steps": goal}, resume=True)
    assert (summary.status, summary.env_steps) == ("finished", goal)
    assert summary.updates == goal // 64 - 1
    assert len(list((tmp_path / "checkpoints").iterdir())) == 2
