"""The settings of `defence`. Every value is the project's choice."""

from __future__ import annotations

from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from envs.settings import PositiveRange, Section

DefenderScript = Literal["chaser", "follower", "blocker"]
AttackerScript = Literal["chaser", "follower", "evader"]


class DefenderSettings(Section):
    speed_m_s: PositiveRange = (4.0, 10.0)
    acceleration_m_s2: PositiveFloat = 1.5
    turn_rate_rad_s: PositiveFloat = 0.3
    lidar_m: PositiveFloat = 150.0
    lidar_half_angle_deg: float = Field(default=60.0, gt=0, le=180)


class AttackerSettings(DefenderSettings):
    speed_m_s: PositiveRange = (4.0, 13.0)
    acceleration_m_s2: PositiveFloat = 2.0
    turn_rate_rad_s: PositiveFloat = 0.45
    lidar_m: PositiveFloat = 200.0
    lidar_half_angle_deg: float = Field(default=75.0, gt=0, le=180)


class Settings(Section):
    opponent: AttackerScript | None = "evader"  # None makes the attacker an agent
    features: Literal["paper", "relative"] = "relative"
    defender: DefenderSettings = DefenderSettings()
    attacker: AttackerSettings = AttackerSettings()
    max_steps: PositiveInt = 300
    field_m: PositiveFloat = 1000.0  # the side of the square
    base_radius_m: PositiveFloat = 80.0
    firing_range_m: PositiveFloat = 50.0
    crowding_m: PositiveFloat = 60.0  # defenders nearer than this are penalised
    obstacle_radii_m: tuple[PositiveFloat, ...] = Field(default=(20.0, 30.0, 40.0), max_length=20)
    obstacles_per_size: int = Field(default=5, ge=0, le=100)
    obstacle_gap_m: NonNegativeFloat = 60.0  # from each other and from the boundary

    @model_validator(mode="after")
    def _starts_undecided(self) -> Self:
        if max(self.base_radius_m, self.firing_range_m) > self.field_m / 2:
            raise ValueError("base_radius_m and firing_range_m must be at most half of field_m")
        return self
