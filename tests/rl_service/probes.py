"""Tiny ParallelEnvs whose values and best actions are known."""

import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv


def named(env):
    return f"{__file__}:{env.__name__}"


class Probe(ParallelEnv):
    """Each episode hides a coin, and terminates after `length` steps."""

    metadata = {}  # noqa: RUF012
    possible_agents = ("red_0",)
    length, times_out = 1, False

    def __init__(self, discrete=False):
        self.discrete = discrete

    def observation_space(self, agent):
        return spaces.Box(0, 1, (3,))

    def action_space(self, agent):
        return spaces.Discrete(2) if self.discrete else spaces.Box(-1, 1, (1,))

    def see(self, agent):
        return np.eye(3, dtype=np.float32)[self.steps % 3]

    def pay(self, agent, actions):
        return 1.0

    def dies(self, agent):
        return self.steps == self.length and not self.times_out

    def reset(self, seed=None, options=None):
        self.coin, self.steps, self.agents = seed >> 8 & 1, 0, list(self.possible_agents)
        return {a: self.see(a) for a in self.agents}, {a: {} for a in self.agents}

    def step(self, actions):
        agents, self.steps = self.agents, self.steps + 1
        rewards = {a: float(self.pay(a, actions)) for a in agents}
        dead = {a: self.dies(a) for a in agents}
        cut = dict.fromkeys(agents, self.times_out and self.steps == self.length)
        self.agents = [a for a in agents if not (dead[a] or cut[a])]
        return {a: self.see(a) for a in agents}, rewards, dead, cut, {a: {} for a in agents}

    def is_right(self, action):
        return (action if self.discrete else action[0] > 0) == self.coin


class Chain(Probe):
    """Pays 1, 0 and 2. Its last observation looks like its first, which has a value."""

    length = 3

    def pay(self, agent, actions):
        return (1, 0, 2)[self.steps - 1]


class Islands(Probe):
    """Stays for ever where the coin put it, at 0 or 1 a step, but is cut short."""

    length, times_out = 2, True

    def see(self, agent):
        return np.eye(3, dtype=np.float32)[self.coin]

    def pay(self, agent, actions):
        return self.coin


class Mortal(Probe):
    possible_agents, length = ("red_0", "red_1"), 3

    def dies(self, agent):
        return agent == "red_1" or self.steps == self.length


class Lopsided(Probe):
    LOW, HIGH, BEST = np.float32([-1, 100]), np.float32([5, 102]), np.float32([4, 100.5])

    def action_space(self, agent):
        return spaces.Box(self.LOW, self.HIGH)

    def pay(self, agent, actions):
        assert self.action_space(agent).contains(actions[agent])
        return -np.square(2 * (actions[agent] - self.BEST) / (self.HIGH - self.LOW)).sum()


class Product(Probe):
    """The reward is the product of both actions, so that neither alone says anything."""

    possible_agents = ("red_0", "red_1")

    def pay(self, agent, actions):
        return np.prod(list(actions.values()))


class RivalProduct(Product):
    possible_agents = ("red_0", "blue_0")


class Guess(Probe):
    """Two agents see the coin in large, shifted units, and must call it."""

    possible_agents = ("red_0", "red_1")

    def observation_space(self, agent):
        return spaces.Box(0, 1e6, (1,))

    def see(self, agent):
        return np.float32([5e5 + 100 * self.coin])

    def pay(self, agent, actions):
        right = self.is_right(actions[agent])
        return right if self.discrete else (2 * right - 1) * abs(actions[agent][0])


class Rivals(Guess):
    """red_0 has a Box and blue_0 a choice, and each has a team to itself."""

    possible_agents = ("red_0", "blue_0")

    def action_space(self, agent):
        return spaces.Discrete(2) if agent == "blue_0" else spaces.Box(-1, 1, (1,))

    def pay(self, agent, actions):
        if agent == "blue_0":
            return actions[agent] == self.coin
        return actions[agent][0] * (2 * self.coin - 1)


class Picture(Probe):
    """The coin is the half of an image that is lit."""

    def observation_space(self, agent):
        return spaces.Dict(
            {"eye": spaces.Box(0, 255, (8, 8, 1), np.uint8), "n": spaces.Discrete(2)}
        )

    def see(self, agent):
        image = np.zeros((8, 8, 1), np.uint8)
        image[4 * self.coin :][:4] = 255
        return {"eye": image, "n": 0}

    def pay(self, agent, actions):
        return self.is_right(actions[agent])


class Glimpse(Probe):
    """The coin shows only at the start, and must be called a step later."""

    length = 2

    def see(self, agent):
        return np.eye(3, dtype=np.float32)[2 if self.steps else self.coin]

    def pay(self, agent, actions):
        return self.steps == 2 and self.is_right(actions[agent])


class Forbidden(Probe):
    """A higher choice pays more, and the coin forbids the highest."""

    def observation_space(self, agent):
        return spaces.Dict({"observation": spaces.Box(0, 1), "action_mask": spaces.MultiBinary(3)})

    def action_space(self, agent):
        return spaces.Discrete(3)

    def see(self, agent):
        return {"observation": np.float32([0]), "action_mask": np.int8([1, 1, self.coin])}

    def pay(self, agent, actions):
        assert actions[agent] < 2 or self.coin
        return actions[agent]


class Contrary:
    """An expert for `Guess` that does the worst it can, so that only copying it explains that."""

    def act(self, observations):
        return {
            agent: np.float32([-0.5 if seen[0] > 5e5 else 0.5])
            for agent, seen in observations.items()
        }


class Faulty(Chain):
    def __init__(self, fault):
        super().__init__()
        self.fault, self.total = fault, 0

    def action_space(self, agent):
        return spaces.Box(-np.inf if self.fault == "unbounded" else -1, 1, (1,))

    def step(self, actions):
        observations, rewards, *rest = super().step(actions)
        self.total += 1
        if self.total > 60 and self.steps == 2:  # later than the trial at start-up looks
            if self.fault == "raises":
                raise KeyError("the rudder is missing")
            rewards["red_0"] = np.nan if self.fault == "reward" else 0.0
            wrong = {"nan": np.float32([0, np.nan, 0]), "shape": np.zeros(4, np.float32)}
            observations["red_0"] = wrong.get(self.fault, observations["red_0"])
        return observations, rewards, *rest


class Winless(Probe):
    metadata = {"outcomes": {"won": "red"}}  # noqa: RUF012
