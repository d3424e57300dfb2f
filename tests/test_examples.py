import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from rl_service import UserError, evaluate, load_policy, train
from rl_service.explain import explain
from tests.rl_service import probes
from tests.rl_service.test_learning import QUICK

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"


def run_python(*arguments, home):
    environment = {**os.environ, "HOME": str(home)}
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_an_own_learner_and_network_learn_and_load_only_when_trusted(tmp_path):
    own = EXAMPLES / "own_learner.py"
    algorithm = {**QUICK, "learner": f"{own}:Optimist", "network": f"{own}:normed"}
    config = {"env": probes.named(probes.Guess), "algorithm": algorithm}
    train(config, tmp_path, overrides={"budget.env_steps": 500}, quiet=True)
    assert evaluate(tmp_path, episodes=20, trust_code=True).mean_return > 0.9
    with pytest.raises(UserError, match="--trust-code"):
        load_policy(tmp_path)
    assert len(own.read_text().splitlines()) < 50


def test_the_sweep_runs_each_trial_as_a_run_and_names_the_best(tmp_path):
    printed = run_python(EXAMPLES / "tune_sweep.py", tmp_path, 1200, home=tmp_path)
    returns = {
        run.name.removeprefix("rate-"): json.loads((run / "summary.json").read_text())["curve"][-1]
        for run in tmp_path.glob("rate-*")
    }
    assert len(returns) == 2
    best = max(returns, key=lambda rate: returns[rate]["mean_return"])
    assert f"Best: {{'algorithm.learning_rate': {best}}}" in printed


def test_stock_ppo_trains_on_a_scenario_and_serves_as_a_baseline(tmp_path):
    program = (
        f"import pathlib, runpy; runpy.run_path({str(EXAMPLES / 'stock_ppo.py')!r})['train_ppo']"
        f"(pathlib.Path({str(tmp_path / 'ppo')!r}), 1, 256, 1)"
    )
    run_python("-c", program, home=tmp_path)
    ppo, teaming = tmp_path / "ppo", {"overrides": {"env": "teaming"}, "episodes": 2}
    with pytest.raises(UserError, match="--trust-code"):
        evaluate(ppo, **teaming)
    own = evaluate(ppo, opponent="minmax", record=tmp_path / "flown", trust_code=True, **teaming)
    facing = evaluate("minmax", team="blue", opponent=ppo, trust_code=True, **teaming)
    assert own.team_returns == pytest.approx(facing.team_returns)
    assert explain(tmp_path / "flown", trust_code=True).episodes_explained == 2


def test_the_own_env_pages_configs_check_and_train(quick_cli, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    page = (ROOT / "docs/own-env.md").read_text()
    first, *changes = map(yaml.safe_load, re.findall(r"```yaml\n(.*?)```", page, re.DOTALL))
    for index, change in enumerate([{}, *changes]):
        config, run = tmp_path / f"{index}.yaml", tmp_path / str(index)
        config.write_text(yaml.safe_dump(first | change))
        assert "ready to train on" in quick_cli("check-env", config).stdout
        quick_cli("train", config, "--out", run, "--set", "budget.env_steps=1100")
        assert list(load_policy(run).teams) == (
            ["runner"] if "learn" in change else ["chasers", "runner"]
        )
