"""Plays noise-free episodes and keeps their scores."""

from __future__ import annotations

import contextlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from envs.batch import BatchEnv, Finished, Watcher
from envs.game import NO_OUTCOME, Indices
from envs.spec import GameSpec
from rl_service.config import EnvChoice
from rl_service.errors import UserError
from rl_service.games import GameFacts, make_game
from rl_service.seating import Entrant, Lineup, player, pools

MAX_EPISODE_STEPS = 100_000
_BATCHED_WORLDS, _PYTHON_WORLDS = 512, 20
_OBSERVED_NUMBERS = 1 << 20  # of all worlds together


@dataclass(frozen=True)
class Scores:
    """A row for each episode."""

    spec: GameSpec
    returns: NDArray[np.float64]  # (episodes, agents of every team)
    outcome: Indices
    length: Indices

    @classmethod
    def of(cls, spec: GameSpec, parts: Sequence[Finished | Scores]) -> Scores:
        none = np.zeros(0, np.int64)
        return cls(
            spec,
            np.concatenate([np.zeros((0, len(spec.agents))), *(each.returns for each in parts)]),
            np.concatenate([none, *(each.outcome for each in parts)]),
            np.concatenate([none, *(each.length for each in parts)]),
        )

    def __len__(self) -> int:
        return len(self.length)

    def __getitem__(self, rows: slice | Indices) -> Scores:
        return Scores(self.spec, self.returns[rows], self.outcome[rows], self.length[rows])

    @property
    def has_outcomes(self) -> bool:
        return bool((self.outcome != NO_OUTCOME).any())

    def team_returns(self, teams: Collection[str]) -> NDArray[np.float64]:
        """Each episode's mean over the agents of these teams."""
        return np.hstack([self.returns[:, self.spec.columns(team)] for team in teams]).mean(1)

    def outcomes(self) -> dict[str, int]:
        return {
            outcome.name: int((self.outcome == index).sum())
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

    def metrics(self, teams: Sequence[str]) -> dict[str, float]:
        """The win rate is the first team's."""
        figures = {
            "mean_return": float(self.team_returns(teams).mean()),
            "episode_length": float(self.length.mean()),
        }
        if len(teams) > 1:
            figures |= {f"return/{team}": float(self.team_returns([team]).mean()) for team in teams}
        if self.has_outcomes:
            figures["win_rate"] = self.wins(teams[0]) / len(self)
            figures |= {f"outcome/{name}": n / len(self) for name, n in self.outcomes().items()}
        return figures


def play(
    choice: EnvChoice,
    facts: GameFacts,
    *,
    sides: Mapping[str, Entrant],
    opponents: Mapping[str, Lineup],
    episodes: int,
    seed: Sequence[int],
    watcher: Watcher | None = None,
) -> Scores:
    """Episodes 0 to `episodes` - 1, each to its end, so that short ones are not favoured."""
    per_world = sum(team.views * team.observation_size for team in facts.stacked.teams)
    most = _BATCHED_WORLDS if facts.batched else _PYTHON_WORLDS
    worlds = min(episodes, most, max(_OBSERVED_NUMBERS // per_world, 1))
    with contextlib.closing(make_game(choice, worlds)) as game:
        env = BatchEnv(
            game,
            seed=seed,
            opponents=pools(game.spec, opponents, seed),
            reward_weights=choice.rewards,
            watcher=watcher,
        )
        players = {team: player(game.spec.team(team), who, seed) for team, who in sides.items()}
        ended: list[Finished] = []
        while (wanted := env.episode < episodes).any():
            if env.length[wanted].max() >= MAX_EPISODE_STEPS:
                raise UserError(
                    f"an episode of {choice.env} has not ended after {MAX_EPISODE_STEPS:,} steps; "
                    "give the env a time limit"
                )
            step = env.step(
                {team: each.play(game, team, env.all_worlds) for team, each in players.items()}
            )
            if step.finished:
                ended.append(step.finished._replace(sight=None))  # type: ignore[arg-type]
    order = np.concatenate([each.episode for each in ended]).argsort()[:episodes]
    return Scores.of(facts.spec, ended)[order]
