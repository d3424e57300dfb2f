"""Who chooses a team's actions when it is not the caller: a script, chance, or a frozen policy."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from envs.errors import EnvError
from envs.game import Floats, Game, Indices
from envs.spec import BoxAction, TeamSpec


class Player(Protocol):
    def play(self, game: Game, team: str, worlds: Indices) -> Floats:
        """Actions for one team in some worlds: (len(worlds), agents, action_size)."""


@dataclass(frozen=True)
class Script:
    name: str

    def play(self, game: Game, team: str, worlds: Indices) -> Floats:
        return game.script(team, self.name, worlds)


class Idle:
    """Takes the neutral action, or the first allowed one where that is masked."""

    def play(self, game: Game, team: str, worlds: Indices) -> Floats:
        spec = game.spec.team(team)
        mask = game.observe(team, worlds).action_mask if spec.masked else None
        actions = blank_actions(spec, len(worlds))
        for index, agent in enumerate(spec.agents):
            neutral = agent.action.neutral
            actions[:, index, : agent.action.size] = neutral
            if mask is not None and isinstance(neutral, int):
                allowed = mask[:, index]
                actions[:, index, 0] = np.where(allowed[:, neutral], neutral, allowed.argmax(1))
        return actions


class Random:
    """Draws uniformly from the allowed actions."""

    def __init__(self, seed: int | Sequence[int] = 0) -> None:
        self.generator = np.random.default_rng(seed)

    def play(self, game: Game, team: str, worlds: Indices) -> Floats:
        spec = game.spec.team(team)
        mask = game.observe(team, worlds).action_mask if spec.masked else None
        actions = blank_actions(spec, len(worlds))
        for index, agent in enumerate(spec.agents):
            action = agent.action
            draws = self.generator.random((len(worlds), len(action.names)))
            if isinstance(action, BoxAction):
                span = np.subtract(action.high, action.low)
                actions[:, index, : action.size] = action.low + draws * span
            else:
                allowed = True if mask is None else mask[:, index, : len(action.names)]
                actions[:, index, 0] = (draws + allowed).argmax(1)
        return actions


def blank_actions(team: TeamSpec, worlds: int) -> Floats:
    return np.zeros((worlds, len(team.agents), team.action_size), np.float32)


def player_names(team: TeamSpec) -> tuple[str, ...]:
    return ("idle", "random", *team.scripts)


def named_player(team: TeamSpec, name: str, seed: int | Sequence[int] = 0) -> Player:
    if name in team.scripts:
        return Script(name)
    if name == "idle":
        return Idle()
    if name == "random":
        return Random(seed)
    raise EnvError(
        f"team {team.name} has no script {name!r}; it has {', '.join(player_names(team))}"
    )
