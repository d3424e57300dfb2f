"""What the flat games do alike behind the game interface. Their step is 1 s."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from envs.game import Flags, Poses, Result
from envs.spec import GameSpec, Scene, Unit


def flat_scene(units: Iterable[Unit], corner_m: complex) -> Scene:
    return Scene(tuple(units), (0.0, 0.0, 0.0), (corner_m.real, corner_m.imag, 0.0), 1.0, flat=True)


def flat_poses(
    position_m: NDArray[np.complex128], facing: NDArray[np.complex128], alive: Flags
) -> Poses:
    """Each argument is (worlds, units)."""
    level = np.zeros(position_m.shape)
    points = np.stack([position_m.real, position_m.imag, level], axis=-1)
    return Poses(points, np.angle(facing), level, alive.copy())


def blank_result(spec: GameSpec, worlds: int) -> Result:
    """Zeros, for a kernel to fill."""
    agents = sum(len(team.agents) for team in spec.teams)
    return Result(
        np.zeros((worlds, agents, len(spec.reward_weights)), np.float32),
        np.zeros((worlds, agents), np.bool_),
        np.zeros(worlds, np.bool_),
        np.zeros(worlds, np.int64),
    )
