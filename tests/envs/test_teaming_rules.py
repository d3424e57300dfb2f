import json
import math
from pathlib import Path

import numpy as np
import pytest

import envs
from envs.registry import scenario
from tests.envs.teaming_reference import Engagement

VECTORS = json.loads((Path(__file__).parent / "data" / "teaming_vectors.json").read_text())
LEVEL = (0.0, 1.0, 0.0)
WEST = math.pi


def level(east_km, north_km, heading, speed=250.0, height_km=5.0):
    return [east_km * 1e3, north_km * 1e3, height_km * 1e3, speed, 0.0, heading]


def fly_level(rows, **settings):
    """Returns the env, the step at which each agent ended, and the outcome."""
    env = envs.parallel_env("teaming", wingmen=len(rows) - 2, opponent="straight", **settings)
    env.reset(seed=0, options={"aircraft": rows})
    ended, step = {}, 0
    while env.agents:
        step += 1
        observations, *_, infos = env.step(dict.fromkeys(env.agents, LEVEL))
        ended |= {name: step for name in observations if name not in env.agents}
    return env, ended, infos["lead"]["outcome"]


@pytest.mark.parametrize("vector", VECTORS, ids=lambda v: f"{v['opponent']}-{v['outcome']}")
def test_vectors(vector):
    env = envs.parallel_env("teaming", opponent=vector["opponent"])
    env.reset(seed=0, options={"aircraft": vector["initial"]})
    checks = {after["step"]: after for after in vector["after"]}
    for step in range(1, max(checks) + 1):
        loads = vector["loads_per_20_steps"][(step - 1) // 20]
        *_, infos = env.step(dict(zip(env.possible_agents, loads, strict=True)))
        if step in checks:
            np.testing.assert_allclose(env.unwrapped.aircraft, checks[step]["aircraft"], 0, 1e-6)
            assert env.game.poses().alive[0, :3].tolist() == checks[step]["alive"]
    assert not env.agents
    assert infos["lead"]["outcome"] == vector["outcome"]


@pytest.mark.parametrize(
    ("opponent", "wingmen"), [("minmax", 2), ("minmax", 0), ("circle", 4), ("straight", 1)]
)
def test_random_engagements_follow_the_reference(opponent, wingmen):
    worlds, rng = 50, np.random.default_rng(wingmen)  # enough worlds to run the vector code
    low, high = (-7e4, -7e4, 4e3, 250, -0.4, 0), (7e4, 7e4, 17e3, 300, 0.4, math.tau)
    starts = rng.uniform(low, high, (worlds, wingmen + 2, 6))
    starts[::5, :, 4] *= 3.9  # some go through the vertical
    game = scenario("teaming", worlds, opponent=opponent, wingmen=wingmen)
    everywhere = np.arange(worlds)
    for world in everywhere:
        game.restart(np.array([world]), np.zeros(1, np.uint64), {"aircraft": starts[world]})
    running = {world: Engagement(starts[world].tolist(), opponent) for world in range(worlds)}
    names, seen = [outcome.name for outcome in game.spec.outcomes], set()
    for step in range(100):
        if step % 10 == 0:  # beyond the limits at times
            loads = rng.normal((1, 1, 0), (3, 0.8, 2.5), (worlds, wingmen + 1, 3))
        result = game.advance({"red": loads, "blue": game.script("blue", opponent, everywhere)})
        aircraft, alive, expected = game.aircraft, game.poses().alive, []
        compared = list(running)
        for world, reference in list(running.items()):
            outcome = reference.step(loads[world].tolist())
            expected.append([*reference.reds, reference.blue])
            assert alive[world, :-1].tolist() == reference.alive
            assert (names[result.outcome[world]] if result.done[world] else None) == outcome
            if outcome:
                seen.add(outcome)
                del running[world]
        np.testing.assert_allclose(aircraft[compared], expected, 0, 1e-7)
    assert {"win", "loss"} <= seen


def test_a_lock_takes_five_steps_and_a_mutual_one_is_a_loss():
    _, ended, outcome = fly_level([level(40, 0, WEST), level(0, 0, 0)])
    assert (ended, outcome) == ({"lead": 5}, "loss")


def test_one_aircraft_can_guide_while_another_is_in_range():
    lead_looking_away, wingman = level(-60, 0, math.pi / 2), level(-15, 0, 0)
    assert fly_level([lead_looking_away, wingman, level(0, 0, 0)])[1:] == (
        {"lead": 5, "wingman_1": 5},
        "win",
    )
    lead_out_of_range = {"missile_range_m": 30e3}
    rows = [lead_looking_away, wingman, level(0, 0, 0)]
    assert fly_level(rows, lead=lead_out_of_range)[2] == "timeout"


def test_nothing_is_held_inside_the_least_range():
    assert fly_level([level(-0.9, 0, 0), level(0, 0, 0)])[2] == "timeout"


def test_colliding_wingmen_are_both_lost_and_freeze():
    rows = [level(-80, 0, math.pi / 2), level(-50, 1, -math.pi / 2), level(-50, -1, math.pi / 2)]
    env, ended, outcome = fly_level([*rows, level(0, 0, 0)], max_steps=20)
    assert (ended, outcome) == ({"wingman_1": 4, "wingman_2": 4, "lead": 20}, "timeout")
    np.testing.assert_allclose(env.aircraft[1:3, 1], 0, atol=1e-9)


def test_the_boundary_belongs_to_the_airspace():
    along_the_edge = level(-100, 0, math.pi / 2, height_km=1)
    _, ended, outcome = fly_level([along_the_edge, level(99, 0, 0)])
    assert (ended, outcome) == ({"lead": 5}, "driven_out")


def test_minmax_takes_the_first_of_two_mirror_image_turns():
    game, world = scenario("teaming", wingmen=0, blue={"ny": (0, 2)}), np.zeros(1, np.int64)
    for heading in np.linspace(0, 6, 25):
        behind = level(-60 * math.cos(heading), -60 * math.sin(heading), heading)
        game.restart(world, np.zeros(1, np.uint64), {"aircraft": [behind, level(0, 0, heading)]})
        assert game.script("blue", "minmax", world).ravel().tolist() == [0, 1, 3]
