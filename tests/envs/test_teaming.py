"""Teaming's settings, starts, features and rewards. Its rules have their own file."""

import math
import subprocess
import sys

import numpy as np
import pytest

import envs
from envs.batch import BatchEnv
from envs.errors import EnvError
from envs.registry import scenario, settings_class
from tests.envs.teaming_reference import distance, off_nose

WORLD = np.zeros(1, np.int64)
ROWS = [
    [70e3, 10e3, 9e3, 300, 0.1, 3.0],
    [40e3, 30e3, 4e3, 200, -0.2, 4.0],
    [45e3, -35e3, 6e3, 250, 0.0, 2.0],
    [-10e3, 5e3, 7e3, 350, 0.05, 5.9],
]


def started(rows=ROWS, **settings):
    game = scenario("teaming", wingmen=len(rows) - 2, **settings)
    game.restart(WORLD, np.zeros(1, np.uint64), {"aircraft": rows})
    return game


def step(game, red=(0, 1, 0)):
    """Each agent's reward parts by name."""
    reds = len(game.spec.agents) - 1
    result = game.advance({"red": np.tile(red, (1, reds, 1)), "blue": np.array([[[0, 1, 0]]])})
    return [dict(zip(game.spec.reward_weights, row, strict=True)) for row in result.reward_parts[0]]


def physical(game, team, view=0):
    features = game.spec.team(team).agents[view].observation.features
    observed = game.observe(team, WORLD).observations[0, view]
    return {f.name: x * f.scale + f.offset for f, x in zip(features, observed, strict=True)}


def logistic(x):
    return 1 / (1 + math.exp(-x))


def test_one_nested_setting_keeps_the_others_of_its_aircraft():
    settings = settings_class("teaming")(blue={"radar_range_m": 44e3}, wingman={"nz": [-1, 1]})
    assert (settings.blue.radar_range_m, settings.blue.ny) == (44e3, (-1.5, 3))
    assert (settings.wingman.nz, settings.wingman.speed_m_s) == ((-1, 1), (150, 300))


def test_settings_load_without_numba_or_numpy():
    code = (
        "import sys; from envs.registry import SCENARIOS, settings_class;"
        "list(map(settings_class, SCENARIOS));"
        "sys.exit(bool({'numba', 'numpy'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"wingmen": 5}, "wingmen"),
        ({"opponent": "ace"}, "'straight', 'circle' or 'minmax'"),
        ({"blue": {"radar": 1}}, "blue.radar"),
        ({"lead": {"nx": [5, -1]}}, "lowest, highest"),
        ({"lead": {"ny": [2, 3]}}, "level flight"),
        ({"step_s": math.nan}, "step_s"),
        ({"airspace": {"half_width_m": 80e3}}, "lead would start outside"),
        ({"start_height_jitter_m": 1, "start_margin_m": 1e4}, "no room"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(EnvError, match=message):
        envs.parallel_env("teaming", **settings)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (ROWS[:3], r"shape \(3, 6\)"),
        ([*ROWS[:3], [0, 0]], "a row of x, y, h"),
        ([*ROWS[:3], [0, 0, math.nan, 300, 0, 0]], "blue holds NaN"),
        ([*ROWS[:3], [0, 0, 5e3, 0, 0, 0]], "speed of blue"),
        ([*ROWS[:3], [0, 0, 5e3, 300, 30, 0]], "radians"),
    ],
)
def test_bad_starts_are_named(rows, message):
    with pytest.raises(EnvError, match=message):
        envs.parallel_env("teaming").reset(options={"aircraft": rows})


def test_usual_start():
    aircraft = BatchEnv(scenario("teaming", 500)).game.aircraft
    expected = [[100e3, 0, 5e3, 325, 0], [60e3, 30e3, 5e3, 225, 0], [60e3, -30e3, 5e3, 225, 0]]
    assert (aircraft[..., :5] == [*expected, [0, 0, 5e3, 325, 0]]).all()
    off_course = (np.degrees(aircraft[..., 5]) - [0, 0, 0, 180]) % 360 - 180
    np.testing.assert_allclose([off_course.min(0), -off_course.max(0)], -29.5, atol=0.5)


def test_jittered_starts_keep_inside_the_margin():
    game = scenario("teaming", 2000, start_jitter_m=10e3, start_height_jitter_m=2e3)
    position_km = BatchEnv(game).game.aircraft[:, [0, 3], :3] / 1e3
    np.testing.assert_allclose(position_km.min(0), [[90, -10, 3], [-10, -10, 3]], atol=0.1)
    np.testing.assert_allclose(position_km.max(0), [[98, 10, 7], [10, 10, 7]], atol=0.1)


def test_paper_features_are_the_physical_values():
    game = started()
    step(game, red=(9, 0.5, -1))
    rows = dict(zip(("lead", "wingman_1", "wingman_2", "blue"), game.aircraft[0], strict=True))
    expected = {"wingman_1_lost": 0, "wingman_2_lost": 0}
    for name, row in rows.items():
        fields = ("east", "north", "height", "speed", "climb", "heading")
        expected |= {f"{name}_{field}": value for field, value in zip(fields, row, strict=True)}
        if name != "blue":
            expected |= {f"{name}_nx": 5, f"{name}_ny": 0.5, f"{name}_nz": -1}
    expected["blue_heading"] -= math.tau
    pairs = [(red, "blue") for red in list(rows)[:3]] + [("lead", f"wingman_{n}") for n in (1, 2)]
    for origin, target in pairs:
        east, north, up = line = rows[target][:3] - rows[origin][:3]
        expected[f"{origin}_to_{target}_distance"] = math.hypot(*line)
        expected[f"{origin}_to_{target}_elevation"] = math.asin(up / math.hypot(*line))
        expected[f"{origin}_to_{target}_azimuth"] = math.atan2(north, east) % math.tau
    assert len(expected) == 50
    assert physical(game, "red") == pytest.approx(expected, rel=1e-5, abs=1e-5)


