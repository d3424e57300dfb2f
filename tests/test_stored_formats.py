"""What each format version stored must open whole in every later release."""

import json
import shutil
from pathlib import Path

import pytest

from rl_service import evaluate, load_policy, train
from rl_service.explain import explain

VERSIONS = sorted(Path(__file__).with_name("fixtures").glob("version-*"))


@pytest.fixture(params=VERSIONS, ids=lambda path: path.name)
def stored(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "stored")


def test_a_stored_policy_acts_as_it_did(stored):
    then = json.loads((stored / "acted.json").read_text())
    actions = load_policy(stored / "run").act(then["observations"])
    for agent, expected in then["actions"].items():
        assert actions[agent] == pytest.approx(expected, abs=1e-5)
    assert evaluate(stored / "run", episodes=2).mean_length == 12


def test_a_stored_run_resumes(stored):
    run, longer = stored / "run", {"budget.env_steps": 128}
    summary = train(run / "config.yaml", run, overrides=longer, resume=True, quiet=True)
    assert (summary.env_steps, summary.updates) == (128, 56)
    assert summary.curve[0].seconds == 0 and len(summary.stages) == 1


def test_stored_episodes_are_explained(stored):
    assert explain(stored / "episodes", track=False).episodes_explained == 2
