"""How finished episodes went."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from envs.batch import Finished
from envs.game import NO_OUTCOME, Indices
from envs.spec import GameSpec
from rl_service.errors import UserError


class Tally(NamedTuple):
    """A row for each episode."""

    episode: Indices
    returns: NDArray[np.float64]  # (episodes, agents of every team)
    outcome: Indices
    length: Indices

    @classmethod
    def of(cls, parts: Sequence[Finished | Tally]) -> Tally:
        parts = [part for part in parts if len(part.episode)]
        if not parts:
            none = np.zeros(0, np.int64)
            return cls(none, np.zeros((0, 0)), none, none)
        return cls(
            *(np.concatenate([getattr(part, name) for part in parts]) for name in cls._fields)
        )

    def rows(self, rows: slice | Indices) -> Tally:
        return Tally(self.episode[rows], self.returns[rows], self.outcome[rows], self.length[rows])


@dataclass(frozen=True)
class Scores:
    """A tally, read in its game's terms."""

    spec: GameSpec
    tally: Tally

    def __len__(self) -> int:
        return len(self.tally.episode)

    @property
    def has_outcomes(self) -> bool:
        declared = bool(self.spec.outcomes) and not self.spec.outcomes_assumed
        return declared or bool((self.tally.outcome != NO_OUTCOME).any())

    def team_returns(self, teams: Collection[str]) -> NDArray[np.float64]:
        """Each episode's mean over the agents of these teams."""
        return np.hstack([self.tally.returns[:, self.spec.columns(team)] for team in teams]).mean(1)

    def outcomes(self) -> dict[str, int]:
        return {
            outcome.name: int((self.tally.outcome == index).sum())
            for index, outcome in enumerate(self.spec.outcomes)
        }

    def wins(self, team: str, *, outright: bool = True) -> int:
        counts = self.outcomes()
        return sum(
            counts[outcome.name]
            for outcome in self.spec.outcomes
            if outcome.winner == team and (outcome.outright or not outright)
        )

    def points(self, team: str) -> float:
        """As ratings count: one for any game won, and a half for one that nobody won."""
        decided = sum(self.wins(each.name, outright=False) for each in self.spec.teams)
        return self.wins(team, outright=False) + (len(self) - decided) / 2

    def metric(self, name: str, teams: Sequence[str]) -> float:
        if name == "win_rate" and not self.has_outcomes:
            raise UserError(
                f"{self.spec.name} reports no outcomes, so use mean_return, not win_rate"
            )
        return self.wins(teams[0]) / len(self) if name == "win_rate" else self.metrics(teams)[name]

    def metrics(self, teams: Sequence[str]) -> dict[str, float]:
        """The win rate is the first team's."""
        figures = {
            "mean_return": float(self.team_returns(teams).mean()),
            "episode_length": float(self.tally.length.mean()),
        }
        if len(teams) > 1:
            figures |= {f"return/{team}": float(self.team_returns([team]).mean()) for team in teams}
        if self.has_outcomes:
            figures["win_rate"] = self.wins(teams[0]) / len(self)
            figures |= {f"outcome/{name}": n / len(self) for name, n in self.outcomes().items()}
        return figures
