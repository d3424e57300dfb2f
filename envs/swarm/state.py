"""The arrays that hold `swarm`, and the numbers that its kernels read. A step is 1 s.

A side's units are its fighters, then its detectors. Channels are numbered from 1 through the
bands: the fighters' band, then the detectors' two.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from envs.game import Indices, Seeds
from envs.swarm.settings import LongMissileSettings, Settings

TEAMS = ("red", "blue")
LONG, SHORT = range(2)
NOBODY = -1
OFF, BARRAGE = 0, -1  # beside the channels
ALL_ROUND = -2.0  # as the cosine of a half-angle, with room for rounding
COURSES = 16
TARGETS = 4  # a fighter chooses among this many nearest contacts

# The columns of the Box action.
ORDERS = ("course_rad", "radar", "jammer", "missile")
COURSE, RADAR, JAMMER, LAUNCH = range(len(ORDERS))

UNIT = np.dtype(
    [
        ("position_m", np.complex128),
        ("facing", np.complex128),  # a unit vector
        ("alive", np.bool_),
        ("radar", np.int64),  # a channel, or OFF
        ("radar_held", np.bool_),  # it had that channel in the step before, too
        ("jammer", np.int64),  # a channel, OFF or BARRAGE
        ("missiles", np.int64, 2),  # LONG and SHORT ones left
        ("reload_steps", np.int64),
        # What `sensors.sense` works out.
        ("radar_left", np.float64),  # the share of its range that jamming leaves
        ("spotted", np.bool_),  # a contact of the other side
        ("found", np.bool_),  # it has been one at some time
        ("nearest_enemy", np.int64),  # seen or not; only rewards may use it
        ("nearest_enemy_m", np.float64),
        ("contacts", np.int64, TARGETS),  # its side's contacts, nearest first, then NOBODY
        ("contact_ranges_m", np.float64, TARGETS),
        ("heard", np.int64),  # the nearest enemy whose radar reaches it, or NOBODY
        # What `missiles.fly` works out.
        ("inbound", np.int64),  # missiles on their way to it
        ("threat_m", np.complex128),  # the line to the nearest of them
        ("escape_m", np.float64),  # by how much that one falls short if the unit runs from now on
    ],
    align=True,
)
MISSILE = np.dtype(
    [
        ("position_m", np.complex128),
        ("reach_m", np.float64),  # how far it can still fly; zero while it is not flying
        ("kind", np.int64),
        ("shooter", np.int64),
        ("target", np.int64),
    ],
    align=True,
)
Craft = Any  # one UNIT record
Records = NDArray[Any]


class Arrays(NamedTuple):
    units: Records  # (worlds, sides, units)
    missiles: Records  # (worlds, sides, fighters * missiles of each)
    steps: Indices
    streams: Seeds

    @classmethod
    def blank(cls, rules: Rules, worlds: int) -> Arrays:
        carried = sum(kind.carried for kind in rules.missiles)
        return cls(
            np.zeros((worlds, len(TEAMS), rules.units), UNIT),
            np.zeros((worlds, len(TEAMS), rules.fighters * carried), MISSILE),
            np.zeros(worlds, np.int64),
            np.zeros(worlds, np.uint64),
        )


class Beam(NamedTuple):
    range_m: float
    cos_half_angle: float


class Airframe(NamedTuple):
    speed_m_s: float
    radar: Beam
    channels: int  # in its band


class MissileType(NamedTuple):
    carried: int
    range_m: float
    speed_m_s: float
    hit_probability: float


class Rules(NamedTuple):
    corner_m: complex
    fighters: int
    units: int
    fighter: Airframe
    detector: Airframe
    jammer: Beam
    jammer_channels: int
    spot_leaves: float
    barrage_leaves: float
    hearing_range_m: float
    missiles: tuple[MissileType, MissileType]
    reload_steps: int
    edge_m: float
    max_steps: int

    @classmethod
    def of(cls, settings: Settings) -> Rules:
        fighter, detector, jammer = settings.fighter, settings.detector, settings.jammer
        radar = _beam(fighter.radar_range_m, fighter.radar_half_angle_deg)
        return cls(
            complex(settings.width_m, settings.height_m),
            fighter.count,
            fighter.count + detector.count,
            Airframe(fighter.speed_m_s, radar, fighter.channels),
            Airframe(
                detector.speed_m_s, Beam(detector.radar_range_m, ALL_ROUND), detector.channels
            ),
            _beam(jammer.range_m, jammer.half_angle_deg),
            fighter.channels + min(detector.count, 2) * detector.channels,
            jammer.spot_leaves,
            jammer.barrage_leaves,
            fighter.hearing_range_m,
            (_missile(settings.long_missile), _missile(settings.short_missile)),
            fighter.reload_steps,
            settings.edge_m,
            settings.max_steps,
        )


def _missile(given: LongMissileSettings) -> MissileType:
    return MissileType(given.count, given.range_m, given.speed_m_s, given.hit_probability)


def _beam(range_m: float, half_angle_deg: float) -> Beam:
    return Beam(range_m, math.cos(math.radians(half_angle_deg)))
