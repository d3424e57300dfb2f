"""`shapley`: checks the input, picks a method, and samples until the error is small enough."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from explainers.attribution.classic import enumerate_coalitions, sample_permutations
from explainers.attribution.coalitions import CoalitionGame, Function
from explainers.attribution.grouping import Features, Grouping, positions
from explainers.attribution.regression import fewest_evaluations, regress
from explainers.attribution.result import Attribution, Estimate, relative_error
from explainers.errors import ExplainError

Method = Literal["regression", "exact", "permutation"]

MOST_EXACT_PLAYERS = 20
LARGEST_ROUND = 1 << 14  # a larger budget is spent in independent rounds, which bounds the memory


def shapley(
    f: Function,
    x: ArrayLike,
    baseline: ArrayLike,
    evaluations: int = 4096,
    seed: int = 0,
    *,
    method: Method = "regression",
    error_target: float | None = None,
    max_evaluations: int = 1 << 20,
    names: Sequence[str] | None = None,
    groups: Mapping[str, Features] | Grouping | None = None,
    held: Features = (),
) -> Attribution:
    """Split `f(x) - f(baseline)` over the features of x.

    Args:
        f: maps (n, features) to (n, outputs). It gets float32 if x and the baseline are float32.
        x: (features,).
        baseline: (features,), or a background set (rows, features) that f is averaged over.
        evaluations: how many coalitions to try. If that covers them all, the result is exact.
        seed: the same seed gives the same result, and reuses the cached regression.
        method: "exact" ignores `evaluations`; "permutation" is the classic sampler.
        error_target: go on until `result.error` is at most this, or `max_evaluations` are spent.
        names: of the features, for `groups`, `held` and the result.
        groups: features that move together. The result has a row for each group, and then one for
            each feature in no group.
        held: features that keep their value in x throughout, and so get nothing.
    """
    point, baselines = _checked(x, baseline)
    if method not in get_args(Method):
        raise ExplainError(f"method must be one of {', '.join(get_args(Method))}, not {method!r}")
    if error_target is not None and not error_target > 0:
        raise ExplainError(f"error_target must be above zero, not {error_target}")
    names = [f"x{i}" for i in range(len(point))] if names is None else list(names)
    if len(names) != len(point):
        raise ExplainError(f"there are {len(names)} names for {len(point)} features")
    grouping = groups if isinstance(groups, Grouping) else Grouping.of(names, groups or {})
    fixed = positions(held, names)
    baselines[:, fixed] = point[fixed]

    game = CoalitionGame(f, point, baselines, grouping)
    estimate = _estimate(game, method, int(evaluations), seed, error_target, int(max_evaluations))
    values, variance = np.zeros((2, len(grouping.names), len(estimate.output)))
    values[game.groups], variance[game.groups] = estimate.values, estimate.variance
    return Attribution(
        values=values,
        stderr=np.sqrt(variance),
        baseline_output=estimate.baseline_output,
        output=estimate.output,
        evaluations=estimate.evaluations,
        x=point,
        grouping=grouping,
    )


def _checked(
    x: ArrayLike, baseline: ArrayLike
) -> tuple[NDArray[np.floating], NDArray[np.floating]]:
    """Copies of x (features,) and the baseline (rows, features), of one type."""
    point, baselines = np.asarray(x), np.atleast_2d(baseline)
    if point.ndim != 1 or baselines.shape[1:] != point.shape or not baselines.size:
        raise ExplainError(
            "x must have the shape (features,) and the baseline (features,) or (rows, features), "
            f"not {point.shape} and {np.shape(baseline)}"
        )
    dtype = np.float32 if point.dtype == baselines.dtype == np.float32 else np.float64
    point, baselines = point.astype(dtype), baselines.astype(dtype, order="C")
    for name, array in [("x", point), ("the baseline", baselines)]:
        if not np.isfinite(array).all():
            raise ExplainError(f"{name} holds NaN or infinity")
    return point, baselines


def _estimate(
    game: CoalitionGame,
    method: Method,
    budget: int,
    seed: int,
    error_target: float | None,
    max_evaluations: int,
) -> Estimate:
    players = game.players
    if method == "exact" and players > MOST_EXACT_PLAYERS:
        raise ExplainError(
            f"exact enumeration takes at most {MOST_EXACT_PLAYERS} features that differ from the "
            f"baseline, not {players}; group some or use the regression"
        )
    if method == "exact" or players < 2:
        return enumerate_coalitions(game)
    sampler = sample_permutations if method == "permutation" else regress
    fewest = 2 * (players + 1) if method == "permutation" else fewest_evaluations(players)
    if budget < fewest:
        raise ExplainError(
            f"{players} features differ from the baseline, which takes at least {fewest} "
            f"evaluations, not {budget}; allow more or group some features"
        )
    rounds: list[Estimate] = []
    while True:
        if method == "regression" and players <= MOST_EXACT_PLAYERS and 2**players <= budget:
            return enumerate_coalitions(game)
        left = budget - sum(each.evaluations for each in rounds)
        count = -(-left // max(LARGEST_ROUND, 4 * fewest))
        for _ in range(count):
            rounds.append(sampler(game, left // count, (seed, len(rounds))))
        pooled = _pool(rounds)
        if error_target is None or relative_error(pooled.values, pooled.variance) <= error_target:
            return pooled
        budget = min(2 * budget, max_evaluations)
        if budget - pooled.evaluations < fewest:
            return pooled


def _pool(rounds: list[Estimate]) -> Estimate:
    total = sum(each.evaluations for each in rounds)
    return rounds[0]._replace(
        values=np.sum([each.values * (each.evaluations / total) for each in rounds], axis=0),
        variance=np.sum([each.variance * (each.evaluations / total) ** 2 for each in rounds], 0),
        evaluations=total,
    )
