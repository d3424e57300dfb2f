"""Between a network's outputs, the encoded actions that critics see, and the env's own units.

An encoded action is (agents, batch, width): Box dimensions in ±1, where zero is the neutral action,
or a one-hot choice. Padding is zero. A mask has the same shape.
"""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from policies.shapes import TeamShape

_FORBIDDEN = -1e9


class ActionSpace(nn.Module):
    box: Tensor
    choice: Tensor
    low: Tensor
    high: Tensor
    neutral: Tensor
    slots: Tensor

    def __init__(self, team: TeamShape) -> None:
        super().__init__()
        self.any_box = any(not agent.choices for agent in team.agents)
        self.any_choice = any(agent.choices for agent in team.agents)
        self.env_size = max(1 if agent.choices else agent.width for agent in team.agents)
        rows = {
            "box": [[1.0] * len(agent.low) for agent in team.agents],
            "choice": [[1.0] * agent.choices for agent in team.agents],
            "low": [list(agent.low) for agent in team.agents],
            "high": [list(agent.high) for agent in team.agents],
            "neutral": [list(agent.neutral) for agent in team.agents],
        }
        for name, values in rows.items():
            padded = [[row + [0.0] * (team.width - len(row))] for row in values]
            self.register_buffer(name, torch.tensor(padded, dtype=torch.float32), persistent=False)
        self.register_buffer("slots", torch.arange(team.width), persistent=False)

    def allowed(self, scores: Tensor, mask: Tensor | None) -> Tensor:
        """The scores, with padding and masked choices far below all others."""
        open_choices = self.choice > 0 if mask is None else (self.choice > 0) & mask
        return torch.where(open_choices, scores, _FORBIDDEN)

    def one_hot(self, index: Tensor) -> Tensor:
        return (index == self.slots) * self.choice

    def best(self, scores: Tensor, mask: Tensor | None) -> Tensor:
        return self.one_hot(self.allowed(scores, mask).argmax(-1, keepdim=True))

    def greedy(self, outputs: Tensor, mask: Tensor | None) -> Tensor:
        if not self.any_choice:
            return outputs.tanh() * self.box
        chosen = self.best(outputs, mask)
        return chosen + outputs.tanh() * self.box if self.any_box else chosen

    def differentiable(
        self, outputs: Tensor, mask: Tensor | None, generator: torch.Generator
    ) -> Tensor:
        """Like `greedy`, but choices are straight-through Gumbel-softmax samples."""
        if not self.any_choice:
            return self.greedy(outputs, mask)
        draws = torch.rand(outputs.shape, generator=generator, device=outputs.device)
        logits = self.allowed(outputs - (-draws.clamp_(min=1e-10).log()).log(), mask)
        soft = logits.softmax(-1) * self.choice
        return self.best(logits, mask) + soft - soft.detach() + outputs.tanh() * self.box

    def copying_loss(self, outputs: Tensor, wanted: Tensor, mask: Tensor | None) -> Tensor:
        """(agents, batch): squared error on Box dimensions, cross-entropy on choices."""
        loss = ((outputs.tanh() - wanted) * self.box).square()
        if self.any_choice:
            loss = loss - self.allowed(outputs, mask).log_softmax(-1) * wanted * self.choice
        return loss.sum(-1)

    def to_env(self, encoded: Tensor) -> Tensor:
        """(agents, batch, env_size): Box actions in their own units, a choice as its index."""
        reach = torch.where(encoded > 0, self.high - self.neutral, self.neutral - self.low)
        actions = (self.neutral + encoded * reach).clamp(self.low, self.high)
        if self.any_choice:
            index = (encoded * self.choice * self.slots).sum(-1, keepdim=True)
            actions = actions + index * (self.slots == 0)
        return actions[..., : self.env_size]

    def from_env(self, actions: Tensor) -> Tensor:
        offset = functional.pad(actions, (0, len(self.slots) - self.env_size)) - self.neutral
        reach = torch.where(offset > 0, self.high - self.neutral, self.neutral - self.low)
        encoded = (offset / reach.clamp(min=1e-30)).clamp(-1, 1) * self.box
        return encoded + self.one_hot(actions[..., :1].round())
