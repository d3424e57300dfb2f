import json
from pathlib import Path

import numpy as np
import pytest

from rl_service import UserError, evaluate
from tests.rl_service import probes

TAG = Path(__file__).parents[2] / "examples/own_parallel_env.py"


def test_json_has_the_public_fields_and_nothing_else_is_printed(quick_cli, teaming_run):
    done = quick_cli("evaluate", teaming_run, "--episodes", 30, "--json")
    result = json.loads(done.stdout)
    assert result["episodes"] == sum(result["outcomes"].values()) == 30
    assert result["opponents"] == {"blue": "minmax"}
    assert result["win_rate"] == result["outcomes"]["win"] / 30
    assert result["win_rate_ci"][0] <= result["win_rate"] < result["win_rate_ci"][1]


def test_the_seed_decides_the_episodes(teaming_run):
    first, again, other = (evaluate(teaming_run, episodes=10, seed=seed) for seed in (1, 1, 2))
    assert first == again != other


def test_the_return_is_the_mean_over_agents_of_the_episodes_sum():
    result = evaluate("random", overrides={"env": probes.named(probes.Mortal)}, episodes=7)
    assert (result.mean_return, result.mean_length, result.win_rate) == (2, 3, None)


def test_settings_change_the_game(teaming_run):
    result = evaluate(
        teaming_run, episodes=5, opponent="circle", overrides=["env_args.max_steps=4"]
    )
    assert (result.outcomes["timeout"], result.opponents) == (5, {"blue": "circle"})


def test_an_unknown_opponent_gets_the_nearest_name(teaming_run):
    with pytest.raises(UserError, match="Did you mean 'minmax'"):
        evaluate(teaming_run, opponent="minimax")


class Still:
    def act(self, observations):
        return {agent: np.zeros(2, np.float32) for agent in observations}


def test_anything_with_act_can_be_judged_and_played_against():
    tag = {"overrides": {"env": f"{TAG}:make_env"}, "episodes": 20}
    assert evaluate(f"{TAG}:Pursuit", opponent=Still(), **tag).win_rate == 1
    assert evaluate(Still(), opponent=f"{TAG}:Pursuit", team="runner", **tag).win_rate == 0
