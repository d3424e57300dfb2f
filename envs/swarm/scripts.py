"""The courses of the rule-based players of `swarm`, from what the compact observation holds.

They fly the 16 courses under either face of the action, so that the face does not change them.
"""

import numpy as np

from envs.compiling import inlined, kernel
from envs.game import Indices
from envs.plane import angle, direction, time_to_edge, unit
from envs.simd import Table
from envs.swarm.craft import centre_m, forward, is_armed
from envs.swarm.fixed_rule import COURSE_STEP_RAD
from envs.swarm.sensors import quarry
from envs.swarm.state import COURSES, LONG, NOBODY, Craft, Records, Rules

TURN_BACK = 1 / 3  # of the radar's range: nearer the boundary than this, it has been searched
KEEP_AWAY = 1.5  # times the range of a long missile


@kernel
def courses(units: Records, chosen: Indices, side: int, careful: bool, rules: Rules) -> Table:
    """(len(chosen), units, 1). Without `careful`, every unit just chases."""
    picked = np.zeros((len(chosen), rules.units, 1))
    for row, world in enumerate(chosen):
        friends, enemies = units[world, side], units[world, 1 - side]
        friends_m = centre_m(friends)
        for index, own in enumerate(friends):
            if own.alive:
                way = (
                    _skirmish(own, enemies, friends_m, rules)
                    if careful
                    else _chase(own, enemies, rules)
                )
                picked[row, index] = np.rint(angle(forward(side) * way) / COURSE_STEP_RAD) % COURSES
    return picked


@inlined
def _chase(own: Craft, enemies: Records, rules: Rules) -> complex:
    """Make for the enemy. With none known, cross the map, and turn back a little off its centre."""
    way = quarry(own, enemies)
    if way != 0j:
        return way
    room_m = time_to_edge(own.position_m, own.facing, rules.corner_m)
    if room_m > TURN_BACK * rules.fighter.radar.range_m:
        return own.facing
    return unit(rules.corner_m * 0.5 - own.position_m) * direction(COURSE_STEP_RAD)


@inlined
def _skirmish(own: Craft, enemies: Records, friends_m: complex, rules: Rules) -> complex:
    """Outrun every missile that can be outrun. A unit with no missile only lends its radar."""
    if own.escape_m > 0.0:
        return -own.threat_m
    if is_armed(own):
        return _chase(own, enemies, rules)
    danger_m = KEEP_AWAY * rules.missiles[LONG].range_m
    if own.contacts[0] != NOBODY and own.contact_ranges_m[0] < danger_m:
        return -quarry(own, enemies)
    return friends_m - own.position_m
