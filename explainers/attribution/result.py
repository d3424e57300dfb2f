"""What `shapley` returns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from explainers.attribution.grouping import Grouping

Doubles = NDArray[np.float64]


class Estimate(NamedTuple):
    """One estimator's answer for the players that differ from the baseline."""

    values: Doubles  # (players, outputs)
    variance: Doubles  # (players, outputs)
    baseline_output: Doubles
    output: Doubles
    evaluations: int


@dataclass(frozen=True)
class Attribution:
    """`values` sums over its rows to `output - baseline_output`."""

    values: Doubles  # (features or groups, outputs)
    stderr: Doubles  # like `values`; zero where they are exact
    baseline_output: Doubles  # (outputs,), with held features at their value in x
    output: Doubles  # (outputs,)
    evaluations: int  # coalitions evaluated; each costs one row for each baseline row
    x: NDArray[np.floating]
    grouping: Grouping

    @property
    def names(self) -> tuple[str, ...]:
        return self.grouping.names

    @property
    def error(self) -> float:
        """The norm of the standard errors over that of the values, for the worst output."""
        return relative_error(self.values, self.stderr**2)

    def to_shap(self, output_names: Sequence[str] | None = None) -> Any:
        """A `shap.Explanation` of shape (1, features, outputs); `[0, :, k]` selects an output."""
        import shap

        members = map(self.grouping.members, range(len(self.names)))
        data = [self.x[each[0]] if len(each) == 1 else np.nan for each in members]
        return shap.Explanation(
            values=self.values[None],
            base_values=self.baseline_output[None],
            data=np.array([data]),
            feature_names=list(self.names),
            output_names=None if output_names is None else list(output_names),
            error_std=self.stderr[None],
        )


def relative_error(values: Doubles, variance: Doubles) -> float:
    power = np.maximum((values**2).sum(axis=0), np.finfo(float).tiny)
    return float(np.sqrt(variance.sum(axis=0) / power).max())
