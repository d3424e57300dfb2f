"""The reward, in parts. Blue's are red's, seen from the other side."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from envs.fleet import Sightings, read
from envs.flight import energy_height_m
from envs.game import Flags, Floats
from envs.simd import Table, logistic, subkernel, worlds_first
from envs.teaming.model import LEAD, Airframe, Rules, State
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
    "radar": 0.0,
    "step": 0.0,
}
PARTS = len(WEIGHTS)
LEFT_AIRSPACE, COLLISION, LEAD_LOST, BLUE_LOST, WINGMAN_LOST = range(5)
ANGLE, DISTANCE, ENERGY, PINCER, TIMING, RADAR, STEP = range(5, PARTS)
_SHARED = (LEAD_LOST, BLUE_LOST, WINGMAN_LOST, PINCER, TIMING)  # the same for all of red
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

    parts = np.empty((aircraft, PARTS, worlds), np.float32)
    for index in range(aircraft):
        own, flew = parts[index], events.flew[index]
        is_blue = index == blue
        side = np.float32(-1.0 if is_blue else 1.0)
        red, rival = (LEAD, LEAD) if is_blue else (index, blue)
        _ranges(own, seen.distance_m[red], flew, rules.airframes[index], slopes)
        _energy(own, state.fleet[index], state.fleet[rival], flew, slopes.energy)
        _angle(own, seen.off_nose_rad[red], seen.aspect_rad[red], flew, side)
        for part, flags in (
            (LEFT_AIRSPACE, events.left_airspace[index]),
            (COLLISION, events.collided[index]),
            (STEP, flew),
        ):
            for world in range(worlds):
                own[part, world] = flags[world]
        for part in _SHARED:
            for world in range(worlds):
                own[part, world] = flew[world] * side * shared[part, world]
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
def _angle(own: Floats, off_nose_rad: Table, aspect_rad: Table, flew: Flags, side: float) -> None:
    for world in range(len(flew)):
        angles_rad = off_nose_rad[world] + aspect_rad[world]
        own[ANGLE, world] = flew[world] * side * (_CENTRE - angles_rad * (1 / math.tau))


@subkernel
def _ranges(own: Floats, distance_m: Table, flew: Flags, frame: Airframe, slopes: Slopes) -> None:
    per_missile_m = slopes.distance / frame.missile_range_m
    per_radar_m = slopes.radar / frame.radar_range_m
    for world in range(len(flew)):
        missile = slopes.distance - per_missile_m * distance_m[world]
        radar = slopes.radar - per_radar_m * distance_m[world]
        own[DISTANCE, world] = flew[world] * (logistic(missile) - _CENTRE)
        own[RADAR, world] = flew[world] * logistic(radar)


@subkernel
def _energy(own: Floats, table: Table, rivals: Table, flew: Flags, slope: float) -> None:
    for world in range(len(flew)):
        ratio = energy_height_m(read(table, world)) / energy_height_m(read(rivals, world))
        own[ENERGY, world] = flew[world] * (logistic(slope * (ratio - 1.0)) - _CENTRE)
