"""The numbers that the kernels work on: the rules, and the state as tables.

Aircraft are numbered lead, wingmen, blue. The last axis of every array is the worlds.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from envs.compiling import inlined
from envs.fleet import AXES, CLIMB, EAST, FIELDS, HEADING, HEIGHT, NORTH, SPEED, STATE_FIELDS
from envs.flight import Envelope, Loads
from envs.game import Flags, Indices, Seeds
from envs.geometry import Airspace
from envs.simd import Table
from envs.teaming.settings import Settings

LEAD = 0


# A record, since numba is slow to check a large named tuple at each call from Python.
Airframe = Any
_AIRFRAME = np.dtype(
    [(name, np.float64, 2) for name in ("nx", "ny", "nz", "speed_m_s")]
    + [(name, np.float64) for name in ("missile_min_range_m", "missile_range_m", "radar_range_m")]
    + [("radar_half_angle_deg", np.float64)]
)


class Rules(NamedTuple):
    airframes: NDArray[np.void]  # (aircraft,)
    airspace: Airspace
    step_s: float
    max_steps: int
    lock_steps: int
    collision_range_m: float


class State(NamedTuple):
    fleet: Table  # (aircraft, FIELDS, worlds)
    loads: Table  # (aircraft, 3, worlds): the last ones flown
    alive: Flags  # (aircraft, worlds)
    held_steps: Indices  # (aircraft, worlds): for how long the other side has held it
    steps: Indices  # (worlds,)
    streams: Seeds  # (worlds,)


@inlined
def envelope_of(airframe: Airframe) -> Envelope:
    nx, ny, nz, speed_m_s = airframe.nx, airframe.ny, airframe.nz, airframe.speed_m_s
    low, high = Loads(nx[0], ny[0], nz[0]), Loads(nx[1], ny[1], nz[1])
    return Envelope(low, high, speed_m_s[0], speed_m_s[1], 0.0)


def rules_of(settings: Settings) -> Rules:
    airframes = [
        tuple(getattr(aircraft, name) for name in _AIRFRAME.names or ())
        for aircraft in settings.roster.values()
    ]
    return Rules(
        np.array(airframes, _AIRFRAME),
        Airspace(**settings.airspace.model_dump()),
        settings.step_s,
        settings.max_steps,
        settings.lock_steps,
        settings.collision_range_m,
    )


def blank_state(aircraft: int, worlds: int) -> State:
    return State(
        fleet=np.zeros((aircraft, FIELDS, worlds)),
        loads=np.zeros((aircraft, AXES, worlds)),
        alive=np.zeros((aircraft, worlds), np.bool_),
        held_steps=np.zeros((aircraft, worlds), np.int64),
        steps=np.zeros(worlds, np.int64),
        streams=np.zeros(worlds, np.uint64),
    )


def usual_starts(settings: Settings) -> tuple[Table, Table]:
    """The lowest and the highest start of each aircraft: two of (aircraft, STATE_FIELDS)."""
    space = settings.airspace

    def jittered(centre_m: float, jitter_m: float, axis: int) -> Table:
        if not jitter_m:
            return np.array([centre_m, centre_m])
        low_m = space.low_m[axis] + settings.start_margin_m
        high_m = space.high_m[axis] - settings.start_margin_m
        return np.clip([centre_m - jitter_m, centre_m + jitter_m], low_m, high_m)

    bounds = np.empty((2, len(settings.roster), STATE_FIELDS))
    for index, each in enumerate(settings.roster.values()):
        start = bounds[:, index]
        start[:, EAST] = jittered(each.start_east_m, settings.start_jitter_m, EAST)
        start[:, NORTH] = jittered(each.start_north_m, settings.start_jitter_m, NORTH)
        start[:, HEIGHT] = jittered(each.start_height_m, settings.start_height_jitter_m, HEIGHT)
        start[:, SPEED] = each.start_speed_m_s or sum(each.speed_m_s) / 2
        start[:, CLIMB] = 0.0
        start[:, HEADING] = np.radians(each.start_heading_deg)
    return bounds[0], bounds[1]
