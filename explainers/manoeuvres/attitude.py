"""Pitch and heading, made to behave where the path goes through the vertical."""

import numpy as np

_STEEP_DEG = 45.0
_FLIP_DEG = 110.0
_UPRIGHT_DEG = 12.0  # a loop that leans less than this is not also a turn


def upright_pitch(pitch_rad: np.ndarray) -> np.ndarray:
    """Pitch with a loop's lean taken out, so that it peaks at the vertical instead of lingering."""
    off_vertical_rad = np.pi / 2 - abs(pitch_rad)
    steep = abs(pitch_rad) > np.radians(_STEEP_DEG)
    changes = np.concatenate([[True], steep[1:] != steep[:-1]])
    closest_rad = np.minimum.reduceat(off_vertical_rad, np.flatnonzero(changes))
    lean_rad = (closest_rad * (closest_rad < np.radians(_UPRIGHT_DEG)))[np.cumsum(changes) - 1]
    return np.copysign(np.pi / 2 - np.sqrt(off_vertical_rad**2 - lean_rad**2), pitch_rad)


def turns(pitch_rad: np.ndarray, heading_rad: np.ndarray) -> np.ndarray:
    """How far the direction moves to the left between points. Near the vertical it is noise."""
    steeper_rad = np.maximum(abs(pitch_rad[:-1]), abs(pitch_rad[1:]))
    left_rad = np.diff(np.unwrap(heading_rad)) * np.cos(steeper_rad)
    return left_rad * (steeper_rad < np.radians(90 - _UPRIGHT_DEG))


def leans(pitch_rate: np.ndarray, turn_rate: np.ndarray, slope_rad: np.ndarray) -> np.ndarray:
    """Whether the plane in which the path bends is far enough from the vertical for a turn."""
    bank_rad = np.arctan2(abs(turn_rate), abs(pitch_rate))
    return np.sin(bank_rad) * np.cos(slope_rad) >= np.sin(np.radians(_UPRIGHT_DEG))


def flipped(pitch_rad: np.ndarray, heading_rad: np.ndarray) -> np.ndarray:
    """Whether the heading has reversed since the path became steep."""
    shallow = abs(pitch_rad) < np.radians(_STEEP_DEG)
    last_shallow = np.maximum.accumulate(np.arange(len(shallow)) * shallow)
    return np.cos(heading_rad - heading_rad[last_shallow]) < np.cos(np.radians(_FLIP_DEG))
