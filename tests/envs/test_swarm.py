import math

import numpy as np
import pytest

import envs
from envs.batch import BatchEnv
from envs.errors import EnvError
from envs.players import Random, Script
from envs.registry import scenario
from tests.envs.worlds import (
    WORLD,
    first_episodes,
    outcome,
    paid,
    physical,
    shares,
    started,
    step,
)

BOTH_MAPS = pytest.mark.parametrize("name", ["swarm", "swarm-mixed"])
AHEAD, BACK, LEFT = 0.0, math.pi, math.pi / 2  # each side's own east faces the other's end
LONG, SHORT, BARRAGE = 1, -1, -1
SURE = {"hit_probability": 1.0}


def order(course=AHEAD, radar=1, jammer=0, missile=0):
    return course, radar, jammer, missile


def facing_off(gap_m, fighters=1, worlds=1, **settings):
    """The first fighters face each other, and all other units are out of the way."""
    settings = {"action": "box", "observation": "full", "opponent": None} | settings
    game = started("swarm", worlds, fighter={"count": fighters}, **settings)
    game.arrays.units["position_m"] = [[0j], [800 + 400j]]
    game.arrays.units["position_m"][..., 0] = 400 - gap_m / 2 + 200j, 400 + gap_m / 2 + 200j
    return game


def duel(game, red=None, blue=None):
    units = game.rules.units
    return step(game, red=[red or order()] * units, blue=[blue or order()] * units)


def sees(game):
    return bool(game.arrays.units["spotted"][0, 1, 0])


@pytest.mark.parametrize(
    ("gap_m", "red", "blue", "seen"),
    [
        (179, order(), order(), True),
        (181, order(), order(), False),
        (100, order(radar=0), order(), False),
        (100, order(LEFT), order(), False),
        (107, order(), order(jammer=BARRAGE), True),
        (109, order(), order(jammer=BARRAGE), False),
        (53, order(radar=3), order(jammer=3), True),
        (55, order(radar=3), order(jammer=3), False),
        (170, order(radar=3), order(jammer=4), True),
        (170, order(radar=3), order(LEFT, jammer=3), True),  # the jammer points elsewhere
    ],
)
def test_radar_and_jamming(gap_m, red, blue, seen):
    game = facing_off(gap_m + 4)
    result = duel(game, red, blue)
    assert sees(game) == seen
    assert paid(game, result, "detect")[0] == seen
    assert paid(game, duel(game, red, blue), "detect")[0] <= (not seen)  # it pays only once


@pytest.mark.parametrize(
    ("jammer", "left"), [(2, [0.3, 1, 1]), (12, [1, 0.3, 1]), (32, [1, 1, 0.3])]
)
def test_a_spot_jammer_reaches_one_of_the_three_bands(jammer, left):
    game = facing_off(150, detector={"count": 2})
    game.arrays.units["position_m"][0, 0] = 325 + 200j
    duel(game, order(radar=2), order(jammer=jammer))
    assert game.arrays.units["radar_left"][0, 0].tolist() == left


def test_a_detector_sees_all_round_for_its_whole_side():
    game = facing_off(500, detector={"count": 1})
    game.arrays.units["position_m"][0, 0, 1] = 400 + 200j
    result = duel(game, order(BACK))
    assert paid(game, result, "detector_detect")[:2] == [0, 1]
    assert physical(game, "red")["contact_1_east"] == pytest.approx(1)


@pytest.mark.parametrize(
    ("gap_m", "blue", "channel"),
    [(390, order(radar=7), 7), (410, order(), 0), (390, order(radar=0), 0), (390, order(BACK), 0)],
)
def test_passive_detection_needs_no_radar_of_its_own(gap_m, blue, channel):
    game = facing_off(gap_m)
    duel(game, order(radar=0), blue)
    seen = physical(game, "red")
    assert (seen["heard_channel"], seen["heard_east"]) == pytest.approx((channel, min(channel, 1)))


@pytest.mark.parametrize(
    ("gap_m", "red", "valid"),
    [
        (119, order(missile=LONG), True),
        (121, order(missile=LONG), False),
        (49, order(missile=SHORT), True),
        (51, order(missile=SHORT), False),
        (100, order(missile=2), False),  # there is no second contact
        (100, order(LEFT, missile=LONG), False),
    ],
)
def test_valid_shots(gap_m, red, valid):
    game = facing_off(gap_m + 4)
    duel(game)
    result = duel(game, red)
    assert paid(game, result, "valid_shot")[0] == valid
    assert paid(game, result, "invalid_shot")[0] == valid - 1
    assert game.arrays.units["missiles"][0, 0].sum() == 6 - valid


