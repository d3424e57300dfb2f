"""What must hold for every built-in scenario."""

import numpy as np
import pytest
import safetensors.numpy
from pettingzoo.test import parallel_api_test, parallel_seed_test

import envs
from envs.batch import BatchEnv
from envs.game import NO_OUTCOME
from envs.players import Random, named_player, player_names
from envs.registry import SCENARIOS, scenario
from envs.spec import BoxAction

pytestmark = pytest.mark.parametrize("name", SCENARIOS)
STEPS = 120  # every episode is cut to this, so that some end
WORLDS = 37  # enough for the vector code, and a remainder


def batch(name, worlds=WORLDS, **keywords):
    return BatchEnv(scenario(name, worlds, max_steps=STEPS), **keywords)


def moves(env, player):
    return {team.name: player.play(env.game, team.name, env.all_worlds) for team in env.teams}


def extreme_moves(env, rng):
    """Box actions at their bounds, at zero or far outside; any discrete choice."""
    actions = moves(env, Random(int(rng.integers(2**32))))
    for team in env.teams:
        for index, agent in enumerate(team.agents):
            if isinstance(action := agent.action, BoxAction):
                kind = rng.integers(5, size=(env.game.worlds, action.size))
                options = [action.low, action.high, 0.0, 1e30, -1e30]
                actions[team.name][:, index, : action.size] = np.choose(kind, options)
    return actions


def trace(env, tape):
    """Everything that world 0 shows under the recorded actions, until its episode ends."""
    shown = []
    for actions in tape:
        step = env.step({team: rows[: env.game.worlds] for team, rows in actions.items()})
        shown += [array[0] for array in step.result]
        if step.result.done[0]:
            break
        shown += [view.observations[0] for view in env.sight.views.values()]
    return np.concatenate([np.ravel(array) for array in shown])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("settings", [{}, {"opponent": None}], ids=["scripted", "all_agents"])
def test_pettingzoo_api(name, settings):
    parallel_api_test(envs.parallel_env(name, max_steps=40, **settings))


def test_pettingzoo_seed(name):
    parallel_seed_test(lambda: envs.parallel_env(name), num_cycles=10)


def test_observations_and_state_fit_their_spaces(name):
    env = envs.parallel_env(name)
    observations, _ = env.reset(seed=0)
    assert all(env.observation_space(agent).contains(observations[agent]) for agent in env.agents)
    assert env.state_space.contains(env.state())


def test_features_are_named_once_each(name):
    for agent in scenario(name).spec.agents:
        numbers = sum(part.size for part in agent.observation.parts if part.kind != "image")
        assert len({feature.name for feature in agent.observation.features}) == numbers


def test_any_action_keeps_the_game_sound(name):
    """The guards of `BatchEnv` raise on anything that is not finite."""
    env, rng = batch(name, opponents={}), np.random.default_rng(0)
    out = np.zeros((WORLDS, len(env.game.spec.agents)), bool)
    ended = np.zeros(WORLDS, bool)
    for count in range(STEPS):
        if count % 10 == 0:
            actions = extreme_moves(env, rng)
        result = env.step(actions).result
        assert result.terminated[out].all()
        assert ((result.outcome != NO_OUTCOME) == result.done).all()
        out = result.terminated & ~result.done[:, None]
        views = env.sight.views.values()
        assert (np.concatenate([view.alive for view in views], axis=1) == ~out).all()
        assert max(np.abs(view.observations).max() for view in views) < 20
        assert np.isfinite(env.game.poses().position_m).all()
        ended |= result.done
    assert ended.all()


def test_an_episode_does_not_depend_on_the_batch_size(name):
    env, player = batch(name), Random()
    tape = [moves(env, player) for _ in range(STEPS)]
    np.testing.assert_array_equal(trace(env, tape), trace(batch(name, worlds=1), tape))


def test_a_snapshot_continues_alike_in_another_game(name):
    env, other, player = batch(name), batch(name), Random()
    for _ in range(STEPS - 20):
        env.step(moves(env, player))
    snapshot = env.snapshot()
    snapshot["game"] = safetensors.numpy.load(safetensors.numpy.save(snapshot["game"]))
    assert other.restore(snapshot)
    for _ in range(40):
        actions = moves(env, player)
        np.testing.assert_equal(other.step(actions).result, env.step(actions).result)
        np.testing.assert_equal(other.sight, env.sight)


def test_asking_changes_nothing_and_some_worlds_answer_like_all(name):
    env, player, some = batch(name), Random(), np.array([30, 2, 11])
    for _ in range(30):
        env.step(moves(env, player))
    game, before = env.game, env.game.snapshot()
    for team in game.spec.teams:
        whole = game.observe(team.name, env.all_worlds).observations
        np.testing.assert_array_equal(game.observe(team.name, some).observations, whole[some])
        for script in set(player_names(team)) - {"random"}:
            play = named_player(team, script).play
            whole = play(game, team.name, env.all_worlds)
            assert whole.shape == (WORLDS, len(team.agents), team.action_size)
            np.testing.assert_array_equal(play(game, team.name, some), whole[some])
    np.testing.assert_equal(game.snapshot(), before)


def test_render_shows_movement(name):
    env = envs.parallel_env(name, render_mode="rgb_array")
    env.reset(seed=0)
    first = env.render()
    for agent in env.agents:
        env.action_space(agent).seed(0)
    for _ in range(5):
        env.step({agent: env.action_space(agent).sample() for agent in env.agents})
    assert first.dtype == np.uint8 and first.shape[2] == 3
    assert (env.render() != first).any()
