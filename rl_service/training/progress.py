"""Shows how a run is going: one live line on a terminal, and plain lines elsewhere."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

_PLAIN_SECONDS = 10.0


@dataclass(frozen=True)
class Status:
    stage: str
    stage_number: int
    stages: int
    env_steps: int
    steps_per_second: float
    spent: float  # the share of the budget
    seconds_left: float | None  # at most: promotion may end the run sooner
    training: Mapping[str, float]
    validation: Mapping[str, float]

    def __str__(self) -> str:
        parts = [
            f"{self.stage} ({self.stage_number}/{self.stages})" if self.stages > 1 else "",
            f"{self.env_steps:,} steps",
            f"{self.steps_per_second:,.0f}/s",
            score_text(self.training),
            f"validation {score_text(self.validation)}" if self.validation else "",
        ]
        if self.seconds_left is not None:
            parts.append("at most {}:{:02} left".format(*divmod(round(self.seconds_left), 60)))
        return " | ".join(filter(None, parts))


def score_text(figures: Mapping[str, float]) -> str:
    if "win_rate" in figures:
        return f"win rate {figures['win_rate']:.1%}"
    return f"return {figures['mean_return']:.4g}" if figures else ""


class Display:
    """Writes to standard error, which leaves standard output to results."""

    def __init__(self, *, quiet: bool = False) -> None:
        self.console = Console(stderr=True, quiet=quiet, markup=False, highlight=False, emoji=False)
        self._live = Progress(
            BarColumn(12),
            TextColumn("{task.description}", markup=False),
            console=self.console,
            transient=True,
            auto_refresh=False,
            disable=quiet or not self.console.is_terminal,
        )
        self._task = self._live.add_task("starting", total=1.0)
        self._printed = 0.0

    def __enter__(self) -> Self:
        if not self._live.disable:
            self._live.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if not self._live.disable:
            self._live.stop()

    def say(self, text: str) -> None:
        self.console.print(text, soft_wrap=True)

    def show(self, status: Status) -> None:
        if not self._live.disable:
            self._live.update(
                self._task, description=str(status), completed=status.spent, refresh=True
            )
        elif time.monotonic() - self._printed > _PLAIN_SECONDS:
            self._printed = time.monotonic()
            self.say(str(status))
