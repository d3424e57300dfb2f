import numpy as np
import pytest
from gymnasium.spaces import Box, Discrete

from envs.batch import BatchEnv
from envs.errors import EnvError
from envs.players import Random
from envs.registry import scenario
from envs.stacking import History, StackedGame, stacked_spec
from tests.envs.probe_envs import advance, joins, look, put, started


def stacked(frames, **arguments):
    game = StackedGame(started(**arguments), frames)
    game.restart(np.arange(game.worlds), np.zeros(game.worlds, np.uint64))
    return game


def test_frames_are_the_fastest_axis_and_restart_with_their_own_world():
    game = stacked(3, worlds=2)
    advance(game)
    assert look(game).observations[0, 1].tolist() == [1, 0, 0, 1, 1, 1]
    advance(game, 2)
    game.restart(np.array([0]), np.zeros(1, np.uint64))
    assert look(game).observations[:, 0, :3].tolist() == [[0, 0, 0], [3, 2, 1]]
    advance(game)
    assert look(game).observations[:, 0, :3].tolist() == [[1, 0, 0], [4, 3, 2]]


def test_an_agent_that_joins_repeats_its_first_frame():
    game = stacked(2, edit=joins(2, "red_1"))
    advance(game, 2)
    assert look(game).observations.tolist() == [[[2, 1, 0, 0], [2, 2, 7, 7]]]


def test_an_agent_that_leaves_keeps_its_past_for_that_step():
    game = stacked(2, edit=put(2, "truncations", "red_1", True))
    advance(game, 2)
    assert look(game).observations[0, 1].tolist() == [2, 1, 1, 1]
    assert look(game).alive.tolist() == [[True, False]]


def test_padding_stays_at_the_end():
    game = stacked(
        2, sees={"red_1": Discrete(3)}, edit=lambda env, out: out.observations.update(red_1=0)
    )
    advance(game)
    assert look(game).observations[0, 0].tolist() == [1, 0, 0, 0, 0, 0]
    observation = game.spec.agents[0].observation
    assert (observation.size, game.spec.teams[0].observation_size) == (4, 6)
    assert [feature.name for feature in observation.features][:3] == [
        "observation[0]",
        "observation[0][t-1]",
        "observation[1]",
    ]


def test_an_image_gains_channels():
    images = np.random.default_rng(0).integers(256, size=(60, 4, 5, 3), dtype=np.uint8)
    game = stacked(
        2,
        agents=["red_0"],
        sees={"red_0": Box(0, 255, (4, 5, 3), np.uint8)},
        edit=lambda env, out: out.observations.update(red_0=images[env.steps]),
    )
    advance(game)
    (part,) = game.spec.agents[0].observation.parts
    assert part.shape == (4, 5, 6)
    seen = look(game).observations.reshape(part.shape) * 255
    assert seen[..., 0::2] == pytest.approx(images[1])
    assert seen[..., 1::2] == pytest.approx(images[0])


def test_history_of_one_vector():
    history = History((2,), 2)
    history.push(np.float32([1, 2]))
    first = history.stacked()
    history.push(np.float32([3, 4]))
    assert (first.tolist(), history.stacked().tolist()) == ([1, 1, 2, 2], [3, 1, 4, 2])
    history.clear()
    history.push(np.float32([5, 6]))
    assert history.stacked().tolist() == [5, 5, 6, 6]


def test_a_restored_scenario_goes_on_with_its_frames():
    def play(env, steps):
        (team,) = env.teams
        for _ in range(steps):
            env.step({team.name: Random(steps).play(env.game, team.name, env.all_worlds)})
        return env.sight.views[team.name].observations

    env, other = (BatchEnv(StackedGame(scenario("teaming", 2), 3), seed=seed) for seed in (0, 1))
    play(env, 5)
    assert other.restore(env.snapshot())
    assert np.array_equal(play(env, 1), play(other, 1))
    assert np.array_equal(env.game.game.aircraft, other.game.game.aircraft)


def test_a_game_that_cannot_be_saved_stays_so():
    assert stacked(2).snapshot() is None


@pytest.mark.parametrize("frames", [0, 65])
def test_the_number_of_frames_is_limited(frames):
    with pytest.raises(EnvError, match="from 1 to 64"):
        stacked_spec(started().spec.teams[0], frames)
