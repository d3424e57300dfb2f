"""A variant of MATD3 in a few lines: a Huber loss, optimistic twins, and layer normalisation.

rl-service train teaming --set algorithm.learner=examples/own_learner.py:Optimist \
    --set algorithm.network=examples/own_learner.py:normed --set algorithm.options.optimism=0.3
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from policies.learners import ActorCritic, TeamLearner
from policies.replay.batches import Batch


class Optimist(ActorCritic):
    def next_values(self, batch: Batch, teams: Mapping[str, TeamLearner]) -> Tensor:
        """Somewhere between the smaller twin, which TD3 takes, and the larger."""
        actions = {name: teams[name].target_actions(at) for name, at in batch.after.teams.items()}
        low, high = self.values(self.target_critic, batch.after, actions).aminmax(dim=0)
        self.statistics["twin_gap"] = high - low  # shows in MLflow as learner/<team>/twin_gap
        return low.lerp(high, self.settings.options.get("optimism", 0.25))

    def critic_loss(self, errors: Tensor, batch: Batch) -> Tensor:
        losses = nn.functional.huber_loss(errors, torch.zeros_like(errors), reduction="none")
        return (losses * batch.weights).mean()


def normed(inputs: int, outputs: int, hidden: Sequence[int]) -> nn.Module:
    """Called once for each actor and each critic."""
    layers: list[nn.Module] = []
    for before, width in pairwise([inputs, *hidden]):
        layers += [nn.Linear(before, width), nn.LayerNorm(width), nn.ReLU()]
    return nn.Sequential(*layers, nn.Linear(hidden[-1], outputs))
