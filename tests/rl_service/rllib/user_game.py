"""A user's env, which notes what each process did with it. Tests copy it beside an `envs/`."""

import os
from pathlib import Path

import gymnasium
import numpy as np

from envs import OWNER

assert OWNER == "the user"


class Witness(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-1.0, 1.0, (2,))
    action_space = gymnasium.spaces.Box(-1.0, 1.0, (1,))

    def __init__(self, notes, driver, fail=False):
        self.notes, self.remote, self.fail = Path(notes), os.getpid() != driver, fail
        self.total = 0

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps, self.seen = 0, self.np_random.uniform(-1, 1, 2).astype(np.float32)
        self.remote &= seed > 1000  # the adapter first tries out one copy, on small seeds
        return self.seen, {}

    def step(self, action):
        if not self.steps:
            self.note("starts", self.seen.tolist())
        if self.fail and self.remote:
            raise KeyError("no such gear")
        self.steps, self.total = self.steps + 1, self.total + 1
        return self.seen, -abs(float(action[0] - self.seen[0])), self.steps == 10, False, {}

    def close(self):
        self.note("steps", self.total)

    def note(self, kind, value):
        if self.remote:
            with (self.notes / f"{os.getpid()}.{kind}").open("a") as file:
                print(value, file=file)
