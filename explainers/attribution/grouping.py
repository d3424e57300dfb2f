"""Which features move together. Each group is one player in the Shapley game."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from explainers.errors import ExplainError

Features = Iterable[int | str]  # by position or by name


@dataclass(frozen=True)
class Grouping:
    names: tuple[str, ...]
    group_of: NDArray[np.intp]  # (features,): an index into `names`

    @classmethod
    def of(cls, feature_names: Sequence[str], groups: Mapping[str, Features]) -> Grouping:
        """The given groups in their order, then each remaining feature on its own."""
        names = list(groups)
        group_of = np.full(len(feature_names), -1, np.intp)
        for group, members in enumerate(groups.values()):
            for feature in positions(members, feature_names):
                if group_of[feature] not in (-1, group):
                    raise ExplainError(
                        f"{feature_names[feature]} is in two groups: "
                        f"{names[group_of[feature]]!r} and {names[group]!r}"
                    )
                group_of[feature] = group
        alone = np.flatnonzero(group_of < 0)
        group_of[alone] = len(names) + np.arange(len(alone))
        return cls((*names, *(feature_names[feature] for feature in alone.tolist())), group_of)

    def members(self, group: int) -> NDArray[np.intp]:
        return np.flatnonzero(self.group_of == group)


def positions(features: Features, names: Sequence[str]) -> list[int]:
    found = []
    for feature in [features] if isinstance(features, str) else features:
        if isinstance(feature, str) and feature in names:
            found.append(names.index(feature))
        elif np.issubdtype(type(feature), np.integer) and 0 <= int(feature) < len(names):
            found.append(int(feature))
        else:
            raise ExplainError(
                f"there is no feature {feature!r}; give one of `names` "
                f"or a position from 0 to {len(names) - 1}"
            )
    return found
