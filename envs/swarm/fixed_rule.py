"""The rule that works a unit's radar, jammer and missiles where only its course is chosen."""

import math

import numpy as np

from envs.compiling import inlined, kernel
from envs.game import Flags, Indices
from envs.simd import Table, clip
from envs.swarm.craft import airframe, band_start, facing_on
from envs.swarm.missiles import can_launch
from envs.swarm.state import (
    BARRAGE,
    COURSE,
    COURSES,
    JAMMER,
    LAUNCH,
    LONG,
    NOBODY,
    ORDERS,
    RADAR,
    SHORT,
    TARGETS,
    Craft,
    Records,
    Rules,
)

COURSE_STEP_RAD = 2 * math.pi / COURSES


@kernel
def complete(units: Records, chosen: Indices, side: int, courses: Table, rules: Rules) -> Table:
    """Discrete actions (len(chosen), units, 1) as Box ones: (len(chosen), units, ORDERS)."""
    orders = np.zeros((len(chosen), rules.units, len(ORDERS)))
    engaged = np.empty(rules.units, np.bool_)
    for row, world in enumerate(chosen):
        enemies = units[world, 1 - side]
        for index, enemy in enumerate(enemies):
            engaged[index] = enemy.inbound > 0
        for index, own in enumerate(units[world, side]):
            if not own.alive:
                continue
            course = np.rint(clip(courses[row, index, 0], 0, COURSES - 1))
            course -= COURSES if course > COURSES // 2 else 0
            orders[row, index, COURSE] = course * COURSE_STEP_RAD
            orders[row, index, RADAR] = _next_channel(own, index, rules)
            if index < rules.fighters:
                orders[row, index, JAMMER] = _jammer(own, enemies)
                facing = facing_on(orders[row, index, COURSE], side)
                orders[row, index, LAUNCH] = _launch(own, facing, enemies, engaged, rules)
    return orders


@inlined
def _next_channel(own: Craft, index: int, rules: Rules) -> int:
    """Hop every step, so that the channel an enemy has just heard is already stale."""
    return max(own.radar - band_start(index, rules), 0) % airframe(index, rules).channels + 1


@inlined
def _jammer(own: Craft, enemies: Records) -> int:
    """Spot-jam a radar that stays on its channel. Against one that hops, only a barrage works."""
    if own.heard != NOBODY and enemies[own.heard].radar_held:
        return enemies[own.heard].radar
    return BARRAGE


@inlined
def _launch(own: Craft, facing: complex, enemies: Records, engaged: Flags, rules: Rules) -> int:
    """Fire at the nearest contact that no missile is after yet; a short one if that reaches.

    `facing` is the course just chosen, so a unit can hold its fire by turning aside.
    """
    for rank in range(TARGETS):
        if own.contacts[rank] == NOBODY or engaged[own.contacts[rank]]:
            continue
        for kind, sign in ((SHORT, -1), (LONG, 1)):
            if can_launch(own, facing, kind, rank, enemies, rules):
                engaged[own.contacts[rank]] = True
                return sign * (rank + 1)
    return 0
