import cmath
import math

import numpy as np
import pytest

from envs.batch import BatchEnv
from envs.errors import EnvError
from envs.players import Random, named_player
from envs.registry import scenario
from tests.envs.worlds import first_episodes, outcome, paid, physical, shares, started, step

BASE = 880 + 120j
ABREAST = 300 + 200j, 300 + 300j, 300 + 400j
HALF_ANGLES_DEG, LIDARS_M = (60, 60, 60, 75), (150, 150, 150, 200)


def placed(attacker, defenders=ABREAST, obstacle=900 + 900j, **settings):
    """All fly east at 10 m/s, and there is one obstacle, of radius 30 m."""
    game = started("defence", obstacle_radii_m=(30,), obstacles_per_size=1, **settings)
    craft = game.arrays.craft
    craft["position_m"], craft["facing"], craft["speed_m_s"] = (*defenders, attacker), 1, 10
    game.arrays.obstacles["centre_m"] = obstacle
    return game


def marched_rays(game, world, agent, step_m=0.1):
    """The free distances, by walking along each ray until something is in the way."""
    craft = game.arrays.craft[world]
    discs = game.arrays.obstacles[world].tolist()
    discs += [(each, 50.0) for each in craft["position_m"][:3]] if agent == 3 else []
    centres, radii = map(np.array, zip(*discs, strict=True))
    along = np.arange(0, LIDARS_M[agent] + step_m / 2, step_m)
    rays = craft["facing"][agent] * np.exp(
        1j * np.radians(HALF_ANGLES_DEG[agent] / 3) * np.r_[-3:4]
    )
    points = craft["position_m"][agent] + rays[:, None] * along
    blocked = np.maximum(abs(points.real - 500), abs(points.imag - 500)) > 500
    blocked |= (abs(points[..., None] - centres) <= radii).any(-1)
    return np.where(blocked, along, LIDARS_M[agent]).min(1), rays


def test_lidar_agrees_with_brute_force_and_marks_the_best_heading():
    game, rng = started("defence", 40), np.random.default_rng(0)
    craft = game.arrays.craft
    craft["position_m"] = rng.uniform(20, 980, (40, 4, 2)) @ [1, 1j]
    craft["facing"] = np.exp(1j * rng.uniform(0, math.tau, (40, 4)))
    game.advance({"red": np.zeros((40, 3, 2)), "blue": np.zeros((40, 1, 2))})
    for world, agent in np.ndindex(craft.shape):
        own = craft[world, agent]
        expected, rays = marched_rays(game, world, agent)
        np.testing.assert_allclose(own["rays_m"], expected, atol=0.11)
        to_goal = (BASE if agent == 3 else craft["position_m"][world, 3]) - own["position_m"]
        off_goal = np.where(own["rays_m"] == own["rays_m"].max(), abs(np.angle(rays / to_goal)), 9)
        assert own["best_ray"] == off_goal.argmin()
    assert 0.2 < (craft["rays_m"] < 150).mean() < 0.8


def test_obstacles_are_random_and_keep_their_distances():
    obstacles = started("defence", 100).arrays.obstacles
    centres, radii = obstacles["centre_m"], obstacles["radius_m"]
    assert len(np.unique(centres)) == 100 * 15 and set(radii.flat) == {20, 30, 40}
    gaps = abs(centres[:, None] - centres[..., None]) - radii[:, None] - radii[..., None]
    assert gaps[:, ~np.eye(15, dtype=bool)].min() >= 60
    assert (500 - np.maximum(abs(centres.real - 500), abs(centres.imag - 500)) - radii).min() >= 60
    assert min((abs(centres - start) - radii).min() for start in (BASE, 100 + 900j)) >= 150


def test_obstacles_that_do_not_fit_are_refused():
    with pytest.raises(EnvError, match="do not fit"):
        started("defence", obstacles_per_size=50)


def test_speeds_and_turn_rates_bound_any_action():
    env, rng, seen = BatchEnv(scenario("defence", 64), opponents={}), np.random.default_rng(0), []
    craft = env.game.arrays.craft
    for _ in range(60):
        before, wanted = craft.copy(), rng.normal(0, 50, (64, 4, 2))
        going = ~env.step({"red": wanted[:, :3], "blue": wanted[:, 3:]}).result.done
        moved = abs(craft["position_m"] - before["position_m"])
        turned = abs(np.angle(craft["facing"] / before["facing"]))
        seen.append(np.stack([moved, turned, abs(moved - before["speed_m_s"])])[:, going])
        assert (abs(env.game.poses().position_m[..., :2] - 500) <= 500).all()
    seen = np.concatenate(seen, axis=1)
    np.testing.assert_allclose(seen.max(1).T, [(10, 0.3, 1.5)] * 3 + [(13, 0.45, 2)])
    np.testing.assert_allclose(seen[0].min(0), 4)


