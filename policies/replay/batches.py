"""Batches for one team's learner, drawn from the shared replay several at a time."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from policies.actor import Actor
from policies.normaliser import Normaliser
from policies.replay.priorities import Priorities, importance_weights
from policies.replay.returns import Rows, n_step_windows
from policies.replay.ring import Replay
from policies.shapes import GameShape


class TeamMoment(NamedTuple):
    observations: Tensor  # (views, batch, size), standardised
    alive: Tensor  # (agents, batch, 1), as 0 or 1
    mask: Tensor | None  # (agents, batch, width)


class Moment(NamedTuple):
    teams: dict[str, TeamMoment]
    joint: Tensor | None  # (1, batch, size), for centralised critics


class Batch(NamedTuple):
    """`heads` is the number of agents, or one where they learn from the team's reward."""

    now: Moment
    after: Moment  # up to n steps later
    actions: dict[str, Tensor]  # (agents, batch, width), encoded
    advice: Tensor | None  # the expert's actions for the learner's own team
    returns: Tensor  # (heads, batch), scaled
    discounts: Tensor  # (heads, batch); zero where nothing follows
    weights: Tensor  # (1 or agents, batch): importance weights


class Sampler:
    """Gathering costs about the same for one batch as for several, so it draws several at once."""

    def __init__(
        self,
        replay: Replay,
        game: GameShape,
        actors: Mapping[str, Actor],
        team: str,
        state_normaliser: Normaliser,
        *,
        batch_size: int,
    ) -> None:
        self.replay, self.game, self.team = replay, game, team
        self.settings = settings = actors[team].settings
        self.centralised = settings.centralised and not settings.is_q_learning
        self.actors = dict(actors) if self.centralised else {team: actors[team]}
        self.state_normaliser, self.batch_size = state_normaliser, batch_size
        self.columns = {name: game.columns(actor.team) for name, actor in self.actors.items()}
        self.per_agent = settings.priority_sampling == "per_agent" and settings.critic != "team"
        trees = len(actors[team].team.agents) if self.per_agent else 1
        self.priorities = [
            replay.priorities.setdefault(
                f"{team}/{index}", Priorities(replay.capacity, settings.priority_alpha)
            )
            for index in range(trees if settings.prioritised else 0)
        ]

    def draw(
        self, count: int, generator: np.random.Generator, part_weights: NDArray[np.float32]
    ) -> tuple[Rows, list[Batch]]:
        """The rows, end to end, and `count` batches of them. `part_weights` includes any scale."""
        rows, weights = self._choose(count, generator)
        settings, own = self.settings, self.columns[self.team]
        windows = n_step_windows(
            self.replay.links, rows, settings.n_step, settings.gamma, part_weights
        )
        if settings.critic == "team":
            returns = windows.all_returns[:, own].mean(1, keepdims=True)
            follows = windows.alive_after[:, own].any(1, keepdims=True)
        else:
            returns, follows = windows.own_returns[:, own], windows.survives[:, own]
        index = self._on_device(rows)
        whole = Batch(
            self._moment(index, self.replay.links.alive[rows]),
            self._moment(self._on_device(windows.last_rows), windows.alive_after),
            {name: self._take(f"{name}/actions", index) for name in self.actors},
            self._take(f"{self.team}/advice", index) if settings.imitation else None,
            self._on_device(returns.T),
            self._on_device((windows.discounts[:, None] * follows).T),
            self._on_device(weights),
        )
        return rows, _split(whole, count)

    def reprioritise(self, rows: Rows, errors: Tensor) -> None:
        """`errors` is (critics, rows): absolute TD errors, zero for agents that were out."""
        values = errors.cpu().numpy()
        if not self.per_agent:
            acting = self.replay.links.alive[rows][:, self.columns[self.team]].sum(1)
            values = values.sum(0, keepdims=True) / acting.clip(1, len(values))
        for priorities, own in zip(self.priorities, values, strict=True):
            priorities.assign(rows, own)

    def _choose(self, count: int, generator: np.random.Generator) -> tuple[Rows, NDArray]:
        size, trees = self.batch_size, len(self.priorities)
        if not trees:
            rows = self.replay.draw_uniformly(count * size, generator)
            return rows, np.ones((1, len(rows)), np.float32)
        # With a tree for each agent, a batch holds a block for each, and only its own has weight.
        rows = np.empty((count, trees, size), np.int64)
        weights = np.zeros((trees, count, trees, size), np.float32)
        for index, priorities in enumerate(self.priorities):
            strata = (np.arange(size) + generator.random((count, size))) / size
            rows[:, index], probabilities = priorities.draw(strata)
            weights[index, :, index] = importance_weights(
                probabilities, self.settings.priority_beta
            )
        return rows.ravel(), trees * weights.reshape(trees, -1)

    def _moment(self, index: Tensor, alive: NDArray[np.bool_]) -> Moment:
        present = self._on_device(alive).float()
        teams = {
            name: TeamMoment(
                actor.prepare(self.replay.columns[f"{name}/observations"].index_select(0, index)),
                present.T[self.columns[name], :, None],
                self._take(f"{name}/mask", index) if actor.team.masked else None,
            )
            for name, actor in self.actors.items()
        }
        if not self.centralised:
            return Moment(teams, None)
        pieces = [team.observations.transpose(0, 1).flatten(1) for team in teams.values()]
        if self.game.state_size:
            state = self.replay.columns["state"].index_select(0, index)
            pieces.append(self.state_normaliser(state)[:, 0])
        return Moment(teams, torch.cat([*pieces, present], 1)[None])

    def _take(self, column: str, index: Tensor) -> Tensor:
        return self.replay.columns[column].index_select(0, index).transpose(0, 1)

    def _on_device(self, array: NDArray) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(array)).to(self.replay.device)


def _split(value: object, count: int) -> list:
    """Cut every tensor in a nest of tuples and dicts along its batch axis."""
    if isinstance(value, Tensor):
        return list(value.chunk(count, 1))
    if isinstance(value, dict):
        pieces = zip(*(_split(each, count) for each in value.values()), strict=True)
        return [dict(zip(value, piece, strict=True)) for piece in pieces]
    if isinstance(value, tuple):
        pieces = zip(*(_split(each, count) for each in value), strict=True)
        return [type(value)(*piece) for piece in pieces]
    return [value] * count
