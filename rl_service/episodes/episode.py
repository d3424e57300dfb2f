"""An episode in memory, and the recording that it belongs to."""

from __future__ import annotations

import hashlib
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from envs.game import Flags, Floats, Poses
from envs.spec import Disc, GameSpec

Steps = NDArray[np.void]  # (steps + 1,) records of `layout.step_type`


def fingerprint(*parts: Any) -> str:
    """A short name for some bytes and JSON values, the same on every machine."""
    digest = hashlib.blake2b(digest_size=6)
    for part in parts:
        digest.update(
            part if isinstance(part, bytes) else json.dumps(part, sort_keys=True).encode()
        )
    return digest.hexdigest()


@dataclass(frozen=True)
class Recording:
    """What the episodes of one evaluation have in common."""

    spec: GameSpec
    teams: tuple[str, ...]  # those that the policy flew
    source: dict[str, Any]


@dataclass(frozen=True)
class Header:
    id: str  # from its content, so it is unique in a folder
    number: int  # within its recording
    length: int
    outcome: str | None
    scenery: tuple[Disc, ...]


@dataclass(frozen=True)
class Episode:
    """Arrays have a row for each step and a last one for the final state, which has no action."""

    recording: Recording
    header: Header
    steps: Steps

    def observations(self, team: str, agent: int) -> Floats:
        spec = self.recording.spec.team(team)
        view = 0 if spec.shared_view else agent
        return self.field("observation", team)[:, view, : spec.agents[agent].observation.size]

    def actions(self, team: str, agent: int) -> Floats:
        action = self.recording.spec.team(team).agents[agent].action
        return self.field("action", team)[:, agent, : action.size]

    def masks(self, team: str, agent: int) -> Flags | None:
        spec = self.recording.spec.team(team)
        if not spec.masked:
            return None
        return self.field("mask", team)[:, agent, : len(spec.agents[agent].action.names)]

    def acting_steps(self, team: str, agent: int) -> NDArray[np.intp]:
        return np.flatnonzero(self.field("alive", team)[:-1, agent])

    def field(self, kind: str, team: str) -> NDArray[Any]:
        return self.steps[f"{kind}/{team}"]

    @property
    def poses(self) -> Poses:
        """With steps in place of worlds."""
        return Poses(*(self.steps[name] for name in Poses._fields))

    @property
    def last_steps(self) -> list[int]:
        """For each unit, the step at which it was lost, or one past the final state."""
        return [int(np.flatnonzero(alive).max(initial=-1)) + 1 for alive in self.poses.alive.T]

    @property
    def mean_return(self) -> float:
        returns = [self.field("reward", team).sum(axis=0) for team in self.recording.teams]
        return float(np.concatenate(returns).mean())
