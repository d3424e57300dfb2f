"""rl-service: the learner alone for updates, and otherwise `train`, with MLflow and validation."""

import sys
from functools import partial
from pathlib import Path

from cases import TARGET_RETURN

from rl_service import train

sys.path.append(str(Path(__file__).parents[1]))
from learner import Options, filled_trainer, updates_a_second

SPREAD = {
    "env": "mpe2.simple_spread_v4:parallel_env",
    "env_args": {"max_cycles": 25, "continuous_actions": True},
}


def measure(case, seconds, folder):
    if case.measure == "updates":
        sized = partial(Options, hidden=case.hidden, batch=case.batch)
        both = {"value": sized(precision="auto"), "float32": sized(precision="fp32")}
        return {key: updates_a_second(filled_trainer(each), seconds) for key, each in both.items()}
    if case.measure == "seconds":
        return time_to_target(seconds, folder)
    config = {
        **(SPREAD if case.env == "spread" else {"env": case.env}),
        "algorithm": {
            "hidden": [case.hidden] * 2,
            "batch_size": case.batch,
            "steps_per_update": case.steps_per_update,
            "warmup_steps": case.batch,
        },
        "resources": {"env_runners": 2 if case.env == "spread" else 1},
        "validation": {"episodes": 1, "every_steps": 10**9},
        "budget": {"minutes": 2 * seconds / 60},
    }
    done = train(config, folder, quiet=True)
    return {"value": done.env_steps / done.train_seconds, "ratio": done.env_steps / done.updates}


def time_to_target(seconds, folder):
    reached = {"metric": "mean_return", "above": TARGET_RETURN, "measured_on": "validation"}
    changes = {
        "stages": [{"name": "main", "promote": {**reached, "episodes": 100}}],
        "validation": {"episodes": 1, "every_steps": 25_000},
        "resources.env_runners": 2,
        "algorithm.steps_per_update": 16,  # the preset's 50 are for a run of 2 million steps
        "budget": {"minutes": seconds / 60},
    }
    done = train("mpe-spread", folder, overrides=changes, quiet=True)
    return {"value": done.train_seconds, "steps": done.env_steps, "why": done.stages[0].ended_by}
