"""Env steps a second with more and more remote runners, on a Python env that is slow to step.

python benchmarks/asynchronous.py --runners 0 1 2 --seconds 20

The env computes, so runners help only as far as there are cores. With --sleep it waits instead, as
for a simulator elsewhere, which shows the scaling of the collection itself on any machine.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import gymnasium
import numpy as np


class SlowEnv(gymnasium.Env):
    observation_space = gymnasium.spaces.Box(-1.0, 1.0, (8,))
    action_space = gymnasium.spaces.Box(-1.0, 1.0, (2,))

    def __init__(self, step_ms: float, sleep: bool) -> None:
        self.seconds, self.sleep = step_ms / 1000, sleep

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.steps, self.seen = 0, self.np_random.uniform(-1, 1, 8).astype(np.float32)
        return self.seen, {}

    def step(self, action):
        if self.sleep:
            time.sleep(self.seconds)
        else:
            # By this thread's own clock, so that sharing a core makes it slower.
            until = time.thread_time() + self.seconds
            while time.thread_time() < until:
                pass
        self.steps += 1
        reward = -float(np.abs(action - self.seen[:2]).sum())
        return self.seen, reward, False, self.steps == 50, {}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runners", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--step-ms", type=float, default=1)
    parser.add_argument("--steps-per-update", type=float, default=32)
    parser.add_argument("--sleep", action="store_true")
    options = parser.parse_args()

    from rl_service import cluster, train  # here, because runners import this file for its env

    config = {
        "env": f"{Path(__file__).absolute()}:SlowEnv",
        "env_args": {"step_ms": options.step_ms, "sleep": options.sleep},
        "algorithm": {
            "hidden": [64, 64],
            "batch_size": 256,
            "steps_per_update": options.steps_per_update,
            "warmup_steps": 256,
        },
        "validation": {"episodes": 1, "every_steps": 10**9},
        "budget": {"minutes": options.seconds / 60},
    }
    kind = "waits" if options.sleep else "computes"
    print(f"{os.cpu_count()} cores; the env {kind} for {options.step_ms:g} ms in each step\n")
    print("| runners | env steps/s | against the first row | steps per update |\n|---|---|---|---|")
    with (
        tempfile.TemporaryDirectory() as scratch,
        cluster.ray_session(cpus=max(*options.runners, 1)),
    ):
        os.environ["MLFLOW_TRACKING_URI"] = f"sqlite:///{scratch}/mlflow.db"
        # Unmeasured: it makes MLflow's tables, and compiles the replay's kernels.
        train(config, f"{scratch}/first", overrides={"budget": {"env_steps": 512}}, quiet=True)
        first = None
        for index, runners in enumerate(options.runners):
            changes = {"resources.env_runners": runners}
            done = train(config, f"{scratch}/{index}", overrides=changes, quiet=True)
            speed = done.env_steps / done.train_seconds
            first = first or speed
            ratio = (done.env_steps - 256) / done.updates
            print(f"| {runners} | {speed:,.0f} | {speed / first:.2f} | {ratio:.1f} |", flush=True)


if __name__ == "__main__":
    main()
