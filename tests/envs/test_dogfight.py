import math

import numpy as np
import pytest

import envs
from envs.batch import BatchEnv
from envs.errors import EnvError
from envs.matches import outcome_shares
from envs.registry import scenario
from tests.envs.teaming_reference import distance, fly, off_nose
from tests.envs.worlds import WORLD, physical

STEADY = 0
EAST, NORTH, WEST = 0.0, math.pi / 2, math.pi
AIRFRAME = {"loads": [(-5, 5)] * 3, "speed": (150, 350)}


def level(east_m, north_m, heading, speed=200.0, height_m=6e3):
    return [east_m, north_m, height_m, speed, 0.0, heading]


def started(red, blue, **settings):
    game = scenario("dogfight", **settings)
    game.restart(WORLD, np.zeros(1, np.uint64), {"aircraft": [red, blue]})
    return game


def step(game, red=STEADY, blue=STEADY):
    return game.advance({"red": np.full((1, 1, 1), red), "blue": np.full((1, 1, 1), blue)})


def shares(red, blue):
    return outcome_shares(scenario("dogfight", 400), {"red": red, "blue": blue})


@pytest.mark.parametrize("choice", range(7))
def test_manoeuvres_are_at_full_load(choice):
    start = [0, 0, 6e3, 200, 0.3, 1.0]
    sin, cos, across = math.sin(0.3), math.cos(0.3), 5 * math.sqrt(3) / 2
    loads = [(sin, cos, 0), (2, cos, 0), (-2, cos, 0), (sin, 2.5, across), (sin, 2.5, -across)]
    loads += [(sin, 5, 0), (sin, -5, 0)]
    game = started(start, level(9e3, 0, EAST))
    step(game, red=choice)
    expected = fly(start, loads[choice], AIRFRAME, dt=0.5)
    np.testing.assert_allclose(game.aircraft[0, 0], expected, 0, 1e-9)


OUT = level(19_990, 0, EAST)


@pytest.mark.parametrize(
    ("red", "blue", "outcome", "rewards"),
    [
        (level(0, 0, EAST), level(1400, 0, EAST), "win", [1000, -1000]),
        (level(1400, 0, EAST), level(0, 0, EAST), "loss", [-1000, 1000]),
        (level(0, 0, EAST), level(1600, 0, EAST), None, [0, 0]),  # too far
        (level(0, 0, 0.6), level(1400, 0, EAST), None, [0, 0]),  # not pointing at it
        (level(0, 0, EAST), level(1400, 0, 1.2), None, [0, 0]),  # not behind it
        (level(0, 0, EAST), level(1400, 0, WEST), None, [0, 0]),
        (level(0, 0, EAST), OUT, "driven_out", [0, -1000]),
        (OUT, level(0, 0, EAST), "flew_out", [-1000, 0]),
        (OUT, level(-19_990, 0, WEST), "draw", [-1000, -1000]),
    ],
)
def test_outcomes_and_discrete_rewards(red, blue, outcome, rewards):
    env = envs.parallel_env("dogfight", opponent=None, reward_weights={"situation": 0})
    env.reset(options={"aircraft": [red, blue]})
    _, got, terminated, _, infos = env.step({"red": STEADY, "blue": STEADY})
    assert infos["red"].get("outcome") == outcome
    assert list(got.values()) == rewards
    assert set(terminated.values()) == {outcome is not None}


def test_features():
    red, blue = level(0, 8e3, NORTH, 250), level(-3e3, 8e3, WEST, 200, height_m=10e3)
    steep = math.acos(0.6)
    six = {"deviation": math.pi / 2, "aspect": steep, "velocity_angle": math.pi / 2}
    six |= {"distance": 5e3, "speed_difference": 50, "height_difference": -4e3}
    assert physical(started(red, blue, features="paper"), "red") == pytest.approx(six)
    signed = six | {"opponent_bearing": math.pi / 2}
    signed |= {"opponent_ahead": 0, "opponent_left": 0.6, "opponent_above": 0.8}
    signed |= {"opponent_flies_ahead": 0, "opponent_flies_left": 1, "opponent_flies_above": 0}
    signed |= {"own_height": 6e3, "own_speed": 250, "own_climb": 0}
    signed |= {"centre_ahead": -8e3, "centre_left": 0, "edge_nearest": 12e3, "edge_ahead": 12e3}
    signed |= {"opponent_height": 10e3, "opponent_speed": 200, "opponent_climb": 0}
    assert physical(started(red, blue), "red") == pytest.approx(signed, rel=1e-6, abs=1e-6)


def test_a_climbing_aircraft_sees_the_horizon_below_its_nose():
    seen = physical(started([0, 0, 6e3, 200, 0.5, EAST], level(3e3, 0, EAST)), "red")
    expected = (math.cos(0.5), -math.sin(0.5))
    assert (seen["opponent_ahead"], seen["opponent_above"]) == pytest.approx(expected)


def test_the_sides_are_interchangeable():
    first, second = [0, 0, 6e3, 200, 0.2, 1.0], [2e3, -1e3, 7e3, 250, -0.4, 2.0]
    game, swapped = started(first, second), started(second, first)
    for _ in range(10):
        assert physical(game, "red") == physical(swapped, "blue")
        choice = game.script("red", "minmax", WORLD)
        assert choice == swapped.script("blue", "minmax", WORLD)
        parts = step(game, red=choice).reward_parts
        np.testing.assert_allclose(parts, step(swapped, blue=choice).reward_parts[:, ::-1], 0, 1e-6)


