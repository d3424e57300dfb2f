"""The settings of `dogfight`. docs/scenarios/dogfight.md says which defaults are the paper's."""

from __future__ import annotations

import math
from typing import Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from envs.settings import AirspaceSettings, PositiveRange, Section

Script = Literal["straight", "chaser", "minmax"]


class AircraftSettings(Section):
    tangential_load: PositiveFloat = 2.0
    normal_load: float = Field(default=5.0, ge=1)
    roll_deg: float = Field(default=60.0, gt=0, lt=90)
    speed_m_s: PositiveRange = (150.0, 350.0)


class DogfightAirspace(AirspaceSettings):
    half_width_m: PositiveFloat = 20_000.0
    floor_m: PositiveFloat = 500.0
    ceiling_m: PositiveFloat = 12_000.0


class WinSettings(Section):
    """A side wins when all three hold."""

    deviation_deg: float = Field(default=30.0, gt=0, le=90)
    aspect_deg: float = Field(default=60.0, gt=0, le=90)
    range_m: PositiveFloat = 1_500.0


class StartSettings(Section):
    separation_m: PositiveRange = (3_000.0, 5_000.0)  # on the level
    height_m: PositiveRange = (5_000.0, 7_000.0)
    speed_m_s: PositiveRange = (180.0, 220.0)
    head_on_spread_deg: float = Field(default=10.0, ge=0, le=180)


class TermWeights(Section):
    angle: NonNegativeFloat
    distance: NonNegativeFloat
    speed: NonNegativeFloat
    height: NonNegativeFloat

    @model_validator(mode="after")
    def _sum_to_one(self) -> Self:
        total = self.angle + self.distance + self.speed + self.height
        if not math.isclose(total, 1.0, abs_tol=1e-6):
            raise ValueError(f"the four weights must sum to 1, not {total:g}")
        return self


class SituationSettings(Section):
    """The weights of the four terms in each situation, the terms' scales, and the filter."""

    advantage: TermWeights = TermWeights(angle=0.6, distance=0.2, speed=0.15, height=0.05)
    disadvantage: TermWeights = TermWeights(angle=0.8, distance=0.0, speed=0.1, height=0.1)
    neutral: TermWeights = TermWeights(angle=0.5, distance=0.3, speed=0.05, height=0.15)
    mutual_threat: TermWeights = TermWeights(angle=0.7, distance=0.1, speed=0.1, height=0.1)
    fixed: TermWeights = TermWeights(angle=0.65, distance=0.15, speed=0.1, height=0.1)
    near_m: PositiveFloat = 3_000.0
    speed_scale_m_s: PositiveFloat = 150.0
    best_height_above_m: PositiveFloat = 500.0
    forgetting: float = Field(default=0.1, gt=0, le=1)


class ScriptSettings(Section):
    chaser_look_ahead_s: PositiveFloat = 1.5
    minmax_look_ahead_s: PositiveFloat = 2.0
    aspect_weight: NonNegativeFloat = 0.5
    distance_scale_m: PositiveFloat = 2_000.0
    boundary_look_ahead_s: NonNegativeFloat = 8.0
    boundary_margin_m: NonNegativeFloat = 500.0
    boundary_scale_m: PositiveFloat = 200.0


class Settings(Section):
    opponent: Script | None = "minmax"  # None makes blue an agent
    features: Literal["signed", "paper"] = "signed"
    weights: Literal["situation", "fixed"] = "situation"
    delay_every: NonNegativeInt = 0  # steps between red's stale views of blue; 0 is never
    head_on: bool = False
    step_s: float = Field(default=0.5, gt=0, le=5)
    max_steps: PositiveInt = 300
    aircraft: AircraftSettings = AircraftSettings()
    airspace: DogfightAirspace = DogfightAirspace()
    win: WinSettings = WinSettings()
    start: StartSettings = StartSettings()
    situation: SituationSettings = SituationSettings()
    scripts: ScriptSettings = ScriptSettings()

    @model_validator(mode="after")
    def _starts_inside(self) -> Self:
        start, (slowest, fastest) = self.start, self.aircraft.speed_m_s
        east_m = start.separation_m[1] / 2
        if not all(self.airspace.holds((east_m, 0.0, height_m)) for height_m in start.height_m):
            raise ValueError("start.separation_m and start.height_m must fit in the airspace")
        if not slowest <= start.speed_m_s[0] <= start.speed_m_s[1] <= fastest:
            raise ValueError("start.speed_m_s must be within aircraft.speed_m_s")
        return self
