"""Velocity from noisy, unevenly sampled positions, smoothed no more than the noise demands."""

from dataclasses import dataclass

import numpy as np
from numba import njit

_FINEST_STEP_S = 0.08
_DIRECTION_NOISE_RAD = np.radians(1.0)  # what smoothing aims for
_MAX_SMOOTHING_S = 2.0
_NOISE_WINDOW = 6  # samples; their divided difference cancels any path up to a quartic
_NOISE_WINDOWS = 256
_STILL_SHARE = 0.05  # of the typical speed


@dataclass(frozen=True)
class Velocity:
    time_s: np.ndarray  # (m,), midway between samples
    vector: np.ndarray  # (m, 3), in the track's unit of length a second
    typical_speed: float
    still_speed: float  # at or below this, direction means nothing
    smoothing_s: float


def estimate_velocity(time_s: np.ndarray, position: np.ndarray) -> Velocity:
    """`time_s` (n,) and `position` (n, 3), with n at least 2."""
    time_s, position = _thin(time_s, position - position[0])
    step_s = float(np.median(np.diff(time_s)))
    noise = _position_noise(time_s, position)
    speed = _typical_speed(time_s, position, step_s)
    # A line fitted with Gaussian weights of width h has a slope of variance `spread` / h³.
    spread = noise**2 * step_s / (4 * np.sqrt(np.pi))
    smoothing_s = (spread / speed / speed / _DIRECTION_NOISE_RAD**2) ** (1 / 3) if speed else 0.0
    smoothing_s = min(smoothing_s, _MAX_SMOOTHING_S)
    speed_noise = np.sqrt(spread / max(smoothing_s, step_s / 2) ** 3)
    return Velocity(
        time_s=(time_s[:-1] + time_s[1:]) / 2,
        vector=_local_slopes(time_s, position, smoothing_s),
        typical_speed=speed,
        still_speed=max(_STILL_SHARE * speed, 4 * speed_noise),
        smoothing_s=smoothing_s,
    )


def _thin(time_s: np.ndarray, position: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Averages samples that are closer in time than any manoeuvre needs."""
    elapsed_s = time_s - time_s[0]
    bins = elapsed_s // min(_FINEST_STEP_S, elapsed_s[-1] / 32)
    _, starts, counts = np.unique(bins, return_index=True, return_counts=True)
    mean_time_s = time_s[0] + np.add.reduceat(elapsed_s, starts) / counts
    return mean_time_s, np.add.reduceat(position, starts) / counts[:, None]


def _position_noise(time_s: np.ndarray, position: np.ndarray) -> float:
    """The standard deviation of the noise on one axis."""
    windows = len(time_s) - _NOISE_WINDOW + 1
    if windows < 3:
        return 0.0
    rows = np.arange(0, windows, 1 + windows // _NOISE_WINDOWS)[:, None] + np.arange(_NOISE_WINDOW)
    times = time_s[rows] - time_s[rows[:, :1]]
    times /= times[:, -1:]
    weights = 1 / (times[:, :, None] - times[:, None, :] + np.eye(_NOISE_WINDOW)).prod(axis=2)
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    residuals = np.linalg.norm(np.einsum("ws,wsa->wa", weights, position[rows]), axis=1)
    # 70% of three-dimensional Gaussian noise lies within 1.91 standard deviations.
    return float(np.sort(residuals)[int(0.7 * len(residuals))] / 1.91)


def _typical_speed(time_s: np.ndarray, position: np.ndarray, step_s: float) -> float:
    """The speed below which half of the distance is covered, so that waiting does not count."""
    lag = int(np.clip(_MAX_SMOOTHING_S / step_s, 1, max(len(time_s) // 8, 1)))
    distances = np.linalg.norm(position[lag:] - position[:-lag], axis=1)
    speeds = np.sort(distances / (time_s[lag:] - time_s[:-lag]))
    covered = np.cumsum(speeds)
    return float(speeds[np.searchsorted(covered, covered[-1] / 2)])


@njit(cache=True)
def _local_slopes(time_s: np.ndarray, position: np.ndarray, width_s: float) -> np.ndarray:
    """Slopes (n - 1, 3) of lines fitted around each midpoint; with no width, the chords."""
    slopes = np.zeros((len(time_s) - 1, 3))
    for gap in range(len(slopes)):
        middle_s = (time_s[gap] + time_s[gap + 1]) / 2
        sigma_s = max(width_s, (time_s[gap + 1] - time_s[gap]) / 4)
        first, last = gap, gap + 1
        while first > 0 and middle_s - time_s[first - 1] < 3 * width_s:
            first -= 1
        while last < len(slopes) and time_s[last + 1] - middle_s < 3 * width_s:
            last += 1
        total = centre_s = spread = 0.0
        for sample in range(first, last + 1):
            offset_s = time_s[sample] - middle_s
            weight = np.exp(-0.5 * (offset_s / sigma_s) ** 2)
            total += weight
            centre_s += weight * offset_s
        centre_s /= total
        for sample in range(first, last + 1):
            offset_s = time_s[sample] - middle_s
            lever = np.exp(-0.5 * (offset_s / sigma_s) ** 2) * (offset_s - centre_s)
            spread += lever * (offset_s - centre_s)
            for axis in range(3):
                slopes[gap, axis] += lever * (position[sample, axis] - position[gap, axis])
        for axis in range(3):
            slopes[gap, axis] /= spread
    return slopes
