"""What the flying games' feature sets have in common.

Kernels read physical values into rows, and the `Feature` that names a row also scales it.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from envs.compiling import kernel, subkernel
from envs.fleet import read, write
from envs.game import Floats
from envs.geometry import Airspace, ahead_and_left, edge_ahead_m, nearest_edge_m, to_centre
from envs.simd import Table, worlds_first
from envs.spec import Feature

MOTION_ROWS = 3
OWN_ROWS = MOTION_ROWS + 4


class Scales(NamedTuple):
    offsets: Floats
    gains: Floats

    @classmethod
    def of(cls, features: Sequence[Feature]) -> Scales:
        return cls(
            np.array([feature.offset for feature in features], np.float32),
            np.array([1 / feature.scale for feature in features], np.float32),
        )


@kernel
def normalised(readings: Floats, scales: Scales) -> Floats:
    """(views, features, worlds) in physical units -> (worlds, views, features) of order one.

    It uses `readings` up.
    """
    views, features, worlds = readings.shape
    for view in range(views):
        for feature in range(features):
            row, offset, gain = (
                readings[view, feature],
                scales.offsets[feature],
                scales.gains[feature],
            )
            for world in range(worlds):
                row[world] = (row[world] - offset) * gain
    return worlds_first(readings)


def direction(name: str, subject: str, phrase: str, centre_rad: float = 0.0) -> Feature:
    """An angle that goes all the way round, and jumps opposite `centre_rad`."""
    return Feature(name, "rad", math.pi / 2, centre_rad, subject, phrase, wraps=True)


def slope(name: str, subject: str, phrase: str) -> Feature:
    """An angle above the horizon."""
    return Feature(name, "rad", 0.5, 0.0, subject, phrase)


def opening(name: str, subject: str, phrase: str) -> Feature:
    """An angle between two directions, from 0 to π."""
    return Feature(name, "rad", math.pi / 4, math.pi / 2, subject, phrase)


def scaled_motion(
    prefix: str, subject: str, *, height_m: tuple[float, float], speed_m_s: tuple[float, float]
) -> list[Feature]:
    """What `read_motion` reads. Each pair is a usual value and a usual spread."""
    return [
        Feature(f"{prefix}_height", "m", *height_m[::-1], subject, f"the height of {subject}"),
        Feature(f"{prefix}_speed", "m/s", *speed_m_s[::-1], subject, f"the speed of {subject}"),
        slope(f"{prefix}_climb", subject, f"the climb angle of {subject}"),
    ]


@subkernel
def read_motion(rows: Floats, table: Table) -> None:
    for world in range(table.shape[1]):
        aircraft = read(table, world)
        write(rows, world, (aircraft.height_m, aircraft.speed_m_s, aircraft.climb_rad))


def boundary(own: str, scale_m: float) -> list[Feature]:
    """What `read_own` reads after the motion. `scale_m` is about a quarter of the map's width."""
    centre = "how far the centre of the airspace is"
    nearest = f"the distance from {own} to the nearest boundary"
    return [
        Feature("centre_ahead", "m", scale_m, 0.0, own, f"{centre} ahead of {own}"),
        Feature("centre_left", "m", scale_m, 0.0, own, f"{centre} to the left of {own}"),
        Feature("edge_nearest", "m", scale_m / 2, scale_m, own, nearest),
        Feature("edge_ahead", "m", scale_m, 2 * scale_m, own, f"the room ahead of {own}"),
    ]


@subkernel
def read_own(rows: Floats, table: Table, airspace: Airspace) -> None:
    """An aircraft's motion, and where the boundary lies in its own frame."""
    read_motion(rows, table)
    rows = rows[MOTION_ROWS:]
    for world in range(table.shape[1]):
        own = read(table, world)
        ahead_m, left_m = ahead_and_left(own, to_centre(own))
        edges_m = (nearest_edge_m(own, airspace), edge_ahead_m(own, airspace))
        write(rows, world, (ahead_m, left_m, *edges_m))
