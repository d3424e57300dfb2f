"""The interface that a scenario is written against: N worlds of one game, as arrays.

A game holds the rules and nothing else. Every team in it takes actions. `BatchEnv` adds opponents
and restarts finished worlds, and `PettingZooEnv` shows one world to PettingZoo.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from envs.spec import Disc, GameSpec

Floats = NDArray[np.float32]
Flags = NDArray[np.bool_]
Indices = NDArray[np.int64]
Seeds = NDArray[np.uint64]

NO_OUTCOME = -1


class View(NamedTuple):
    """What one team sees in some worlds."""

    observations: Floats  # (worlds, team.views, team.observation_size)
    alive: Flags  # (worlds, agents): who acts on this observation
    action_mask: Flags | None = None  # (worlds, agents, team.action_width) if team.masked


class Result(NamedTuple):
    """What one step did. The agent axis covers every team.

    An agent that is already out may still share in its team's rewards.
    """

    reward_parts: Floats  # (worlds, agents, parts), unweighted
    terminated: Flags  # (worlds, agents): nothing follows for it. A time limit is not this.
    done: Flags  # (worlds,): the episode is over, by termination or by a time limit
    outcome: Indices  # (worlds,): an index into `spec.outcomes`, or NO_OUTCOME


class Poses(NamedTuple):
    """Where the units of `spec.scene` are. Heading runs anticlockwise from east."""

    position_m: NDArray[np.float64]  # (worlds, units, 3): east, north, up
    heading_rad: NDArray[np.float64]  # (worlds, units)
    climb_rad: NDArray[np.float64]  # (worlds, units)
    alive: Flags  # (worlds, units)


class Game(ABC):
    """Methods return new arrays, which the caller may keep."""

    spec: GameSpec
    worlds: int

    @abstractmethod
    def restart(
        self, worlds: Indices, seeds: Seeds, options: Mapping[str, Any] | None = None
    ) -> None:
        """Start an episode in each of `worlds`. Its seed and its actions decide all of it."""

    @abstractmethod
    def advance(self, actions: Mapping[str, Floats]) -> Result:
        """Step every world. Each team's actions are (worlds, agents, team.action_size).

        They are in the game's own units, and those of agents that are out mean nothing. A finished
        world keeps its last state, and is restarted before the next call.
        """

    @abstractmethod
    def observe(self, team: str, worlds: Indices) -> View: ...

    def script(self, team: str, name: str, worlds: Indices) -> Floats:
        """The actions that one of `team.scripts` takes now: (len(worlds), agents, action_size).

        Asking changes nothing in the game, so a script can also advise a learner.
        """
        raise NotImplementedError(f"{self.spec.name} has no scripts")

    def global_state(self, worlds: Indices) -> Floats:
        """(len(worlds), spec.state_size), for centralised critics."""
        raise NotImplementedError(f"{self.spec.name} has no global state")

    def poses(self) -> Poses:
        raise NotImplementedError(f"{self.spec.name} has no scene")

    def scenery(self, world: int) -> list[Disc]:
        return []

    def snapshot(self) -> dict[str, NDArray[Any]] | None:
        """Everything that decides what happens next, or None where that cannot be saved."""
        return None

    def restore(self, snapshot: Mapping[str, NDArray[Any]]) -> None:
        raise NotImplementedError(f"{self.spec.name} cannot be saved")

    def close(self) -> None:  # noqa: B027 - most games hold nothing to release
        """Release whatever the worlds hold."""


class ArrayGame(Game):
    """A game whose whole state, random streams included, is one named tuple of arrays."""

    arrays: Any

    def snapshot(self) -> dict[str, NDArray[Any]]:
        return {name: array.copy() for name, array in self._plain_arrays().items()}

    def restore(self, snapshot: Mapping[str, NDArray[Any]]) -> None:
        for name, array in self._plain_arrays().items():
            array[...] = snapshot[name]

    def _plain_arrays(self) -> dict[str, NDArray[Any]]:
        """Views in which records are bytes, since a checkpoint file holds only plain numbers."""
        arrays = self.arrays._asdict().items()
        return {name: each.view(np.uint8) if each.dtype.names else each for name, each in arrays}
