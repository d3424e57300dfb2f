"""The paper's features: one view for a whole side, in the map's frame. 50 with two wingmen.

`describe` and `read_all` list the same things in the same order.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from envs.compiling import kernel, subkernel
from envs.fleet import AXES, read, read_loads, write
from envs.game import Flags, Floats
from envs.geometry import azimuth, elevation, length, line_of_sight
from envs.readings import direction, slope
from envs.simd import Table, wrap
from envs.spec import Feature
from envs.teaming.model import LEAD
from envs.teaming.quantities import coordinate, distance, last_loads, lost_flag, motion

# Red flies west and looks west, and blue flies east. Each angle jumps on the opposite side.
_WEST, _EAST = math.pi, 0.0
_AIRCRAFT_ROWS, _LINE_ROWS = 6, 3


def describe(names: Sequence[str], *, with_loads: bool) -> list[Feature]:
    *reds, blue = names
    lead, *wingmen = reds
    features = []
    for name in names:
        features += _aircraft(name, _EAST if name == blue else _WEST)
    for red in reds:
        features += _line(red, blue, subject=blue if red == lead else red)
    for wingman in wingmen:
        features += _line(lead, wingman, subject=wingman)
    for red in reds if with_loads else ():
        features += last_loads(red, red)
    return features + [lost_flag(wingman, wingman) for wingman in wingmen]


@kernel
def read_all(fleet: Table, loads: Table, alive: Flags, with_loads: bool, size: int) -> Floats:
    """(1, size, worlds), in physical units."""
    blue, worlds = len(fleet) - 1, fleet.shape[2]
    readings = np.empty((1, size, worlds), np.float32)
    rows = readings[0]
    for index in range(blue + 1):
        _read_aircraft(rows, fleet[index], _EAST if index == blue else _WEST)
        rows = rows[_AIRCRAFT_ROWS:]
    for red in range(blue):
        _read_line(rows, fleet[red], fleet[blue])
        rows = rows[_LINE_ROWS:]
    for wingman in range(LEAD + 1, blue):
        _read_line(rows, fleet[LEAD], fleet[wingman])
        rows = rows[_LINE_ROWS:]
    for red in range(blue if with_loads else 0):
        table = loads[red]
        for world in range(worlds):
            write(rows, world, read_loads(table, world))
        rows = rows[AXES:]
    for row, wingman in enumerate(range(LEAD + 1, blue)):
        for world in range(worlds):
            rows[row, world] = not alive[wingman, world]
    return readings


def _aircraft(name: str, usual_heading_rad: float) -> list[Feature]:
    return [
        coordinate(f"{name}_east", name, f"the position of {name} to the east"),
        coordinate(f"{name}_north", name, f"the position of {name} to the north"),
        *motion(name, name),
        direction(f"{name}_heading", name, f"the heading of {name}", usual_heading_rad),
    ]


@subkernel
def _read_aircraft(rows: Floats, table: Table, usual_heading_rad: float) -> None:
    for world in range(table.shape[1]):
        own = read(table, world)
        heading_rad = wrap(own.heading_rad, usual_heading_rad - math.pi)
        values = (own.east_m, own.north_m, own.height_m, own.speed_m_s, own.climb_rad, heading_rad)
        write(rows, world, values)


def _line(origin: str, target: str, subject: str) -> list[Feature]:
    name, between = f"{origin}_to_{target}", f"from {origin} to {target}"
    return [
        distance(f"{name}_distance", subject, f"the distance {between}"),
        slope(f"{name}_elevation", subject, f"the elevation of the line {between}"),
        direction(f"{name}_azimuth", subject, f"the direction {between}", _WEST),
    ]


@subkernel
def _read_line(rows: Floats, origins: Table, targets: Table) -> None:
    for world in range(origins.shape[1]):
        line = line_of_sight(read(origins, world), read(targets, world))
        azimuth_rad = azimuth(line)
        azimuth_rad += math.tau if azimuth_rad < 0.0 else 0.0
        write(rows, world, (length(line), elevation(line), azimuth_rad))
