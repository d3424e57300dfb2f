"""The arrays that hold `defence`, and the numbers that its kernels read. A step is 1 s."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from envs.defence.settings import DefenderSettings, Settings
from envs.game import Indices, Seeds

AGENTS = ("defender_1", "defender_2", "defender_3", "attacker")
DEFENDERS = 3
ATTACKER = 3
RAYS = 7
AHEAD = RAYS // 2  # the middle ray
BASE = 0.88 + 0.12j  # as a fraction of the field

CRAFT = np.dtype(
    [
        ("position_m", np.complex128),
        ("facing", np.complex128),  # a unit vector
        ("speed_m_s", np.float64),
        ("rays_m", np.float64, RAYS),  # free distances, from right to left
        ("best_ray", np.int64),
        ("alive", np.bool_),
    ],
    align=True,
)
OBSTACLE = np.dtype([("centre_m", np.complex128), ("radius_m", np.float64)], align=True)
Craft = Any  # one CRAFT record
Records = NDArray[Any]


class Arrays(NamedTuple):
    craft: Records  # (worlds, agents)
    obstacles: Records  # (worlds, obstacles)
    steps: Indices
    streams: Seeds

    @classmethod
    def blank(cls, settings: Settings, worlds: int) -> Arrays:
        radii_m = np.repeat(sorted(settings.obstacle_radii_m)[::-1], settings.obstacles_per_size)
        obstacles = np.zeros((worlds, len(radii_m)), OBSTACLE)
        obstacles["radius_m"] = radii_m
        craft = np.zeros((worlds, len(AGENTS)), CRAFT)
        return cls(craft, obstacles, np.zeros(worlds, np.int64), np.zeros(worlds, np.uint64))


class Limits(NamedTuple):
    min_speed_m_s: float
    speed_m_s: float
    acceleration_m_s2: float
    turn_rate_rad_s: float
    lidar_m: float
    ray_step_rad: float
    rays: tuple[complex, ...]  # unit vectors, as ahead + left * 1j

    @classmethod
    def of(cls, side: DefenderSettings) -> Limits:
        ray_step_rad = math.radians(side.lidar_half_angle_deg) / AHEAD
        rays = np.exp(1j * ray_step_rad * (np.arange(RAYS) - AHEAD))
        return cls(
            *side.speed_m_s,
            side.acceleration_m_s2,
            side.turn_rate_rad_s,
            side.lidar_m,
            ray_step_rad,
            tuple(rays.tolist()),
        )


class Rules(NamedTuple):
    corner_m: complex
    base_m: complex
    base_radius_m: float
    firing_range_m: float
    crowding_m: float
    obstacle_gap_m: float
    defender: Limits
    attacker: Limits
    max_steps: int

    @classmethod
    def of(cls, settings: Settings) -> Rules:
        return cls(
            settings.field_m * (1 + 1j),
            settings.field_m * BASE,
            settings.base_radius_m,
            settings.firing_range_m,
            settings.crowding_m,
            settings.obstacle_gap_m,
            Limits.of(settings.defender),
            Limits.of(settings.attacker),
            settings.max_steps,
        )
