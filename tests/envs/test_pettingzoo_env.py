import copy
import math

import numpy as np
import pytest

import envs
from envs.batch import BatchEnv
from envs.errors import EnvError
from envs.registry import scenario

LEVEL = (0, 1, 0)
ACTIONS = dict.fromkeys(("lead", "wingman_1", "wingman_2"), LEVEL)


@pytest.fixture
def env():
    env = envs.parallel_env("teaming")
    env.reset(seed=0)
    return env


def test_a_scripted_team_is_hidden(env):
    assert env.metadata["teams"] == {"red": list(ACTIONS)}
    winners = {"win": "red", "loss": "blue", "driven_out": "red", "timeout": None}
    assert env.metadata["outcomes"] == winners
    assert envs.parallel_env("teaming", opponent=None).possible_agents == [*ACTIONS, "blue"]


def test_episodes_start_like_those_of_a_batch(env):
    starts = BatchEnv(scenario("teaming", 3), seed=0).game.aircraft
    for start in starts:
        np.testing.assert_array_equal(env.unwrapped.aircraft, start)
        env.reset()


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ({"lead": LEVEL}, "no action for wingman_1"),
        (ACTIONS | {"blue": LEVEL}, "an action for 'blue', but the agents are lead"),
        (ACTIONS | {"lead": (0, math.nan, 0)}, "lead: .*NaN"),
        (ACTIONS | {"lead": (0, 1)}, "lead: .*shape"),
        (ACTIONS | {"lead": "left"}, "lead: .*numbers"),
    ],
)
def test_bad_actions_are_named_and_change_nothing(env, actions, message):
    before = env.aircraft
    with pytest.raises(EnvError, match=message):
        env.step(actions)
    np.testing.assert_array_equal(env.aircraft, before)


def test_other_mistakes_are_named():
    with pytest.raises(EnvError, match="call reset"):
        envs.parallel_env("teaming").step(ACTIONS)
    with pytest.raises(EnvError, match="no scenario 'teeming'"):
        envs.parallel_env("teeming")
    with pytest.raises(EnvError, match="no render mode 'human'"):
        envs.parallel_env("teaming", render_mode="human")


def test_a_time_limit_truncates_everyone_even_a_wingman_lost_in_that_step():
    env = envs.parallel_env("teaming", max_steps=1)
    env.reset(seed=0)
    rows = env.aircraft
    rows[1] = [99_990, 9e3, 5e3, 200, 0, 0]
    env.reset(options={"aircraft": rows})
    _, _, terminated, truncated, infos = env.step(ACTIONS)
    assert list(terminated.values()) == [False, True, False]
    assert all(truncated.values())
    assert infos["lead"] == {"outcome": "timeout"}


def test_a_copy_plays_on_alike(env):
    twin = copy.deepcopy(env)
    assert twin.step(ACTIONS)[1] == env.step(ACTIONS)[1]


def test_rendering_puts_each_aircraft_in_its_place_and_colour():
    env = envs.parallel_env("teaming", wingmen=0, render_mode="rgb_array")
    env.reset(options={"aircraft": [[50e3, 50e3, 5e3, 300, 0, 0], [-50e3, 0, 5e3, 300, 0, 0]]})
    frame = env.render().astype(int)
    redness = frame[..., 0] - frame[..., 2]
    np.testing.assert_allclose(np.argwhere(redness > 100).mean(0), (160, 440), atol=3)
    np.testing.assert_allclose(np.argwhere(redness < -100).mean(0), (300, 160), atol=3)


def test_rllibs_own_wrapper_plays_an_episode(env):
    from ray.rllib.env.wrappers.pettingzoo_env import ParallelPettingZooEnv
    from ray.rllib.utils.pre_checks.env import check_multiagent_environments

    wrapped = ParallelPettingZooEnv(env)
    check_multiagent_environments(wrapped)
    wrapped.reset(seed=0)
    while env.agents:
        _, _, terminated, truncated, _ = wrapped.step(dict.fromkeys(env.agents, LEVEL))
    assert terminated["__all__"] or truncated["__all__"]
