"""How far a run has come. All of it is in every checkpoint."""

from __future__ import annotations

from typing import Literal

from pydantic import BaseModel


class StageRecord(BaseModel):
    name: str
    learners: list[str]
    opponents: list[str]
    env_steps: int = 0
    seconds: float = 0.0
    ended_by: str | None = None
    rating: float | None = None


class CurvePoint(BaseModel):
    """One validation."""

    env_steps: int
    seconds: float
    stage: str
    mean_return: float
    win_rate: float | None = None


class Summary(BaseModel):
    """RUN/summary.json. `train_seconds` covers the training loop, without start-up."""

    run: str  # the folder
    status: Literal["running", "finished", "interrupted"] = "running"
    env_steps: int = 0
    updates: int = 0
    episodes: int = 0
    train_seconds: float = 0.0
    validation: dict[str, float] = {}  # of the policy that the run keeps
    stages: list[StageRecord] = []
    curve: list[CurvePoint] = []
