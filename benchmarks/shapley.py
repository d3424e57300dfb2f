"""Time at equal error: `explainers.shapley` against permutation samplers, ours and shap's.

    python benchmarks/shapley.py [RUN]

The first network is random. With a run, its first agent's network is measured too, between
observations 20 steps apart in fresh episodes. Sampling error falls as one over the root of the
time, so the time at equal error is the time multiplied by the squared ratio of errors.
"""

import argparse
import tempfile
import time
from functools import partial

import numpy as np
import shap
import torch
from threadpoolctl import threadpool_limits

import explainers
import rl_service
from rl_service.episodes import EpisodeStore
from rl_service.storage import Folder

POINTS = 8
REFERENCE_EVALUATIONS = 1 << 19


def random_cases():
    rng = np.random.default_rng(0)
    shapes = [(50, 256), (256, 256), (256, 3)]
    first, second, last = (
        (rng.normal(size=shape) * (2 / shape[0]) ** 0.5).astype(np.float32) for shape in shapes
    )

    def f(rows):
        hidden = np.maximum(rows.astype(np.float32, copy=False) @ first, 0)
        return np.tanh(np.maximum(hidden @ second, 0) @ last)

    return [(f, *rng.normal(size=(2, 50)).astype(np.float32)) for _ in range(POINTS)]


def trained_cases(run):
    with tempfile.TemporaryDirectory() as folder:
        rl_service.evaluate(run, episodes=POINTS, record=folder)
        store = EpisodeStore(Folder(folder))
        policy, episodes = store.load_policy(), store.read(store.shards()[0])
    team = next(iter(policy.teams))

    def f(rows):
        return policy.outputs(team, 0, rows.astype(np.float32, copy=False))

    seen = [episode.observations(team, 0) for episode in episodes]
    return [(f, rows[len(rows) // 2], rows[max(len(rows) // 2 - 20, 0)]) for rows in seen]


def ours(f, x, baseline, **settings):
    return partial(explainers.shapley, f, x, baseline, **settings)


def shap_permutations(f, x, baseline, evaluations):
    explainer = shap.PermutationExplainer(f, baseline[None], seed=0)
    return lambda: explainer(x[None], max_evals=evaluations, silent=True)[0]


ESTIMATORS = {
    "regression, 4,096": ours,
    "500 permutations": partial(ours, method="permutation", evaluations=500 * 51),
    "shap PermutationExplainer, 4,096": partial(shap_permutations, evaluations=4096),
    "shap PermutationExplainer, 25,000": partial(shap_permutations, evaluations=25_000),
}


def compare(title, cases):
    truths = np.array(
        [explainers.shapley(*case, REFERENCE_EVALUATIONS, 1).values for case in cases]
    )
    print(f"\n| {title} | ms | error | time at equal error | 95% coverage |\n|---|---|---|---|---|")
    costs = []
    for name, prepare in ESTIMATORS.items():
        calls = [prepare(*case) for case in cases]
        for call in calls:
            call()
        started = time.process_time()
        results = [call() for call in calls]
        seconds = (time.process_time() - started) / len(cases)
        misses = np.array([result.values for result in results]) - truths
        error = np.linalg.norm(misses) / np.linalg.norm(truths)
        costs.append(seconds * error**2)
        coverage = ""
        if isinstance(results[0], explainers.Attribution):
            stderr = np.array([result.stderr for result in results])
            coverage = f"{np.mean((abs(misses) <= 1.96 * stderr)[truths != 0]):.1%}"
        print(
            f"| {name} | {seconds * 1000:.1f} | {error:.1%} | {costs[-1] / costs[0]:.1f} "
            f"| {coverage} |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", nargs="?", help="a trained run")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    threadpool_limits(1)
    compare("random 50-256-256-3 network", random_cases())
    if arguments.run:
        compare("trained policy", trained_cases(arguments.run))
