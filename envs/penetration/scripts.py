"""Rule-based players of `penetration`. They use only what the agents observe."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from envs.compiling import inlined, kernel
from envs.game import Floats, Indices
from envs.penetration.state import ATTACKER, ESCORT, INTERCEPTOR, Rules, World
from envs.plane import (
    collision_course,
    cross,
    direction,
    length,
    meeting_time,
    shortened,
    time_to_disc,
    unit,
)

SCREEN_CONTACTS = 0.5  # how far from the attacker the escort flies, in contact distances
FLANK_MARGIN = 1.02  # on the contact distance, so that rounding never gives the escort a touch
LAST_CHANCE_CONTACTS = 1.6  # with the attacker this near the base, red has nothing left to lose


@kernel
def blue_actions(worlds: NDArray[Any], chosen: Indices, naive: bool, rules: Rules) -> Floats:
    """(len(chosen), 2, 2)"""
    actions = np.empty((len(chosen), 2, 2), np.float32)
    for row, index in enumerate(chosen):
        world = worlds[index]
        if naive or not world.alive[INTERCEPTOR]:
            velocities = _dash(world, rules), _chase(world, ESCORT, INTERCEPTOR, rules)
        else:
            velocities = _screen(world, rules)
        for agent, velocity in enumerate(velocities):
            actions[row, agent] = velocity.real, velocity.imag
    return actions


@kernel
def red_actions(worlds: NDArray[Any], chosen: Indices, naive: bool, rules: Rules) -> Floats:
    """(len(chosen), 1, 2)"""
    actions = np.empty((len(chosen), 1, 2), np.float32)
    for row, index in enumerate(chosen):
        world = worlds[index]
        velocity = _chase(world, INTERCEPTOR, ATTACKER, rules) if naive else _flank(world, rules)
        actions[row, 0] = velocity.real, velocity.imag
    return actions


@inlined
def _dash(world: World, rules: Rules) -> complex:
    return unit(world.base_m - world.position_m[ATTACKER]) * rules.speed_m_s[ATTACKER]


@inlined
def _chase(world: World, chaser: int, target: int, rules: Rules) -> complex:
    return unit(world.position_m[target] - world.position_m[chaser]) * rules.speed_m_s[chaser]


@inlined
def _screen(world: World, rules: Rules) -> tuple[complex, complex]:
    """The escort stays between the other two, and the attacker waits for it where it must."""
    attacker, escort = world.position_m[ATTACKER], world.position_m[ESCORT]
    threat = unit(world.position_m[INTERCEPTOR] - attacker)
    to_post = attacker + threat * SCREEN_CONTACTS * rules.contact_m - escort
    lag = min(length(to_post) / (SCREEN_CONTACTS * rules.contact_m), 1.0)
    onwards = _dash(world, rules)
    shelter = -unit(to_post) * rules.speed_m_s[ATTACKER]
    return (
        onwards * (1.0 - lag) + shelter * lag,
        shortened(to_post + onwards * (1.0 - lag), rules.speed_m_s[ESCORT]),
    )


@inlined
def _flank(world: World, rules: Rules) -> complex:
    """Cut the attacker off, but where the escort would get there first, skirt its reach."""
    here, speed = world.position_m[INTERCEPTOR], rules.speed_m_s[INTERCEPTOR]
    to_attacker = world.position_m[ATTACKER] - here
    to_escort = world.position_m[ESCORT] - here
    dash = _dash(world, rules)
    course = collision_course(to_attacker, dash, speed)
    catch_s = time_to_disc(to_attacker, rules.contact_m, course * speed - dash)

    if length(world.base_m - world.position_m[ATTACKER]) < LAST_CHANCE_CONTACTS * rules.contact_m:
        return course * speed
    reach_m = FLANK_MARGIN * rules.contact_m
    if meeting_time(to_escort, reach_m, rules.speed_m_s[ESCORT], course * speed) > catch_s:
        return course * speed
    # The escort can meet every straight course within this angle of it, and no other.
    cone_rad = math.asin(min(rules.speed_m_s[ESCORT] / speed, 1.0)) + math.asin(
        reach_m / max(length(to_escort), reach_m)
    )
    side = 1.0 if cross(to_escort, course) >= 0.0 else -1.0
    return unit(to_escort) * direction(side * cone_rad) * speed