def test_only_reds_view_is_stale_on_every_nth_step():
    game = started(level(0, 0, EAST), level(5e3, 0, EAST, speed=150), delay_every=3)
    fresh_steps = []
    for count in range(1, 8):
        step(game, red=1, blue=1)
        fresh_steps.append((physical(game, "red")["opponent_speed"] - 150) / 9.81)
        assert physical(game, "blue")["opponent_speed"] == pytest.approx(200 + 9.81 * count)
    assert fresh_steps == pytest.approx([1, 2, 2, 4, 5, 5, 7], abs=1e-4)


@pytest.mark.parametrize(
    ("red_heading", "blue_heading", "situation"),
    [(EAST, EAST, 0), (WEST, WEST, 1), (WEST, EAST, 2), (EAST, WEST, 3)],
)
def test_the_posterior_finds_each_situation(red_heading, blue_heading, situation):
    game = started(level(0, 0, red_heading), level(3e3, 0, blue_heading))
    for _ in range(3):
        step(game)
    assert game.situation[0, situation] > 0.95


@pytest.mark.parametrize("weights", ["situation", "fixed"])
def test_situation_reward(weights):
    game = started([0, 0, 6.3e3, 230, 0, 0.8], level(2.5e3, 0, 1.5), weights=weights)
    table = [[0.6, 0.2, 0.15, 0.05], [0.8, 0, 0.1, 0.1], [0.5, 0.3, 0.05, 0.15]]
    table += [[0.7, 0.1, 0.1, 0.1]]
    belief = np.full(4, 0.25)
    for _ in range(4):
        reward = step(game).reward_parts[0, 0, 0]
        red, blue = game.aircraft[0].tolist()
        deviation, aspect, d = (
            off_nose(red, blue),
            math.pi - off_nose(blue, red),
            distance(red, blue),
        )
        evidence = np.array([1 - deviation / math.pi, 1 - aspect / math.pi, 3e3 / (3e3 + d)])
        evidence = 0.05 + 0.9 * evidence
        pattern = [[1, 1, 1], [0, 0, 1], [0, 1, 0], [1, 0, 1]]
        belief = (0.9 * belief + 0.025) * np.where(pattern, evidence, 1 - evidence).prod(1)
        belief /= belief.sum()
        terms = [1 - (deviation + aspect) / math.pi, 1 - d / 3e3, 30 / 150, 300 / 500]
        mix = belief @ table if weights == "situation" else np.array([0.65, 0.15, 0.1, 0.1])
        assert reward == pytest.approx(mix @ terms, abs=1e-6)


def test_head_on_start():
    aircraft = BatchEnv(scenario("dogfight", 200, head_on=True)).game.aircraft
    assert (aircraft[:, 0, 0] < 0).all() and (aircraft[:, 1, 0] > 0).all()
    assert (np.cos(aircraft[..., 5] - [EAST, WEST]) >= math.cos(math.radians(10))).all()


@pytest.mark.parametrize("choice", [-1, 7, 2.5, math.nan])
def test_a_manoeuvre_that_does_not_exist_is_refused(choice):
    with pytest.raises(EnvError, match="from 0 to 6"):
        step(started(level(0, 0, EAST), level(3e3, 0, EAST)), red=choice)


def test_weights_must_sum_to_one():
    weights = {"angle": 1, "distance": 1, "speed": 0, "height": 0}
    with pytest.raises(EnvError, match=r"situation\.neutral.*sum to 1"):
        envs.parallel_env("dogfight", situation={"neutral": weights})


def test_minmax_beats_the_chaser_and_both_beat_straight():
    against_chaser = shares("minmax", "chaser")
    assert against_chaser["win"] > max(0.7, 3 * against_chaser["loss"])
    assert shares("minmax", "straight")["win"] > 0.98
    assert shares("chaser", "straight")["win"] > 0.98


@pytest.mark.parametrize("script", ["chaser", "minmax"])
def test_equal_scripts_are_fair(script):
    outcomes = shares(script, script)
    decided = outcomes["win"] + outcomes["loss"]
    assert decided > 0.3
    assert abs(outcomes["win"] - outcomes["loss"]) < 3 * math.sqrt(decided / 400)


@pytest.mark.parametrize("player", ["random", "idle"])
def test_no_skill_rarely_beats_minmax(player):
    assert shares(player, "minmax")["win"] < 0.05


def test_speeds_hold_and_only_a_lost_aircraft_is_outside():
    env, rng, speeds = (
        BatchEnv(scenario("dogfight", 64), opponents={}),
        np.random.default_rng(0),
        [],
    )
    for count in range(300):
        if count % 30 == 0:
            actions = {side: rng.integers(7, size=(64, 1, 1)) for side in ("red", "blue")}
        env.step(actions)
        east_m, north_m, height_m, speed_m_s, climb_rad, _ = env.game.aircraft.T
        assert max(abs(east_m).max(), abs(north_m).max()) <= 20e3
        assert 500 <= height_m.min() <= height_m.max() <= 12e3
        assert abs(climb_rad).max() <= math.pi / 2
        speeds.append(speed_m_s)
    assert (np.min(speeds), np.max(speeds)) == (150, 350)
