"""Noise-free episodes on the run's own game, and the policy that did best on them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from rl_service.config import Config
from rl_service.config.plan import env_choice
from rl_service.fitting import fits
from rl_service.games import game_facts
from rl_service.matches import play
from rl_service.policy import Policy
from rl_service.scores import Scores
from rl_service.seating import Lineup, usual_script
from rl_service.seeds import Purpose
from rl_service.training.casting import lineup, opponent_mix, outside_entrants
from rl_service.training.league import League


class Validator:
    """Judges the run's first learning team at the top-level settings, whatever a stage changes."""

    def __init__(self, config: Config, learners: list[str], *, trust_code: bool) -> None:
        self.seed, self.env = config.seed, env_choice(config)
        self.facts = game_facts(self.env)
        spec = self.facts.spec
        self.episodes = config.validation.episodes or (200 if self.facts.batched else 20)
        self.team = next(team.name for team in spec.teams if team.name in learners)
        stated = config.validation.opponents or config.opponents
        self.mixes = {
            team.name: opponent_mix(spec, team, stated)
            for team in spec.teams
            if team.name != self.team and (stated or usual_script(spec, team))
        }
        self.entrants = outside_entrants(self.facts.stacked, self.mixes, trust_code=trust_code)
        self.sides = [self.team]
        self.sides += [t.name for t in spec.teams if t.name not in (self.team, *self.mixes)]
        self.best: Policy | None = None
        self.best_figures: dict[str, float] = {}
        self._best_against: list[str] = []

    def candidate(self, policies: Mapping[str, Policy]) -> Policy | None:
        """Those of the teams' policies that belong to the run's game, if they are enough."""
        teams = {
            team.name: policies[team.name]
            for team in sorted(self.facts.stacked.teams, key=lambda team: team.name != self.team)
            if team.name in policies
            and fits(policies[team.name].teams[team.name], team, exactly=True)
        }
        enough = all(side in teams for side in self.sides)
        return Policy.joined(list(teams.values()), self.env) if enough else None

    def judge(self, policy: Policy, league: League, env_steps: int) -> tuple[Scores, bool]:
        """The policy's scores, and whether it is the new best."""
        lineups = self._lineups(league)
        names = [name for each in lineups.values() for name in each]
        if self.best and names != self._best_against:  # the league grew, so the old score is void
            self.best_figures |= self._play(self.best, lineups).metrics(self.sides)
        self._best_against = names

        scores = self._play(policy, lineups)
        figures = scores.metrics(self.sides)
        better = (
            not self.best or self._rivals_play(scores) or _rank(figures) >= _rank(self.best_figures)
        )
        if better:
            self.best, self.best_figures = policy, {**figures, "env_steps": env_steps}
        return scores, better

    def state(self) -> dict[str, Any]:
        best = self.best.state() if self.best else None
        return {"best": best, "figures": self.best_figures, "against": self._best_against}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.best = state["best"] and Policy.from_state(state["best"])
        self.best_figures, self._best_against = state["figures"], state["against"]

    def _lineups(self, league: League) -> dict[str, Lineup]:
        return {
            team: lineup(self.facts, team, mix, self.entrants, league, self.sides)
            for team, mix in self.mixes.items()
        }

    def _play(self, policy: Policy, lineups: dict[str, Lineup]) -> Scores:
        return play(
            self.env,
            self.facts,
            sides=dict.fromkeys(self.sides, policy),
            opponents=lineups,
            episodes=self.episodes,
            seed=(self.seed, Purpose.VALIDATION),
        )

    def _rivals_play(self, scores: Scores) -> bool:
        """If its own teams compete, a higher score may only mean a worse rival: keep the latest."""
        returns = [scores.team_returns([side]) for side in self.sides]
        return not all(np.allclose(each, returns[0]) for each in returns)


def _rank(figures: Mapping[str, float]) -> tuple[float, float]:
    return figures.get("win_rate", 0.0), figures["mean_return"]
