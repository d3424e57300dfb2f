"""The part of a team's policy that acts: all that a runner, a saved policy or ONNX needs."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from policies.actions import ActionSpace
from policies.errors import LearningError
from policies.networks import NetworkFactory, Stack
from policies.normaliser import EVERY_VIEW, Normaliser
from policies.settings import LearnerSettings
from policies.shapes import TeamShape


class Actor(nn.Module):
    """For the DQN family its network is the Q-network."""

    withheld: Tensor  # (views, size)
    read: Tensor  # the places in an observation that the network has inputs for

    def __init__(
        self, team: TeamShape, settings: LearnerSettings, factory: NetworkFactory | None = None
    ) -> None:
        super().__init__()
        self.team, self.settings, self.factory = team, settings, factory
        self.space = ActionSpace(team)
        if settings.is_q_learning and self.space.any_box:
            names = ", ".join(agent.name for agent in team.agents if not agent.choices)
            raise LearningError(
                f"{settings.name} needs discrete actions, but those of {names} are a Box; "
                "use matd3 or another actor-critic algorithm"
            )
        normalise = not team.normalised if settings.normalise is None else settings.normalise
        self.normaliser = Normaliser(team.views, team.observation, enabled=normalise)
        withheld = _withheld(team, settings.without_features)
        self.register_buffer("withheld", withheld, persistent=False)
        self.register_buffer("read", (~withheld.all(0)).nonzero()[:, 0], persistent=False)
        self.network = Stack(
            team.observation.only(self.read.tolist()),
            team.width + settings.dueling,
            hidden=settings.hidden,
            agents=len(team.agents),
            shared=settings.share_weights,
            factory=factory,
        )

    def prepare(self, observations: Tensor, views: slice = EVERY_VIEW) -> Tensor:
        """(batch, views, size) as the env gives them -> (views, batch, size), standardised."""
        values = self.normaliser(observations, views)
        if self.settings.without_features:  # here, so that critics go without them too
            values = values.masked_fill(self.withheld[views], 0.0)
        return values.transpose(0, 1)

    def outputs(self, prepared: Tensor) -> Tensor:
        """(agents, batch, width): Q-values, logits, or Box actions before tanh."""
        return self._combine_heads(self.network(self._inputs(prepared))[0])

    def agent_outputs(self, agent: int, observations: Tensor) -> Tensor:
        """One agent's (batch, size) observations -> scores, or Box actions in the env's units."""
        view = agent % self.team.views
        prepared = self.prepare(observations[:, None], slice(view, view + 1))[0]
        outputs = self._combine_heads(self.network.one_agent(agent, self._inputs(prepared))[None])
        if self.team.agents[agent].choices:
            return outputs[agent % len(outputs)]
        return self.space.to_env(outputs.tanh() * self.space.box)[agent]

    def forward(self, observations: Tensor, mask: Tensor | None = None) -> Tensor:
        """Greedy actions in the env's units. Everything has the batch axis first."""
        outputs = self.outputs(self.prepare(observations))
        encoded = self.space.greedy(outputs, None if mask is None else mask.transpose(0, 1))
        return self.space.to_env(encoded).transpose(0, 1)

    def _inputs(self, prepared: Tensor) -> Tensor:
        return prepared.index_select(-1, self.read) if self.settings.without_features else prepared

    def _combine_heads(self, outputs: Tensor) -> Tensor:
        if not self.settings.dueling:
            return outputs
        value, advantages, choice = outputs[..., -1:], outputs[..., :-1], self.space.choice
        mean = (advantages * choice).sum(-1, keepdim=True) / choice.sum(-1, keepdim=True)
        return value + advantages - mean


def _withheld(team: TeamShape, names: list[str]) -> Tensor:
    withheld = torch.zeros(team.views, team.observation.size, dtype=torch.bool)
    for view, agent in enumerate(team.agents[: team.views]):
        withheld[view, [agent.features[name] for name in names if name in agent.features]] = True
    return withheld
