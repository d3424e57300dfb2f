"""The two PettingZoo envs in the shape that all peers take."""

import numpy as np
from gymnasium.spaces import Box
from mpe2 import simple_spread_v4
from pettingzoo.utils import BaseParallelWrapper


def make_env(name: str):
    if name == "spread":
        return simple_spread_v4.parallel_env(max_cycles=25, continuous_actions=True)
    import envs

    return EveryoneStays(envs.parallel_env(name))


class EveryoneStays(BaseParallelWrapper):
    """The peers need a fixed team with equal spaces: lost agents see zeros, and actions are ±1."""

    actions = Box(-1.0, 1.0, (3,))

    def action_space(self, agent):
        return self.actions

    @property
    def agents(self):
        return list(self.possible_agents) if self.env.agents else []

    def step(self, actions):
        spaces = {agent: self.env.action_space(agent) for agent in self.env.agents}
        scaled = {a: s.low + (actions[a] + 1) / 2 * (s.high - s.low) for a, s in spaces.items()}
        seen, rewards, ended, _, _ = self.env.step(scaled)
        team, over = self.possible_agents, not self.env.agents
        decided = over and all(ended.values())
        blank = np.zeros_like(next(iter(seen.values())))
        return (
            {agent: seen.get(agent, blank) for agent in team},
            {agent: rewards.get(agent, 0.0) for agent in team},
            dict.fromkeys(team, decided),
            dict.fromkeys(team, over and not decided),
            {agent: {} for agent in team},
        )
