"""95% intervals for what is measured on episodes, and on seeds."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

_TAIL = 0.025
_RESAMPLES = 2000


def rate_interval(successes: int, trials: int) -> tuple[float, float]:
    """Clopper-Pearson, which keeps its coverage near 0 and 1, where win rates tend to end up."""
    failures = trials - successes
    low = special.betaincinv(successes, failures + 1, _TAIL) if successes else 0.0
    high = special.betaincinv(successes + 1, failures, 1 - _TAIL) if failures else 1.0
    return float(low), float(high)


def mean_interval(values: NDArray[np.float64]) -> tuple[float, float] | None:
    """Student's t. One value gives none."""
    if len(values) < 2:
        return None
    reach = special.stdtrit(len(values) - 1, 1 - _TAIL) * values.std(ddof=1) / len(values) ** 0.5
    return float(values.mean() - reach), float(values.mean() + reach)


def interquartile_mean(values: ArrayLike) -> NDArray[np.float64]:
    """Along the last axis, without the lowest and highest quarter, rounded down."""
    ordered = np.sort(values)
    cut = ordered.shape[-1] // 4
    return ordered[..., cut : ordered.shape[-1] - cut].mean(-1)


def bootstrap_interval(values: ArrayLike, minus: ArrayLike = ()) -> tuple[float, float] | None:
    """Of the interquartile mean, or of its difference from that of `minus`. One value gives none.

    The bootstrap gives the standard error, and Student's t the width. Its own percentiles would
    make an interval that is too narrow for the few seeds that studies have.
    """
    samples = [np.sort(each) for each in (values, minus) if np.size(each)]
    sizes = np.array([len(each) for each in samples])
    if sizes.min() < 2:
        return None
    centre = interquartile_mean(samples[0]) - sum(map(interquartile_mean, samples[1:]))
    variances = np.array([_bootstrap_variance(each) for each in samples])
    reach = 0.0
    if variances.any():
        freedom = 1 / ((variances / variances.sum()) ** 2 / (sizes - 1)).sum()  # Welch's
        reach = special.stdtrit(freedom, 1 - _TAIL) * variances.sum() ** 0.5
    return float(centre - reach), float(centre + reach)


def _bootstrap_variance(values: NDArray[np.float64]) -> float:
    count = len(values)
    resamples = np.random.default_rng(0).choice(values, (_RESAMPLES, count))
    return float(interquartile_mean(resamples - values[0]).var()) * count / (count - 1)
