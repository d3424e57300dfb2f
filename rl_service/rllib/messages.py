"""What the driver, the runners and the learners tell one another."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from policies.replay.fragment import Fragment
from policies.settings import LearnerSettings
from policies.shapes import GameShape
from rl_service.config import EnvChoice
from rl_service.config.schema import Replay
from rl_service.scores import Tally
from rl_service.seating import Entrant, Lineup


@dataclass(frozen=True)
class Blueprint:
    """What an algorithm is built for. Stages with equal blueprints share one."""

    game: GameShape
    settings: dict[str, LearnerSettings]
    replay: Replay
    worlds: int
    fragment_steps: int
    steps_per_update: float
    warmup_steps: int
    random_warmup: bool
    max_weight_lag: int


@dataclass(frozen=True)
class Assignment:
    """What the runners play during one stage."""

    seed: tuple[int, ...]  # also tells one assignment from another
    env: EnvChoice
    opponents: dict[str, Lineup]
    experts: dict[str, Entrant]


@dataclass(frozen=True)
class Behaviour:
    """How the learning teams act, as of some update."""

    weights: dict[str, Any]
    updates: int
    at_random: frozenset[str]  # teams that are warming up
    expert_shares: dict[str, float]


@dataclass(frozen=True)
class Delivery:
    fragment: Fragment
    ended: Tally  # the episodes that ended in it
    updates: int  # of the behaviour that collected it

    def env_steps(self) -> int:
        return self.fragment.env_steps()


@dataclass(frozen=True)
class Failure:
    """RLlib would take an exception in a runner for a crash, and restart it over and over."""

    error: Exception
