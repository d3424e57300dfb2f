"""The aircraft of many worlds, as tables, and the passes over them that both flying games use.

One aircraft's table is (fields of `Aircraft`, worlds). A fleet is (aircraft, fields, worlds).
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from envs.compiling import inlined, subkernel
from envs.flight import MANOEUVRE_COUNT, Aircraft, Envelope, Loads, fly, manoeuvre
from envs.game import Flags, Indices, Seeds
from envs.geometry import angle_between, length, line_of_sight, nose
from envs.simd import Table, sin_cos, wrap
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


class Sightings(NamedTuple):
    """The line of sight from each red aircraft to blue, the last aircraft: (reds, worlds)."""

    distance_m: Table
    off_nose_rad: Table  # φ: its angle to red's velocity
    aspect_rad: Table  # q: its angle to blue's velocity, so blue's own φ is π - q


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
def measure(fleet: Table) -> Sightings:
    reds, worlds = len(fleet) - 1, fleet.shape[2]
    seen = Sightings(np.empty((reds, worlds)), np.empty((reds, worlds)), np.empty((reds, worlds)))
    blues = fleet[reds]
    for red in range(reds):
        table = fleet[red]
        for world in range(worlds):
            own, blue = read(table, world), read(blues, world)
            line = line_of_sight(own, blue)
            seen.distance_m[red, world] = length(line)
            seen.off_nose_rad[red, world] = angle_between(nose(own), line)
            seen.aspect_rad[red, world] = angle_between(nose(blue), line)
    return seen


@subkernel
def columns(table: Table, worlds: Indices) -> Table:
    """The table of some worlds only."""
    chosen = np.empty((len(table), len(worlds)))
    for row in range(len(table)):
        for column in range(len(worlds)):
            chosen[row, column] = table[row, worlds[column]]
    return chosen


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
def place(
    fleet: Table, streams: Seeds, worlds: Indices, seeds: Seeds, low: Table, high: Table
) -> None:
    """Draw each aircraft's state uniformly between `low` and `high`: (aircraft, STATE_FIELDS)."""
    for position, world in enumerate(worlds):
        streams[world] = seeds[position]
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
