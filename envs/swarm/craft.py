"""What follows from a unit's place in its side: its airframe, its band and its frame."""

import math

from envs.compiling import inlined
from envs.plane import direction, dot, length
from envs.simd import clip
from envs.swarm.state import LONG, SHORT, Airframe, Beam, Craft, Records, Rules


@inlined
def airframe(index: int, rules: Rules) -> Airframe:
    return rules.fighter if index < rules.fighters else rules.detector


@inlined
def band_start(index: int, rules: Rules) -> int:
    """How many channels lie below a unit's band. Detectors take their two bands in turn."""
    if index < rules.fighters:
        return 0
    return rules.fighter.channels + (index - rules.fighters) % 2 * rules.detector.channels


@inlined
def forward(side: int) -> float:
    """Each side sees the map turned so that it starts in the west. This turns a vector."""
    return 1.0 - 2.0 * side


@inlined
def facing_on(course_rad: float, side: int) -> complex:
    return forward(side) * direction(clip(course_rad, -math.pi, math.pi))


@inlined
def covers(beam: Beam, facing: complex, line_m: complex) -> bool:
    distance_m = length(line_m)
    return (distance_m <= beam.range_m) & (dot(facing, line_m) >= beam.cos_half_angle * distance_m)


@inlined
def is_armed(craft: Craft) -> bool:
    return craft.missiles[LONG] + craft.missiles[SHORT] > 0


@inlined
def survivors(side: Records) -> int:
    count = 0
    for craft in side:
        count += craft.alive
    return count


@inlined
def centre_m(side: Records) -> complex:
    """Of the living units."""
    total_m = 0j
    for craft in side:
        if craft.alive:
            total_m += craft.position_m
    return total_m * (1.0 / max(survivors(side), 1))
