"""The paper's six features, and a signed set that starts with them.

The six cannot tell left from right, or see the boundary. Both sides have the same names.
"""

from __future__ import annotations

import numpy as np

from envs.compiling import kernel, subkernel
from envs.fleet import read, write
from envs.game import Floats
from envs.geometry import (
    Airspace,
    angle_between,
    bearing,
    in_own_frame,
    length,
    line_of_sight,
    nose,
)
from envs.readings import (
    OWN_ROWS,
    boundary,
    direction,
    opening,
    read_motion,
    read_own,
    scaled_motion,
)
from envs.simd import Table
from envs.spec import Feature

_FARTHEST_M = 12_000.0  # beyond this the distance no longer matters, and would swamp the rest
_PAPER_ROWS, _ANGLE_ROWS, _POSITION_ROWS, _COURSE_ROWS = 6, 3, 4, 3
_AXES = {"ahead": "ahead of", "left": "to the left of", "above": "above"}


def describe(own: str, other: str, *, signed: bool) -> list[Feature]:
    """In the order of `read_all`."""
    features = [
        opening("deviation", other, f"the angle of {other} off the nose of {own}"),
        opening("aspect", other, f"the angle of {own} off the tail of {other}"),
        opening("velocity_angle", other, f"the angle between the paths of {own} and {other}"),
        Feature("distance", "m", 2_000.0, 2_500.0, other, f"the distance from {own} to {other}"),
        Feature("speed_difference", "m/s", 75.0, 0.0, other, f"the speed of {own} over {other}"),
        Feature("height_difference", "m", 1_500.0, 0.0, other, f"the height of {own} over {other}"),
    ]
    if not signed:
        return features
    features.append(direction("opponent_bearing", other, f"the bearing of {other} from {own}"))
    for name, verb in (("opponent", "lies"), ("opponent_flies", "flies")):
        features += [
            Feature(
                f"{name}_{axis}", "", 0.5, 0.0, other, f"how directly {other} {verb} {way} {own}"
            )
            for axis, way in _AXES.items()
        ]
    features += [*_motion("own", own), *boundary(own, scale_m=10_000.0)]
    return features + _motion("opponent", other)


def _motion(prefix: str, subject: str) -> list[Feature]:
    return scaled_motion(prefix, subject, height_m=(6_000.0, 3_000.0), speed_m_s=(225.0, 75.0))


@kernel
def read_all(owns: Table, others: Table, airspace: Airspace, size: int) -> Floats:
    """(1, size, worlds), in physical units."""
    readings = np.empty((1, size, owns.shape[1]), np.float32)
    rows = readings[0]
    _read_paper(rows, owns, others)
    if size > _PAPER_ROWS:
        rows = rows[_PAPER_ROWS:]
        _read_position(rows, owns, others)
        rows = rows[_POSITION_ROWS:]
        for world in range(owns.shape[1]):
            write(rows, world, in_own_frame(read(owns, world), nose(read(others, world))))
        rows = rows[_COURSE_ROWS:]
        read_own(rows, owns, airspace)
        read_motion(rows[OWN_ROWS:], others)
    return readings


@subkernel
def _read_paper(rows: Floats, owns: Table, others: Table) -> None:
    for world in range(owns.shape[1]):
        own, other = read(owns, world), read(others, world)
        line = line_of_sight(own, other)
        angles_rad = (
            angle_between(nose(own), line),
            angle_between(nose(other), line),
            angle_between(nose(own), nose(other)),
        )
        write(rows, world, angles_rad)
    rows = rows[_ANGLE_ROWS:]
    for world in range(owns.shape[1]):
        own, other = read(owns, world), read(others, world)
        distance_m = min(length(line_of_sight(own, other)), _FARTHEST_M)
        gaps = (own.speed_m_s - other.speed_m_s, own.height_m - other.height_m)
        write(rows, world, (distance_m, *gaps))


@subkernel
def _read_position(rows: Floats, owns: Table, others: Table) -> None:
    for world in range(owns.shape[1]):
        own = read(owns, world)
        line = line_of_sight(own, read(others, world))
        ahead_m, left_m, above_m = in_own_frame(own, line)
        per_m = 1.0 / max(length(line), 1.0)
        write(rows, world, (bearing(own, line), ahead_m * per_m, left_m * per_m, above_m * per_m))
