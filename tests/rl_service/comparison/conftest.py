import pytest

from rl_service import train
from tests.rl_service import duel


@pytest.fixture(scope="session")
def duellists(tmp_path_factory):
    """A folder with the runs `skilled`, and `untrained`, which stopped before any update."""
    folder = tmp_path_factory.mktemp("duellists")
    config = {**duel.QUICK, "opponents": "idle"}
    train(config, folder / "skilled", quiet=True)
    train(config, folder / "untrained", overrides=["budget.env_steps=1"], quiet=True)
    return folder