def test_a_fighter_reloads_and_runs_out():
    game = facing_off(110, long_missile={"hit_probability": 0})
    duel(game)
    shots = [
        paid(game, duel(game, order(missile=LONG), order(BACK)), "valid_shot") for _ in range(30)
    ]
    assert np.flatnonzero(np.array(shots)[:, 0]).tolist() == [0, 10]


def test_a_missile_takes_time_and_hits_with_its_probability():
    game = facing_off(100, worlds=1000)
    steps_taken = np.zeros(1000)
    for count in range(12):
        red, blue = order(missile=count == 1), order()
        game.advance({"red": np.tile(red, (1000, 1, 1)), "blue": np.tile(blue, (1000, 1, 1))})
        hit = ~game.poses().alive[:, 1]
        steps_taken += ~hit
    assert set(steps_taken[hit]) == {8}  # 96 m, closed at 12 m/s
    assert hit.mean() == pytest.approx(0.8, abs=0.04)


@pytest.mark.parametrize(("gap_m", "escapes"), [(98, True), (94, False)])
def test_the_escape_margin_says_whether_running_works(gap_m, escapes):
    game = facing_off(gap_m + 4, long_missile=SURE)
    duel(game)
    duel(game, order(missile=LONG), order(BACK))
    assert physical(game, "blue")["escape"] == pytest.approx(gap_m - 96)
    for _ in range(14):
        duel(game, blue=order(BACK))
    assert game.poses().alive[0, 1] == escapes


@pytest.mark.parametrize(
    ("fighters", "red", "blue", "expected", "results"),
    [
        (1, LONG, 0, "total_win", [2, -2]),
        (1, 0, LONG, "total_loss", [-2, 2]),
        (1, LONG, LONG, "draw", [-2, -2]),
        (2, LONG, 0, "win", [1, 1, -2, -1]),
        (2, 0, LONG, "loss", [-2, -1, 1, 1]),
    ],
)
def test_the_five_outcomes(fighters, red, blue, expected, results):
    game = facing_off(100, fighters, long_missile=SURE, max_steps=9)
    duel(game)
    duel(game, order(missile=red), order(missile=blue))
    for _ in range(7):
        result = duel(game)
    assert (outcome(game, result), paid(game, result, "result")) == (expected, results)
    assert paid(game, result, "hit")[::fighters] == [red, blue]
    assert paid(game, result, "lost")[::fighters] == [-blue, -red]
    assert result.terminated.all() == (fighters == 1)  # the others end at the time limit


def test_the_game_ends_with_the_last_missile():
    misses = {"count": 1, "hit_probability": 0}
    game = facing_off(100, long_missile=misses, short_missile={"count": 0})
    duel(game)
    duel(game, order(missile=LONG), order(missile=LONG))
    assert [outcome(game, duel(game)) for _ in range(7)] == [None] * 6 + ["draw"]


@pytest.mark.parametrize(("course", "shots"), [(0, 1), (2, 1), (3, 0)])
def test_the_fixed_rule_fires_only_along_the_chosen_course(course, shots):
    game = facing_off(100, action="discrete")
    step(game)
    assert paid(game, step(game, red=[[course]]), "valid_shot") == [shots, 1]


def test_position_rewards():
    game = facing_off(300)
    duel(game)
    result = duel(game)
    assert paid(game, result, "search") == pytest.approx([4 / 180] * 2)
    game.arrays.units["position_m"][0, :, 0] = 300 + 15j, 400 + 15j
    duel(game)
    result = duel(game)
    assert paid(game, result, "pursuit") == pytest.approx([4 / 180] * 2)
    assert (paid(game, result, "search"), paid(game, result, "edge")) == ([0, 0], [-0.5, -0.5])


def test_the_grid_shows_contacts_friends_and_self_in_each_sides_frame():
    game = facing_off(154, fighters=2, observation="grid")
    game.arrays.units["position_m"][..., 0] += 25j
    duel(game)
    for team, row in (("red", 3), ("blue", 4)):
        image = game.observe(team, WORLD).observations[0, 0, :-4].reshape(8, 16, 3)
        np.testing.assert_allclose(image.sum((0, 1)), [1, 2, 1], atol=1e-6)
        np.testing.assert_allclose([image[row, 9, 0], *image[row, 6, 1:]], 1, atol=1e-6)


