"""One team's networks as an RLModule."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import InferenceOnlyAPI
from ray.rllib.core.rl_module.torch import TorchRLModule

from policies.learners import ActorCritic, QLearning, TeamLearner
from policies.settings import LearnerSettings
from policies.shapes import TeamShape
from rl_service import user_code
from rl_service.errors import UserError
from rl_service.policy import make_actor
from rl_service.trees import as_arrays, as_tensors


class TeamModule(TorchRLModule, InferenceOnlyAPI):
    def setup(self) -> None:
        team, settings = self.model_config["team"], self.model_config["settings"]
        self.actor = make_actor(team, settings)
        if not self.inference_only:
            self.learner = _learner_class(settings)(self.actor, self.model_config["game"])

    def get_non_inference_attributes(self) -> list[str]:
        return ["learner"]

    def _forward(self, batch: Mapping[str, Any], **_: Any) -> dict[str, Any]:
        return {Columns.ACTIONS: self.actor(batch[Columns.OBS], batch.get("action_mask"))}

    # RLlib's own pair narrows the normaliser's float64 sums to float32.
    def get_state(self, *_: Any, inference_only: bool = False, **__: Any) -> dict[str, Any]:
        if inference_only or self.inference_only:
            return {"actor": as_arrays(self.actor.state_dict())}
        return {"learner": as_arrays(self.learner.state_dict())}

    def set_state(self, state: Mapping[str, Any]) -> None:
        for name, values in state.items():
            getattr(self, name).load_state_dict(as_tensors(values))


def team_spaces(team: TeamShape) -> tuple[gymnasium.Space[Any], gymnasium.Space[Any]]:
    """A team is one RLlib policy, whose observations and actions are stacked."""
    size = max(1 if agent.choices else agent.width for agent in team.agents)
    return (
        gymnasium.spaces.Box(-np.inf, np.inf, (team.views, team.observation.size)),
        gymnasium.spaces.Box(-np.inf, np.inf, (len(team.agents), size)),
    )


def _learner_class(settings: LearnerSettings) -> type[TeamLearner]:
    if not settings.learner:
        return QLearning if settings.is_q_learning else ActorCritic
    found = user_code.load(settings.learner)
    if not (isinstance(found, type) and issubclass(found, TeamLearner)):
        raise UserError(
            f"algorithm.learner: {settings.learner} must be a subclass of ActorCritic, QLearning "
            "or TeamLearner, from policies.learners"
        )
    return found
