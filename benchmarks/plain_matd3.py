"""MATD3 as it is usually written, with a loop over the agents: the yardstick on a GPU."""

import copy

import torch
from torch import nn
from torch.nn import functional

GAMMA, TAU, POLICY_DELAY = 0.99, 0.01, 2


def perceptron(inputs: int, hidden: int, outputs: int) -> nn.Module:
    first, second = nn.Linear(inputs, hidden), nn.Linear(hidden, hidden)
    return nn.Sequential(first, nn.ReLU(), second, nn.ReLU(), nn.Linear(hidden, outputs))


class Agent:
    def __init__(self, options) -> None:
        joint = options.agents * (options.features + options.actions)
        self.actor = perceptron(options.features, options.hidden, options.actions)
        self.critics = nn.ModuleList(perceptron(joint, options.hidden, 1) for _ in range(2))
        self.online = nn.ModuleList([self.actor, self.critics]).to(options.device)
        self.target = copy.deepcopy(self.online)
        self.actor_optimiser = torch.optim.Adam(self.actor.parameters())
        self.critic_optimiser = torch.optim.Adam(self.critics.parameters())


class PlainTrainer:
    """Its replay is on the device too, and it never waits for a result."""

    def __init__(self, options) -> None:
        self.options, self.updates = options, 0
        self.agents = [Agent(options) for _ in range(options.agents)]
        self.replay = [
            torch.rand(options.transitions, options.agents, width, device=options.device)
            for width in (options.features, options.actions, 1, options.features)
        ]

    def update(self, count: int) -> None:
        for _ in range(count):
            rows = torch.randint(
                self.options.transitions, (self.options.batch,), device=self.options.device
            )
            self._learn(*(column[rows] for column in self.replay))

    def _learn(self, seen, actions, rewards, after) -> None:
        self.updates += 1
        with torch.no_grad():
            following = torch.cat(
                [each.target[0](after[:, i]).tanh() for i, each in enumerate(self.agents)], 1
            )
            following += (0.1 * torch.randn_like(following)).clamp(-0.3, 0.3)
            next_inputs = torch.cat([after.flatten(1), following.clamp(-1, 1)], 1)
        inputs = torch.cat([seen.flatten(1), actions.flatten(1)], 1)
        for index, agent in enumerate(self.agents):
            with torch.no_grad():
                values = torch.minimum(*(critic(next_inputs) for critic in agent.target[1]))
                target = rewards[:, index] + GAMMA * values
            loss = sum(functional.mse_loss(critic(inputs), target) for critic in agent.critics)
            descend(agent.critic_optimiser, loss)
            if self.updates % POLICY_DELAY:
                continue
            tried = actions.clone()
            tried[:, index] = agent.actor(seen[:, index]).tanh()
            value = agent.critics[0](torch.cat([seen.flatten(1), tried.flatten(1)], 1))
            descend(agent.actor_optimiser, -value.mean())
            for old, new in zip(agent.target.parameters(), agent.online.parameters(), strict=True):
                old.data.lerp_(new.data, TAU)


def descend(optimiser: torch.optim.Optimizer, loss: torch.Tensor) -> None:
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
