"""The cooperative game: a coalition's features come from x, and the rest from the baseline."""

from __future__ import annotations

from collections.abc import Callable

import numba
import numpy as np
from numpy.typing import ArrayLike, NDArray

from explainers.attribution.grouping import Grouping
from explainers.attribution.result import Doubles
from explainers.errors import ExplainError

Function = Callable[[NDArray[np.floating]], ArrayLike]
Coalitions = NDArray[np.bool_]  # (coalitions, players)

# A network's activations for this many rows stay in the processor's cache.
ROWS_PER_CALL = 1024
NUMBERS_PER_CALL = 1 << 21


class CoalitionGame:
    """Its players are the groups that differ from the baseline; the others are worth nothing."""

    def __init__(
        self,
        f: Function,
        x: NDArray[np.floating],
        baselines: NDArray[np.floating],
        grouping: Grouping,
    ) -> None:
        self._f = f
        self.groups = np.unique(grouping.group_of[(baselines != x).any(axis=0)])
        self.players = len(self.groups)
        # A feature that does not differ is the same whichever player it follows.
        self._player_of = np.searchsorted(self.groups, grouping.group_of) % max(self.players, 1)
        self._choices = np.stack([baselines, np.broadcast_to(x, baselines.shape)], axis=-1)
        self._rows_per_call = max(1, min(ROWS_PER_CALL, NUMBERS_PER_CALL // len(x)))

    def worth(self, coalitions: Coalitions) -> Doubles:
        """(coalitions, outputs): the mean of f over the baseline rows."""
        step = self._rows_per_call
        chunks = [coalitions[start : start + step] for start in range(0, len(coalitions), step)]
        total = sum(
            np.concatenate([self._call(chunk, choices) for chunk in chunks])
            for choices in self._choices
        )
        if not np.isfinite(total).all():
            raise ExplainError("f returned NaN or infinity for a mix of x and the baseline")
        return np.divide(total, len(self._choices))

    def _call(self, coalitions: Coalitions, choices: NDArray[np.floating]) -> Doubles:
        rows = _mix(coalitions.view(np.uint8), self._player_of.view(np.uintp), choices)
        outputs = np.asarray(self._f(rows)).astype(np.float64)
        if outputs.ndim not in (1, 2) or len(outputs) != len(rows):
            raise ExplainError(
                f"f must map (n, features) to (n, outputs), but {rows.shape} gave {outputs.shape}"
            )
        return outputs.reshape(len(rows), -1)


@numba.njit(cache=True)
def _mix(
    present: NDArray[np.uint8], player_of: NDArray[np.uintp], choices: NDArray[np.floating]
) -> NDArray[np.floating]:
    """present (rows, players), player_of (features,), choices (features, absent | present).

    A look-up, because `np.where` mispredicts a branch on every other element of a random mask.
    """
    rows = np.empty((len(present), len(player_of)), choices.dtype)
    for row in range(len(present)):
        for feature in range(len(player_of)):
            rows[row, feature] = choices[feature, present[row, player_of[feature]]]
    return rows
