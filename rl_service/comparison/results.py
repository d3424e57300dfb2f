"""From scored runs to a study's figures. Intervals are 95%, over seeds."""

from __future__ import annotations

import math
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from rl_service.intervals import bootstrap_interval, interquartile_mean
from rl_service.text_tables import table, with_interval
from rl_service.training.record import CurvePoint, Summary

Interval = tuple[float, float]
_MOST_CURVE_POINTS = 100


class ScoredRun(NamedTuple):
    seed: int
    score: float
    summary: Summary


@dataclass(frozen=True)
class Estimate:
    """The interquartile mean of one figure for each seed."""

    iqm: float
    interval: Interval | None

    @classmethod
    def of(cls, values: Sequence[float], metric: str) -> Estimate:
        interval = bootstrap_interval(values)
        if interval and metric == "win_rate":
            interval = max(interval[0], 0.0), min(interval[1], 1.0)
        return cls(float(interquartile_mean(values)), interval)


@dataclass(frozen=True)
class Band(Estimate):
    """A learning curve at one point."""

    env_steps: int
    seconds: float


@dataclass(frozen=True)
class VariantResult(Estimate):
    """Lists have an item for each seed. None means that the threshold was never reached."""

    name: str
    seeds: list[int]
    scores: list[float]
    runs: list[str]
    env_steps: list[int]
    train_seconds: list[float]
    steps_to_threshold: list[int | None]
    seconds_to_threshold: list[float | None]
    differences: dict[str, Estimate]  # its score less that of each other variant
    curve: list[Band]


@dataclass(frozen=True)
class Comparison:
    name: str
    folder: str
    metric: str
    threshold: float | None
    variants: list[VariantResult]
    cross_play: dict[str, dict[str, Estimate]]  # the row's win rate against the column
    failures: list[str]  # runs that the figures lack

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        return f"{self.tables()}\n\nTables and plots: {self.folder}"

    def tables(self) -> str:
        style, first = ".1%" if self.metric == "win_rate" else ".4g", self.variants[0].name
        header = ["variant", "seeds", self.metric.replace("_", " "), f"less {first}"]
        if self.threshold is not None:
            header += [f"reached {self.threshold:{style}}", "median steps", "median seconds"]
        rows = []
        for each in self.variants:
            gap = each.differences.get(first)
            row = [each.name, str(len(each.seeds)), with_interval(each.iqm, each.interval, style)]
            row.append(with_interval(gap.iqm, gap.interval, f"+{style}") if gap else "")
            if self.threshold is not None:
                reached = sum(steps is not None for steps in each.steps_to_threshold)
                row += [f"{reached} of {len(each.seeds)}", _median(each.steps_to_threshold)]
                row.append(_median(each.seconds_to_threshold))
            rows.append(row)
        parts = ["Interquartile means over seeds, with 95% intervals", table(header, rows)]
        if self.cross_play:
            rows = [
                [name, *(with_interval(each.iqm, each.interval, ".1%") for each in row.values())]
                for name, row in self.cross_play.items()
            ]
            columns = next(iter(self.cross_play.values()))
            parts.append(table(["win rate of the row", *columns], rows))
        if self.failures:
            parts.append(f"Runs that failed, and are not counted: {len(self.failures)}")
        return "\n\n".join(parts)


def variant_results(
    runs: Mapping[str, Sequence[ScoredRun]], metric: str, threshold: float | None
) -> list[VariantResult]:
    scores = {name: [run.score for run in own] for name, own in runs.items()}
    results = []
    for name, own in runs.items():
        summaries = [run.summary for run in own]
        reached = [first_reaching(each.curve, metric, threshold) for each in summaries]
        results.append(
            VariantResult(
                **vars(Estimate.of(scores[name], metric)),
                name=name,
                seeds=[run.seed for run in own],
                scores=scores[name],
                runs=[each.run for each in summaries],
                env_steps=[each.env_steps for each in summaries],
                train_seconds=[each.train_seconds for each in summaries],
                steps_to_threshold=[point.env_steps if point else None for point in reached],
                seconds_to_threshold=[point.seconds if point else None for point in reached],
                differences={
                    other: _difference(scores[name], theirs)
                    for other, theirs in scores.items()
                    if other != name
                },
                curve=learning_curve([each.curve for each in summaries], metric),
            )
        )
    return results


def first_reaching(
    curve: Iterable[CurvePoint], metric: str, threshold: float | None
) -> CurvePoint | None:
    if threshold is None:
        return None
    return next((point for point in curve if _figure(point, metric) >= threshold), None)


def _figure(point: CurvePoint, name: str) -> float:
    """A validation in which no episode named its outcome has no win rate, and had no win."""
    return getattr(point, name) or 0.0


def learning_curve(curves: Sequence[Sequence[CurvePoint]], metric: str) -> list[Band]:
    """From where every seed has been validated. One that ended early keeps its last value."""
    if not all(curves):
        return []
    start, end = (max(curve[place].env_steps for curve in curves) for place in (0, -1))
    grid = np.linspace(start, end, min(max(map(len, curves)), _MOST_CURVE_POINTS)).round()

    def on_grid(figure: str) -> list[list[float]]:
        lines = [
            np.interp(grid, [p.env_steps for p in curve], [_figure(p, figure) for p in curve])
            for curve in curves
        ]
        return np.transpose(lines).tolist()

    return [
        Band(**vars(Estimate.of(values, metric)), env_steps=int(at), seconds=float(np.median(time)))
        for at, values, time in zip(grid, on_grid(metric), on_grid("seconds"), strict=True)
    ]


def _difference(ours: list[float], theirs: list[float]) -> Estimate:
    gap = interquartile_mean(ours) - interquartile_mean(theirs)
    return Estimate(float(gap), bootstrap_interval(ours, theirs))


def _median(values: Sequence[float | None]) -> str:
    """Seeds that never got there count as the slowest."""
    median = statistics.median(math.inf if each is None else each for each in values)
    return f"{median:,.0f}" if math.isfinite(median) else "not reached"
