"""The store itself: a ring of rows, each linked to the next moment of its world.

Observations and actions live on the learner's device. Links, flags and rewards are small, and stay
on the host, where numba follows them.
"""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from policies.errors import LearningError
from policies.replay.fragment import Columns, Fragment
from policies.replay.priorities import Priorities
from policies.replay.returns import Links, Rows
from policies.shapes import GameShape

Layout = dict[str, tuple[tuple[int, ...], torch.dtype]]


def column_layout(game: GameShape, advised: Collection[str] = ()) -> Layout:
    layout: Layout = {"state": ((1, game.state_size), torch.float32)} if game.state_size else {}
    for team in game.teams:
        actions = (len(team.agents), team.width)
        layout[f"{team.name}/observations"] = ((team.views, team.observation.size), torch.float32)
        layout[f"{team.name}/actions"] = (actions, torch.float32)
        if team.masked:
            layout[f"{team.name}/mask"] = (actions, torch.bool)
        if team.name in advised:
            layout[f"{team.name}/advice"] = (actions, torch.float32)
    return layout


def bytes_per_row(game: GameShape, layout: Layout) -> int:
    columns = sum(math.prod(shape) * dtype.itemsize for shape, dtype in layout.values())
    return columns + sum(column.nbytes for column in _blank_links(1, game))


class Replay:
    def __init__(
        self, game: GameShape, layout: Layout, capacity: int, device: torch.device
    ) -> None:
        self.capacity, self.device = capacity, device
        self.links = _blank_links(capacity, game)
        self.columns = {
            name: torch.empty((capacity, *shape), dtype=dtype, device=device)
            for name, (shape, dtype) in layout.items()
        }
        self.priorities: dict[str, Priorities] = {}
        self.clear()

    def clear(self) -> None:
        for priorities in self.priorities.values():
            priorities.tree[:] = 0
        self.links.stepped[:] = False
        self.written = 0  # rows ever written; row number n lies at n % capacity
        self.transitions = 0
        # source -> (its next fragment's index, the numbers of the rows that await their actions)
        self._waiting: dict[str, tuple[int, Rows]] = {}

    @property
    def rows(self) -> int:
        return min(self.written, self.capacity)

    def add(self, fragment: Fragment) -> None:
        steps, worlds = fragment.done.shape
        finals = int(fragment.done.sum())
        if (steps + 1) * worlds + finals > self.capacity:
            raise LearningError(
                f"a replay of {self.capacity} rows cannot hold one fragment of {steps} steps in "
                f"{worlds} worlds; raise replay.capacity"
            )
        expected, first = self._waiting.get(fragment.source, (-1, np.zeros(1, np.int64)))
        overwritten = first[0] < self.written + steps * worlds + finals - self.capacity
        if expected != fragment.index or overwritten:
            first = self._append(_at(fragment.seen, np.s_[:1]), fragment.alive[0])
        # Links only point to later rows, so overwriting the oldest never breaks one.
        later = self._append(_at(fragment.seen, np.s_[1:]), fragment.alive[1:])
        last = self._append(fragment.final, np.zeros((finals, fragment.alive.shape[2]), bool))
        self._waiting[fragment.source] = (fragment.index + 1, later[-worlds:])

        rows = np.concatenate([first, later[:-worlds]]) % self.capacity
        successors = later.copy()
        successors[fragment.done.ravel()] = last
        stopped = fragment.alive[:-1] & ~fragment.terminated & ~fragment.alive[1:]
        self.links.stepped[rows] = True
        self.links.successor[rows] = successors % self.capacity
        self.links.cut[rows] = (fragment.done | stopped.any(-1)).ravel()
        self.links.rewards[rows] = fragment.rewards.reshape(len(rows), *fragment.rewards.shape[2:])
        self.links.terminated[rows] = fragment.terminated.reshape(len(rows), -1)
        self._write(fragment.taken, rows)
        self.transitions += len(rows)
        for priorities in self.priorities.values():
            priorities.admit(rows)

    def draw_uniformly(self, count: int, generator: np.random.Generator) -> Rows:
        rows = generator.integers(self.rows, size=count)
        while len(misses := np.flatnonzero(~self.links.stepped[rows])):
            rows[misses] = generator.integers(self.rows, size=len(misses))
        return rows

    def state_dict(self) -> dict[str, Any]:
        used = np.s_[: self.rows]
        return {
            "capacity": self.capacity,
            "written": self.written,
            "waiting": {source: list(entry) for source, entry in self._waiting.items()},
            "links": _at(self.links._asdict(), used),
            "columns": {name: column[used].cpu().numpy() for name, column in self.columns.items()},
            "priorities": {
                name: priorities.state_dict(self.rows)
                for name, priorities in self.priorities.items()
            },
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        rows = min(state["written"], state["capacity"])
        shapes = {name: column.shape[1:] for name, column in state["columns"].items()}
        if rows > self.capacity or any(
            shapes.get(name) != column.shape[1:] for name, column in self.columns.items()
        ):
            raise LearningError(
                "the stored replay does not fit: its capacity, agents, features or expert differ"
            )
        self.clear()
        # In a ring of another size the same rows count as written once, oldest first.
        oldest = 0 if state["capacity"] == self.capacity else state["written"] % max(rows, 1)
        order = (np.arange(rows) + oldest) % max(rows, 1) if oldest else np.s_[:rows]
        for name, column in self.links._asdict().items():
            column[:rows] = state["links"][name][order]
        self.links.successor[:rows] = (self.links.successor[:rows] - oldest) % max(rows, 1)
        for name, stored in self.columns.items():
            stored[:rows] = _tensor(state["columns"][name][order])
        self.written = rows
        if state["capacity"] == self.capacity:
            self.written = state["written"]
            self._waiting = {source: tuple(entry) for source, entry in state["waiting"].items()}
        self.transitions = int(self.links.stepped.sum())
        for name, priorities in self.priorities.items():
            if saved := state["priorities"].get(name):
                priorities.load_state_dict({**saved, "leaves": saved["leaves"][order]})
            else:
                priorities.admit(np.flatnonzero(self.links.stepped))

    def _append(self, seen: Columns, alive: NDArray[np.bool_]) -> Rows:
        alive = alive.reshape(-1, alive.shape[-1])
        numbers = self.written + np.arange(len(alive))
        if len(numbers):
            rows = numbers % self.capacity
            self.written += len(rows)
            self.transitions -= int(self.links.stepped[rows].sum())
            self.links.stepped[rows] = False
            self.links.alive[rows] = alive
            self._write(seen, rows)
            for priorities in self.priorities.values():
                priorities.forget(rows)
        return numbers

    def _write(self, columns: Columns, rows: Rows) -> None:
        index = torch.from_numpy(rows).to(self.device)
        for name, values in columns.items():
            column = self.columns[name]
            column.index_copy_(
                0, index, _tensor(values).to(self.device).view(-1, *column.shape[1:])
            )


def _blank_links(rows: int, game: GameShape) -> Links:
    return Links(
        stepped=np.zeros(rows, bool),
        successor=np.zeros(rows, np.int64),
        cut=np.zeros(rows, bool),
        rewards=np.zeros((rows, game.agents, game.reward_parts), np.float32),
        terminated=np.zeros((rows, game.agents), bool),
        alive=np.zeros((rows, game.agents), bool),
    )


def _at(columns: Columns, where: slice) -> Columns:
    return {name: column[where] for name, column in columns.items()}


def _tensor(array: NDArray[Any]) -> torch.Tensor:
    # Arrays from another process are read-only, and torch will not share those.
    return torch.from_numpy(np.require(array, requirements=["C", "W"]))
