"""What the two learners share: optimisers, target networks and imitation."""

from __future__ import annotations

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from policies.actor import Actor
from policies.cpu import multiplies_bfloat16
from policies.learners.adam import Adam
from policies.replay.batches import Batch, TeamMoment
from policies.shapes import GameShape

Module = TypeVar("Module", bound=nn.Module)
GradientHook = Callable[[Sequence[Tensor]], Sequence[Tensor]]

_ANNEALED_SHARE = 0.05
_CRITIC_HEAD_START = 2000  # updates
_WIDE_LAYER = 256  # below this, bfloat16 saves little time


class TeamLearner(nn.Module, ABC):
    """Trains one team's actor."""

    def __init__(self, actor: Actor, game: GameShape) -> None:
        super().__init__()
        self.actor, self.game, self.settings = actor, game, actor.settings
        self.name = actor.team.name
        self.target_actor = frozen_copy(actor)
        self.updates = 0
        self.env_steps = 0
        self.imitated_steps = 0  # of those, the ones in stages with an expert
        self.actor_waits_until = 0  # an update count
        self.statistics: dict[str, Tensor] = {}  # of the latest update, for logging

    @abstractmethod
    def trained_networks(self) -> dict[str, tuple[nn.Module, float]]:
        """The name of each optimiser, with its network and its learning rate."""

    @abstractmethod
    def update(self, batch: Batch, teams: Mapping[str, TeamLearner]) -> Tensor:
        """Take one gradient step. Returns absolute TD errors, (critics, batch), for priorities."""

    def start(self, seed: int, average_gradients: GradientHook | None = None) -> None:
        """Make the optimisers. Call it once the networks are on their device."""
        self.generator = torch.Generator(self.actor.space.box.device).manual_seed(seed)
        self.optimisers = {
            name: Adam(network.parameters(), rate)
            for name, (network, rate) in self.trained_networks().items()
        }
        self._average_gradients = average_gradients
        self._in_bfloat16 = self.settings.precision == "bf16" or (
            self.settings.precision == "auto"
            and min(self.settings.hidden) >= _WIDE_LAYER
            and self.generator.device.type == "cpu"
            and multiplies_bfloat16()
        )
        self._tracking: dict[nn.Module, tuple[list[Tensor], list[Tensor]]] = {}

    def next_update_kind(self) -> Hashable:
        """Updates of one kind run the same operations, so a recording of one serves for all."""
        return self.imitating

    def start_from_actor(self) -> None:
        """The actor was given trained weights, which an untrained critic would soon undo."""
        self.target_actor.load_state_dict(self.actor.state_dict())
        self.actor_waits_until = self.updates + _CRITIC_HEAD_START

    def target_actions(self, moment: TeamMoment) -> Tensor:
        """What the target policy would do, encoded. Other teams' critics ask for this too."""
        outputs = self.target_actor.outputs(moment.observations)
        return self.actor.space.greedy(outputs, moment.mask) * moment.alive

    def descend(self, name: str, loss: Tensor) -> None:
        optimiser = self.optimisers[name]
        parameters = optimiser.param_groups[0]["params"]
        gradients: Sequence[Tensor] = torch.autograd.grad(loss, parameters, materialize_grads=True)
        if self._average_gradients:
            gradients = self._average_gradients(gradients)
        # The fused step reads memory in order, and takes no notice of strides.
        optimiser.step_with([gradient.contiguous() for gradient in gradients])
        self.statistics[f"{name}_loss"] = loss.detach()

    @torch.no_grad()
    def track(self, target: nn.Module, online: nn.Module) -> None:
        if target not in self._tracking:
            self._tracking[target] = (list(target.parameters()), list(online.parameters()))
        torch._foreach_lerp_(*self._tracking[target], self.settings.tau)

    def products(self) -> torch.autocast:
        """The context for forward passes, in the configured precision."""
        return torch.autocast(self.generator.device.type, torch.bfloat16, enabled=self._in_bfloat16)

    @property
    def expert_share(self) -> float:
        """Of the episodes collected now."""
        imitation = self.settings.imitation
        return imitation.share if imitation and self.imitated_steps < imitation.env_steps else 0.0

    @property
    def imitating(self) -> bool:
        imitation = self.settings.imitation
        return bool(imitation and imitation.cloning and self.imitated_steps < imitation.env_steps)

    def copying_loss(self, outputs: Tensor, batch: Batch) -> Tensor | float:
        imitation, own = self.settings.imitation, batch.now.teams[self.name]
        weight = 1.0 if self.imitating else imitation.weight_after if imitation else 0.0
        if not weight or batch.advice is None:
            return 0.0
        losses = self.actor.space.copying_loss(outputs, batch.advice, own.mask)
        loss = (losses * own.alive[..., 0]).mean()
        self.statistics["imitation_loss"] = loss.detach()
        return weight * loss

    def count_steps(self, env_steps: int) -> None:
        self.env_steps += env_steps
        self.imitated_steps += env_steps if self.settings.imitation else 0
        done = min(self.env_steps / (self.settings.anneal_steps or float("inf")), 1.0)
        for name, (_, rate) in self.trained_networks().items():
            self.optimisers[name].set_rate(rate * (1 - (1 - _ANNEALED_SHARE) * done))

    def training_state(self) -> dict[str, Any]:
        """All but the networks."""
        return {
            "counters": [self.updates, self.env_steps, self.imitated_steps, self.actor_waits_until],
            "generator": self.generator.get_state(),
            "optimisers": {
                name: {str(index): slots for index, slots in each.state_dict()["state"].items()}
                for name, each in self.optimisers.items()
            },
        }

    def load_training_state(self, state: Mapping[str, Any]) -> None:
        self.updates, self.env_steps, self.imitated_steps, self.actor_waits_until = state[
            "counters"
        ]
        # A CPU's stream cannot continue on a GPU, nor the reverse; the seeded one serves then.
        if state["generator"].shape == self.generator.get_state().shape:
            self.generator.set_state(state["generator"])
        for name, optimiser in self.optimisers.items():
            slots = {int(index): each for index, each in state["optimisers"][name].items()}
            optimiser.load_state_dict({"state": slots})


def frozen_copy(network: Module) -> Module:
    return copy.deepcopy(network).requires_grad_(False)


def td_targets(returns: Tensor, discounts: Tensor, next_values: Tensor) -> Tensor:
    return torch.addcmul(returns, discounts, next_values)
