"""What the network observes of a track.

A slice of the network is not a sample. It is half a second of straight flight, or five degrees of
a tight bend. So a loop gives the same evidence at any speed, size and sample rate, while a gentle
turn still shows against the clock.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from explainers.errors import ExplainError
from explainers.manoeuvres import attitude
from explainers.manoeuvres.trend import Trend
from explainers.manoeuvres.velocity import Velocity, estimate_velocity

SLICE_S = 0.5
SLICE_DEG = 5.0
MAX_SLICES = 5_000_000

_SHORTEST_STEP_S = 1e-4
_LONGEST_STEP_S = 5.0  # a longer gap between samples counts as this long
_GRID_DEG = 3.0  # the largest bend between two points of the fine grid
_SAG_DEG = 7.0
_SAG_DEG_S = 35.0  # slope times duration

_PITCH_TREND = Trend(penalty_deg2_s=15.0, least_sweep_deg=10.0, likeness=2.5)
_HEADING_TREND = Trend(penalty_deg2_s=60.0, least_sweep_deg=16.0, likeness=6.0)
_SPEED_TREND = Trend(penalty_deg2_s=30.0, least_sweep_deg=8.0, likeness=6.0)


def _mirrored(*edges: float) -> np.ndarray:
    return np.r_[-np.array(edges[::-1]), edges]


SLOPE_EDGES_DEG = _mirrored(2, 3, 4, 5, 7, 9, 12, 15, 20, 30, 45, 60, 70, 80)
CHANGE_EDGES_DEG = _mirrored(0.15, 0.3, 0.45, 0.7, 1.1, 1.8, 3)  # in one slice
STILL = len(CHANGE_EDGES_DEG) + 1  # speed_change has this one class more


class Evidence(NamedTuple):
    """The class of each observed node in each slice; every array is (slices,)."""

    slope: np.ndarray  # the angle of the path above the horizon
    pitch_change: np.ndarray
    heading_change: np.ndarray  # times the cosine of the slope, so that it is quiet when vertical
    flip: np.ndarray  # 1 while steep and facing back the way it came
    speed_change: np.ndarray  # a gain of the whole typical speed counts as one radian


EVIDENCE_CLASSES = {
    "slope": len(SLOPE_EDGES_DEG) + 1,
    "pitch_change": len(CHANGE_EDGES_DEG) + 1,
    "heading_change": len(CHANGE_EDGES_DEG) + 1,
    "flip": 2,
    "speed_change": STILL + 1,
}


@dataclass(frozen=True)
class Motion:
    """A track on a fine grid of points, with the evidence that holds between them."""

    time_s: np.ndarray  # (points,)
    progress: np.ndarray  # (points,), in slices
    between: Evidence  # (points - 1,)
    smoothing_s: float

    def progress_at(self, time_s: np.ndarray | float) -> np.ndarray:
        return np.interp(time_s, self.time_s, self.progress)

    def evidence_at(self, progress: np.ndarray) -> Evidence:
        intervals = np.searchsorted(self.progress[1:-1], progress)
        return Evidence(*(classes[intervals] for classes in self.between))

    def slices(self, time_s: np.ndarray) -> tuple[Evidence, np.ndarray]:
        """The evidence of every slice, and the slice that each of these times falls in."""
        count = int(self.progress[-1]) + 1
        return self.evidence_at(np.arange(count) + 0.5), self.progress_at(time_s).astype(int)


def measure_motion(
    time_s: np.ndarray, position: np.ndarray, *, flat: bool, ongoing: bool = False
) -> Motion:
    """`time_s` (n,) and `position` (n, 3). `flat` ignores height; `ongoing` expects more."""
    if len(time_s) == 1:
        time_s, position = np.r_[time_s, time_s + SLICE_S], position[[0, 0]]
    velocity = estimate_velocity(time_s - time_s[0], position * [1, 1, not flat])
    grid_s, step_s, direction, speed = _fine_grid(velocity)
    east, north, up = direction
    pitch_rad, heading_rad = np.arctan2(up, np.hypot(east, north)), np.arctan2(north, east)
    moving = np.minimum(speed[:-1], speed[1:]) > velocity.still_speed

    slope_rad = (pitch_rad[:-1] + pitch_rad[1:]) / 2
    up_deg = np.degrees(np.diff(attitude.upright_pitch(pitch_rad))) * moving
    left_deg = np.degrees(attitude.turns(pitch_rad, heading_rad)) * moving
    faster_deg = np.degrees(np.diff(speed) / (velocity.typical_speed or 1)) * moving

    pitch_rate = _PITCH_TREND.fit(step_s, up_deg)
    turn_rate = _HEADING_TREND.fit(step_s, left_deg)
    gain_rate = _SPEED_TREND.fit(step_s, faster_deg)
    turn_rate *= attitude.leans(pitch_rate, turn_rate, slope_rad)
    pitch_rate = _PITCH_TREND.without_corrections(pitch_rate, step_s, up_deg, ongoing)
    turn_rate = _HEADING_TREND.without_corrections(turn_rate, step_s, left_deg, ongoing)
    gain_rate = _SPEED_TREND.without_corrections(gain_rate, step_s, faster_deg, ongoing)
    rates_deg_s = np.array([pitch_rate, turn_rate, gain_rate])
    slices_per_s = np.hypot(1 / SLICE_S, np.linalg.norm(rates_deg_s, axis=0) / SLICE_DEG)
    pitch_deg, turn_deg, gain_deg = rates_deg_s / slices_per_s
    slope_deg = _without_sag(np.degrees(slope_rad) * moving, pitch_rate == 0, step_s)

    between = Evidence(
        slope=np.digitize(slope_deg, SLOPE_EDGES_DEG),
        pitch_change=np.digitize(pitch_deg, CHANGE_EDGES_DEG),
        heading_change=np.digitize(turn_deg, CHANGE_EDGES_DEG),
        flip=(attitude.flipped(pitch_rad, heading_rad)[1:] & moving).astype(int),
        speed_change=np.where(moving, np.digitize(gain_deg, CHANGE_EDGES_DEG), STILL),
    )
    progress = _running_total(slices_per_s * step_s)
    return Motion(grid_s + time_s[0], progress, between, velocity.smoothing_s)


def _without_sag(slope_deg: np.ndarray, steady: np.ndarray, step_s: np.ndarray) -> np.ndarray:
    """Levels each straight line that is both too shallow and too short to be meant as a slope."""
    line = np.concatenate([[0], np.cumsum(~(steady[:-1] & steady[1:]))])
    area_deg_s = np.bincount(line, slope_deg * step_s)[line]
    mean_deg = area_deg_s / np.bincount(line, step_s)[line]
    sags = steady & (abs(mean_deg) < _SAG_DEG) & (abs(area_deg_s) < _SAG_DEG_S)
    return slope_deg - mean_deg * sags


def _fine_grid(velocity: Velocity) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Times, the steps between them (long gaps shortened), directions (3, points) and speeds."""
    time_s, vector = velocity.time_s, velocity.vector
    if len(time_s) == 1:
        time_s, vector = np.r_[0, 2 * time_s], vector[[0, 0]]
    speed = np.linalg.norm(vector, axis=1)
    moving = speed > velocity.still_speed
    direction = vector / np.where(moving, speed, np.inf)[:, None]
    bend_deg = np.degrees(np.linalg.norm(np.diff(direction, axis=0), axis=1))
    step_s = np.clip(np.diff(time_s), _SHORTEST_STEP_S, _LONGEST_STEP_S)
    parts = np.ceil(np.maximum(bend_deg / _GRID_DEG, step_s / SLICE_S))
    _check_slices(int(np.maximum(bend_deg / SLICE_DEG, step_s / SLICE_S).sum()))
    known = _running_total(parts)
    points = np.arange(known[-1] + 1)
    grid_s, clock_s, speed, *axes = (
        np.interp(points, known, values)
        for values in (time_s, _running_total(step_s), speed, *direction.T)
    )
    # Next to a standstill the direction is only half known.
    return grid_s, np.diff(clock_s), np.array(axes), speed * (np.interp(points, known, moving) == 1)


def _running_total(steps: np.ndarray) -> np.ndarray:
    return np.concatenate([[0.0], np.cumsum(steps)])


def _check_slices(count: int) -> None:
    if count > MAX_SLICES:
        raise ExplainError(
            f"The track is over the limit of {MAX_SLICES:,} slices, which is "
            f"{MAX_SLICES * SLICE_S / 3600:.0f} hours of straight flight or "
            f"{MAX_SLICES * SLICE_DEG / 360:,.0f} circles. Split it."
        )
