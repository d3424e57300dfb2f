"""Physical readings become observations by the scales of the features that name them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from envs.game import Floats
from envs.simd import kernel, worlds_first
from envs.spec import Feature


class Scales(NamedTuple):
    offsets: Floats
    gains: Floats

    @classmethod
    def of(cls, features: Sequence[Feature]) -> Scales:
        return cls(
            np.array([feature.offset for feature in features], np.float32),
            np.array([1 / feature.scale for feature in features], np.float32),
        )


@kernel
def normalised(readings: Floats, scales: Scales) -> Floats:
    """(views, features, worlds) in physical units -> (worlds, views, features) of order one.

    It uses `readings` up.
    """
    views, features, worlds = readings.shape
    for view in range(views):
        for feature in range(features):
            row, offset, gain = (
                readings[view, feature],
                scales.offsets[feature],
                scales.gains[feature],
            )
            for world in range(worlds):
                row[world] = (row[world] - offset) * gain
    return worlds_first(readings)


def direction(name: str, subject: str, phrase: str, centre_rad: float = 0.0) -> Feature:
    """An angle that goes all the way round, and jumps opposite `centre_rad`."""
    return Feature(name, "rad", math.pi / 2, centre_rad, subject, phrase, wraps=True)


def slope(name: str, subject: str, phrase: str) -> Feature:
    """An angle above the horizon."""
    return Feature(name, "rad", 0.5, 0.0, subject, phrase)


def opening(name: str, subject: str, phrase: str) -> Feature:
    """An angle between two directions, from 0 to π."""
    return Feature(name, "rad", math.pi / 4, math.pi / 2, subject, phrase)
