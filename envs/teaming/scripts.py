"""Blue's scripts. Each returns (worlds, 1, 3) load factors, in float64 to keep the rules exact."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from envs.compiling import inlined, kernel, subkernel
from envs.fleet import AXES, BLOCK, aim_all, columns, first_best, look_ahead, read, write
from envs.flight import MANOEUVRE_COUNT, STEADY, Loads, height_after_m, limit, manoeuvre
from envs.game import Flags, Indices
from envs.geometry import Airspace, angle_between, dot, length, line_of_sight, nose
from envs.simd import Table
from envs.teaming.model import Rules, envelope_of


class Tactics(NamedTuple):
    circle_nz: float
    distance_scale_m: float
    height_look_ahead_s: float
    height_margin_m: float
    height_scale_m: float


@kernel
def steady_turn(fleet: Table, rules: Rules, nz: float) -> Table:
    """`circle`, and with an nz of zero, `straight`."""
    blues, envelope = fleet[-1], envelope_of(rules.airframes[-1])
    actions = np.empty((fleet.shape[2], 1, AXES))
    by_world = actions[:, 0].T
    for world in range(len(actions)):
        steady = manoeuvre(read(blues, world), envelope, STEADY)
        write(by_world, world, limit(Loads(steady.nx, steady.ny, nz), envelope))
    return actions


@kernel
def minmax(fleet: Table, alive: Flags, rules: Rules, tactics: Tactics) -> Table:
    """The manoeuvre whose worst case, over the nearest red aircraft's seven, is best."""
    envelope = envelope_of(rules.airframes[-1])
    actions = np.empty((fleet.shape[2], 1, AXES))
    by_world = actions[:, 0].T
    nearest = _nearest_reds(fleet, alive)
    for red in range(len(fleet) - 1):
        chasing = np.flatnonzero(nearest == red)
        for start in range(0, len(chasing), BLOCK):
            worlds = chasing[start : start + BLOCK]
            blues, targets = columns(fleet[-1], worlds), columns(fleet[red], worlds)
            moves = look_ahead(blues, envelope, rules.step_s)
            replies = look_ahead(targets, envelope_of(rules.airframes[red]), rules.step_s)
            choices = first_best(_worst_cases(moves, replies, rules.airspace, tactics))
            for column, world in enumerate(worlds):
                write(by_world, world, manoeuvre(read(blues, column), envelope, choices[column]))
    return actions


@subkernel
def _nearest_reds(fleet: Table, alive: Flags) -> Indices:
    """Each world's nearest living red aircraft; the first, of several as near."""
    blues, worlds = fleet[-1], fleet.shape[2]
    nearest, nearest_m2 = np.zeros(worlds, np.int64), np.full(worlds, math.inf)
    for red in range(len(fleet) - 1):
        table = fleet[red]
        for world in range(worlds):
            line = line_of_sight(read(blues, world), read(table, world))
            if alive[red, world] & (dot(line, line) < nearest_m2[world]):
                nearest[world], nearest_m2[world] = red, dot(line, line)
    return nearest


@subkernel
def _worst_cases(moves: Table, replies: Table, airspace: Airspace, tactics: Tactics) -> Table:
    """The lowest score that a reply can leave each of blue's moves with: (7, worlds)."""
    worst = np.full((MANOEUVRE_COUNT, moves.shape[2]), math.inf)
    for which in range(MANOEUVRE_COUNT):
        moved = moves[which]
        aim_all(moved)
        for reply in range(MANOEUVRE_COUNT):
            _lower_to_pursuit_score(worst[which], moved, replies[reply], tactics.distance_scale_m)
        for world in range(moves.shape[2]):
            height_m = height_after_m(read(moved, world), tactics.height_look_ahead_s)
            worst[which, world] -= _height_penalty(height_m, airspace, tactics)
    return worst


@subkernel
def _lower_to_pursuit_score(worst: Table, blues: Table, targets: Table, scale_m: float) -> None:
    for world in range(len(worst)):
        blue = read(blues, world)
        line = line_of_sight(blue, read(targets, world))
        score = -angle_between(nose(blue), line) * (1 / math.pi) - length(line) * (1 / scale_m)
        worst[world] = min(worst[world], score)


@inlined
def _height_penalty(height_m: float, airspace: Airspace, tactics: Tactics) -> float:
    below_m = max(airspace.floor_m + tactics.height_margin_m - height_m, 0.0)
    above_m = max(height_m - (airspace.ceiling_m - tactics.height_margin_m), 0.0)
    return (below_m + above_m) / tactics.height_scale_m
