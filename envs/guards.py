"""Checks on what a game is given and returns, so that a fault stops a run where it happens."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from envs.errors import EnvError
from envs.game import NO_OUTCOME, Floats, Indices, Result, View
from envs.spec import DiscreteAction, GameSpec, TeamSpec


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
    unknown = (result.outcome < NO_OUTCOME) | (result.outcome >= len(spec.outcomes))
    for world in np.flatnonzero(unknown & result.done):
        raise EnvError(
            f"the outcome {result.outcome[world]} at step {steps[world]} is not an index into "
            "spec.outcomes"
        )


def without_choice(team: TeamSpec, view: View) -> list[tuple[int, str]]:
    """The row and name of each living agent whose mask allows no action."""
    if view.action_mask is None:
        return []
    return [
        (row, agent.name)
        for column, agent in enumerate(team.agents)
        if isinstance(agent.action, DiscreteAction)
        for row in np.flatnonzero(
            view.alive[:, column] & ~view.action_mask[:, column, : len(agent.action.names)].any(1)
        ).tolist()
    ]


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


def checked_actions(
    actions: Mapping[str, Floats], team: TeamSpec, worlds: int
) -> NDArray[np.float64]:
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
