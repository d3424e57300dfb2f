"""Tells MLflow and the user what a run is doing."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from typing import Any

import psutil

from rl_service.config import Config
from rl_service.config.documents import flattened
from rl_service.storage import Folder
from rl_service.tracking import Tracker
from rl_service.training.casting import Cast
from rl_service.training.progress import Display, Status
from rl_service.training.record import CurvePoint, Summary

_REPORT_SECONDS = 1.0
_MOST_REPORT_SECONDS = 30.0  # long runs report less often, so that their curves stay light
_PEAKS = ("async/weight_lag", "async/queued_fragments", "async/queued_bytes")

ValidationHook = Callable[[CurvePoint], None]


class Reporter:
    def __init__(
        self,
        config: Config,
        identity: Mapping[str, Any],
        tracker: Tracker,
        display: Display,
        on_validation: ValidationHook | None = None,
    ) -> None:
        self.config, self.tracker, self.display = config, tracker, display
        self.key, self.on_validation = identity["mlflow"]["key"], on_validation
        self._stage_key: str | None = None
        self._figures: dict[str, float] = {}
        self._validation: Mapping[str, float] = {}
        self._mark = (time.monotonic(), 0, 0)  # the time, steps and updates of the last report
        params = dict(flattened(config.model_dump(mode="json", exclude={"stages", "tracking"})))
        params |= {f"version.{name}": value for name, value in identity["versions"].items()}
        tracker.start(self.key, tracker.folder.name, params=params)
        tracker.tags(self.key, {"run_folder": tracker.folder, **config.tracking.tags})
        tracker.artifacts(self.key, ["config.yaml"])

    def stage_began(self, cast: Cast, summary: Summary) -> None:
        record, planned = summary.stages[-1], cast.planned
        self._stage_key = f"{self.key}/{planned.index}"
        described = {
            "stage": planned.index + 1,
            "seed": self.config.seed,
            "learners": ", ".join(record.learners),
            "opponent": ", ".join(record.opponents) or "none",
            **planned.env.model_dump(include={"env", "env_args", "rewards"}),
            **planned.stage.model_dump(include={"budget", "promote"}, exclude_none=True),
            **{
                team: each.model_dump(mode="json") for team, each in cast.blueprint.settings.items()
            },
        }
        self.tracker.start(
            self._stage_key, record.name, parent=self.key, params=dict(flattened(described))
        )
        self._mark = (time.monotonic(), summary.env_steps, summary.updates)

    def note(self, figures: Mapping[str, float]) -> None:
        peaks = {
            name: max(figures[name], self._figures.get(name, 0))
            for name in _PEAKS
            if name in figures
        }
        self._figures |= {**figures, **peaks}

    def is_due(self, summary: Summary) -> bool:
        interval = min(max(summary.train_seconds / 200, _REPORT_SECONDS), _MOST_REPORT_SECONDS)
        return time.monotonic() - self._mark[0] >= interval

    def report(
        self, summary: Summary, training: Mapping[str, float], stages: int, spent: float
    ) -> None:
        now = (time.monotonic(), summary.env_steps, summary.updates)
        seconds, steps, updates = (
            after - before for after, before in zip(now, self._mark, strict=True)
        )
        if not steps:
            return
        figures = {f"train/{name}": value for name, value in training.items()}
        figures |= {
            "stage": len(summary.stages),
            "updates": summary.updates,
            "episodes": summary.episodes,
            "speed/env_steps_per_s": steps / seconds,
            "speed/updates_per_s": updates / seconds,
            "speed/steps_per_update": summary.env_steps / max(summary.updates, 1),
            "memory/driver_mib": psutil.Process().memory_info().rss / 2**20,
        }
        self._log(self._figures | figures, summary.env_steps)
        self._mark, self._figures = now, {}
        left = summary.train_seconds * max(1 - spent, 0) / spent if spent else None
        stage = (summary.stages[-1].name, len(summary.stages), stages)
        self.display.show(
            Status(
                *stage, summary.env_steps, steps / seconds, spent, left, training, self._validation
            )
        )

    def validated(self, figures: Mapping[str, float], point: CurvePoint) -> None:
        self._validation = figures
        self._log({f"validation/{name}": value for name, value in figures.items()}, point.env_steps)
        if self.on_validation:
            self.on_validation(point)

    def stage_ended(self, summary: Summary, snapshot: str, stages: int) -> None:
        record, key = summary.stages[-1], self._stage_key
        assert key
        figures = {"stage_env_steps": record.env_steps, "stage_seconds": record.seconds}
        self.tracker.metrics(key, figures, summary.env_steps)
        if record.rating is not None:
            self._log({f"rating/{record.learners[0]}": record.rating}, summary.env_steps)
            self.tracker.metrics(key, {"rating": record.rating}, summary.env_steps)
        where = self.tracker.folder / snapshot
        self.tracker.tags(key, {"promotion_reason": record.ended_by, "snapshot": where})
        self.tracker.artifacts(key, _files(self.tracker.folder, snapshot), "snapshot")
        self.tracker.end(key)
        self._stage_key = None
        if stages > 1:
            self.display.say(
                f"Stage {len(summary.stages)}/{stages}, {record.name}: {record.ended_by} "
                f"({record.env_steps:,} steps, {record.seconds:.0f} s)"
            )

    def run_ended(self, summary: Summary | None, status: str) -> None:
        if self._stage_key:
            self.tracker.end(self._stage_key, status)
        if summary:
            figures = {f"best/{name}": value for name, value in summary.validation.items()}
            figures |= {"env_steps": summary.env_steps, "train_seconds": summary.train_seconds}
            self.tracker.metrics(self.key, figures, summary.env_steps)
            self.tracker.artifacts(self.key, ["summary.json"])
            self.tracker.artifacts(self.key, _files(self.tracker.folder, "policy"), "policy")
        self.tracker.end(self.key, status)

    def _log(self, figures: Mapping[str, float], env_steps: int) -> None:
        for key in filter(None, (self.key, self._stage_key)):
            self.tracker.metrics(key, figures, env_steps)


def _files(run: Folder, inner: str) -> list[str]:
    return [f"{inner}/{name}" for name in (run / inner).names()]
