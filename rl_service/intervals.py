"""95% intervals for what is measured on episodes."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from scipy import special

_TAIL = 0.025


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
