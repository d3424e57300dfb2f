"""The classes of the network's lower layers, and what evidence each one expects."""

import math
from typing import NamedTuple

import numpy as np

from explainers.manoeuvres.evidence import CHANGE_EDGES_DEG, SLOPE_EDGES_DEG

_SLOPE_BLUR_DEG = 0.6
_STRAY_SLOPE = 1e-9  # slope is measured well, so a figure cannot skip the slopes that define it
_STRAY_CHANGE = 0.01


def _slopes(low_deg: float, high_deg: float) -> np.ndarray:
    """Even odds over the slope classes between two angles, falling off outside them."""
    edges_deg = np.r_[-90, SLOPE_EDGES_DEG, 90]
    middles_deg = (edges_deg[:-1] + edges_deg[1:]) / 2
    outside_deg = np.maximum(0, np.maximum(low_deg - middles_deg, middles_deg - high_deg))
    return _normalised(np.exp(-outside_deg / _SLOPE_BLUR_DEG) + _STRAY_SLOPE)


def _changes(low_deg: float, high_deg: float, stray: float = _STRAY_CHANGE) -> np.ndarray:
    """Even odds over the change classes between two amounts, halved again and again outside."""
    first, last = np.digitize([low_deg, high_deg], CHANGE_EDGES_DEG)
    classes = np.arange(len(CHANGE_EDGES_DEG) + 1)
    outside = np.maximum(0, np.maximum(first - classes, classes - last))
    return _normalised(0.25**outside + stray)


def _normalised(odds: np.ndarray) -> np.ndarray:
    return odds / odds.sum()


_ANY = _changes(-math.inf, math.inf)
_NONE = _changes(-0.1, 0.1, stray=0.02)
_LITTLE = 0.6 * _changes(-0.1, 0.1) + 0.4 * _changes(-0.5, 0.5)
_UP = _changes(0.5, math.inf, stray=0.01)
_DOWN = _UP[::-1]
_LEFT = 0.95 * _UP + 0.05 * _NONE  # a turn may pause while the pitch changes hard
_GENTLY_LEFT = _changes(0.35, math.inf, stray=0.02)
_SOME = (_NONE + _ANY) / 2
_MOSTLY_NONE = 0.8 * _NONE + 0.2 * _ANY
_LEVEL = _slopes(-2.5, 2.5)


class HeightClass(NamedTuple):
    slope: np.ndarray
    pitch_change: np.ndarray
    speed: str  # the trend that it suggests


# The paper's "rise then fall" is pull_up, level_off, push_over and pull_out in turn.
HEIGHT_CLASSES = {
    "hold": HeightClass(_LEVEL, _MOSTLY_NONE, "any"),
    "drift": HeightClass(0.6 * _LEVEL + 0.4 * _slopes(-11, 11), _MOSTLY_NONE, "any"),
    "drift_up": HeightClass(_slopes(-13, 13), _UP, "any"),
    "drift_down": HeightClass(_slopes(-13, 13), _DOWN, "any"),
    "rise": HeightClass(_slopes(5, 90), _NONE, "may_fall"),
    "fall": HeightClass(_slopes(-90, -5), _NONE, "may_rise"),
    "pull_up": HeightClass(_slopes(0, 90), _UP, "may_fall"),
    "level_off": HeightClass(_slopes(0, 90), _DOWN, "may_fall"),
    "push_over": HeightClass(_slopes(-90, 0), _DOWN, "may_rise"),
    "pull_out": HeightClass(_slopes(-90, 0), _UP, "may_rise"),
    "near_level": HeightClass(_slopes(-30, 30), _ANY, "any"),
    "well_up": HeightClass(_slopes(14, 90), _ANY, "may_fall"),
    "up": HeightClass(_slopes(7, 90), _MOSTLY_NONE, "may_fall"),
    "down": HeightClass(_slopes(-90, -7), _MOSTLY_NONE, "may_rise"),
    "straight_up": HeightClass(_slopes(70, 90), _ANY, "may_fall"),
    "straight_down": HeightClass(_slopes(-90, -70), _ANY, "may_rise"),
}


class Family(NamedTuple):
    heading_change: np.ndarray
    flip: float  # its probability


FAMILIES = {
    "straight": Family(_changes(-0.2, 0.2, stray=0.01), 0.02),
    "pitching": Family(_LITTLE, 0.02),  # in a vertical plane
    "flipped": Family(_LITTLE, 0.999999),  # likewise, beyond the vertical
    "vertical": Family(_LITTLE, 0.5),
    "left": Family(_LEFT, 0.02),
    "right": Family(_LEFT[::-1], 0.02),
    "curving_left": Family(_GENTLY_LEFT, 0.02),  # at any rate, however gentle
    "curving_right": Family(_GENTLY_LEFT[::-1], 0.02),
    "any": Family(_ANY, 0.5),
}


def _moving(changes: np.ndarray) -> np.ndarray:
    return _normalised(np.r_[changes, 1e-6])


# In flight, speed is weak evidence: a policy may climb at full thrust.
SPEED_TRENDS = {
    "any": _moving(_ANY),
    "may_fall": _moving(0.95 * _ANY + 0.05 * _DOWN),
    "may_rise": _moving(0.95 * _ANY + 0.05 * _UP),
    "holds": _moving(_changes(-0.4, 0.4, stray=0.03)),
    "varies": _moving(_SOME),
    "rises": _moving(_changes(0.8, math.inf)),
    "falls": _moving(_changes(-math.inf, -0.8)),
    "still": _normalised(np.r_[1e-6 * _ANY, 1]),
}
