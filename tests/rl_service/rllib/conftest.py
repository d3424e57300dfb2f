import contextlib
import os
import shutil
from pathlib import Path

import pytest

from rl_service import cluster


@pytest.fixture(scope="package")
def user_folder(tmp_path_factory):
    """A private Ray with 2 CPUs, started in a folder whose names clash with ours and with Ray's."""
    folder = tmp_path_factory.mktemp("user")
    (folder / "envs").mkdir()
    (folder / "envs/__init__.py").write_text("OWNER = 'the user'\n")
    (folder / "tree.py").write_text("raise SystemExit('this is not the library')\n")
    shutil.copy(Path(__file__).with_name("user_game.py"), folder)
    with contextlib.ExitStack() as stack:
        with contextlib.chdir(folder):
            stack.enter_context(cluster.ray_session(cpus=2))
        yield folder


@pytest.fixture
def config(user_folder, tmp_path):
    return {
        "env": f"{user_folder}/user_game.py:Witness",
        "env_args": {"notes": str(tmp_path), "driver": os.getpid()},
        "algorithm": {"hidden": [8], "batch_size": 16, "steps_per_update": 8, "warmup_steps": 64},
        "collection": {"worlds": 4, "fragment_steps": 8},
        "validation": {"episodes": 2},
        "budget": {"env_steps": 1024},
    }
