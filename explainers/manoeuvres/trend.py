"""An angle's trend: straight pieces that keep its corners and leave out its wobble."""

import numpy as np
from numba import njit

_TOLERANCE_DEG = (1.0, 7.0)  # for a clean angle, and at most
_WOBBLE_LAG_S = 2.0
_BLOCK = 2048  # points; bounds the quadratic worst case of the search for corners


def trend(time_s: np.ndarray, angle_deg: np.ndarray) -> np.ndarray:
    """The angle (n,) redrawn through its corners, within a tolerance that fits its wobble."""
    least_deg, most_deg = _TOLERANCE_DEG
    tolerance_deg = min(least_deg + 3 * _wobble_deg(time_s, angle_deg), most_deg)
    corners = _corners(time_s, angle_deg, tolerance_deg)
    return np.interp(time_s, time_s[corners], angle_deg[corners])


def _wobble_deg(time_s: np.ndarray, angle_deg: np.ndarray) -> float:
    """How far the angle usually lies from midway between its values a moment before and after."""
    lag_s = min(_WOBBLE_LAG_S, (time_s[-1] - time_s[0]) / 8)
    probes_s = np.linspace(time_s[0] + lag_s, time_s[-1] - lag_s, 127)
    before, now, after = np.interp(probes_s + [[-lag_s], [0], [lag_s]], time_s, angle_deg)
    return float(np.sort(abs(now - (before + after) / 2))[len(probes_s) // 2])


@njit(cache=True)
def _corners(time_s: np.ndarray, values: np.ndarray, tolerance: float) -> np.ndarray:
    """Douglas and Peucker's simplification, as a mask (n,) of the points that it keeps."""
    kept = np.zeros(len(values), np.bool_)
    start, end = 0, 0
    kept[0] = True
    while start < len(values) - 1:
        end = start + 1
        while not kept[end] and end % _BLOCK and end < len(values) - 1:
            end += 1
        kept[end] = True
        rate = (values[end] - values[start]) / (time_s[end] - time_s[start])
        farthest, largest = start, tolerance
        for point in range(start + 1, end):
            error = abs(values[point] - values[start] - rate * (time_s[point] - time_s[start]))
            if error > largest:
                farthest, largest = point, error
        if farthest == start:
            start = end
        else:
            kept[farthest] = True
    return kept
