"""From scored runs to a study's figures. Intervals are 95%, over seeds."""

from __future__ import annotations

import statistics
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from rl_service.comparison.cross_play import Tournament
from rl_service.comparison.result_tables import tables
from rl_service.comparison.study import CROSS_PLAY_AS
from rl_service.intervals import bootstrap_interval, interquartile_mean
from rl_service.training.record import CurvePoint, Summary

Interval = tuple[float, float]
_MOST_CURVE_POINTS = 100


class ScoredRun(NamedTuple):
    seed: int
    score: float
    summary: Summary
    measures: Mapping[str, float]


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


Matrix = dict[str, dict[str, Estimate]]


@dataclass(frozen=True)
class Band(Estimate):
    """A learning curve at one point."""

    env_steps: int
    seconds: float


@dataclass(frozen=True)
class Standing(Estimate):
    """One variant by one figure."""

    name: str
    scores: list[float]  # of each seed
    differences: dict[str, Estimate]  # its figure less that of each other variant


@dataclass(frozen=True)
class MeasureResult:
    metric: str
    variants: list[Standing]


@dataclass(frozen=True)
class VariantResult(Standing):
    """Lists have an item for each seed. None means that the threshold was never reached."""

    seeds: list[int]
    runs: list[str]
    env_steps: list[int]
    train_seconds: list[float]
    steps_to_threshold: list[int | None]
    seconds_to_threshold: list[float | None]
    curve: list[Band]


@dataclass(frozen=True)
class Comparison:
    name: str
    folder: str
    metric: str
    threshold: float | None
    variants: list[VariantResult]
    measures: dict[str, MeasureResult]
    cross_play: Matrix  # the row's win rate against the column
    cross_play_of_columns: Matrix  # the column's, in the same episodes
    failures: list[str]  # runs that the figures lack

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        return f"{tables(self)}\n\nTables and plots: {self.folder}"


def variant_results(
    runs: Mapping[str, Sequence[ScoredRun]], metric: str, threshold: float | None
) -> list[VariantResult]:
    scores = {name: [run.score for run in own] for name, own in runs.items()}
    results = []
    for standing, own in zip(_standings(scores, metric), runs.values(), strict=True):
        summaries = [run.summary for run in own]
        reached = [first_reaching(each.curve, metric, threshold) for each in summaries]
        results.append(
            VariantResult(
                **vars(standing),
                seeds=[run.seed for run in own],
                runs=[each.run for each in summaries],
                env_steps=[each.env_steps for each in summaries],
                train_seconds=[each.train_seconds for each in summaries],
                steps_to_threshold=[point.env_steps if point else None for point in reached],
                seconds_to_threshold=[point.seconds if point else None for point in reached],
                curve=learning_curve([each.curve for each in summaries], metric),
            )
        )
    return results


def measure_results(
    runs: Mapping[str, Sequence[ScoredRun]], metrics: Mapping[str, str]
) -> dict[str, MeasureResult]:
    results = {}
    for measure, metric in metrics.items():
        scores = {name: [run.measures[measure] for run in own] for name, own in runs.items()}
        results[measure] = MeasureResult(metric, _standings(scores, metric))
    return results


def cross_play_means(tournaments: Sequence[Tournament]) -> dict[str, MeasureResult]:
    """For each side, a player's win rate over all that it met. There is a tournament a seed."""
    rows, columns = defaultdict[str, list[float]](list), defaultdict[str, list[float]](list)
    for played in tournaments:
        for row in played.matrix:
            rows[row[0].row].append(statistics.fmean(each.win_rate for each in row))
        for column in zip(*played.matrix, strict=True):
            rate = statistics.fmean(each.column_win_rate for each in column)
            columns[column[0].column].append(rate)
    teams = tournaments[0].teams if tournaments else []
    return {
        CROSS_PLAY_AS + team: MeasureResult("win_rate", _standings(rates, "win_rate"))
        for team, rates in zip(teams, (rows, columns), strict=False)
    }


def cross_play_results(tournaments: Iterable[Tournament], figure: str) -> Matrix:
    rates: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for match in (each for played in tournaments for row in played.matrix for each in row):
        rates[match.row][match.column].append(getattr(match, figure))
    return {
        row: {column: Estimate.of(each, "win_rate") for column, each in against.items()}
        for row, against in rates.items()
    }


def curve_mean(curve: Sequence[CurvePoint], metric: str, budget: int | None) -> float:
    """Over env steps, so it is higher the sooner a run learns. The last value holds to `budget`."""
    steps = [*(point.env_steps for point in curve), max(budget or 0, curve[-1].env_steps)]
    values = [_figure(point, metric) for point in (*curve, curve[-1])]
    span = steps[-1] - steps[0]
    return float(np.trapezoid(values, steps) / span) if span else values[-1]


def curve_fall(curve: Sequence[CurvePoint], metric: str) -> float:
    """The furthest that a validation lay below an earlier one."""
    values = [_figure(point, metric) for point in curve]
    return float((np.maximum.accumulate(values) - values).max())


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


def _standings(scores: Mapping[str, list[float]], metric: str) -> list[Standing]:
    return [
        Standing(
            **vars(Estimate.of(own, metric)),
            name=name,
            scores=own,
            differences={
                key: _difference(own, each) for key, each in scores.items() if key != name
            },
        )
        for name, own in scores.items()
    ]


def _difference(ours: list[float], theirs: list[float]) -> Estimate:
    gap = interquartile_mean(ours) - interquartile_mean(theirs)
    return Estimate(float(gap), bootstrap_interval(ours, theirs))
