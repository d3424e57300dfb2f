"""Lines of sight between aircraft, and the box that they fly in."""

from __future__ import annotations

import math
from typing import NamedTuple

from envs.compiling import inlined
from envs.flight import Aircraft
from envs.simd import atan2


class Vector(NamedTuple):
    east: float
    north: float
    up: float


class Airspace(NamedTuple):
    """A square column about the origin. Its faces belong to it."""

    half_width_m: float
    floor_m: float
    ceiling_m: float


@inlined
def line_of_sight(origin: Aircraft, target: Aircraft) -> Vector:
    return Vector(
        target.east_m - origin.east_m,
        target.north_m - origin.north_m,
        target.height_m - origin.height_m,
    )


@inlined
def nose(aircraft: Aircraft) -> Vector:
    """The direction of the velocity."""
    level = aircraft.cos_climb
    return Vector(level * aircraft.cos_heading, level * aircraft.sin_heading, aircraft.sin_climb)


@inlined
def dot(first: Vector, second: Vector) -> float:
    return first.east * second.east + first.north * second.north + first.up * second.up


@inlined
def length(vector: Vector) -> float:
    return math.sqrt(dot(vector, vector))


@inlined
def angle_between(first: Vector, second: Vector) -> float:
    """From 0 to π. Unlike an arc cosine, it keeps its precision at both ends."""
    cross = Vector(
        first.north * second.up - first.up * second.north,
        first.up * second.east - first.east * second.up,
        first.east * second.north - first.north * second.east,
    )
    return atan2(length(cross), dot(first, second))


@inlined
def azimuth(vector: Vector) -> float:
    """Anticlockwise from east, from -π to π."""
    return atan2(vector.north, vector.east)


@inlined
def elevation(vector: Vector) -> float:
    return atan2(vector.up, math.sqrt(vector.east**2 + vector.north**2))


@inlined
def ahead_and_left(aircraft: Aircraft, vector: Vector) -> tuple[float, float]:
    """The level part of a vector, along the aircraft's heading and across it."""
    return (
        vector.east * aircraft.cos_heading + vector.north * aircraft.sin_heading,
        vector.north * aircraft.cos_heading - vector.east * aircraft.sin_heading,
    )


@inlined
def in_own_frame(aircraft: Aircraft, vector: Vector) -> tuple[float, float, float]:
    """A vector along the nose, to the left, and towards where a positive ny pulls."""
    ahead, left = ahead_and_left(aircraft, vector)
    return (
        ahead * aircraft.cos_climb + vector.up * aircraft.sin_climb,
        left,
        vector.up * aircraft.cos_climb - ahead * aircraft.sin_climb,
    )


@inlined
def bearing(aircraft: Aircraft, vector: Vector) -> float:
    """The turn that would put a vector ahead, from -π to π. Left is positive."""
    ahead, left = ahead_and_left(aircraft, vector)
    return atan2(left, ahead)


@inlined
def to_centre(aircraft: Aircraft) -> Vector:
    return Vector(-aircraft.east_m, -aircraft.north_m, 0.0)


@inlined
def nearest_edge_m(aircraft: Aircraft, airspace: Airspace) -> float:
    """The distance to the nearest side; negative outside."""
    return airspace.half_width_m - max(abs(aircraft.east_m), abs(aircraft.north_m))


@inlined
def edge_ahead_m(aircraft: Aircraft, airspace: Airspace) -> float:
    """The level distance along the heading to the side that it leads to."""
    along_east = _run_to_edge_m(aircraft.east_m, aircraft.cos_heading, airspace)
    along_north = _run_to_edge_m(aircraft.north_m, aircraft.sin_heading, airspace)
    return min(along_east, along_north)


@inlined
def _run_to_edge_m(position_m: float, direction: float, airspace: Airspace) -> float:
    gap_m = airspace.half_width_m - (position_m if direction > 0.0 else -position_m)
    return max(gap_m, 0.0) / abs(direction) if direction != 0.0 else math.inf


@inlined
def is_outside(aircraft: Aircraft, airspace: Airspace) -> bool:
    too_low, too_high = aircraft.height_m < airspace.floor_m, aircraft.height_m > airspace.ceiling_m
    return (nearest_edge_m(aircraft, airspace) < 0.0) | too_low | too_high
