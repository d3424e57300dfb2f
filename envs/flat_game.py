"""What the flat games do alike behind the game interface. Their step is 1 s."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from envs.errors import EnvError
from envs.game import Flags, Floats, Poses, Result
from envs.simd import Table
from envs.spec import GameSpec, Scene, TeamSpec, Unit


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


def checked_actions(actions: Mapping[str, Floats], team: TeamSpec, worlds: int) -> Table:
    """One team's actions in float64. Kernels check no bounds, so the shape is checked here."""
    given = np.ascontiguousarray(actions[team.name], np.float64)
    shape = (worlds, len(team.agents), team.action_size)
    if given.shape != shape:
        raise EnvError(f"the actions of {team.name} need the shape {shape}, not {given.shape}")
    return given


def script_number(team: TeamSpec, name: str) -> int:
    if name not in team.scripts:
        raise EnvError(f"team {team.name} has no script {name!r}")
    return team.scripts.index(name)
