"""A user's two-team env: whoever aims nearer to a moving mark wins. Both sides are alike."""

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

ENV, SHARP = f"{__file__}:Duel", f"{__file__}:Sharp"
QUICK = {
    "env": ENV,
    "algorithm": {
        "hidden": [16],
        "batch_size": 32,
        "gamma": 0.0,
        "n_step": 1,
        "learning_rate": 0.02,
        "actor_learning_rate": 0.01,
        "steps_per_update": 4,
        "warmup_steps": 64,
    },
    "replay": {"capacity": 4096},
    "validation": {"episodes": 10, "every_steps": 256},
    "budget": {"env_steps": 768},
}


class Duel(ParallelEnv):
    """The first of the numbers that both see is the mark, and the rest are noise."""

    metadata = {"outcomes": {"left": "left", "right": "right", "tie": None}}  # noqa: RUF012
    possible_agents = ("left_0", "right_0")

    def __init__(self, size=4, judged=True, breaks_at=None):
        self.size, self.judged, self.breaks_at, self.played = size, judged, breaks_at, 0
        if not judged:
            self.metadata = {}

    def observation_space(self, agent):
        return spaces.Box(-1, 1, (self.size,))

    def action_space(self, agent):
        return spaces.Box(-1, 1, (1,))

    def reset(self, seed=None, options=None):
        self.generator, self.agents = np.random.default_rng(seed), list(self.possible_agents)
        self.steps, self.lead = 0, 0.0
        return self.observe(), {agent: {} for agent in self.agents}

    def observe(self):
        self.seen = self.generator.uniform(-0.8, 0.8, self.size).astype(np.float32)
        return dict.fromkeys(self.possible_agents, self.seen)

    def step(self, actions):
        self.steps, self.played = self.steps + 1, self.played + 1
        if self.played == self.breaks_at:
            raise RuntimeError("the duel broke")
        agents, over = self.agents, self.steps == 3
        rewards = {agent: -abs(float(actions[agent][0] - self.seen[0])) for agent in agents}
        self.lead += rewards["left_0"] - rewards["right_0"]
        outcome = "tie" if abs(self.lead) < 1e-6 else "left" if self.lead > 0 else "right"
        info = {"outcome": outcome} if over and self.judged else {}
        self.agents = [] if over else agents
        return self.observe(), rewards, *(dict.fromkeys(agents, x) for x in (over, False, info))


class Sharp:
    """Never misses."""

    def act(self, observations):
        return {agent: seen[:1] for agent, seen in observations.items()}
