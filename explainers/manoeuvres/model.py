"""The dynamic Bayesian network's structure, and its tables as arrays."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from explainers.manoeuvres.evidence import EVIDENCE_CLASSES, Evidence

# The four layers of a slice, from the top. `phase` also depends on the previous slice's phase.
PARENTS: dict[str, tuple[str, ...]] = {
    "phase": (),
    "speed_change": ("phase",),
    "family": ("phase",),
    "heading_change": ("family",),
    "flip": ("family",),
    "height_class": ("phase", "family"),
    "slope": ("height_class",),
    "pitch_change": ("height_class",),
}
PHASE_SEPARATOR = "."  # a phase is named manoeuvre.part


@dataclass(frozen=True, eq=False)
class Model:
    """`tables[node]` has an axis for each parent and, last, one for the node itself.

    `tables["phase"]` is the prior of the first slice, and `transition[i, j]` the probability that
    phase j follows phase i. `states` names the states of the three hidden nodes.
    """

    states: Mapping[str, tuple[str, ...]]
    tables: Mapping[str, np.ndarray]
    transition: np.ndarray

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self._phase_labels))

    @cached_property
    def membership(self) -> np.ndarray:
        """(phases, labels): 1 where the phase is part of the manoeuvre."""
        return np.equal.outer(self._phase_labels, self.labels).astype(float)

    @cached_property
    def can_end(self) -> np.ndarray:
        """(phases,): whether another manoeuvre may follow, as it may not halfway round a loop."""
        elsewhere = self.membership @ self.membership.T == 0
        return (self.transition * elsewhere).any(axis=1)

    def likelihood(self, evidence: Evidence) -> np.ndarray:
        """(slices, phases): the probability of each slice's evidence in each phase."""
        shape, speed = self._emissions
        likelihood = shape[
            evidence.heading_change, evidence.flip, evidence.slope, evidence.pitch_change
        ]
        likelihood *= speed[evidence.speed_change]
        return likelihood

    def state_names(self, node: str) -> list[str]:
        if node in self.states:
            return list(self.states[node])
        return [f"c{number}" for number in range(EVIDENCE_CLASSES[node])]

    @property
    def _phase_labels(self) -> list[str]:
        return [phase.partition(PHASE_SEPARATOR)[0] for phase in self.states["phase"]]

    @cached_property
    def _emissions(self) -> tuple[np.ndarray, np.ndarray]:
        """The lower layers with the family and the height class summed out, phases last."""
        tables = self.tables
        heading = np.einsum("ft,fx->ftx", tables["heading_change"], tables["flip"])
        height = np.einsum("hs,hc->hsc", tables["slope"], tables["pitch_change"])
        by_family = np.einsum("pf,pfh,hsc->fscp", tables["family"], tables["height_class"], height)
        return np.tensordot(heading, by_family, axes=(0, 0)), tables["speed_change"].T.copy()
