"""What the network observes of a track.

A slice of the network is not a sample. It is half a second of straight flight, or five degrees of
a tight bend. So a loop gives the same evidence at any speed, size and sample rate, while a gentle
turn still shows against the clock.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from explainers.errors import ExplainError
from explainers.manoeuvres.trend import trend
from explainers.manoeuvres.velocity import Velocity, estimate_velocity

SLICE_S = 0.5
SLICE_DEG = 5.0
MAX_SLICES = 1_000_000

_LONGEST_STEP_S = 5.0  # a longer gap between samples counts as this long
_GRID_DEG = 3.0
_STEEP_DEG = 45.0
_FLIP_DEG = 110.0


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
        count = _check_slices(int(self.progress[-1]) + 1)
        return self.evidence_at(np.arange(count) + 0.5), self.progress_at(time_s).astype(int)


def measure_motion(time_s: np.ndarray, position: np.ndarray, *, flat: bool) -> Motion:
    """`time_s` (n,) and `position` (n, 3). With `flat`, height is ignored."""
    if len(time_s) == 1:
        time_s, position = np.r_[time_s, time_s + SLICE_S], position[[0, 0]]
    velocity = estimate_velocity(time_s - time_s[0], position * [1, 1, not flat])
    grid_s, clock_s, direction, speed = _fine_grid(velocity)
    east, north, up = direction
    pitch_rad, heading_rad = np.arctan2(up, np.hypot(east, north)), np.arctan2(north, east)
    moving = np.minimum(speed[:-1], speed[1:]) > velocity.still_speed

    level_share = np.cos(pitch_rad)
    turn_rad = np.diff(np.unwrap(heading_rad)) * np.minimum(level_share[:-1], level_share[1:])
    gain = np.diff(speed) / (velocity.typical_speed or 1)
    steps_deg = np.degrees([np.diff(pitch_rad), turn_rad, gain]) * moving
    steps_deg = np.diff([trend(clock_s, _running_total(steps)) for steps in steps_deg])
    slices = np.hypot(np.diff(clock_s) / SLICE_S, np.linalg.norm(steps_deg, axis=0) / SLICE_DEG)
    pitch_change, heading_change, speed_change = np.digitize(steps_deg / slices, CHANGE_EDGES_DEG)

    slope_deg = np.degrees(pitch_rad[:-1] + pitch_rad[1:]) / 2
    between = Evidence(
        slope=np.digitize(slope_deg * moving, SLOPE_EDGES_DEG),
        pitch_change=pitch_change,
        heading_change=heading_change,
        flip=(_flipped(pitch_rad, heading_rad)[1:] & moving).astype(int),
        speed_change=np.where(moving, speed_change, STILL),
    )
    return Motion(grid_s + time_s[0], _running_total(slices), between, velocity.smoothing_s)


def _fine_grid(velocity: Velocity) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Times, times with long gaps shortened, directions (3, points) and speeds, in small steps."""
    time_s, vector = velocity.time_s, velocity.vector
    if len(time_s) == 1:
        time_s, vector = np.r_[0, 2 * time_s], vector[[0, 0]]
    speed = np.linalg.norm(vector, axis=1)
    moving = speed > velocity.still_speed
    direction = vector / np.where(moving, speed, np.inf)[:, None]
    bend_deg = np.degrees(np.linalg.norm(np.diff(direction, axis=0), axis=1))
    step_s = np.minimum(np.diff(time_s), _LONGEST_STEP_S)
    parts = np.ceil(np.maximum(bend_deg / _GRID_DEG, step_s / SLICE_S))
    _check_slices(int(np.maximum(bend_deg / SLICE_DEG, step_s / SLICE_S).sum()))
    known = _running_total(parts)
    points = np.arange(known[-1] + 1)
    grid_s, clock_s, speed, *axes = (
        np.interp(points, known, values)
        for values in (time_s, _running_total(step_s), speed, *direction.T)
    )
    # Next to a standstill the direction is only half known.
    return grid_s, clock_s, np.array(axes), speed * (np.interp(points, known, moving) == 1)


def _flipped(pitch_rad: np.ndarray, heading_rad: np.ndarray) -> np.ndarray:
    """Whether the heading has reversed since the path became steep."""
    shallow = abs(pitch_rad) < np.radians(_STEEP_DEG)
    last_shallow = np.maximum.accumulate(np.arange(len(shallow)) * shallow)
    return np.cos(heading_rad - heading_rad[last_shallow]) < np.cos(np.radians(_FLIP_DEG))


def _running_total(steps: np.ndarray) -> np.ndarray:
    return np.concatenate([[0.0], np.cumsum(steps)])


def _check_slices(count: int) -> int:
    if count > MAX_SLICES:
        raise ExplainError(
            f"The track is over the limit of {MAX_SLICES:,} slices, which is "
            f"{MAX_SLICES * SLICE_S / 3600:.0f} hours of straight flight or "
            f"{MAX_SLICES * SLICE_DEG / 360:,.0f} circles. Split it."
        )
    return count
