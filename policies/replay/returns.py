"""N-step returns, formed when sampling by following each row's link to the next."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

Rows = NDArray[np.int64]


class Links(NamedTuple):
    """The small columns of the replay. A row is one moment of one world."""

    stepped: NDArray[np.bool_]  # an action was taken here, so the columns below are set
    successor: Rows
    cut: NDArray[np.bool_]  # no return reaches past this step
    rewards: NDArray[np.float32]  # (rows, agents, parts)
    terminated: NDArray[np.bool_]  # (rows, agents)
    alive: NDArray[np.bool_]  # (rows, agents); set for every row


class Windows(NamedTuple):
    """Up to n steps from each sampled row."""

    last_rows: Rows  # the observations to bootstrap from
    own_returns: NDArray[np.float32]  # (batch, agents): up to the agent's termination
    all_returns: NDArray[np.float32]  # (batch, agents): with rewards after it joins or rejoins
    discounts: NDArray[np.float32]  # (batch,): gamma to the number of steps
    survives: NDArray[np.bool_]  # (batch, agents): alive at the start and never terminated
    alive_after: NDArray[np.bool_]  # (batch, agents): would act at the last row


@njit(cache=True)
def n_step_windows(
    links: Links, rows: Rows, steps: int, gamma: float, part_weights: NDArray[np.float32]
) -> Windows:
    batch, agents = len(rows), links.alive.shape[1]
    windows = Windows(
        np.empty(batch, np.int64),
        np.zeros((batch, agents), np.float32),
        np.zeros((batch, agents), np.float32),
        np.empty(batch, np.float32),
        links.alive[rows],
        np.empty((batch, agents), np.bool_),
    )
    for sample in range(batch):
        row, last, discount = rows[sample], rows[sample], 1.0
        for _ in range(steps):
            for agent in range(agents):
                reward = 0.0
                for part in range(len(part_weights)):
                    reward += discount * part_weights[part] * links.rewards[row, agent, part]
                windows.all_returns[sample, agent] += reward
                if windows.survives[sample, agent]:
                    windows.own_returns[sample, agent] += reward
                    windows.survives[sample, agent] = not links.terminated[row, agent]
            discount *= gamma
            last, row = row, links.successor[row]
            if links.cut[last] or not links.stepped[row]:
                break
        windows.last_rows[sample] = row
        windows.discounts[sample] = discount
        for agent in range(agents):
            # An agent stopped by a time limit is no longer alive, yet its future still counts.
            present = links.alive[row, agent] or links.alive[last, agent]
            windows.alive_after[sample, agent] = present and not links.terminated[last, agent]
    return windows
