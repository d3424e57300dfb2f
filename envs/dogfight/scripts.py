"""The scripts, for either side. Both steer clear of the boundary in the same way."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from envs.dogfight.model import Rules
from envs.fleet import BLOCK, aim_all, columns, first_best, look_ahead, read
from envs.flight import MANOEUVRE_COUNT, Aircraft, height_after_m
from envs.game import Floats, Indices
from envs.geometry import Airspace, dot, length, line_of_sight, nose
from envs.simd import Table, inlined, kernel, subkernel


class Tactics(NamedTuple):
    look_ahead_s: float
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
    actions = np.empty((len(worlds), 1, 1), np.float32)
    for start in range(0, len(worlds), BLOCK):
        block = worlds[start : start + BLOCK]
        moves = look_ahead(columns(owns, block), rules.envelope, tactics.look_ahead_s)
        targets = columns(others, block)
        if wary:
            replies = look_ahead(targets, rules.envelope, tactics.look_ahead_s)
            for reply in range(MANOEUVRE_COUNT):
                aim_all(replies[reply])
        else:
            replies = targets.reshape((1, *targets.shape))
        aspect_weight = tactics.aspect_weight if wary else 0.0
        scores = np.full((MANOEUVRE_COUNT, len(block)), math.inf)
        for which in range(MANOEUVRE_COUNT):
            moved, worst = moves[which], scores[which]
            aim_all(moved)
            for reply in range(len(replies)):
                _lower_to_score(worst, moved, replies[reply], aspect_weight, tactics)
            for world in range(len(block)):
                worst[world] -= _boundary_penalty(read(moved, world), rules.airspace, tactics)
        for column, choice in enumerate(first_best(scores)):
            actions[start + column, 0, 0] = choice
    return actions


@subkernel
def _lower_to_score(
    worst: Table, owns: Table, others: Table, aspect_weight: float, tactics: Tactics
) -> None:
    """The score is cos(deviation) + aspect_weight cos(aspect) - distance / distance_scale_m."""
    for world in range(len(worst)):
        own, other = read(owns, world), read(others, world)
        line = line_of_sight(own, other)
        distance_m = max(length(line), 1.0)
        cosines = (dot(nose(own), line) + aspect_weight * dot(nose(other), line)) / distance_m
        worst[world] = min(worst[world], cosines - distance_m * (1 / tactics.distance_scale_m))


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
