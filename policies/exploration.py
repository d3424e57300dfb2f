"""Noise on a team's actions while it collects experience."""

from __future__ import annotations

import torch
from torch import Tensor

from policies.actor import Actor


class Explorer:
    """Each episode draws its own strength, so that careful and wild play are always both present.

    Actions and masks are encoded, as (agents, worlds, width).
    """

    def __init__(self, actor: Actor, worlds: int, seed: int) -> None:
        self.actor, self.settings = actor, actor.settings
        self.generator = torch.Generator().manual_seed(seed)
        self.drift = torch.zeros(len(actor.team.agents), worlds, actor.team.width)
        self.strength = torch.zeros(worlds, 1)
        self.expert_draw = torch.zeros(worlds, 1)
        self.restart(torch.arange(worlds))

    def restart(self, worlds: Tensor) -> None:
        self.strength[worlds] = self._uniform(len(worlds), 1)
        self.expert_draw[worlds] = self._uniform(len(worlds), 1)
        self.drift[:, worlds] = torch.randn(self.drift[:, worlds].shape, generator=self.generator)

    def led_by_expert(self, actions: Tensor, advice: Tensor, share: float) -> Tensor:
        return torch.where(self.expert_draw < share, advice, actions)

    def perturb(self, actions: Tensor, mask: Tensor | None, *, at_random: bool = False) -> Tensor:
        settings, space = self.settings, self.actor.space
        if space.any_box:
            kept = settings.noise_correlation
            fresh = torch.randn(actions.shape, generator=self.generator)
            self.drift.mul_(kept).add_(fresh, alpha=(1 - kept**2) ** 0.5)
            actions = (actions + self.drift * self._within(settings.noise) * space.box).clamp(-1, 1)
        if not (at_random or space.any_choice or settings.box_epsilon):
            return actions
        draws = self._uniform(*actions.shape)
        random_actions = (2 * draws - 1) * space.box + space.best(draws, mask)
        if at_random:
            return random_actions
        chance = self._within(settings.epsilon) * space.choice + settings.box_epsilon * space.box
        return torch.where(self._uniform(*actions.shape[:2], 1) < chance, random_actions, actions)

    def state_dict(self) -> dict[str, Tensor]:
        return {
            "generator": self.generator.get_state(),
            "drift": self.drift.clone(),
            "strength": self.strength.clone(),
            "expert_draw": self.expert_draw.clone(),
        }

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        self.generator.set_state(state["generator"])
        self.drift.copy_(state["drift"])
        self.strength.copy_(state["strength"])
        self.expert_draw.copy_(state["expert_draw"])

    def _within(self, bounds: tuple[float, float]) -> Tensor:
        return bounds[0] + (bounds[1] - bounds[0]) * self.strength

    def _uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self.generator)