def test_neutral_features_are_in_the_own_frame():
    north, west = math.pi / 2, math.pi
    rows = [[30e3, 40e3, 5e3, 300, 0, north], [0, 80e3, 5e3, 350, 0, west]]
    seen = physical(started(rows, red_features="neutral"), "red")
    expected = {
        "own_speed": 300,
        "centre_ahead": -40e3,
        "centre_left": 30e3,
        "edge_nearest": 60e3,
        "edge_ahead": 60e3,
        "own_ny": 1,
        "opponent_speed": 350,
        "opponent_distance": 50e3,
        "opponent_bearing": math.atan2(3, 4),
        "opponent_off_nose": math.atan2(3, 4),
        "opponent_bearing_back": math.atan2(4, -3),
        "opponent_off_nose_back": math.atan2(4, -3),
    }
    assert {name: seen[name] for name in expected} == pytest.approx(expected, rel=1e-5)


def test_neutral_features_mean_the_same_to_either_side():
    lead, blue = ROWS[0], ROWS[3]
    as_red = physical(started([lead, blue], red_features="neutral"), "red")
    assert as_red == physical(started([blue, lead]), "blue")


def test_neutral_features_name_the_other_aircraft():
    game = started(red_features="neutral")
    wingman, blue = physical(game, "red", view=2), physical(game, "blue")
    speeds = [wingman[f"{who}_speed"] for who in ("own", "opponent", "mate_1", "mate_2")]
    assert speeds == pytest.approx([250, 350, 300, 200])
    speeds = [blue[f"{who}_speed"] for who in ("own", "opponent", "opponent_2", "opponent_3")]
    assert speeds == pytest.approx([350, 300, 200, 250])


@pytest.mark.parametrize("features", ["paper", "neutral"])
def test_features_keep_their_meaning_as_wingmen_join(features):
    leads = [scenario("teaming", wingmen=n, red_features=features).spec.agents[0] for n in range(5)]
    sets = [set(lead.observation.features) for lead in leads]
    assert all(sets[count] < sets[count + 1] for count in range(4))


@pytest.mark.parametrize("features", ["paper", "neutral"])
def test_blue_sees_neither_reds_loads_nor_the_counters(features):
    game = started(blue_features=features)
    before = physical(game, "blue")
    game.arrays.loads[:3] += 1
    game.arrays.held_steps[:] = 3
    assert physical(game, "blue") == before


def test_step_rewards():
    game = started()
    parts = step(game)
    *reds, blue = game.aircraft[0].tolist()
    aspects = [math.pi - off_nose(blue, red) for red in reds]
    gap_m = abs(distance(reds[1], blue) - distance(reds[2], blue))
    views = [(reds[0], blue, 100e3, 1), (reds[1], blue, 10e3, 1)]
    views += [(reds[2], blue, 10e3, 1), (blue, reds[0], 100e3, -1)]
    for got, (own, other, missile_m, side) in zip(parts, views, strict=True):
        own_energy, other_energy = (each[2] + each[3] ** 2 / 19.62 for each in (own, other))
        angles = off_nose(own, other) + math.pi - off_nose(other, own)
        expected = dict.fromkeys(got, 0) | {
            "angle": 1 - angles / math.tau - 0.5,
            "distance": logistic(-2 * (distance(own, other) / missile_m - 1)) - 0.5,
            "energy": logistic(2 * (own_energy / other_energy - 1)) - 0.5,
            "pincer": side * (abs(aspects[1] - aspects[2]) / math.pi - 0.5),
            "timing": side * (logistic(-2 * (gap_m / 10e3 - 1)) - 0.5),
            "lead_angle": side * parts[0]["angle"],
            "lead_radar": side * (logistic(-2 * (distance(reds[0], blue) / 50e3 - 1)) - 0.5),
            "step": 1,
        }
        assert got == pytest.approx(expected, abs=1e-6)


def event_rewards(game):
    weights = list(game.spec.reward_weights.items())[:5]
    return [sum(weight * parts[name] for name, weight in weights) for parts in step(game)]


LEAVING = [99_990, 0, 5e3, 300, 0, 0]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([LEAVING, *ROWS[1:]], [-300, -100, -100, 100]),
        ([ROWS[0], LEAVING, *ROWS[2:]], [-10, -210, -10, 10]),
        ([ROWS[0], ROWS[2], ROWS[2], ROWS[3]], [-20, -120, -120, 20]),
        ([*ROWS[:3], LEAVING], [0, 0, 0, -200]),
        ([[-40e3, 5e3, 7e3, 300, 0, 0], *ROWS[1:]], [100, 100, 100, -100]),
    ],
)
def test_event_rewards(rows, expected):
    short_sighted = {"radar_range_m": 2e3}
    assert event_rewards(started(rows, lock_steps=1, blue=short_sighted)) == expected


def test_a_lost_wingman_is_flagged_earns_only_what_red_shares_and_ends_the_teamwork():
    game = started([ROWS[0], LEAVING, *ROWS[2:]])
    step(game)
    before = physical(game, "red")
    lead, lost, *_ = step(game, red=(1, 1, 1))
    assert lost == dict.fromkeys(lost, 0) | {key: lead[key] for key in ("lead_angle", "lead_radar")}
    assert lead["pincer"] == lead["timing"] == lead["wingman_lost"] == 0
    after = physical(game, "red")
    assert (after["wingman_1_lost"], after["wingman_2_lost"]) == (1, 0)
    assert all(after[name] == before[name] for name in ("wingman_1_east", "wingman_1_nz"))
