"""Checks on every array that a game returns, so that a fault stops a run where it happens."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from envs.errors import EnvError
from envs.game import Floats, Indices, Result, View
from envs.spec import GameSpec, TeamSpec


def check_view(team: TeamSpec, view: View, steps: Indices) -> None:
    worlds, agents = len(steps), len(team.agents)
    shape = (worlds, team.views, team.observation_size)
    _check_array(f"observations of team {team.name}", view.observations, shape, np.float32)
    _check_array(f"alive of team {team.name}", view.alive, (worlds, agents), np.bool_)
    if team.masked:
        shape = (worlds, agents, team.action_width)
        _check_array(f"action_mask of team {team.name}", view.action_mask, shape, np.bool_)
    _check_finite("observation", view.observations, team.agent_names, steps)


def check_result(spec: GameSpec, result: Result, steps: Indices) -> None:
    names = [agent.name for agent in spec.agents]
    shape = (len(steps), len(names), len(spec.reward_weights))
    _check_array("reward_parts", result.reward_parts, shape, np.float32)
    _check_array("terminated", result.terminated, shape[:2], np.bool_)
    _check_array("done", result.done, shape[:1], np.bool_)
    _check_array("outcome", result.outcome, shape[:1], np.int64)
    _check_finite("reward", result.reward_parts, names, steps)


def check_state(spec: GameSpec, state: Floats, steps: Indices) -> None:
    _check_array("global_state", state, (len(steps), spec.state_size), np.float32)
    _check_finite("global state", state[:, None], [spec.name], steps)


def _check_array(
    what: str, array: NDArray[Any] | None, shape: tuple[int, ...], dtype: type
) -> None:
    if not isinstance(array, np.ndarray):
        raise EnvError(f"{what}: expected an array of shape {shape}, got {type(array).__name__}")
    if array.shape != shape or array.dtype != dtype:
        raise EnvError(
            f"{what}: expected {np.dtype(dtype)} of shape {shape}, "
            f"got {array.dtype} of shape {array.shape}"
        )


def _check_finite(what: str, values: Floats, owners: Sequence[str], steps: Indices) -> None:
    finite = np.isfinite(values)
    if not finite.all():
        world, owner, index = np.argwhere(~finite)[0]
        value = "NaN" if np.isnan(values[world, owner, index]) else "an infinite value"
        place = f" (index {index})" if values.shape[2] > 1 else ""
        raise EnvError(f"the {what} of {owners[owner]} holds {value}{place} at step {steps[world]}")
