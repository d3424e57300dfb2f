"""The settings of `teaming`. docs/scenarios/teaming.md says which defaults are the paper's."""

from __future__ import annotations

from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from envs.settings import AirspaceSettings, PositiveRange, Range, Section

FeatureSet = Literal["paper", "neutral"]
Script = Literal["straight", "circle", "minmax"]

LEVEL_FLIGHT = (0.0, 1.0, 0.0)


class AircraftSettings(Section):
    """The defaults are the lead's."""

    nx: Range = (-1.0, 5.0)
    ny: Range = (-1.5, 2.0)
    nz: Range = (-3.0, 3.0)
    speed_m_s: PositiveRange = (250.0, 400.0)
    missile_min_range_m: NonNegativeFloat = 1_000.0
    missile_range_m: PositiveFloat = 100_000.0
    radar_range_m: PositiveFloat = 50_000.0
    radar_half_angle_deg: float = Field(default=30.0, gt=0, le=180)
    start_east_m: float = 100_000.0
    start_north_m: float = 0.0
    start_height_m: float = 5_000.0
    start_speed_m_s: PositiveFloat | None = None  # None is the middle of `speed_m_s`
    start_heading_deg: Range = (150.0, 210.0)

    @model_validator(mode="after")
    def _can_fly(self) -> Self:
        for name, level in zip(("nx", "ny", "nz"), LEVEL_FLIGHT, strict=True):
            low, high = getattr(self, name)
            if not low <= level <= high:
                raise ValueError(f"{name} must include {level:g}, which is level flight")
        if self.missile_min_range_m >= self.missile_range_m:
            raise ValueError("missile_min_range_m must be below missile_range_m")
        slowest, fastest = self.speed_m_s
        if self.start_speed_m_s is not None and not slowest <= self.start_speed_m_s <= fastest:
            raise ValueError("start_speed_m_s must be within speed_m_s")
        return self


class WingmanSettings(AircraftSettings):
    """Wingmen 1 to 4 start at +1, -1, +2 and -2 times `start_north_m`."""

    ny: Range = (-1.5, 1.5)
    nz: Range = (-2.0, 2.0)
    speed_m_s: PositiveRange = (150.0, 300.0)
    missile_range_m: PositiveFloat = 10_000.0
    radar_range_m: PositiveFloat = 20_000.0
    start_east_m: float = 60_000.0
    start_north_m: float = 30_000.0


class BlueSettings(AircraftSettings):
    ny: Range = (-1.5, 3.0)
    radar_range_m: PositiveFloat = 55_000.0
    start_east_m: float = 0.0
    start_heading_deg: Range = (-30.0, 30.0)


class TeamingAirspace(AirspaceSettings):
    half_width_m: PositiveFloat = 100_000.0
    floor_m: PositiveFloat = 1_000.0
    ceiling_m: PositiveFloat = 20_000.0


class ScriptSettings(Section):
    """The turn of `circle`, and the terms of the score of `minmax`."""

    circle_nz: float = 2.0
    distance_scale_m: PositiveFloat = 10_000.0
    height_look_ahead_s: NonNegativeFloat = 10.0
    height_margin_m: NonNegativeFloat = 500.0  # from the floor and the ceiling
    height_scale_m: PositiveFloat = 100.0


class SlopeSettings(Section):
    """How steep each logistic step reward is."""

    distance: PositiveFloat = 2.0
    energy: PositiveFloat = 2.0
    timing: PositiveFloat = 2.0
    radar: PositiveFloat = 2.0


class Settings(Section):
    opponent: Script | None = "minmax"  # None makes blue an agent
    wingmen: int = Field(default=2, ge=0, le=4)
    lead: AircraftSettings = AircraftSettings()
    wingman: WingmanSettings = WingmanSettings()
    blue: BlueSettings = BlueSettings()
    airspace: TeamingAirspace = TeamingAirspace()
    step_s: float = Field(default=1.0, gt=0, le=10)
    max_steps: PositiveInt = 300
    lock_steps: PositiveInt = 5
    collision_range_m: NonNegativeFloat = 100.0
    start_jitter_m: NonNegativeFloat = 0.0
    start_height_jitter_m: NonNegativeFloat = 0.0
    start_margin_m: NonNegativeFloat = 2_000.0  # how far inside the airspace a jittered start stays
    red_features: FeatureSet = "paper"
    blue_features: FeatureSet = "neutral"
    scripts: ScriptSettings = ScriptSettings()
    slopes: SlopeSettings = SlopeSettings()

    @property
    def roster(self) -> dict[str, AircraftSettings]:
        """Every aircraft by name: the lead, the wingmen, then blue."""
        roster: dict[str, AircraftSettings] = {"lead": self.lead}
        for index, side in enumerate((1, -1, 2, -2)[: self.wingmen]):
            start = {"start_north_m": side * self.wingman.start_north_m}
            roster[f"wingman_{index + 1}"] = self.wingman.model_copy(update=start)
        return roster | {"blue": self.blue}

    @model_validator(mode="after")
    def _starts_inside(self) -> Self:
        space = self.airspace
        for name, each in self.roster.items():
            if not space.holds((each.start_east_m, each.start_north_m, each.start_height_m)):
                raise ValueError(f"{name} would start outside the airspace")
        too_narrow = self.start_jitter_m and self.start_margin_m > space.half_width_m
        depth_m = space.ceiling_m - space.floor_m
        if too_narrow or (self.start_height_jitter_m and 2 * self.start_margin_m > depth_m):
            raise ValueError("start_margin_m leaves no room in the airspace for a jittered start")
        return self
