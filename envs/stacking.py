"""Frame stacking, for games that one observation does not show in full.

The frame is the fastest axis, newest first: `stacked[..., i * frames + k]` is number i, k steps
ago. So an image gains channels, and padding stays at the end.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from types import EllipsisType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from envs.errors import EnvError
from envs.game import Flags, Floats, Game, Indices, Poses, Result, Seeds, View
from envs.guards import check_view
from envs.spec import AgentSpec, Disc, Feature, TeamSpec

MAX_FRAMES = 64


class History:
    """The last `frames` observations of the given `shape`, such as (agents, size) in one world.

    `rows` picks along the first axis.
    """

    def __init__(self, shape: tuple[int, ...], frames: int) -> None:
        self.frames = np.zeros((*shape, frames), np.float32)
        self.running = np.zeros(shape[:-1], np.bool_)  # its next frame follows on from these

    def clear(self, rows: Indices | EllipsisType = ...) -> None:
        """Begin a new episode."""
        self.running[rows] = False

    def push(
        self, observations: Floats, alive: Flags | bool = True, rows: Indices | EllipsisType = ...
    ) -> None:
        """Add a frame. One that starts an episode, or follows an absence, fills the whole stack."""
        frames = self.frames[rows]
        flat = frames.reshape(-1)
        flat[1:] = flat[:-1]  # ages every frame; the oldest land where the newest go
        frames[..., 0] = observations
        first = ~self.running[rows]
        frames[first] = observations[first][..., None]
        if rows is not ...:
            self.frames[rows] = frames
        self.running[rows] = alive

    def stacked(self, rows: Indices | EllipsisType = ...) -> Floats:
        """A new array, whose last axis is `frames` times as long as the observations'."""
        frames = self.frames.copy() if rows is ... else self.frames[rows]
        *outer, size, depth = frames.shape
        return frames.reshape(*outer, size * depth)


def stacked_spec(team: TeamSpec, frames: int) -> TeamSpec:
    """Describes the stacked vector. To flatten an env's observation, use the team's own spec."""
    if not 1 <= frames <= MAX_FRAMES:
        raise EnvError(f"frames must be from 1 to {MAX_FRAMES}, but is {frames}")
    if frames == 1:
        return team
    return replace(team, agents=tuple(_stacked_agent(agent, frames) for agent in team.agents))


class StackedGame(Game):
    """Another game, with the last `frames` observations in each. The global state is as it was."""

    def __init__(self, game: Game, frames: int) -> None:
        teams = game.spec.teams
        self.game = game
        self.worlds = game.worlds
        self.spec = replace(game.spec, teams=tuple(stacked_spec(team, frames) for team in teams))
        self._all_worlds = np.arange(game.worlds)
        self._histories = {
            team.name: History((game.worlds, team.views, team.observation_size), frames)
            for team in teams
        }
        self._latest: dict[str, View] = {}  # of every world; saves observing twice in a step

    def restart(
        self, worlds: Indices, seeds: Seeds, options: Mapping[str, Any] | None = None
    ) -> None:
        self.game.restart(worlds, seeds, options)
        self._latest.clear()
        for team in self.game.spec.teams:
            view = self.game.observe(team.name, worlds)
            check_view(team, view, np.zeros(len(worlds), np.int64))
            self._histories[team.name].clear(worlds)
            self._histories[team.name].push(view.observations, _seeing(team, view), worlds)

    def advance(self, actions: Mapping[str, Floats]) -> Result:
        result = self.game.advance(actions)
        for team in self.game.spec.teams:
            view = self._latest[team.name] = self.game.observe(team.name, self._all_worlds)
            self._histories[team.name].push(view.observations, _seeing(team, view))
        return result

    def observe(self, team: str, worlds: Indices) -> View:
        stacked = self._histories[team].stacked(worlds)
        if team not in self._latest:
            return self.game.observe(team, worlds)._replace(observations=stacked)
        _, alive, masks = self._latest[team]
        return View(stacked, alive[worlds], None if masks is None else masks[worlds])

    def script(self, team: str, name: str, worlds: Indices) -> Floats:
        return self.game.script(team, name, worlds)

    def global_state(self, worlds: Indices) -> Floats:
        return self.game.global_state(worlds)

    def poses(self) -> Poses:
        return self.game.poses()

    def scenery(self, world: int) -> list[Disc]:
        return self.game.scenery(world)

    def snapshot(self) -> dict[str, NDArray[Any]] | None:
        snapshot = self.game.snapshot()
        if snapshot is None:
            return None
        return snapshot | {name: array.copy() for name, array in self._arrays().items()}

    def restore(self, snapshot: Mapping[str, NDArray[Any]]) -> None:
        arrays = self._arrays()
        self.game.restore({name: snapshot[name] for name in snapshot if name not in arrays})
        for name, array in arrays.items():
            array[...] = snapshot[name]
        self._latest.clear()

    def close(self) -> None:
        self.game.close()

    def _arrays(self) -> dict[str, NDArray[Any]]:
        return {
            f"history.{team}.{name}": array
            for team, history in self._histories.items()
            for name, array in vars(history).items()
        }


def unstacked(game: Game) -> Game:
    return unstacked(game.game) if isinstance(game, StackedGame) else game


def _seeing(team: TeamSpec, view: View) -> Flags:
    return view.alive.max(1, keepdims=True) if team.shared_view else view.alive


def _stacked_agent(agent: AgentSpec, frames: int) -> AgentSpec:
    observation = agent.observation
    parts = []
    for part in observation.parts:
        *outer, last = part.shape or (1,)
        parts.append(replace(part, shape=(*outer, last * frames)))
    features = [_aged(feature, age) for feature in observation.features for age in range(frames)]
    return replace(
        agent, observation=replace(observation, parts=tuple(parts), features=tuple(features))
    )


def _aged(feature: Feature, age: int) -> Feature:
    if age == 0:
        return feature
    earlier = "a step earlier" if age == 1 else f"{age} steps earlier"
    return replace(
        feature,
        name=f"{feature.name}[t-{age}]",
        phrase=feature.phrase and f"{feature.phrase} {earlier}",
    )
