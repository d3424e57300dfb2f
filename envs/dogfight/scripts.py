"""The scripts, for either side. Both steer clear of the boundary in the same way."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from envs.compiling import inlined, kernel, subkernel
from envs.dogfight.model import Rules
from envs.fleet import BLOCK, aim_all, columns, first_best, look_ahead, read
from envs.flight import MANOEUVRE_COUNT, Aircraft, height_after_m
from envs.game import Floats, Indices
from envs.geometry import Airspace, dot, length, line_of_sight, nose
from envs.simd import Table


class Tactics(NamedTuple):
    chaser_look_ahead_s: float
    minmax_look_ahead_s: float
    aspect_weight: float
    distance_scale_m: float
    boundary_look_ahead_s: float
    boundary_margin_m: float
    boundary_scale_m: float


@kernel
def choose(
    owns: Table, others: Table, worlds: Indices, rules: Rules, tactics: Tactics, wary: bool
) -> Floats:
    """The best manoeuvre in each of `worlds`: (worlds, 1, 1).

    `minmax` is wary: it scores the worst of the opponent's seven replies. `chaser` is not: it goes
    for where the opponent is now, whichever way that one points.
    """
    time_s = tactics.minmax_look_ahead_s if wary else tactics.chaser_look_ahead_s
    aspect_weight = tactics.aspect_weight if wary else 0.0
    actions = np.empty((len(worlds), 1, 1), np.float32)
    for start in range(0, len(worlds), BLOCK):
        block = worlds[start : start + BLOCK]
        movers, targets = columns(owns, block), columns(others, block)
        moves = look_ahead(movers, rules.envelope, time_s)
        haste = np.full(len(block), 1 / tactics.distance_scale_m)
        if wary:
            _hurry_only_from_behind(haste, movers, targets)
            replies = look_ahead(targets, rules.envelope, time_s)
            for reply in range(MANOEUVRE_COUNT):
                aim_all(replies[reply])
        else:
            replies = targets.reshape((1, *targets.shape))
        scores = np.full((MANOEUVRE_COUNT, len(block)), math.inf)
        for which in range(MANOEUVRE_COUNT):
            moved, worst = moves[which], scores[which]
            aim_all(moved)
            for reply in range(len(replies)):
                _lower_to_score(worst, moved, replies[reply], aspect_weight, haste)
            for world in range(len(block)):
                worst[world] -= _boundary_penalty(read(moved, world), rules.airspace, tactics)
        for column, choice in enumerate(first_best(scores)):
            actions[start + column, 0, 0] = choice
    return actions


@inlined
def _cosines_and_distance(own: Aircraft, other: Aircraft) -> tuple[float, float, float]:
    """The cosines of the deviation and the aspect angle, and the distance in metres."""
    line = line_of_sight(own, other)
    distance_m = max(length(line), 1.0)
    per_m = 1.0 / distance_m
    return dot(nose(own), line) * per_m, dot(nose(other), line) * per_m, distance_m


@subkernel
def _hurry_only_from_behind(haste: Table, owns: Table, others: Table) -> None:
    """Speed widens a turn, so closing in is worth it only once the turning is done."""
    for world in range(len(haste)):
        points, behind, _ = _cosines_and_distance(read(owns, world), read(others, world))
        haste[world] *= max(points, 0.0) * max(behind, 0.0)


@subkernel
def _lower_to_score(
    worst: Table, owns: Table, others: Table, aspect_weight: float, haste: Table
) -> None:
    for world in range(len(worst)):
        points, behind, distance_m = _cosines_and_distance(read(owns, world), read(others, world))
        worst[world] = min(
            worst[world], points + aspect_weight * behind - haste[world] * distance_m
        )


@inlined
def _boundary_penalty(aircraft: Aircraft, airspace: Airspace, tactics: Tactics) -> float:
    """Grows with how far flying straight on would lead into the margin."""
    run_m, direction = tactics.boundary_look_ahead_s * aircraft.speed_m_s, nose(aircraft)
    height_m = height_after_m(aircraft, tactics.boundary_look_ahead_s)
    gaps_m = (
        airspace.half_width_m - abs(aircraft.east_m + run_m * direction.east),
        airspace.half_width_m - abs(aircraft.north_m + run_m * direction.north),
        min(height_m - airspace.floor_m, airspace.ceiling_m - height_m),
    )
    intrusion_m = 0.0
    for gap_m in gaps_m:
        intrusion_m += max(tactics.boundary_margin_m - gap_m, 0.0)
    return intrusion_m * (1 / tactics.boundary_scale_m)
