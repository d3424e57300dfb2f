"""Blue's scripts. Each returns (worlds, 1, 3) load factors, in float64 to keep the rules exact."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from envs.fleet import FIELDS, first_best, read, write
from envs.flight import MANOEUVRE_COUNT, STEADY, Loads, fly, height_after_m, limit, manoeuvre
from envs.game import Flags
from envs.geometry import Airspace, angle_between, dot, length, line_of_sight, nose
from envs.simd import Table, inlined, kernel
from envs.teaming.model import LEAD, Rules


class Tactics(NamedTuple):
    circle_nz: float
    distance_scale_m: float
    height_look_ahead_s: float
    height_margin_m: float
    height_scale_m: float


@kernel
def steady_turn(fleet: Table, rules: Rules, nz: float) -> Table:
    """`circle`, and with an nz of zero, `straight`."""
    blues, envelope = fleet[-1], rules.blue.envelope
    actions = np.empty((fleet.shape[2], 1, 3))
    by_world = actions[:, 0].T
    for world in range(len(actions)):
        steady = manoeuvre(read(blues, world), envelope, STEADY)
        write(by_world, world, limit(Loads(steady.nx, steady.ny, nz), envelope))
    return actions


@kernel
def minmax(fleet: Table, alive: Flags, rules: Rules, tactics: Tactics) -> Table:
    """The manoeuvre whose worst case, over the nearest red aircraft's seven, is best."""
    blues, envelope, worlds = fleet[-1], rules.blue.envelope, fleet.shape[2]
    replies = _replies(fleet, alive, rules)
    moved = np.empty((FIELDS, worlds))
    worst = np.full((MANOEUVRE_COUNT, worlds), math.inf)
    for which in range(MANOEUVRE_COUNT):
        for world in range(worlds):
            blue = read(blues, world)
            write(moved, world, fly(blue, manoeuvre(blue, envelope, which), envelope, rules.step_s))
        for reply in range(MANOEUVRE_COUNT):
            _lower_to_pursuit_score(worst[which], moved, replies[reply], tactics.distance_scale_m)
        for world in range(worlds):
            height_m = height_after_m(read(moved, world), tactics.height_look_ahead_s)
            worst[which, world] -= _height_penalty(height_m, rules.airspace, tactics)

    actions = np.empty((worlds, 1, 3))
    by_world = actions[:, 0].T
    for world, choice in enumerate(first_best(worst)):
        write(by_world, world, manoeuvre(read(blues, world), envelope, choice))
    return actions


@kernel
def _replies(fleet: Table, alive: Flags, rules: Rules) -> Table:
    """Blue's target after each of its manoeuvres: (7, FIELDS, worlds)."""
    targets, is_lead = _nearest_reds(fleet, alive)
    replies = np.empty((MANOEUVRE_COUNT, FIELDS, len(is_lead)))
    for which in range(MANOEUVRE_COUNT):
        moved = replies[which]
        for world in range(len(is_lead)):
            target = read(targets, world)
            envelope = rules.lead.envelope if is_lead[world] else rules.wingman.envelope
            loads = manoeuvre(target, envelope, which)
            write(moved, world, fly(target, loads, envelope, rules.step_s))
    return replies


@kernel
def _nearest_reds(fleet: Table, alive: Flags) -> tuple[Table, Flags]:
    """The table of each world's nearest living red aircraft, and whether that is the lead."""
    blues, worlds = fleet[-1], fleet.shape[2]
    targets, is_lead = fleet[LEAD].copy(), np.ones(worlds, np.bool_)
    nearest_m2 = np.full(worlds, math.inf)
    for red in range(len(fleet) - 1):
        table = fleet[red]
        for world in range(worlds):
            aircraft = read(table, world)
            line = line_of_sight(read(blues, world), aircraft)
            if alive[red, world] & (dot(line, line) < nearest_m2[world]):
                nearest_m2[world] = dot(line, line)
                is_lead[world] = red == LEAD
                write(targets, world, aircraft)
    return targets, is_lead


@kernel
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
