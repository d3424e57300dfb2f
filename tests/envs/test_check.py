import itertools
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.spaces import Box, Text
from mpe2.all_modules import mpe_environments

from envs import parallel_env
from envs.check import check_game, describe_game
from envs.parallel_game import game_from
from envs.registry import SCENARIOS, scenario
from examples.own_batch_game import BatchTag
from tests.envs.probe_envs import Counter, drop, each, put, started


def check(factory=Counter, limits=None, **arguments):
    return check_game(partial(game_from, factory, arguments, name="mine"), **limits or {})


def assert_found(findings, *expected):
    """Exactly these, each as (severity, place, words of the message)."""
    assert [(each.severity, each.place) for each in findings] == [each[:2] for each in expected]
    for finding, (*_, words) in zip(findings, expected, strict=True):
        assert words in finding.message


def complaints(findings):
    return [str(finding) for finding in findings if finding.severity != "note"]


@pytest.mark.parametrize("name", mpe_environments)
def test_mpe2_passes(name):
    assert not complaints(check(mpe_environments[name].parallel_env, {"episodes": 2}, max_cycles=4))


@pytest.mark.parametrize("name", ["Pendulum-v1", "CartPole-v1", "Blackjack-v1"])
def test_gymnasium_passes(name):
    assert not complaints(check(partial(gymnasium.make, name), {"episodes": 2}))


@pytest.mark.parametrize("name", SCENARIOS)
def test_scenarios_pass(name):
    assert not complaints(check_game(partial(scenario, name), episodes=1))


def test_a_scenario_passes_by_way_of_pettingzoo():
    assert not complaints(check(partial(parallel_env, "teaming"), {"episodes": 1}))


def test_several_faults_are_reported_in_one_go_and_each_once():
    def explode(env, out):
        if env.steps == 6:
            np.zeros(2).reshape(3)

    edit = each(
        put(0, "observations", "red_0", np.zeros(2)),
        put(1, "observations", "red_1", np.float32([0, -101])),
        put(2, "observations", "red_0", np.zeros(5)),
        put(3, "rewards", "red_1", np.nan),
        drop(4, "rewards", "red_0"),
        put(5, "observations", "red_1", np.float32([5e4, 0])),
        explode,
    )
    line = explode.__code__.co_firstlineno + 2
    assert_found(
        check(length=9, edit=edit),
        ("error", "red_1 at step 1", "index 1 is -101, and its bounds are -100 to"),
        ("error", "red_0 at step 2", "shape (5,)"),
        ("error", "red_1 at step 3", "NaN"),
        ("error", "red_0 at step 4", "no reward"),
        ("error", "env at step 6", f"test_check.py, line {line}, in explode"),
        ("warning", "red_0 at step 0", "dtype float64"),
        ("note", "red_1 at step 5", "as large as 5e+04"),
    )


def test_every_unusable_space_is_reported():
    assert_found(
        check(sees={"red_0": Text(3)}, does={"red_1": Box(-np.inf, 0, (1,))}),
        ("error", "red_0", "not supported"),
        ("error", "red_1", "unbounded in dimension 0"),
    )


def test_wrong_arguments_are_a_finding():
    assert_found(check(colour=3), ("error", "env", "no argument 'colour'"))


def test_an_agent_outside_possible_agents():
    def edit(env, out):
        if env.steps == 4:
            env.agents.append("ghost")

    assert_found(check(edit=edit), ("error", "ghost at step 4", "not in possible_agents"))


def test_an_episode_that_never_ends():
    assert_found(
        check(length=10**9, limits={"max_steps": 100}),
        ("error", "env at step 100", "has not ended"),
    )


@pytest.mark.parametrize(
    ("step", "field", "words"),
    [(0, "observations", "seed for reset gave different observations"), (2, "rewards", "rewards")],
)
def test_chance_that_the_seed_does_not_decide(step, field, words):
    draws = itertools.count()

    def edit(env, out):
        if env.steps == step:
            getattr(out, field)["red_1"] += next(draws)

    assert_found(check(edit=edit), ("error", f"red_1 at step {step}", words))


def test_worlds_that_share_a_generator():
    shared = np.random.RandomState()

    def edit(env, out):
        if env.steps == 0:
            shared.seed(env.seeds[-1])
        out.rewards["red_0"] = shared.rand()

    assert_found(check(edit=edit), ("warning", "red_0 at step 1", "share something"))


def test_a_broken_state_is_a_warning():
    class Broken(Counter):
        def state(self):
            return self.board

    assert_found(check(Broken), ("warning", "env", "state() is not used: AttributeError"))


def test_a_batch_games_wrong_arrays():
    class Careless(BatchTag):
        def advance(self, actions):
            self.arrays.positions[:, 2] = np.nan
            return super().advance(actions)._replace(done=np.zeros(self.worlds))

    assert_found(
        check(Careless, max_steps=5),
        ("error", "env", "done: expected bool"),
        ("error", "env", "chaser_0 holds NaN (index 4) at step 1"),
        ("error", "env", "runner_0 holds NaN (index 0) at step 1"),
    )


def test_a_batch_game_that_reuses_its_result():
    class Thrifty(BatchTag):
        done = np.zeros(2, np.bool_)

        def restart(self, worlds, seeds, options=None):
            super().restart(worlds, seeds)
            self.done[worlds] = False

        def advance(self, actions):
            result = super().advance(actions)
            self.done = result.done
            return result

    assert_found(check(Thrifty, max_steps=3), ("error", "env", "return new ones"))


def test_the_description_groups_agents_that_are_alike():
    does = {"blue": Box(np.float32([0, -2]), np.float32([1, 2]))}
    assert describe_game(started(agents=("red_0", "red_1", "blue"), does=does).spec) == (
        "team red\n"
        "  red_0, red_1: sees 2 numbers; chooses one of 3 actions\n"
        "team blue\n"
        "  blue: sees 2 numbers; sets 2 numbers in [0, 1], [-2, 2]"
    )


def test_a_batch_game_that_reuses_its_observations():
    class Thrifty(BatchTag):
        def observe(self, team, worlds):
            view = super().observe(team, worlds)
            buffer = vars(self).setdefault(f"{team} {len(worlds)}", view.observations)
            buffer[:] = view.observations
            return view._replace(observations=buffer)

    assert "changes arrays that observe() returned" in str(complaints(check(Thrifty, max_steps=5)))
