"""Side-neutral features: a view for each aircraft, in its own frame.

A view holds the aircraft itself, its main opponent (blue, or for blue the lead), and then the other
red aircraft: `mate_1`... for red, and `opponent_2`... for blue. So a lone lead and blue have the
same features, and one policy can fly either.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from envs.compiling import kernel, subkernel
from envs.fleet import AXES, read, read_loads, write
from envs.game import Flags, Floats, Indices
from envs.geometry import (
    Airspace,
    angle_between,
    bearing,
    elevation,
    length,
    line_of_sight,
    nose,
)
from envs.readings import (
    MOTION_ROWS,
    OWN_ROWS,
    boundary,
    direction,
    opening,
    read_motion,
    read_own,
    slope,
)
from envs.simd import Table
from envs.spec import Feature
from envs.teaming.model import LEAD
from envs.teaming.quantities import MAP_SCALE_M, distance, last_loads, lost_flag, motion

_LINE_ROWS, _ANGLE_ROWS = 2, 2
_OTHER_ROWS = MOTION_ROWS + _LINE_ROWS + 2 * _ANGLE_ROWS


def cast(viewer: int, aircraft: int) -> list[int]:
    """The aircraft that one view covers, in its order."""
    blue = aircraft - 1
    first_two = [viewer, LEAD if viewer == blue else blue]
    return first_two + [red for red in range(blue) if red not in first_two]


def describe(names: Sequence[str], viewer: int) -> list[Feature]:
    own, opponent, *others = (names[index] for index in cast(viewer, len(names)))
    features = [*motion("own", own), *boundary(own, MAP_SCALE_M), *last_loads("own", own)]
    features += _other("opponent", own, opponent)
    for number, other in enumerate(others, start=1):
        prefix = f"opponent_{number + 1}" if own == names[-1] else f"mate_{number}"
        features += [*_other(prefix, own, other), lost_flag(prefix, other)]
    return features


@kernel
def read_all(
    fleet: Table, loads: Table, alive: Flags, casts: Indices, airspace: Airspace, size: int
) -> Floats:
    """(views, size, worlds), in physical units. `casts` is (views, aircraft)."""
    worlds = fleet.shape[2]
    readings = np.empty((len(casts), size, worlds), np.float32)
    for view in range(len(casts)):
        viewer, opponent = casts[view, :2]
        rows, own_loads = readings[view], loads[viewer]
        read_own(rows, fleet[viewer], airspace)
        rows = rows[OWN_ROWS:]
        for world in range(worlds):
            write(rows, world, read_loads(own_loads, world))
        rows = rows[AXES:]
        _read_other(rows, fleet[viewer], fleet[opponent])
        rows = rows[_OTHER_ROWS:]
        for other in casts[view, 2:]:
            _read_other(rows, fleet[viewer], fleet[other])
            for world in range(worlds):
                rows[_OTHER_ROWS, world] = not alive[other, world]
            rows = rows[_OTHER_ROWS + 1 :]
    return readings


def _other(prefix: str, own: str, other: str) -> list[Feature]:
    return [
        *motion(prefix, other),
        distance(f"{prefix}_distance", other, f"the distance from {own} to {other}"),
        slope(f"{prefix}_elevation", other, f"the elevation of the line from {own} to {other}"),
        direction(f"{prefix}_bearing", other, f"the bearing of {other} from {own}"),
        opening(f"{prefix}_off_nose", other, f"the angle of {other} off the nose of {own}"),
        direction(f"{prefix}_bearing_back", other, f"the bearing of {own} from {other}"),
        opening(f"{prefix}_off_nose_back", other, f"the angle of {own} off the nose of {other}"),
    ]


@subkernel
def _read_other(rows: Floats, viewers: Table, others: Table) -> None:
    worlds = viewers.shape[1]
    read_motion(rows, others)
    rows = rows[MOTION_ROWS:]
    for world in range(worlds):
        line = line_of_sight(read(viewers, world), read(others, world))
        write(rows, world, (length(line), elevation(line)))
    _read_angles(rows[_LINE_ROWS:], viewers, others)
    _read_angles(rows[_LINE_ROWS + _ANGLE_ROWS :], others, viewers)


@subkernel
def _read_angles(rows: Floats, origins: Table, targets: Table) -> None:
    for world in range(origins.shape[1]):
        origin = read(origins, world)
        line = line_of_sight(origin, read(targets, world))
        write(rows, world, (bearing(origin, line), angle_between(nose(origin), line)))
