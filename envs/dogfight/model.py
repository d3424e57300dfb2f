"""The numbers that the kernels work on. The last axis of every array is the worlds."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from envs.dogfight.settings import Settings
from envs.fleet import EAST, FIELDS, HEADING, HEIGHT, SPEED, STATE_FIELDS
from envs.flight import Envelope, Loads
from envs.game import Flags, Indices, Seeds
from envs.geometry import Airspace
from envs.simd import Table

SIDES = ("red", "blue")
RED, BLUE = range(len(SIDES))
SITUATIONS = ("advantage", "disadvantage", "neutral", "mutual_threat")
ADVANTAGE, DISADVANTAGE, NEUTRAL, MUTUAL_THREAT = range(len(SITUATIONS))


class Rules(NamedTuple):
    envelope: Envelope
    airspace: Airspace
    step_s: float
    max_steps: int
    win_deviation_rad: float
    win_aspect_rad: float
    win_range_m: float
    delay_every: int


class State(NamedTuple):
    fleet: Table  # (2, FIELDS, worlds)
    blue_seen: Table  # (FIELDS, worlds): blue as red sees it; kept only where views can be stale
    alive: Flags  # (2, worlds)
    belief: Table  # (SITUATIONS, worlds): the posterior, from red's side
    steps: Indices  # (worlds,)
    streams: Seeds  # (worlds,)


def rules_of(settings: Settings) -> Rules:
    aircraft = settings.aircraft
    along, across, roll_rad = (
        aircraft.tangential_load,
        aircraft.normal_load,
        math.radians(aircraft.roll_deg),
    )
    high = Loads(along, across, across * math.sin(roll_rad))
    low = Loads(*(-load for load in high))
    return Rules(
        Envelope(low, high, *aircraft.speed_m_s, banked_ny=across * math.cos(roll_rad)),
        Airspace(**settings.airspace.model_dump()),
        settings.step_s,
        settings.max_steps,
        math.radians(settings.win.deviation_deg),
        math.radians(settings.win.aspect_deg),
        settings.win.range_m,
        settings.delay_every,
    )


def blank_state(worlds: int) -> State:
    return State(
        fleet=np.zeros((len(SIDES), FIELDS, worlds)),
        blue_seen=np.zeros((FIELDS, worlds)),
        alive=np.zeros((len(SIDES), worlds), np.bool_),
        belief=np.zeros((len(SITUATIONS), worlds)),
        steps=np.zeros(worlds, np.int64),
        streams=np.zeros(worlds, np.uint64),
    )


def usual_starts(settings: Settings) -> tuple[Table, Table]:
    """Bounds for `place`. Blue's are red's, turned half round the centre."""
    start = settings.start
    spread_rad = math.radians(start.head_on_spread_deg) if settings.head_on else math.pi
    bounds = np.zeros((2, len(SIDES), STATE_FIELDS))
    for side, (sign, facing_rad) in enumerate(((-1, 0.0), (1, math.pi))):
        bounds[:, side, EAST] = sorted(sign * gap_m / 2 for gap_m in start.separation_m)
        bounds[:, side, HEIGHT] = start.height_m
        bounds[:, side, SPEED] = start.speed_m_s
        bounds[:, side, HEADING] = facing_rad - spread_rad, facing_rad + spread_rad
    return bounds[0], bounds[1]
