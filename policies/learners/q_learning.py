"""Q-learning, each agent on its own view. Its settings give DQN, Double, Dueling and DDDQN."""

from __future__ import annotations

from collections.abc import Mapping

import torch
from torch import Tensor, nn

from policies.learners.base import TeamLearner, td_targets
from policies.replay.batches import Batch


class QLearning(TeamLearner):
    def trained_networks(self) -> dict[str, tuple[nn.Module, float]]:
        return {"q": (self.actor, self.settings.learning_rate)}

    def update(self, batch: Batch, teams: Mapping[str, TeamLearner]) -> Tensor:
        own = batch.now.teams[self.name]
        with self.products():
            with torch.no_grad():
                targets = td_targets(batch.returns, batch.discounts, self.next_values(batch))
            scores = self.actor.outputs(own.observations)
            values = (scores * batch.actions[self.name]).sum(-1)
            errors = (values - targets) * own.alive.squeeze(-1)
            loss = self.q_loss(errors, batch) + self.copying_loss(scores, batch)
        self.descend("q", loss)
        self.updates += 1
        self.track(self.target_actor, self.actor)

        sizes = errors.detach().abs()
        self.statistics.update(q=values.detach(), td_error=sizes)
        return sizes

    def next_values(self, batch: Batch) -> Tensor:
        """(agents, batch): the target network's value of the best allowed action."""
        after = batch.after.teams[self.name]
        scores = self.target_actor.outputs(after.observations)
        chooser = self.actor.outputs(after.observations) if self.settings.double else scores
        return (scores * self.actor.space.best(chooser, after.mask)).sum(-1)

    def q_loss(self, errors: Tensor, batch: Batch) -> Tensor:
        """`errors` is (agents, batch). Squared, so that rare large rewards keep their weight."""
        return (errors.square() * batch.weights).mean()
