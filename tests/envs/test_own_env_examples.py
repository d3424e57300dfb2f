from functools import partial

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test

from envs.batch import BatchEnv, Pool, weigh_parts
from envs.check import check_game
from envs.dict_player import DictPlayer
from envs.parallel_game import game_from
from envs.players import Random
from examples.own_batch_game import make_game
from examples.own_parallel_env import Pursuit, make_env

FIRST = np.array([0])
both_ways = pytest.mark.parametrize("factory", [make_env, make_game])


def test_the_parallel_env_follows_pettingzoos_api():
    parallel_api_test(make_env(), num_cycles=60)


@both_ways
def test_the_check_finds_nothing(factory):
    assert check_game(partial(game_from, factory, {}, name="tag"), episodes=2) == []


def test_both_are_the_same_game():
    slow, fast = (
        game_from(each, {"max_steps": 15}, 1, name="tag") for each in (make_env, make_game)
    )
    assert slow.spec.outcomes == fast.spec.outcomes
    players = {"chasers": DictPlayer(Pursuit), "runner": Random()}
    weights, outcomes = weigh_parts(fast.spec.reward_weights, {}), set()
    for seed in np.arange(12, dtype=np.uint64):
        slow.restart(FIRST, seed[None])
        fast.restart(FIRST, seed[None])
        done = False
        while not done:
            actions = {team: player.play(slow, team, FIRST) for team, player in players.items()}
            one, other = slow.advance(actions), fast.advance(actions)
            assert one.reward_parts[..., 0] == pytest.approx(other.reward_parts @ weights, abs=1e-6)
            np.testing.assert_equal(one[1:], other[1:])
            for team in players:
                views = slow.observe(team, FIRST), fast.observe(team, FIRST)
                assert np.array_equal(views[0].observations, views[1].observations)
            done = one.done[0]
        outcomes.add(one.outcome[0])
    assert outcomes == {0, 1}


@both_ways
def test_skill_decides_the_outcome(factory):
    def share_caught(chasers):
        pools = {"chasers": Pool({"player": chasers}), "runner": Pool({"random": Random(1)})}
        env, outcomes = BatchEnv(game_from(factory, {}, 8, name="tag"), opponents=pools), []
        for _ in range(150):
            if finished := env.step({}).finished:
                outcomes += [env.game.spec.outcomes[index].name for index in finished.outcome]
        return outcomes.count("caught") / len(outcomes)

    assert share_caught(DictPlayer(Pursuit)) > 0.95
    assert share_caught(Random()) < 0.5
