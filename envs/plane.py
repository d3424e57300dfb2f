"""Geometry of the flat games. A point or a vector is a complex number: east + north * 1j.

Multiplying by a unit vector turns anticlockwise by its angle. A field runs from the origin to its
north-east `corner`.
"""

import math

from envs.compiling import inlined
from envs.game import Floats
from envs.simd import atan2, clip, sin_cos

NEVER = math.inf


@inlined
def dot(first: complex, second: complex) -> float:
    return first.real * second.real + first.imag * second.imag


@inlined
def cross(first: complex, second: complex) -> float:
    """Positive where `second` points to the left of `first`."""
    return first.real * second.imag - first.imag * second.real


@inlined
def length(vector: complex) -> float:
    return math.sqrt(dot(vector, vector))


@inlined
def within(vector: complex, reach: float) -> bool:
    return dot(vector, vector) <= reach * reach


@inlined
def unit(vector: complex) -> complex:
    """The vector at length one. Zero stays zero."""
    size = length(vector)
    return vector * (1.0 / size) if size > 0.0 else 0j


@inlined
def direction(angle_rad: float) -> complex:
    sine, cosine = sin_cos(angle_rad)
    return complex(cosine, sine)


@inlined
def angle(vector: complex) -> float:
    return atan2(vector.imag, vector.real)


@inlined
def seen_from(facing: complex, vector: complex) -> complex:
    """The vector as ahead + left * 1j, for something that faces along the unit vector `facing`."""
    return vector * facing.conjugate()


@inlined
def shortened(vector: complex, longest: float) -> complex:
    size = length(vector)
    return vector * (longest / size) if size > longest else vector


@inlined
def kept_inside(point: complex, corner: complex) -> complex:
    return complex(clip(point.real, 0.0, corner.real), clip(point.imag, 0.0, corner.imag))


@inlined
def edge_distance(point: complex, corner: complex) -> float:
    """To the nearest edge of the field; negative outside it."""
    return min(point.real, point.imag, corner.real - point.real, corner.imag - point.imag)


@inlined
def time_to_disc(centre: complex, radius: float, velocity: complex) -> float:
    """When a point that leaves the origin first touches a disc, or NEVER.

    With a unit `velocity`, this is the distance along a ray.
    """
    gap = dot(centre, centre) - radius * radius
    return _first_root(dot(velocity, velocity), dot(centre, velocity), gap)


@inlined
def time_to_edge(point: complex, velocity: complex, corner: complex) -> float:
    """When a point leaves the field. Zero if it has left already."""
    leaving = min(
        _time_to_end(point.real, velocity.real, corner.real),
        _time_to_end(point.imag, velocity.imag, corner.imag),
    )
    return 0.0 if edge_distance(point, corner) < 0.0 else leaving


@inlined
def _time_to_end(place: float, speed: float, end: float) -> float:
    time = ((end if speed > 0.0 else 0.0) - place) / speed
    return NEVER if speed == 0.0 else time


@inlined
def collision_course(offset: complex, target_velocity: complex, speed: float) -> complex:
    """The unit vector on which a target at `offset` keeps its bearing, or comes nearest to that."""
    sight = unit(offset)
    across = clip(cross(sight, target_velocity) / speed, -1.0, 1.0)
    return sight * complex(math.sqrt(1.0 - across * across), across)


@inlined
def meeting_time(offset: complex, reach_m: float, speed: float, velocity: complex) -> float:
    """The soonest that a hunter at `offset` can come within reach of a point with `velocity`."""
    gap = dot(offset, offset) - reach_m * reach_m
    closing = dot(offset, velocity) + reach_m * speed
    return _first_root(dot(velocity, velocity) - speed * speed, closing, gap)


@inlined
def _first_root(square: float, closing: float, gap: float) -> float:
    """The first t ≥ 0 at which square t² - 2 closing t + gap ≤ 0, found without a branch."""
    discriminant = closing * closing - square * gap
    divisor = closing + math.sqrt(abs(discriminant))
    root = gap / divisor
    root = root if (discriminant >= 0.0) & (divisor > 0.0) else NEVER
    return 0.0 if gap <= 0.0 else root


@inlined
def write(out: Floats, column: int, value: float) -> int:
    """Put a feature into an observation, and return the next column."""
    out[column] = value
    return column + 1


@inlined
def write_vector(out: Floats, column: int, vector: complex) -> int:
    return write(out, write(out, column, vector.real), vector.imag)


@inlined
def write_line(out: Floats, column: int, line: complex, scale: float) -> int:
    """Three features: the two shares of the line's direction, and its length over `scale`."""
    return write(out, write_vector(out, column, unit(line)), length(line) / scale)
