"""Times a peer, which trains for ever and calls `tick` between iterations."""

import time
from collections.abc import Callable

import numpy as np
from cases import TARGET_RETURN, Case
from peer_env import make_env
from rates import rate

WARM_UP_UPDATES = 4
SECONDS_PER_CHECK, EPISODES_PER_CHECK = 30, 100


class Measured(Exception):
    """Ends the training, with the figures."""


class Stopwatch:
    def __init__(self, case: Case, seconds: float) -> None:
        self.case, self.seconds = case, seconds
        self.start: tuple[float, int, int] | None = None
        self.trained, self.best = 0.0, -np.inf

    def tick(self, steps: int, updates: int, update: Callable, act: Callable) -> None:
        """`update()` samples and learns once. `act(observations)` gives noise-free actions."""
        if updates < WARM_UP_UPDATES:
            return
        if self.case.measure == "updates":
            raise Measured({"value": rate(lambda: (update(), update()), self.seconds) * 2})
        now = time.perf_counter()
        self.start = self.start or (now, steps, updates)
        began, first_step, first_update = self.start
        if self.case.measure == "steps" and now - began >= self.seconds:
            ratio = (steps - first_step) / (updates - first_update)
            raise Measured({"value": (steps - first_step) / (now - began), "ratio": ratio})
        if self.case.measure == "seconds" and now - began >= SECONDS_PER_CHECK:
            self.trained += now - began
            self.best = max(self.best, mean_return(act))
            if self.best >= TARGET_RETURN or self.trained >= self.seconds:
                raise Measured({"value": self.trained, "return": self.best, "steps": steps})
            self.start = (time.perf_counter(), steps, updates)


def mean_return(act: Callable) -> float:
    env, total = make_env("spread"), 0.0
    for episode in range(EPISODES_PER_CHECK):
        observations, _ = env.reset(seed=10_000 + episode)
        while env.agents:
            actions = {agent: np.clip(each, 0, 1) for agent, each in act(observations).items()}
            observations, rewards, *_ = env.step(actions)
            total += float(np.mean(list(rewards.values())))
    return total / EPISODES_PER_CHECK
