"""The run's own snapshots, which never change, and the games between them."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from envs.spec import TeamSpec
from rl_service.config import EnvChoice
from rl_service.config.plan import LATEST, PRIORITISED
from rl_service.fitting import fits
from rl_service.games import GameFacts
from rl_service.matches import play
from rl_service.policy import Policy
from rl_service.ratings import CENTRE, Pairing, bradley_terry
from rl_service.seating import Entrant, Lineup, alone
from rl_service.seeds import Purpose

log = logging.getLogger(__name__)

_BEATEN_WEIGHT = 0.02  # so that an opponent that always loses is still met, and not forgotten


@dataclass(frozen=True)
class Snapshot:
    name: str
    team: str
    policy: Policy  # of that team alone
    pooled: bool = True  # a ramp's many weak steps would crowd out the rest


class League:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.snapshots: list[Snapshot] = []
        self.pairings: dict[str, list[Pairing]] = {}  # by the game that they were played in

    def add(self, name: str, policy: Policy, *, pooled: bool = True) -> None:
        for team in policy.teams:
            self.snapshots.append(Snapshot(f"{name}/{team}", team, policy.only([team]), pooled))

    def latest(self, team: str) -> Snapshot | None:
        return next((each for each in reversed(self.snapshots) if each.team == team), None)

    def candidates(self, seat: TeamSpec) -> list[Snapshot]:
        """That team's snapshots or, in a symmetric game where it has none, the other side's."""
        able = [s for s in self.snapshots if s.pooled and fits(s.policy.teams[s.team], seat)]
        return [each for each in able if each.team == seat.name] or able

    def pool(self, kind: str, seat: TeamSpec, rival: str) -> Lineup:
        """Weights sum to one, unless it is empty. `rival` is the team that will play against it."""
        found = self.candidates(seat)
        if not found:
            return {}
        if kind == LATEST:
            return alone(found[-1].name, found[-1].policy)
        weights = np.ones(len(found))
        if kind == PRIORITISED and (newest := self.latest(rival)):
            if len(found) > 1 and not any(self.pairings.values()):
                log.warning("The league has no outcomes to go by, so it draws snapshots evenly")
            weights = prioritised_weights(
                np.array([self._share_won(each.name, newest.name) for each in found])
            )
        shares = (weights / weights.sum()).tolist()
        return {each.name: (each.policy, share) for each, share in zip(found, shares, strict=True)}

    def rate(self, team: str, env: EnvChoice, facts: GameFacts, episodes: int) -> float | None:
        """Play the team's latest snapshot against the other side's scripts and snapshots."""
        newest, others = self.latest(team), [t for t in facts.stacked.teams if t.name != team]
        if not newest or len(others) != 1:
            return None
        seat = others[0]
        rivals: dict[str, Entrant] = {f"{name}/{seat.name}": name for name in seat.scripts}
        rivals |= {s.name: s.policy for s in self.candidates(seat) if s is not newest}
        pairings = self.pairings.setdefault(env.model_dump_json(include={"env_args"}), [])
        for name, who in rivals.items():
            scores = play(
                env,
                facts,
                sides={team: newest.policy},
                opponents={seat.name: alone(name, who)},
                episodes=episodes,
                seed=(self.seed, Purpose.RATING, len(pairings)),
            )
            if not scores.has_outcomes:
                return None
            pairings.append(Pairing(newest.name, name, scores.points(team), episodes))
        ratings = bradley_terry(pairings)
        if newest.name not in ratings:
            return None
        # With one player held at the centre, a rating means the same from one stage to the next.
        scripts = [f"{t.scripts[-1]}/{t.name}" for t in facts.stacked.teams if t.scripts]
        anchor = next(name for name in (*scripts, pairings[0].second) if name in ratings)
        return ratings[newest.name] - ratings[anchor] + CENTRE

    def state(self) -> dict[str, Any]:
        snapshots = [[s.name, s.team, s.policy.state(), s.pooled] for s in self.snapshots]
        return {"snapshots": snapshots, "pairings": self.pairings}

    def restore(self, state: Mapping[str, Any]) -> None:
        self.snapshots = [
            Snapshot(name, team, Policy.from_state(saved), pooled)
            for name, team, saved, pooled in state["snapshots"]
        ]
        self.pairings = {
            game: [Pairing(*each) for each in played] for game, played in state["pairings"].items()
        }

    def _share_won(self, name: str, against: str) -> float:
        """In their latest meeting; a half if they have not met."""
        for each in reversed([each for played in self.pairings.values() for each in played]):
            if {each.first, each.second} == {name, against}:
                share = each.points / each.games
                return share if each.first == name else 1 - share
        return 0.5


def prioritised_weights(shares_won: np.ndarray) -> np.ndarray:
    """Opponents are drawn in proportion to the share of points that they still take."""
    return shares_won + _BEATEN_WEIGHT
