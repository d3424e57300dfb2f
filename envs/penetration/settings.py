"""The settings of `penetration`. Only `max_steps` is the paper's; the rest are the project's."""

from __future__ import annotations

from typing import Literal, Self

from pydantic import PositiveFloat, PositiveInt, model_validator

from envs.settings import Section

BlueScript = Literal["chaser", "screen"]
RedScript = Literal["chaser", "flanker"]


class Settings(Section):
    opponent: RedScript | None = "flanker"  # None makes the interceptor an agent
    features: Literal["paper", "relative"] = "relative"
    max_steps: PositiveInt = 1000
    field_m: PositiveFloat = 1000.0  # the side of the square
    contact_m: PositiveFloat = 50.0  # the paper's ε: this near to something is to reach it
    attacker_speed_m_s: PositiveFloat = 10.0
    escort_speed_m_s: PositiveFloat = 11.0
    interceptor_speed_m_s: PositiveFloat = 15.0

    @model_validator(mode="after")
    def _starts_undecided(self) -> Self:
        if self.contact_m > self.field_m / 5:
            raise ValueError("contact_m must be at most a fifth of field_m")
        return self
