"""What a check looks for beyond the faults that stop training."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
from gymnasium import spaces

from envs.adapter.observations import Path, label, leaf_spaces
from envs.adapter.world import Seat
from envs.errors import EnvError
from envs.findings import Finding, Severity
from envs.game import Game, Indices, Result, View
from envs.guards import without_choice
from envs.parallel_game import ParallelGame
from envs.spaces import flatten_observation
from envs.spec import BoxAction, TeamSpec

LARGE_OBSERVATION = 1000.0
LARGE_REWARD = 1000.0


class Inspector:
    def __init__(self, game: Game, report: Callable[[Finding], None]) -> None:
        self.game = game
        self.report = report
        self._any_result = self._any_reward = False
        self._leaves: dict[str, list[tuple[Path, Any]]] = {}
        if isinstance(game, ParallelGame):
            self._inspect_setup(game)

    def see_view(self, team: TeamSpec, view: View, worlds: Indices, steps: Indices) -> None:
        columns = self.game.spec.columns(team.name)
        largest = np.abs(view.observations).max(2)
        for row, column in np.argwhere(view.alive).tolist():
            agent, step = team.agents[column], int(steps[row])
            if (value := largest[row, column % team.views]) > LARGE_OBSERVATION:
                message = f"it observes values as large as {value:.3g}; those near 1 learn best"
                self.report(Finding("note", message, agent.name, step, "observation scale"))
            if isinstance(self.game, ParallelGame):
                self._see_raw(self.game.copies[worlds[row]].seats[columns][column], step)
        if not isinstance(self.game, ParallelGame):  # which reports this itself
            for row, name in without_choice(team, view):
                message = "it is alive, but its action mask allows no action"
                self.report(Finding("error", message, name, int(steps[row])))

    def see_result(self, result: Result, steps: Indices) -> None:
        spec, largest = self.game.spec, np.abs(result.reward_parts).max(2)
        self._any_result = True
        self._any_reward |= bool(largest.any())
        for world, column in np.argwhere(largest > LARGE_REWARD):
            message = (
                f"a reward is as large as {largest[world, column]:.3g}; those near 1 learn best"
            )
            name = spec.agents[column].name
            self.report(Finding("note", message, name, int(steps[world]), "reward scale"))

    def conclude(self) -> None:
        if self._any_result and not self._any_reward:
            self.report(Finding("note", "random play earned no reward, so learning may be slow"))

    def _inspect_setup(self, game: ParallelGame) -> None:
        if game.probe.state_finding:
            self.report(game.probe.state_finding)
        teams = [team.name for team in game.spec.teams]
        for outcome in game.spec.outcomes:
            if outcome.winner not in (None, *teams):
                message = (
                    f"the outcome {outcome.name!r} is won by {outcome.winner!r}, which is none of "
                    f"the teams ({', '.join(teams)}), so it is taken for an opponent inside the env"
                )
                self.report(Finding("note", message))
        copy = game.copies[0]
        for seat in copy.seats:
            agent = seat.spec
            self._leaves[agent.name] = list(leaf_spaces(copy.env.observation_space(seat.key)))
            if agent.observation.mask_key and isinstance(agent.action, BoxAction):
                message = "its action mask is ignored, because its actions are a Box"
                self.report(Finding("warning", message, agent.name))

    def _see_raw(self, seat: Seat, step: int) -> None:
        try:
            flatten_observation(seat.spec.observation, seat.raw)
        except EnvError:
            return  # the game has reported it

        def report(severity: Severity, topic: str, problem: str) -> None:
            message = f"{label(path)} {problem}"
            self.report(Finding(severity, message, seat.spec.name, step, f"{topic} {path}"))

        for path, space in self._leaves[seat.spec.name]:
            if not isinstance(space, spaces.Box | spaces.MultiBinary):
                continue  # flattening has checked the range of discrete values
            leaf = reduce(operator.getitem, path, seat.raw)
            values = np.reshape(leaf, space.shape)
            if isinstance(space, spaces.Box) and not np.can_cast(values.dtype, space.low.dtype):
                report(
                    "warning",
                    "dtype",
                    f"has dtype {values.dtype}, not {space.dtype} as its space says",
                )
            if problem := _outside(space, values):
                report("error", "bounds", problem)


def _outside(space: spaces.Box | spaces.MultiBinary, values: Any) -> str | None:
    bounds = (space.low, space.high) if isinstance(space, spaces.Box) else (0, 1)
    # In float32, as they are trained on, so that rounding alone puts nothing outside.
    with np.errstate(over="ignore"):
        values, low, high = (
            each.astype(np.float32).ravel() for each in np.broadcast_arrays(values, *bounds)
        )
    outside = np.flatnonzero((values < low) | (values > high))
    if not len(outside):
        return None
    index = outside[0]
    return (
        f"is outside its space: index {index} is {values[index]:g}, and its bounds are "
        f"{low[index]:g} to {high[index]:g}"
    )
