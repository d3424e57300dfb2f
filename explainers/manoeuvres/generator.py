"""Labelled tracks of varied speed, size, sample rate and noise, for fitting and tests."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from explainers.errors import ExplainError
from explainers.tracks import LabelledTrack, Track

_STEPS = 400  # of the integration, for each manoeuvre
_SHARE = (np.arange(_STEPS) + 0.5) / _STEPS  # how much of the manoeuvre has been flown

Range = tuple[float, float]


@dataclass(frozen=True)
class Ranges:
    """Parameters are drawn from these, evenly on a log scale."""

    speed_m_s: Range = (60, 250)
    bend_deg_s: Range = (8, 20)  # how fast figures change direction; with speed, it sets their size
    turn_deg_s: Range = (3, 12)
    turn_deg: Range = (60, 200)
    slope_deg: Range = (12, 45)  # of climbs and dives
    swing_deg: Range = (20, 40)  # the steepest slope of barrel rolls and combat turns
    straight_s: Range = (10, 25)
    rate_hz: Range = (1, 10)
    noise_s: Range = (0.001, 0.01)  # position noise, as the distance flown in this time
    jitter: float = 0.2  # how much of an interval a sample may be early or late


class _Shape(NamedTuple):
    """Pitch (beyond a right angle when inverted) and heading from the start, both (steps,)."""

    duration_s: float
    pitch_deg: np.ndarray
    heading_deg: np.ndarray


class _Pilot:
    def __init__(self, rng: np.random.Generator, ranges: Ranges) -> None:
        self.rng, self.ranges = rng, ranges
        self.shapes: dict[str, Callable[[], _Shape]] = {
            "level": lambda: _Shape(self.draw(ranges.straight_s), 0 * _SHARE, 0 * _SHARE),
            "climb": lambda: self.slope(1),
            "dive": lambda: self.slope(-1),
            "left_turn": lambda: self.turn(1),
            "right_turn": lambda: self.turn(-1),
            "split_s": lambda: self.arc(-180),
            "barrel_roll": self.barrel_roll,
            "loop": lambda: self.arc(360),
            "immelmann": lambda: self.arc(180),
            "combat_turn": self.combat_turn,
        }

    def draw(self, limits: Range) -> float:
        return float(np.exp(self.rng.uniform(*np.log(limits))))

    def side(self) -> int:
        return int(self.rng.choice([-1, 1]))

    def slope(self, sign: int) -> _Shape:
        slope_deg = self.draw(self.ranges.slope_deg)
        pull_s = slope_deg / self.draw(self.ranges.bend_deg_s)
        duration_s = 2 * pull_s + self.draw(self.ranges.straight_s)
        reached = np.minimum(1, np.minimum(_SHARE, 1 - _SHARE) * duration_s / pull_s)
        return _Shape(duration_s, sign * slope_deg * reached, 0 * _SHARE)

    def turn(self, sign: int) -> _Shape:
        turn_deg = self.draw(self.ranges.turn_deg)
        duration_s = turn_deg / self.draw(self.ranges.turn_deg_s)
        return _Shape(duration_s, 0 * _SHARE, sign * turn_deg * _SHARE)

    def arc(self, arc_deg: float) -> _Shape:
        # Like a flown loop, it is tighter at the top.
        even_deg = arc_deg * _SHARE
        pitch_deg = even_deg - np.sign(arc_deg) * self.rng.uniform(0, 15) * _sin(even_deg)
        return _Shape(abs(arc_deg) / self.draw(self.ranges.bend_deg_s), pitch_deg, 0 * _SHARE)

    def barrel_roll(self) -> _Shape:
        swing_deg = self.draw(self.ranges.swing_deg)
        duration_s = 2 * np.pi * swing_deg / self.draw(self.ranges.bend_deg_s)
        heading_deg = self.side() * swing_deg * (1 - _sin(360 * _SHARE + 90))
        return _Shape(duration_s, swing_deg * _sin(360 * _SHARE), heading_deg)

    def combat_turn(self) -> _Shape:
        turn_deg = self.rng.uniform(120, 200)
        pitch_deg = self.draw(self.ranges.swing_deg) * _sin(self.rng.choice([180, 360]) * _SHARE)
        duration_s = turn_deg / self.draw(self.ranges.bend_deg_s)
        return _Shape(duration_s, pitch_deg, self.side() * turn_deg * _SHARE)


def generate_track(
    seed: int, manoeuvres: Sequence[str] | int = 6, ranges: Ranges | None = None
) -> LabelledTrack:
    """Flies the named manoeuvres, or that many at random, mostly with level flight between."""
    rng, ranges = np.random.default_rng(seed), ranges or Ranges()
    pilot = _Pilot(rng, ranges)
    if isinstance(manoeuvres, int):
        manoeuvres = _random_sequence(rng, list(pilot.shapes), manoeuvres)
    if not manoeuvres or not set(manoeuvres) <= pilot.shapes.keys():
        raise ExplainError(f"Name at least one manoeuvre, from {', '.join(pilot.shapes)}.")

    cruise_m_s, heading_deg = pilot.draw(ranges.speed_m_s), rng.uniform(0, 360)
    durations_s, moves_m = [], []
    for name in manoeuvres:
        shape = pilot.shapes[name]()
        headings_deg = heading_deg + shape.heading_deg
        level = _sin(shape.pitch_deg + 90)
        direction = np.column_stack(
            [level * _sin(headings_deg + 90), level * _sin(headings_deg), _sin(shape.pitch_deg)]
        )
        durations_s.append(np.full(_STEPS, shape.duration_s / _STEPS))
        moves_m.append(direction * shape.duration_s / _STEPS)
        heading_deg = headings_deg[-1] + (180 if level[-1] < 0 else 0)
    step_s, moves = np.concatenate(durations_s), np.concatenate(moves_m)
    # Speed is traded for height, by an amount that differs from track to track.
    traded = np.tanh(np.cumsum(moves[:, -1]) * rng.uniform(0, 0.1))
    path_m = np.cumsum(moves * (cruise_m_s * (1 - 0.35 * traded))[:, None], axis=0)
    path_s = np.cumsum(step_s)

    interval_s = 1 / pilot.draw(ranges.rate_hz)
    time_s = np.arange(interval_s / 2, path_s[-1] - interval_s / 2, interval_s)
    time_s += interval_s * rng.uniform(-ranges.jitter, ranges.jitter, len(time_s))
    position_m = np.column_stack([np.interp(time_s, path_s, axis) for axis in path_m.T])
    position_m += rng.normal(0, cruise_m_s * pilot.draw(ranges.noise_s), position_m.shape)
    labels = np.array(manoeuvres)[np.searchsorted(path_s, time_s) // _STEPS]
    return LabelledTrack(Track(f"generated_{seed}", time_s, position_m), labels)


def _random_sequence(rng: np.random.Generator, names: list[str], count: int) -> list[str]:
    sequence: list[str] = []
    for name in rng.choice([name for name in names if name != "level"], count).tolist():
        # An Immelmann that runs straight into a split-S is a loop.
        if rng.random() < 0.7 or sequence[-1:] == ["immelmann"]:
            sequence.append("level")
        sequence.append(name)
    return sequence


def _sin(angle_deg: np.ndarray) -> np.ndarray:
    return np.sin(np.radians(angle_deg))
