from functools import partial

import gymnasium
import numpy as np
import pytest
from mpe2 import simple_spread_v4, simple_tag_v4
from pettingzoo import AECEnv

from envs.errors import EnvError
from envs.parallel_game import game_from
from envs.players import Random
from examples.own_batch_game import BatchTag, make_game
from tests.envs.probe_envs import Counter, advance, look

BOTH, SEEDS = np.arange(2), np.array([11, 12], np.uint64)


@pytest.mark.parametrize("factory", [simple_tag_v4.parallel_env, simple_tag_v4.env])
def test_mpe2_plays_as_it_does_alone(factory):
    arguments = {"continuous_actions": True, "max_cycles": 6}
    game = game_from(factory, arguments, 2, name="tag")
    assert [team.name for team in game.spec.teams] == ["adversary", "agent"]
    assert game.spec.state_size == 0
    game.restart(BOTH, SEEDS)
    alone, player = simple_tag_v4.parallel_env(**arguments), Random()
    alone.reset(seed=12)
    while alone.agents:
        actions = {team: player.play(game, team, BOTH) for team in ("adversary", "agent")}
        result = game.advance(actions)
        rows = [*actions["adversary"][1], *actions["agent"][1]]
        observations, rewards, *_ = alone.step(dict(zip(alone.agents, rows, strict=True)))
        seen = [*look(game, "adversary").observations[1], *look(game, "agent").observations[1]]
        assert all(map(np.array_equal, seen, observations.values()))
        assert result.reward_parts[1, :, 0] == pytest.approx(list(rewards.values()))
        assert result.done[1] == (not alone.agents)
    assert not result.terminated.any()


@pytest.mark.parametrize(("name", "terminates"), [("CartPole-v1", True), ("Pendulum-v1", False)])
def test_gymnasium_plays_as_it_does_alone(name, terminates):
    game = game_from(partial(gymnasium.make, name), {"max_episode_steps": 30}, 1, name=name)
    assert [(team.name, team.agent_names) for team in game.spec.teams] == [("agent", ("agent",))]
    game.restart(BOTH[:1], SEEDS[:1])
    alone = gymnasium.make(name, max_episode_steps=30)
    alone.reset(seed=11)
    zero, over = np.zeros(alone.action_space.shape, alone.action_space.dtype), False
    while not over:
        observation, reward, terminated, truncated, _ = alone.step(zero)
        result, over = advance(game), terminated or truncated
        assert np.array_equal(look(game, "agent").observations[0, 0], observation)
        assert result.reward_parts.item() == pytest.approx(reward)
        assert result.done[0] == over
    assert result.terminated.item() == terminates


def test_taxi_gives_its_mask():
    game = game_from(partial(gymnasium.make, "Taxi-v3"), {}, 2, name="taxi")
    game.restart(BOTH, SEEDS)
    _, info = gymnasium.make("Taxi-v3").reset(seed=11)
    assert look(game, "agent").action_mask[0, 0].tolist() == info["action_mask"].tolist()


@pytest.mark.parametrize("factory", [make_game, BatchTag])
def test_a_batch_game_is_used_as_it_is(factory):
    game = game_from(factory, {"max_steps": 7}, 5, name="tag")
    assert (type(game), game.worlds, game.max_steps) == (BatchTag, 5, 7)


class TurnBased(AECEnv):
    pass


class OldApi(Counter):
    def step(self, actions):
        return super().step(actions)[:4]


ONLY_ONE = Counter()


@pytest.mark.parametrize(
    ("factory", "arguments", "message"),
    [
        (Counter, {"lenght": 3}, "no argument 'lenght'; it takes agents, length"),
        (simple_spread_v4.parallel_env, {"agents": 3}, "no argument 'agents'"),
        (partial(gymnasium.make, "Pendulum-v1"), {"gravity": 3}, "no argument 'gravity'"),
        (BatchTag, {}, "needs the argument 'max_steps'"),
        (make_game, {"worlds": 3}, "take it off env_args"),
        (lambda: make_game(1), {}, "must take a `worlds` parameter"),
        (lambda worlds: Counter(), {}, r"must return an envs\.game\.Game"),
        (TurnBased, {}, "turn-based"),
        (lambda: None, {}, "returned NoneType"),
        (simple_spread_v4, {}, "must be a function or class"),
        (lambda: ONLY_ONE, {}, "same env twice"),
        (Counter, {"agents": ()}, "possible_agents"),
        (OldApi, {}, r"step 1: step\(\) must return .* 4 values"),
    ],
)
def test_mistakes_are_named(factory, arguments, message):
    with pytest.raises(EnvError, match=message):
        game = game_from(factory, arguments, 2, name="mine")
        game.restart(BOTH, SEEDS)
        advance(game)


def test_a_type_error_inside_the_factory_is_the_envs_own():
    with pytest.raises(TypeError, match="colour"):
        game_from(lambda length: Counter(colour=length), {"length": 3}, 1, name="mine")
