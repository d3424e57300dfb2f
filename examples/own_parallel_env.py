"""Tag, as a PettingZoo ParallelEnv: two chasers against one quicker runner in a square.

rl-service check-env examples/own_parallel_env.py:make_env
"""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv

CHASERS, RUNNER = ["chaser_0", "chaser_1"], "runner_0"
SPEEDS = np.array([[0.06], [0.06], [0.08]])
REACH = 0.15


class Tag(ParallelEnv):
    metadata = {  # noqa: RUF012 - PettingZoo reads it from the class
        "name": "tag",
        "teams": {"chasers": CHASERS, "runner": [RUNNER]},
        "outcomes": {"caught": "chasers", "escaped": "runner"},  # and who wins by each
    }

    def __init__(self, max_steps: int) -> None:
        self.max_steps = max_steps
        self.possible_agents = [*CHASERS, RUNNER]
        self._observation_space = spaces.Box(-2.0, 2.0, (6,))
        self._action_space = spaces.Box(-1.0, 1.0, (2,))  # a velocity, as a share of its speed

    def observation_space(self, agent: str) -> spaces.Box:
        return self._observation_space

    def action_space(self, agent: str) -> spaces.Box:
        return self._action_space

    def reset(self, seed: int | None = None, options: dict | None = None) -> tuple[dict, dict]:
        self.agents = list(self.possible_agents)
        self.positions = np.random.default_rng(seed).uniform(-1.0, 1.0, (3, 2))
        self.steps = 0
        return self._observations(), {agent: {} for agent in self.agents}

    def step(self, actions: dict[str, Any]) -> tuple[dict, dict, dict, dict, dict]:
        agents = self.agents
        velocities = SPEEDS * [actions[agent] for agent in agents]
        self.positions = np.clip(self.positions + velocities, -1.0, 1.0)
        self.steps += 1
        gaps = np.linalg.norm(self.positions[:2] - self.positions[2], axis=1)
        caught = bool(gaps.min() < REACH)
        out_of_time = not caught and self.steps >= self.max_steps
        rewards = [*(caught - 0.05 * gaps), 0.05 * gaps.min() - caught]
        info = {}
        if caught or out_of_time:
            self.agents = []
            info = {"outcome": "caught" if caught else "escaped"}
        return (
            self._observations(),
            dict(zip(agents, rewards, strict=True)),
            dict.fromkeys(agents, caught),  # terminations: nothing could follow
            dict.fromkeys(agents, out_of_time),  # truncations: the game was cut short
            dict.fromkeys(agents, info),
        )

    def _observations(self) -> dict[str, np.ndarray]:
        """Its own position, then the way to each of the others, the runner last for a chaser."""
        observations = {}
        for index, agent in enumerate(self.possible_agents):
            own, others = self.positions[index], np.delete(self.positions, index, axis=0)
            observations[agent] = np.append(own, others - own).astype(np.float32)
        return observations


def make_env(max_steps: int = 50) -> Tag:
    return Tag(max_steps)


class Pursuit:
    """A scripted policy for the chasers, to imitate, to play against or to compare with."""

    def act(self, observations: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        return {agent: np.clip(seen[4:] / 0.06, -1, 1) for agent, seen in observations.items()}
