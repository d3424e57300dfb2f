"""The Learner, which owns the replay: new fragments and a number of gradient steps go in."""

from __future__ import annotations

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from ray.rllib.core.learner.torch.torch_learner import TorchLearner
from ray.rllib.core.learner.training_data import TrainingData
from torch import Tensor, distributed

from policies.learners import TeamLearner
from policies.replay.fragment import Fragment
from policies.trainer import Shard, Trainer
from policies.transfer import transfer
from rl_service.policy import Policy
from rl_service.seeds import one_number
from rl_service.trees import as_arrays, as_tensors

_TRAINING = "training"


@dataclass
class Fragments(TrainingData):
    """Every learner gets them all, and stores its own share of the worlds."""

    fragments: list[Fragment] = field(default_factory=list)

    def validate(self) -> None:
        pass

    def shard(self, num_shards: int, **_: Any) -> list[Fragments]:
        return [self] * num_shards


class ReplayLearner(TorchLearner):
    def build(self) -> None:
        if self._is_built:
            return
        torch.set_num_threads(self.config.learner_threads)
        self._shard = Shard(self._learner_index, max(self.config.num_learners, 1))
        # One seed makes the replicas equal from the start.
        torch.manual_seed(one_number(self.config.network_seed))
        super().build()
        blueprint = self.config.blueprint
        self.teams: dict[str, TeamLearner] = {
            name: self.module[name].learner for name in blueprint.settings
        }
        self.trainer = Trainer(
            self.teams,
            blueprint.game,
            capacity=blueprint.replay.capacity,
            seed=self.config.network_seed,
            shard=self._shard,
        )

    def configure_optimizers_for_module(self, module_id: str, config: Any = None) -> None:
        learner = self.module[module_id].learner
        seed = one_number((*self.config.network_seed, self._shard.rank, *module_id.encode()))
        learner.start(seed, _average_gradients if self._shard.learners > 1 else None)
        for name, optimiser in learner.optimisers.items():
            self.register_optimizer(
                module_id=module_id,
                optimizer_name=name,
                optimizer=optimiser,
                params=optimiser.param_groups[0]["params"],
            )

    def _make_modules_ddp_if_necessary(self) -> None:
        """DDP cannot follow alternating critic and actor steps, so we average the gradients."""

    def update(self, *, training_data: Fragments, steps: int, **_: Any) -> dict[str, Any]:
        for fragment in training_data.fragments:
            self.trainer.add(fragment)
        statistics = self.trainer.update(steps)
        self._weights_seq_no += 1
        return {"statistics": statistics, **self.acting()} if self._shard.rank == 0 else {}

    def acting(self) -> dict[str, Any]:
        """What runners need in order to act as the learning teams do now."""
        return {
            "weights": {
                name: self.module[name].get_state(inference_only=True) for name in self.teams
            },
            "expert_shares": {name: each.expert_share for name, each in self.teams.items()},
            "replay_size": self.trainer.replay.transitions * self._shard.learners,
        }

    def begin_stage(self, part_weights: np.ndarray, keep_replay: bool) -> None:
        if self.config.blueprint.replay.remix_rewards:
            self.trainer.part_weights = part_weights
        if not keep_replay:
            self.trainer.replay.clear()

    def team_states(self) -> dict[str, Any]:
        """Networks and optimisers, with the scales that they were trained under."""
        statistics = self.trainer.statistics_state()
        return {
            name: as_arrays(
                {
                    "networks": each.state_dict(),
                    "training": each.training_state(),
                    "statistics": {**statistics, "rewards": {name: statistics["rewards"][name]}},
                }
            )
            for name, each in self.teams.items()
        }

    def load_team(self, name: str, state: Mapping[str, Any]) -> None:
        self.teams[name].load_state_dict(as_tensors(state["networks"]))
        self.teams[name].load_training_state(as_tensors(state["training"]))
        self.trainer.load_statistics(state["statistics"])

    def inherit(self, name: str, policy: Policy, state: Mapping[str, Any] | None) -> None:
        """Go on from an earlier learner's `state` if that fits, or else the policy's actor."""
        learner, actor = self.teams[name], policy.actors[policy.team_for(name)]
        same_features = [a.features for a in actor.team.agents] == [
            a.features for a in learner.actor.team.agents
        ]
        same_features &= actor.settings.without_features == learner.settings.without_features
        if state and same_features and _shapes(state["networks"]) == _shapes(learner.state_dict()):
            self.load_team(name, state)
            return
        transfer(copy.deepcopy(actor).to(self.device), learner.actor)
        learner.start_from_actor()

    def training_state(self) -> dict[str, Any]:
        # Replicas differ in their replay and their random streams.
        return {"teams": self.team_states(), "trainer": self.trainer.state_dict()}

    def load_training_state(self, state: Mapping[str, Any]) -> None:
        for name, each in state["teams"].items():
            self.load_team(name, each)
        self.trainer.load_state_dict(state["trainer"])

    def get_state(self, components: Any = None, **options: Any) -> dict[str, Any]:
        state = super().get_state(components, **options)
        return {**state, _TRAINING: self.training_state()} if components is None else state

    def set_state(self, state: dict[str, Any]) -> None:
        super().set_state(state)
        if _TRAINING in state:
            self.load_training_state(state[_TRAINING])

    def compute_loss_for_module(self, **_: Any) -> Tensor:
        raise NotImplementedError("the losses are in policies.learners")


def _average_gradients(gradients: Sequence[Tensor]) -> list[Tensor]:
    flat = torch.cat([gradient.flatten() for gradient in gradients])
    distributed.all_reduce(flat)
    pieces = flat.div_(distributed.get_world_size()).split([each.numel() for each in gradients])
    return [piece.view(each.shape) for piece, each in zip(pieces, gradients, strict=True)]


def _shapes(state: Mapping[str, Any]) -> dict[str, tuple[int, ...]]:
    return {name: tuple(values.shape) for name, values in state.items()}
