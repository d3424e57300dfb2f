"""Pieces of settings that the scenarios share. Imports no numba."""

from __future__ import annotations

from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, PositiveFloat, model_validator


def _in_order(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] > bounds[1]:
        raise ValueError(f"a range is [lowest, highest], got {list(bounds)}")
    return bounds


Range = Annotated[tuple[float, float], AfterValidator(_in_order)]
PositiveRange = Annotated[tuple[PositiveFloat, PositiveFloat], AfterValidator(_in_order)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class AirspaceSettings(Section):
    """A square column about the origin."""

    half_width_m: PositiveFloat
    floor_m: PositiveFloat
    ceiling_m: PositiveFloat

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if self.floor_m >= self.ceiling_m:
            raise ValueError("floor_m must be below ceiling_m")
        return self

    @property
    def low_m(self) -> tuple[float, float, float]:
        return (-self.half_width_m, -self.half_width_m, self.floor_m)

    @property
    def high_m(self) -> tuple[float, float, float]:
        return (self.half_width_m, self.half_width_m, self.ceiling_m)

    def holds(self, position_m: tuple[float, float, float]) -> bool:
        corners = zip(self.low_m, position_m, self.high_m, strict=True)
        return all(low <= value <= high for low, value, high in corners)
