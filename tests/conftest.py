import os
import subprocess
import sys

import pytest

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["MLFLOW_MODEL_CATALOG_URI"] = ""
os.environ.pop("RAY_ADDRESS", None)

TINY_TEAMING = {
    "env": "teaming",
    "algorithm": {
        "hidden": [16, 16],
        "batch_size": 32,
        "steps_per_update": 32,
        "warmup_steps": 256,
    },
    "validation": {"episodes": 8, "every_steps": 2048},
    "budget": {"env_steps": 4096},
}


@pytest.fixture(scope="session", autouse=True)
def tracking_uri(tmp_path_factory):
    """One store for all tests, because making one takes seconds."""
    uri = f"sqlite:///{tmp_path_factory.mktemp('mlflow')}/mlflow.db"
    os.environ["MLFLOW_TRACKING_URI"] = uri
    return uri


@pytest.fixture
def tiny_teaming():
    """A config that trains in a second, and learns nothing."""
    from rl_service import load_config

    return load_config(TINY_TEAMING)


@pytest.fixture(scope="session")
def teaming_run(tmp_path_factory, tracking_uri):
    from rl_service import train

    run = tmp_path_factory.mktemp("runs") / "teaming"
    train(TINY_TEAMING, run, quiet=True)
    return run


@pytest.fixture(scope="session")
def cli():
    """Runs the real command in a process of its own, and checks its exit code."""

    def run(*arguments, code=0, **options):
        command = [sys.executable, "-m", "rl_service", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert done.returncode == code, done.stderr
        return done

    return run


@pytest.fixture
def quick_cli(capfd, monkeypatch):
    """Like `cli`, but in this process, which saves importing torch again."""
    from rl_service import cli

    def run(*arguments, code=0):
        monkeypatch.setattr(sys, "argv", ["rl-service", *map(str, arguments)])
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            cli.run()
        out, err = capfd.readouterr()
        assert (stop.value.code or 0) == code, err
        return subprocess.CompletedProcess(arguments, code, out, err)

    return run
