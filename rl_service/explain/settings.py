"""Everything that changes an explanation. Results are kept apart by these."""

from __future__ import annotations

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from rl_service.errors import UserError


class Settings(BaseModel):
    """A pattern is a feature's name, a wildcard such as `blue_*`, or `last_action`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    baseline: Literal["manoeuvre", "step", "background"] = "manoeuvre"
    hold: tuple[str, ...] = ()  # patterns
    group_by: Literal["feature", "subject"] = "feature"
    groups: dict[str, tuple[str, ...]] = Field(default_factory=dict)  # name -> patterns
    evaluations: int = Field(4096, ge=64, le=1 << 20)  # for each key decision
    max_decisions: int = Field(100, ge=1)  # for each episode
    ranking_steps: int = Field(16, ge=1)  # sampled from each episode
    seed: int = Field(0, ge=0)

    @classmethod
    def checked(cls, **settings: Any) -> Settings:
        try:
            return cls(**settings)
        except ValidationError as error:
            faults = (f"{fault['loc'][0]}: {fault['msg']}" for fault in error.errors())
            raise UserError("; ".join(faults)) from None
