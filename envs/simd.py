"""Maths that the compiler can run on several worlds at once.

A loop over worlds becomes vector instructions only if it calls nothing, so the sine, arc tangent
and logistic here are polynomials. The first two are good to about 1e-15.

The compiler also checks at run time that the rows a loop writes overlap nothing else, and silently
goes world by world if it cannot tell. So a loop that writes several rows of one table does not read
that table's rows back, writes no more than about six, and has a `subkernel` to itself rather than
an outer loop around it. benchmarks/scenarios.py shows when this is broken.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numba.extending import register_jitable
from numpy.polynomial import Chebyshev, Polynomial
from numpy.typing import NDArray

from envs.compiling import inlined, kernel, subkernel
from envs.game import Floats, Indices

Table = NDArray[np.float64]  # the last axis is the worlds, so that a row can be read as a vector

_TAN_EIGHTH_PI = math.tan(math.pi / 8)
_HALF_PI_REMAINDER = 6.123233995736766e-17  # what the float64 nearest to π/2 leaves out
_LOGISTIC_LIMIT = 20.0
_SQUARINGS = 6
_STRIP = 16  # float32 numbers in a cache line


def _fit_arc_tangent() -> tuple[float, ...]:
    """The coefficients of (atan(t) / t - 1) / t² in powers of t², for |t| up to tan(π/8)."""
    series = Polynomial([(-1) ** (power + 1) / (2 * power + 3) for power in range(24)])
    fitted = Chebyshev.interpolate(series, 9, domain=[0.0, _TAN_EIGHTH_PI**2])
    return tuple(fitted.convert(kind=Polynomial).coef[::-1].tolist())


# Highest power first.
_ARC_TANGENT = _fit_arc_tangent()
_SINE = tuple((-1) ** power / math.factorial(2 * power + 1) for power in range(7, -1, -1))
_COSINE = tuple((-1) ** power / math.factorial(2 * power) for power in range(8, -1, -1))
_EXPONENTIAL = tuple(1 / math.factorial(power) for power in range(7, -1, -1))


@register_jitable(forceinline=True, fastmath={"contract"})
def _polynomial(x: float, coefficients: tuple[float, ...]) -> float:
    total = coefficients[0]
    for index in range(1, len(coefficients)):
        total = total * x + coefficients[index]
    return total


@inlined
def clip(value: float, low: float, high: float) -> float:
    """NaN stays NaN, so that the guards see it."""
    return low if value < low else high if value > high else value


@inlined
def wrap(angle_rad: float, low_rad: float) -> float:
    """The same direction, within the turn that starts at `low_rad`."""
    return angle_rad - math.tau * np.floor((angle_rad - low_rad) / math.tau)


@inlined
def sin_cos(angle_rad: float) -> tuple[float, float]:
    """For angles within a few turns of zero."""
    quarters = np.rint(angle_rad * (2 / math.pi))
    rest = angle_rad - quarters * (math.pi / 2) - quarters * _HALF_PI_REMAINDER
    sine, cosine = rest * _polynomial(rest * rest, _SINE), _polynomial(rest * rest, _COSINE)
    quadrant = np.int32(quarters)
    if quadrant & 1:
        sine, cosine = cosine, -sine
    return (-sine, -cosine) if quadrant & 2 else (sine, cosine)


@inlined
def atan2(y: float, x: float) -> float:
    steep = abs(y) > abs(x)
    short, long = (abs(x), abs(y)) if steep else (abs(y), abs(x))
    turned = short > _TAN_EIGHTH_PI * long  # then measure from the diagonal
    rise, run = (short - long, short + long) if turned else (short, long)
    slope = rise / (run if run != 0.0 else 1.0)
    angle = slope + slope**3 * _polynomial(slope * slope, _ARC_TANGENT)
    angle = angle + math.pi / 4 if turned else angle
    angle = math.pi / 2 - angle if steep else angle
    angle = math.pi - angle if x < 0.0 else angle
    return -angle if y < 0.0 else angle


@inlined
def logistic(x: float) -> float:
    """1 / (1 + exp(-x)), good to 1e-8: enough for rewards."""
    power = _polynomial(clip(-x, -_LOGISTIC_LIMIT, _LOGISTIC_LIMIT) / 2**_SQUARINGS, _EXPONENTIAL)
    for _ in range(_SQUARINGS):
        power *= power
    return 1.0 / (1.0 + power)


def select(table: NDArray[Any], worlds: Indices) -> NDArray[Any]:
    """The columns of some worlds. Asking for all of them copies nothing."""
    return table if _is_every_world(worlds, table.shape[-1]) else table.take(worlds, axis=-1)


@kernel
def _is_every_world(worlds: Indices, count: int) -> bool:
    in_place = 0
    for index in range(len(worlds)):
        in_place += worlds[index] == index
    return in_place == count == len(worlds)


@subkernel
def worlds_first(table: Floats) -> Floats:
    """(agents, columns, worlds) -> (worlds, agents, columns), as the game interface has it."""
    agents, columns, worlds = table.shape
    rows = table.reshape(agents * columns, worlds)
    turned = np.empty((worlds, agents * columns), table.dtype)
    whole = worlds - worlds % _STRIP
    for strip in range(whole // _STRIP):
        for row in range(agents * columns):
            for lane in range(_STRIP):
                world = np.uint64(strip * _STRIP + lane)  # unsigned, so numba tests no sign
                turned[world, row] = rows[row, world]
    for rest in range(whole, worlds):
        for row in range(agents * columns):
            turned[rest, row] = rows[row, rest]
    return turned.reshape(worlds, agents, columns)
