"""The aircraft of many worlds, as tables, and what the two flying games do alike with them.

One aircraft's table is (fields of `Aircraft`, worlds). A fleet is (aircraft, fields, worlds).
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from envs.errors import EnvError
from envs.flight import MANOEUVRE_COUNT, Aircraft, Envelope, Loads, fly, manoeuvre
from envs.game import Flags, Floats, Indices, Poses, Seeds
from envs.simd import Table, inlined, sin_cos, subkernel, wrap
from envs.spec import TeamSpec
from envs.streams import uniform

FIELDS = len(Aircraft._fields)
EAST, NORTH, HEIGHT, SPEED, CLIMB, HEADING, SIN_CLIMB, COS_CLIMB, SIN_HEADING, COS_HEADING = range(
    FIELDS
)
STATE_FIELDS = HEADING + 1
AXES = len(Loads._fields)
NX, NY, NZ = range(AXES)

BLOCK = 192  # worlds to look ahead in at a time, so that their futures stay in the cache

# Mirror-image manoeuvres score the same but for rounding, which must not choose between them.
_TIE = 1e-12


@inlined
def read(table: Table, world: int) -> Aircraft:
    return Aircraft(
        table[EAST, world],
        table[NORTH, world],
        table[HEIGHT, world],
        table[SPEED, world],
        table[CLIMB, world],
        table[HEADING, world],
        table[SIN_CLIMB, world],
        table[COS_CLIMB, world],
        table[SIN_HEADING, world],
        table[COS_HEADING, world],
    )


@inlined
def read_loads(table: Table, world: int) -> Loads:
    return Loads(table[NX, world], table[NY, world], table[NZ, world])


@inlined
def write(table: Table, world: int, values: tuple[float, ...]) -> None:
    """Store an `Aircraft`, or any other tuple of numbers, down one world's column."""
    for row in range(len(values)):
        table[row, world] = values[row]


@inlined
def aim(table: Table, world: int) -> None:
    """Bring the sines and cosines up to date with the angles."""
    table[SIN_CLIMB, world], table[COS_CLIMB, world] = sin_cos(table[CLIMB, world])
    table[SIN_HEADING, world], table[COS_HEADING, world] = sin_cos(table[HEADING, world])


@subkernel
def aim_all(table: Table) -> None:
    for world in range(table.shape[1]):
        aim(table, world)


@subkernel
def _fly_all(moved: Table, table: Table, loads: Table, envelope: Envelope, step_s: float) -> None:
    for world in range(table.shape[1]):
        write(moved, world, fly(read(table, world), read_loads(loads, world), envelope, step_s))


@subkernel
def move(table: Table, loads: Table, alive: Flags, envelope: Envelope, step_s: float) -> None:
    """Fly `loads`, (3, worlds) and within the envelope, wherever the aircraft is alive."""
    moved = np.empty((STATE_FIELDS, len(alive)))
    _fly_all(moved, table, loads, envelope, step_s)
    for field in range(STATE_FIELDS):
        for world in range(len(alive)):
            if alive[world]:
                table[field, world] = moved[field, world]
    aim_all(table)


@subkernel
def look_ahead(table: Table, envelope: Envelope, time_s: float) -> Table:
    """The aircraft after each manoeuvre: (7, FIELDS, worlds), not yet aimed."""
    worlds = table.shape[1]
    futures, loads = np.empty((MANOEUVRE_COUNT, FIELDS, worlds)), np.empty((AXES, worlds))
    for which in range(MANOEUVRE_COUNT):
        for world in range(worlds):
            write(loads, world, manoeuvre(read(table, world), envelope, which))
        _fly_all(futures[which], table, loads, envelope, time_s)
    return futures


@subkernel
def place(fleet: Table, worlds: Indices, low: Table, high: Table, streams: Seeds) -> None:
    """Draw each aircraft's state uniformly between `low` and `high`: (aircraft, STATE_FIELDS)."""
    for index in range(len(fleet)):
        table = fleet[index]
        for world in worlds:
            for field in range(STATE_FIELDS):
                table[field, world] = uniform(streams, world, low[index, field], high[index, field])
            table[HEADING, world] = wrap(table[HEADING, world], 0.0)
            aim(table, world)


@subkernel
def first_best(scores: Table) -> Indices:
    """The first manoeuvre with the highest score in each world. `scores` is (7, worlds)."""
    choices = np.zeros(scores.shape[1], np.int64)
    best = scores[0].copy()
    for which in range(1, MANOEUVRE_COUNT):
        for world in range(len(choices)):
            if scores[which, world] > best[world] + _TIE:
                best[world] = scores[which, world]
                choices[world] = which
    return choices


def states(fleet: Table) -> Table:
    """(worlds, aircraft, 6): east, north, height, speed, climb and heading, in SI units."""
    return fleet[:, :STATE_FIELDS].transpose(2, 0, 1).copy()


def poses(fleet: Table, alive: Flags) -> Poses:
    """`alive` is (aircraft, worlds)."""
    rows = states(fleet)
    return Poses(rows[..., : HEIGHT + 1], rows[..., HEADING], rows[..., CLIMB], alive.T.copy())


def checked_states(given: Any, names: Sequence[str]) -> Table:
    """A user's start, as (aircraft, STATE_FIELDS)."""
    wanted = (
        f"the option 'aircraft' needs a row of x, y, h, v, theta, psi for each of "
        f"{', '.join(names)}"
    )
    try:
        rows = np.array(given, np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise EnvError(f"{wanted}: {error}") from None
    if rows.shape != (len(names), STATE_FIELDS):
        raise EnvError(f"{wanted}; got the shape {rows.shape}")
    for name, row in zip(names, rows, strict=True):
        if not np.isfinite(row).all():
            raise EnvError(f"the start of {name} holds NaN or an infinite value")
        if row[SPEED] <= 0:
            raise EnvError(f"the start speed of {name} must be positive; got {row[SPEED]:g} m/s")
        if abs(row[CLIMB]) > math.pi / 2:
            raise EnvError(
                f"the start climb angle of {name} must be within ±π/2 radians; got {row[CLIMB]:g}"
            )
    return rows


def checked_actions(actions: Mapping[str, Floats], team: TeamSpec, worlds: int) -> Table:
    """One team's actions in float64. Kernels check no bounds, so the shape is checked here."""
    given = np.ascontiguousarray(actions[team.name], np.float64)
    shape = (worlds, len(team.agents), team.agents[0].action.size)
    if given.shape != shape:
        raise EnvError(f"the actions of {team.name} must have the shape {shape}, not {given.shape}")
    return given