def test_the_faces_of_the_observation_and_the_action():
    env = envs.parallel_env("swarm-mixed", observation="grid", action="box")
    observations, _ = env.reset(seed=0)
    assert len(env.agents) == 12 and env.action_space("red_detector_1").shape == (4,)
    assert env.observation_space("red_fighter_1").contains(observations["red_fighter_1"])
    assert observations["red_fighter_1"]["grid"].shape == (10, 10, 3)
    env = envs.parallel_env("swarm")
    assert env.observation_space("red_fighter_1").shape == (16,)
    assert env.action_space("red_fighter_1").n == 16


@BOTH_MAPS
def test_speeds_bounds_and_losses_hold_under_any_orders(name):
    small = {"width_m": 200, "height_m": 150, "action": "box", "opponent": None}
    env, player, losses = BatchEnv(scenario(name, 16, **small)), Random(), 0
    game = env.game
    top = [game.rules.fighter.speed_m_s] * 10 + [1.0] * (game.rules.units - 10)
    for count in range(200):
        if count % 20 == 0:
            wanted = {team: player.play(game, team, env.all_worlds) for team in ("red", "blue")}
        before, stock = game.poses(), game.arrays.units["missiles"].copy()
        going = ~env.step(wanted).result.done
        after = game.poses()
        moved = np.linalg.norm(after.position_m - before.position_m, axis=-1)
        assert (moved <= before.alive * np.tile(top, 2) + 1e-9)[going].all()
        assert (after.alive <= before.alive)[going].all()
        assert np.isin((stock - game.arrays.units["missiles"])[going], (0, 1)).all()
        assert game.arrays.units["missiles"].min() >= 0
        assert ((after.position_m >= 0) & (after.position_m <= (200, 150, 0))).all()
        losses += (after.alive < before.alive).sum()
    assert losses > 16


def test_bad_orders_and_settings_are_refused():
    with pytest.raises(EnvError, match="team red hold NaN"):
        duel(facing_off(100), order(missile=math.nan))
    with pytest.raises(EnvError, match="needs blue_action=box"):
        envs.parallel_env("swarm", opponent="unarmed", blue_action="discrete")


def test_the_unarmed_script_never_fires():
    env = BatchEnv(scenario("swarm", 8, opponent="unarmed"))
    outcomes, _ = first_episodes(env, Script("chaser").play)
    assert set(outcomes) == {"total_win"}
    assert (env.game.arrays.units["missiles"][:, 1] == (2, 4)).all()


def red_wins(name, red, blue, episodes=30):
    result = shares(name, episodes, {"max_steps": 600}, red=red, blue=blue)
    return result["win"] + result["total_win"], result["loss"] + result["total_loss"]


@BOTH_MAPS
def test_the_skirmisher_beats_the_chaser_and_no_skill(name):
    for red in ("chaser", "random", "idle"):
        assert red_wins(name, red, "skirmisher")[1] > 0.9


@BOTH_MAPS
@pytest.mark.parametrize("script", ["chaser", "skirmisher"])
def test_equal_scripts_are_fair(name, script):
    wins, losses = red_wins(name, script, script, episodes=150)
    assert wins + losses > 0.6
    assert abs(wins - losses) < 3 * math.sqrt((wins + losses) / 150)


def hold_fire(game, team, worlds):
    """The skirmisher, but it turns aside while its target could still outrun a shot."""
    names = [feature.name for feature in game.spec.agents[0].observation.features]
    seen = dict(
        zip(names, np.moveaxis(game.observe(team, worlds).observations, -1, 0), strict=True)
    )
    range_m, reach_m = (seen["contact_1_range"] + 1) * 120, np.where(seen["long_missiles"], 120, 50)
    too_far = range_m > reach_m * (1 - game.rules.fighter.speed_m_s / 10)
    armed = seen["long_missiles"] + seen["short_missiles"] > 0
    waits = armed & too_far & (range_m < reach_m + 10) & (seen["escape"] <= 0)
    aside = np.where(seen["north"] * seen["contact_1_east"] > 0, -4, 4)
    return (game.script(team, "skirmisher", worlds) + (waits * aside)[..., None]) % 16


@BOTH_MAPS
def test_the_skirmisher_can_be_beaten_from_the_compact_view_and_the_reward_favours_that(name):
    def play(player):
        return first_episodes(BatchEnv(scenario(name, 40, max_steps=600)), player)

    outcomes, returns = play(hold_fire)
    assert np.isin(outcomes, ("win", "total_win")).mean() > 0.9

    def flee(game, team, worlds):
        return np.full((len(worlds), game.rules.units, 1), 8.0)

    others = flee, Script("chaser").play, Script("skirmisher").play
    assert returns.mean() > max(play(player)[1].mean() for player in others) + 100
