"""Where something was over time, and labelled stretches of that."""

from dataclasses import dataclass

import numpy as np

from explainers.errors import ExplainError

MAX_TRACK_SAMPLES = 1_000_000
MAX_MAGNITUDE = 1e15
MIN_STEP_S = 1e-9


@dataclass(frozen=True, eq=False)
class Track:
    """Samples of a path: `time_s` (n,), increasing, and `position_m` (n, 3) east, north, up."""

    name: str
    time_s: np.ndarray
    position_m: np.ndarray

    def __post_init__(self) -> None:
        time_s = np.ascontiguousarray(self.time_s, dtype=np.float64)
        position_m = np.ascontiguousarray(self.position_m, dtype=np.float64)
        object.__setattr__(self, "time_s", time_s)
        object.__setattr__(self, "position_m", position_m)
        if time_s.ndim != 1 or position_m.shape != (len(time_s), 3) or not len(time_s):
            raise ExplainError(
                f"Track {self.name!r} needs times of shape (n,) and positions of shape (n, 3), "
                f"with n at least 1; it has {time_s.shape} and {position_m.shape}."
            )
        check_length(self.name, len(time_s))
        if not ((abs(time_s) < MAX_MAGNITUDE).all() and (abs(position_m) < MAX_MAGNITUDE).all()):
            raise ExplainError(
                f"Track {self.name!r} has a time or a position that is not a finite number "
                f"below {MAX_MAGNITUDE:.0e}."
            )
        stalls = np.flatnonzero(np.diff(time_s) < MIN_STEP_S)
        if len(stalls):
            before_s, after_s = time_s[stalls[0] : stalls[0] + 2]
            raise ExplainError(
                f"Times must increase, but track {self.name!r} has {after_s} s after {before_s} s."
            )


@dataclass(frozen=True, eq=False)
class LabelledTrack:
    """A track with the name of a manoeuvre for each sample; "" where it is unknown."""

    track: Track
    labels: np.ndarray

    def __post_init__(self) -> None:
        object.__setattr__(self, "labels", np.asarray(self.labels, dtype=object))
        if self.labels.shape != self.track.time_s.shape:
            raise ExplainError(
                f"Track {self.track.name!r} has {len(self.track.time_s)} samples "
                f"but {self.labels.size} labels."
            )


@dataclass(frozen=True)
class Segment:
    """One manoeuvre, over samples `start` to `end` (exclusive).

    `end_s` is the next segment's `start_s`, or the track's last time. `confidence` is the
    manoeuvre's mean probability over the samples.
    """

    start: int
    end: int
    start_s: float
    end_s: float
    manoeuvre: str
    confidence: float


def check_length(name: str, samples: int) -> None:
    if samples > MAX_TRACK_SAMPLES:
        raise ExplainError(
            f"Track {name!r} is over the limit of {MAX_TRACK_SAMPLES:,} samples. Split or thin it."
        )
