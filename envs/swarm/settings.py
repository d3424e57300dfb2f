"""The settings of `swarm`. docs/scenarios/swarm.md says which defaults are published."""

from __future__ import annotations

import math
from typing import Annotated, Literal, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from envs.settings import Section

Script = Literal["unarmed", "chaser", "skirmisher"]
ActionFace = Literal["discrete", "box"]
Observation = Literal["compact", "full", "grid", "grid_compact"]
Fraction = Annotated[float, Field(ge=0, le=1)]
HalfAngle = Annotated[float, Field(gt=0, le=180)]
Channels = Annotated[int, Field(ge=1, le=100)]

MOST_GRID_CELLS = 10_000


class FighterSettings(Section):
    count: int = Field(default=10, ge=1, le=50)
    speed_m_s: PositiveFloat = 2.0
    radar_range_m: PositiveFloat = 180.0
    radar_half_angle_deg: HalfAngle = 60.0
    channels: Channels = 10
    hearing_range_m: PositiveFloat = 400.0
    reload_steps: PositiveInt = 10


class DetectorSettings(Section):
    count: int = Field(default=0, ge=0, le=10)
    speed_m_s: PositiveFloat = 1.0
    radar_range_m: PositiveFloat = 400.0
    channels: Channels = 20  # in each of the two bands


class JammerSettings(Section):
    range_m: PositiveFloat = 200.0
    half_angle_deg: HalfAngle = 30.0
    spot_leaves: Fraction = 0.3  # of a radar's range
    barrage_leaves: Fraction = 0.6


class LongMissileSettings(Section):
    count: int = Field(default=2, ge=0, le=20)
    range_m: PositiveFloat = 120.0
    speed_m_s: PositiveFloat = 10.0
    hit_probability: Fraction = 0.8


class ShortMissileSettings(LongMissileSettings):
    count: int = Field(default=4, ge=0, le=20)
    range_m: PositiveFloat = 50.0
    hit_probability: Fraction = 0.9


class Settings(Section):
    opponent: Script | None = "skirmisher"  # None makes blue's units agents
    action: ActionFace = "discrete"
    observation: Observation = "compact"
    blue_action: ActionFace | None = None  # None is the same as red's
    blue_observation: Observation | None = None
    width_m: PositiveFloat = 800.0
    height_m: PositiveFloat = 400.0
    max_steps: PositiveInt = 5000
    grid_cell_m: PositiveFloat = 50.0
    edge_m: PositiveFloat = 30.0  # the edge penalty starts this far from the boundary
    fighter: FighterSettings = FighterSettings()
    detector: DetectorSettings = DetectorSettings()
    jammer: JammerSettings = JammerSettings()
    long_missile: LongMissileSettings = LongMissileSettings()
    short_missile: ShortMissileSettings = ShortMissileSettings()

    @property
    def actions(self) -> tuple[ActionFace, ActionFace]:
        """Of red and blue. Holding fire takes the Box, since the discrete face fires by rule."""
        default = "box" if self.opponent == "unarmed" else self.action
        return self.action, self.blue_action or default

    @property
    def observations(self) -> tuple[Observation, Observation]:
        return self.observation, self.blue_observation or self.observation

    @property
    def grid_shape(self) -> tuple[int, int]:
        """Rows and columns."""
        return math.ceil(self.height_m / self.grid_cell_m), math.ceil(
            self.width_m / self.grid_cell_m
        )

    @model_validator(mode="after")
    def _can_be_played(self) -> Self:
        if self.opponent == "unarmed" and self.blue_action == "discrete":
            raise ValueError("the unarmed opponent needs blue_action=box: discrete fires by rule")
        if not self.long_missile.count + self.short_missile.count:
            raise ValueError("a fighter needs at least one missile")
        has_grid = any(name.startswith("grid") for name in self.observations)
        if has_grid and math.prod(self.grid_shape) > MOST_GRID_CELLS:
            raise ValueError(f"grid_cell_m gives more than {MOST_GRID_CELLS} cells")
        return self