@pytest.mark.parametrize(
    ("attacker", "obstacle", "expected", "result_paid", "collision_paid"),
    [
        (349 + 300j, 900 + 900j, "defended", [1, 1, 1, -1], [0] * 4),
        (351 + 300j, 900 + 900j, None, [0] * 4, [0] * 4),
        (BASE - 89, 900 + 900j, "breached", [-1, -1, -1, 1], [0] * 4),
        (995 + 500j, 900 + 900j, "collision", [0] * 4, [0, 0, 0, -1]),
        (600 + 700j, 339 + 200j, "collision", [0] * 4, [-1, -1, -1, 0]),
        (600 + 700j, 605 + 729.9j, "collision", [0] * 4, [0, 0, 0, -1]),  # only in mid-step
    ],
)
def test_outcomes_and_the_sparse_reward(attacker, obstacle, expected, result_paid, collision_paid):
    game = placed(attacker, obstacle=obstacle)
    result = step(game)
    assert outcome(game, result) == expected
    assert paid(game, result, "outcome") == result_paid
    assert paid(game, result, "collision") == collision_paid
    assert result.terminated.all() == bool(expected)
    assert result.reward_parts[..., :5].any() != bool(expected)  # it replaces the guiding one


def test_guiding_rewards():
    game = placed(600 + 400j, (300 + 400j, 300 + 430j, 300 + 700j), obstacle=415 + 700j)
    result = step(game, blue=[(-2, 0)])
    gained_m = abs(BASE - 600 - 400j) - abs(BASE - 608 - 400j)
    progress = paid(game, result, "progress")
    assert (progress[0], progress[3]) == pytest.approx((0.002, gained_m / 1000))
    assert paid(game, result, "speed") == pytest.approx([0, 0, 0, 8 / 13 - 1])
    assert paid(game, result, "crowding") == pytest.approx([-0.5, -0.5, 0, 0])
    assert paid(game, result, "clearance")[2:] == pytest.approx([-0.5 / 7, 0])
    assert paid(game, result, "heading") == pytest.approx([0, 0, -2 / 3, -2 / 3])


def test_the_papers_features_mark_the_best_ray():
    game = placed(600 + 300j, features="paper")
    step(game)
    assert [team.observation_size for team in game.spec.teams] == [13, 11]
    seen = physical(game, "red", view=1)
    heading = cmath.exp(1j * seen.pop("heading"))
    rays = {f"ray_{ray}": -150 if ray == 4 else 150 for ray in range(1, 8)}
    rest = {
        "east": 310,
        "north": 300,
        "speed": 10,
        "defender_1_range": 100,
        "defender_3_range": 100,
    }
    assert seen == pytest.approx(rays | rest) and heading == pytest.approx(1, abs=1e-6)


def test_the_attacker_sees_only_defenders_within_its_lidar():
    game = placed(500 + 500j, (700 + 500j, 400 + 500j, 800 + 500j))
    step(game)
    seen = physical(game, "blue")
    assert [seen[f"defender_{n}_range"] for n in (1, 2, 3)] == pytest.approx([200, 0, 0])
    assert seen["ray_4"] == pytest.approx(150)
    assert physical(game, "red", view=2)["attacker_range"] == pytest.approx(300)


def test_each_expert_beats_the_simpler_scripts_of_its_side():
    def play(red, blue):
        return shares("defence", 400, red=red, blue=blue)

    assert play("blocker", "evader")["defended"] > 0.92
    assert max(play(red, "evader")["defended"] for red in ("chaser", "follower")) < 0.4
    assert play("follower", "evader")["breached"] > 0.6
    assert max(play("follower", blue)["breached"] for blue in ("chaser", "follower")) < 0.1


@pytest.mark.parametrize("player", ["random", "idle"])
def test_no_skill_rarely_wins_on_either_side(player):
    assert shares("defence", 200, red=player, blue="evader")["defended"] < 0.1
    assert shares("defence", 200, red="blocker", blue=player)["breached"] < 0.1


def test_every_defence_earns_more_than_any_other_ending():
    env = BatchEnv(scenario("defence", 200))
    players = Random(), named_player(env.teams[0], "follower")
    outcomes, returns = np.concatenate([first_episodes(env, each.play) for each in players], 1)
    returns, won = returns.astype(float), outcomes == "defended"
    assert {"defended", "breached", "collision"} <= set(outcomes)
    assert returns[won].min() > returns[~won].max()
