"""Prioritised sampling on a sum tree."""

from __future__ import annotations

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from policies.replay.returns import Rows

Numbers = NDArray[np.float64]

_FLOOR = 1e-6  # so that no transition is ever out of reach


def importance_weights(probabilities: Numbers, beta: float) -> Numbers:
    """(N p) ** -beta, divided by the largest of each batch, which is the last axis."""
    return (probabilities / probabilities.min(-1, keepdims=True)) ** -beta


class Priorities:
    """Row i is drawn with probability p_i ** alpha / sum(p ** alpha)."""

    def __init__(self, capacity: int, alpha: float) -> None:
        self.alpha = alpha
        self.leaves = 1 << (capacity - 1).bit_length()
        self.tree = np.zeros(2 * self.leaves)
        self.largest = 1.0

    def forget(self, rows: Rows) -> None:
        _assign(self.tree, rows, np.zeros(len(rows)))

    def admit(self, rows: Rows) -> None:
        """New transitions get the largest priority so far, so that each is soon seen."""
        _assign(self.tree, rows, np.full(len(rows), self.largest**self.alpha))

    def assign(self, rows: Rows, errors: Numbers) -> None:
        priorities = errors.astype(np.float64) + _FLOOR
        self.largest = max(self.largest, float(priorities.max()))
        _assign(self.tree, rows, priorities**self.alpha)

    def draw(self, fractions: Numbers) -> tuple[Rows, Numbers]:
        """The rows at these fractions of the total, and their probabilities."""
        rows = _descend(self.tree, fractions.ravel() * self.tree[1]).reshape(fractions.shape)
        return rows, self.tree[self.leaves + rows] / self.tree[1]

    def state_dict(self, rows: int) -> dict[str, Any]:
        return {"leaves": self.tree[self.leaves :][:rows], "largest": self.largest}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.tree[:] = 0
        self.largest = state["largest"]
        _assign(self.tree, np.arange(len(state["leaves"])), np.asarray(state["leaves"]))


@njit(cache=True)
def _assign(tree: Numbers, rows: Rows, values: Numbers) -> None:
    for index in range(len(rows)):
        node = len(tree) // 2 + rows[index]
        tree[node] = values[index]
        while node > 1:
            node //= 2
            # Summing afresh, rather than adding the change, keeps rounding from building up.
            tree[node] = tree[2 * node] + tree[2 * node + 1]


@njit(cache=True)
def _descend(tree: Numbers, masses: Numbers) -> Rows:
    leaves = len(tree) // 2
    nodes = np.ones(len(masses), np.int64)
    # Level by level, so that the cache misses of different draws overlap.
    while nodes[0] < leaves:
        for index in range(len(masses)):
            left = 2 * nodes[index]
            goes_right = (masses[index] >= tree[left]) & (tree[left + 1] > 0)
            masses[index] -= goes_right * tree[left]
            nodes[index] = left + goes_right
    return nodes - leaves
