"""What a runner sends: some steps of all its worlds, as columns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Columns = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Fragment:
    """Fragment `index` of a `source` starts from the observations that ended the one before.

    `seen` holds "<team>/observations", "<team>/mask" and "state". `taken` holds the encoded
    "<team>/actions" and "<team>/advice".
    """

    source: str
    index: int
    seen: Columns  # (steps + 1, worlds, ...)
    final: Columns  # like `seen`, with a row for each True of `done`, in C order
    taken: Columns  # (steps, worlds, ...)
    alive: NDArray[np.bool_]  # (steps + 1, worlds, agents)
    rewards: NDArray[np.float32]  # (steps, worlds, agents, parts)
    terminated: NDArray[np.bool_]  # (steps, worlds, agents)
    done: NDArray[np.bool_]  # (steps, worlds)

    def env_steps(self) -> int:
        return self.done.size

    @property
    def nbytes(self) -> int:
        columns = [*self.seen.values(), *self.final.values(), *self.taken.values()]
        flags = [self.alive, self.rewards, self.terminated, self.done]
        return sum(array.nbytes for array in columns + flags)

    def shard(self, index: int, count: int) -> Fragment:
        """Every `count`-th world, so that a world's steps all reach the same learner."""
        if count == 1:
            return self
        own = np.s_[:, index::count]
        own_finals = np.nonzero(self.done)[1] % count == index
        return Fragment(
            self.source,
            self.index,
            {name: column[own] for name, column in self.seen.items()},
            {name: column[own_finals] for name, column in self.final.items()},
            {name: column[own] for name, column in self.taken.items()},
            self.alive[own],
            self.rewards[own],
            self.terminated[own],
            self.done[own],
        )
