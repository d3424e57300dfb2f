"""The reward, in parts. Blue's are red's, seen from the other side."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from envs.compiling import subkernel
from envs.fleet import Sightings, read
from envs.flight import energy_height_m
from envs.game import Flags, Floats
from envs.simd import Table, logistic, worlds_first
from envs.teaming.model import LEAD, Rules, State
from envs.teaming.rules import Events

# The paper's five step terms lie within ±0.5 and their weights sum to 0.6, so a whole episode of
# the best step reward is worth less than a win.
WEIGHTS = {
    "left_airspace": -200.0,
    "collision": -100.0,
    "lead_lost": -100.0,
    "blue_lost": 100.0,
    "wingman_lost": -10.0,
    "angle": 0.3,
    "distance": 0.1,
    "energy": 0.1,
    "pincer": 0.05,
    "timing": 0.05,
    "lead_angle": 0.0,
    "lead_radar": 0.0,
    "step": 0.0,
}
PARTS = len(WEIGHTS)
LEFT_AIRSPACE, COLLISION, LEAD_LOST, BLUE_LOST, WINGMAN_LOST = range(5)
ANGLE, DISTANCE, ENERGY, PINCER, TIMING, LEAD_ANGLE, LEAD_RADAR, STEP = range(5, PARTS)
# The same for all of red. Lost aircraft get these too, or a team about to lose would gain by dying.
_SHARED = (LEAD_LOST, BLUE_LOST, WINGMAN_LOST, PINCER, TIMING, LEAD_ANGLE, LEAD_RADAR)
_CENTRE = 0.5


class Slopes(NamedTuple):
    distance: float
    energy: float
    timing: float
    radar: float


@subkernel
def reward_parts(
    state: State, seen: Sightings, events: Events, rules: Rules, slopes: Slopes
) -> Floats:
    """(worlds, aircraft, PARTS), for the step that has just been played."""
    aircraft, worlds = state.alive.shape
    blue = aircraft - 1
    shared = np.zeros((PARTS, worlds), np.float32)
    _losses(shared, state.alive, events)
    wingman_range_m = rules.airframes[blue - 1].missile_range_m  # unused without wingmen
    _teamwork(shared, seen, events.flew, wingman_range_m, slopes.timing)
    _angle(shared[LEAD_ANGLE], seen, LEAD, events.flew[LEAD], 1.0)
    _nearness(
        shared[LEAD_RADAR],
        seen.distance_m[LEAD],
        events.flew[LEAD],
        rules.airframes[LEAD].radar_range_m,
        slopes.radar,
    )

    parts = np.empty((aircraft, PARTS, worlds), np.float32)
    for index in range(aircraft):
        own, flew = parts[index], events.flew[index]
        is_blue = index == blue
        side = -1.0 if is_blue else 1.0
        red, rival = (LEAD, LEAD) if is_blue else (index, blue)
        missile_range_m = rules.airframes[index].missile_range_m
        _nearness(own[DISTANCE], seen.distance_m[red], flew, missile_range_m, slopes.distance)
        _energy(own, state.fleet[index], state.fleet[rival], flew, slopes.energy)
        _angle(own[ANGLE], seen, red, flew, side)
        for part, flags in (
            (LEFT_AIRSPACE, events.left_airspace[index]),
            (COLLISION, events.collided[index]),
            (STEP, flew),
        ):
            for world in range(worlds):
                own[part, world] = flags[world]
        for part in _SHARED:
            for world in range(worlds):
                own[part, world] = side * shared[part, world]
    return worlds_first(parts)


@subkernel
def _losses(shared: Floats, alive: Flags, events: Events) -> None:
    blue, worlds = len(alive) - 1, alive.shape[1]
    for world in range(worlds):
        shared[LEAD_LOST, world] = not alive[LEAD, world]
        shared[BLUE_LOST, world] = events.locked[blue, world]
    for wingman in range(LEAD + 1, blue):
        for world in range(worlds):
            shared[WINGMAN_LOST, world] += events.flew[wingman, world] & (not alive[wingman, world])


@subkernel
def _teamwork(shared: Floats, seen: Sightings, flew: Flags, range_m: float, slope: float) -> None:
    """The pincer and timing terms, which are zero with fewer than two living wingmen."""
    reds, worlds = seen.distance_m.shape
    aspect_gap_rad, distance_gap_m = np.full(worlds, -1.0), np.full(worlds, -1.0)
    for first in range(LEAD + 1, reds):
        for second in range(LEAD + 1, first):
            for world in range(worlds):
                aspects = abs(seen.aspect_rad[first, world] - seen.aspect_rad[second, world])
                distances = abs(seen.distance_m[first, world] - seen.distance_m[second, world])
                if flew[first, world] & flew[second, world]:
                    aspect_gap_rad[world] = max(aspect_gap_rad[world], aspects)
                    distance_gap_m[world] = max(distance_gap_m[world], distances)
    for world in range(worlds):
        paired = distance_gap_m[world] >= 0.0
        timing = logistic(slope - slope / range_m * distance_gap_m[world])
        shared[PINCER, world] = paired * (aspect_gap_rad[world] * (1 / math.pi) - _CENTRE)
        shared[TIMING, world] = paired * (timing - _CENTRE)


@subkernel
def _angle(part: Floats, seen: Sightings, red: int, flew: Flags, side: float) -> None:
    off_nose_rad, aspect_rad = seen.off_nose_rad[red], seen.aspect_rad[red]
    for world in range(len(flew)):
        angles_rad = off_nose_rad[world] + aspect_rad[world]
        part[world] = flew[world] * side * (_CENTRE - angles_rad * (1 / math.tau))


@subkernel
def _nearness(part: Floats, distance_m: Table, flew: Flags, range_m: float, slope: float) -> None:
    per_m = slope / range_m
    for world in range(len(flew)):
        part[world] = flew[world] * (logistic(slope - per_m * distance_m[world]) - _CENTRE)


@subkernel
def _energy(own: Floats, table: Table, rivals: Table, flew: Flags, slope: float) -> None:
    for world in range(len(flew)):
        ratio = energy_height_m(read(table, world)) / energy_height_m(read(rivals, world))
        own[ENERGY, world] = flew[world] * (logistic(slope * (ratio - 1.0)) - _CENTRE)
