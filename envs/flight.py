"""The point-mass flight model and its seven manoeuvres.

The axes are east, north and up. Heading runs anticlockwise from east, so a positive nz turns left.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from envs.compiling import inlined
from envs.simd import clip, sin_cos, wrap

GRAVITY_M_S2 = 9.81
MANOEUVRES = ("steady", "faster", "slower", "left", "right", "up", "down")
STEADY, FASTER, SLOWER, LEFT, RIGHT, UP, DOWN = range(len(MANOEUVRES))
MANOEUVRE_COUNT = len(MANOEUVRES)

_MIN_COS_CLIMB = 0.1  # bounds the turn rate near the vertical

Six = tuple[float, float, float, float, float, float]


class Aircraft(NamedTuple):
    """Six numbers of state, then the sines and cosines that nearly every use of them needs."""

    east_m: float
    north_m: float
    height_m: float
    speed_m_s: float
    climb_rad: float
    heading_rad: float
    sin_climb: float
    cos_climb: float
    sin_heading: float
    cos_heading: float


class Loads(NamedTuple):
    """Load factors in g: along the path, upwards across it, and to the left."""

    nx: float
    ny: float
    nz: float


class Envelope(NamedTuple):
    """What an aircraft can do."""

    low: Loads
    high: Loads
    min_speed_m_s: float
    max_speed_m_s: float
    banked_ny: float  # of the left and right manoeuvres; with zero they keep the climb angle


@inlined
def limit(loads: Loads, envelope: Envelope) -> Loads:
    low, high = envelope.low, envelope.high
    return Loads(
        clip(loads.nx, low.nx, high.nx),
        clip(loads.ny, low.ny, high.ny),
        clip(loads.nz, low.nz, high.nz),
    )


@inlined
def fly(aircraft: Aircraft, loads: Loads, envelope: Envelope, step_s: float) -> Six:
    """The state one step on, by the midpoint rule. The loads are already within the envelope."""
    impulse = GRAVITY_M_S2 * step_s
    speed = aircraft.speed_m_s + impulse * (loads.nx - aircraft.sin_climb)
    speed = clip(speed, envelope.min_speed_m_s, envelope.max_speed_m_s)
    mean_speed = (aircraft.speed_m_s + speed) / 2
    climb = aircraft.climb_rad + impulse * (loads.ny - aircraft.cos_climb) / mean_speed
    level_speed = mean_speed * max(aircraft.cos_climb, _MIN_COS_CLIMB)
    heading = aircraft.heading_rad + impulse * loads.nz / level_speed

    sin_climb, cos_climb = sin_cos((aircraft.climb_rad + climb) / 2)
    sin_heading, cos_heading = sin_cos((aircraft.heading_rad + heading) / 2)
    path_m = mean_speed * step_s
    if abs(climb) > math.pi / 2:  # over the top, or under the bottom
        climb = math.copysign(math.pi, climb) - climb
        heading += math.pi
    return (
        aircraft.east_m + path_m * cos_climb * cos_heading,
        aircraft.north_m + path_m * cos_climb * sin_heading,
        aircraft.height_m + path_m * sin_climb,
        speed,
        climb,
        wrap(heading, 0.0),
    )


@inlined
def manoeuvre(aircraft: Aircraft, envelope: Envelope, which: int) -> Loads:
    """Steady flight, or one load factor at its limit. `which` indexes MANOEUVRES."""
    low, high = envelope.low, envelope.high
    nx = high.nx if which == FASTER else low.nx if which == SLOWER else aircraft.sin_climb
    ny = high.ny if which == UP else low.ny if which == DOWN else aircraft.cos_climb
    if envelope.banked_ny != 0.0 and LEFT <= which <= RIGHT:
        ny = envelope.banked_ny
    nz = high.nz if which == LEFT else low.nz if which == RIGHT else 0.0
    return limit(Loads(nx, ny, nz), envelope)


@inlined
def energy_height_m(aircraft: Aircraft) -> float:
    return aircraft.height_m + aircraft.speed_m_s**2 * (0.5 / GRAVITY_M_S2)


@inlined
def height_after_m(aircraft: Aircraft, time_s: float) -> float:
    """Where the present rate of climb leads."""
    return aircraft.height_m + time_s * aircraft.speed_m_s * aircraft.sin_climb
