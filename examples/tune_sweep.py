"""A Ray Tune sweep over the learning rate. Each trial is an ordinary run, in MLflow too.

python examples/tune_sweep.py runs/sweep [ENV_STEPS]
"""

import sys
from pathlib import Path
from typing import Any

from ray import tune

import rl_service


def trial(overrides: dict[str, Any], out: Path, env_steps: int) -> None:
    rl_service.train(
        {"env": "Pendulum-v1", "budget": {"env_steps": env_steps}},
        out / f"rate-{overrides['algorithm.learning_rate']}",
        overrides=overrides,
        quiet=True,
        on_validation=lambda point: tune.report({"mean_return": point.mean_return}),
    )


def sweep(out: Path, env_steps: int) -> tune.ResultGrid:
    # Left to itself, Tune would start a Ray that reaches beyond this machine.
    with rl_service.ray_session():
        return tune.Tuner(
            tune.with_parameters(trial, out=out, env_steps=env_steps),
            param_space={"algorithm.learning_rate": tune.grid_search([1e-6, 1e-3])},
            tune_config=tune.TuneConfig(metric="mean_return", mode="max"),
            run_config=tune.RunConfig(name="tune", storage_path=str(out), verbose=0),
        ).fit()


if __name__ == "__main__":
    steps = int(sys.argv[2]) if len(sys.argv) > 2 else 30_000
    best = sweep(Path(sys.argv[1]).absolute(), steps).get_best_result()
    print(f"Best: {best.config}, with a return of {best.metrics['mean_return']:.0f}")
