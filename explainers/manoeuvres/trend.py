"""An angle's trend: straight pieces that keep its corners and leave out its noise and wobble."""

from typing import NamedTuple

import numpy as np
from numba import njit

_LONGEST_PIECE = 256  # points; keeps the search linear in the track's length


class Trend(NamedTuple):
    penalty_deg2_s: float  # the squared error that a new piece must save
    least_sweep_deg: float  # a smaller change is a correction, not a manoeuvre
    likeness: float  # the ratio of rates up to which neighbouring pieces make one sweep

    def fit(self, step_s: np.ndarray, step_deg: np.ndarray) -> np.ndarray:
        """Degrees a second in each of n steps, from their durations and their changes."""
        middles_deg = np.cumsum(step_deg) - step_deg / 2
        return _fit_pieces(step_s, middles_deg, step_deg, self.penalty_deg2_s)

    def without_corrections(
        self, rates: np.ndarray, step_s: np.ndarray, step_deg: np.ndarray, ongoing: bool
    ) -> np.ndarray:
        """Zeroes the rates of each sweep that is too small, either as fitted or as flown.

        Half the angle will do for a sweep that reverses a full one at a like rate, as in a shallow
        roll, and for the last sweep of an `ongoing` track, which may yet grow.
        """
        before, after = rates[:-1], rates[1:]
        as_fast = abs(before * after) * self.likeness >= np.maximum(before**2, after**2)
        breaks = ~as_fast | (before * after < 0)
        sweep = np.concatenate([[0], np.cumsum(breaks)])
        fitted_deg, flown_deg = (np.bincount(sweep, each) for each in (rates * step_s, step_deg))
        size = np.minimum(abs(fitted_deg), abs(flown_deg)) / self.least_sweep_deg
        full, swings = size >= 1, as_fast[breaks]
        excused = np.r_[swings & full[1:], ongoing] | np.r_[False, swings & full[:-1]]
        return rates * (full | (excused & (size >= 0.5)))[sweep]


@njit(cache=True)
def _fit_pieces(
    step_s: np.ndarray, middles: np.ndarray, rises: np.ndarray, penalty: float
) -> np.ndarray:
    """The slopes (n,) of the least-squares lines that best fit a polyline of n steps.

    Each step is given by its duration, its value midway and its rise. Dynamic programming finds
    the breaks with the least squared error plus `penalty` for each line.
    """
    steps = len(step_s)
    best_cost = np.zeros(steps + 1)  # of the first so many steps
    last_start = np.zeros(steps + 1, np.int64)
    last_slope = np.zeros(steps + 1)
    for end in range(1, steps + 1):
        best_cost[end] = np.inf
        # Integrals over the last piece of y, y² and y times the time before its end.
        length_s = area = square = moment = 0.0
        for start in range(end - 1, max(end - _LONGEST_PIECE, 0) - 1, -1):
            value, duration_s = middles[start] - middles[end - 1], step_s[start]
            area += value * duration_s
            square += (value**2 + rises[start] ** 2 / 12) * duration_s
            moment += (
                value * (length_s + duration_s / 2) - rises[start] * duration_s / 12
            ) * duration_s
            length_s += duration_s
            covariance = area * length_s / 2 - moment
            slope = 12 * covariance / length_s**3
            error = square - area**2 / length_s - slope * covariance
            if best_cost[start] + error + penalty < best_cost[end]:
                best_cost[end] = best_cost[start] + error + penalty
                last_start[end], last_slope[end] = start, slope
            elif best_cost[start] + error > best_cost[end] + penalty:
                break  # no earlier start can do better than a break here
    slopes = np.empty(steps)
    end = steps
    while end > 0:
        for step in range(last_start[end], end):
            slopes[step] = last_slope[end]
        end = last_start[end]
    return slopes
