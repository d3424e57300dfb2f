"""A check of a ranking that needs no retraining."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from envs.game import Flags
from explainers.attribution import Grouping
from rl_service.explain.agent import AgentExplainer, Trace

CHECK_SIZES = (1, 3, 5)
CHECK_STEPS = 300  # for each team
RANDOM_DRAWS = 8  # for each step and size
STEPS_PER_CALL = 32


def check_ranking(
    traces: list[tuple[AgentExplainer, Trace]], order: list[str], generator: np.random.Generator
) -> list[dict[str, float]]:
    """How far the action moves when the top features go back one step, and when random ones do.

    The random ones are drawn from those with some importance, as resetting a constant is no test.
    """
    sizes = [size for size in CHECK_SIZES if size < len(order)]
    steps = [(*pair, row) for pair in traces for row in range(1, len(pair[1].observations))]
    if not sizes or not steps:
        return []
    alike = defaultdict(list)  # steps that one function explains
    for step in generator.permutation(len(steps))[:CHECK_STEPS]:
        explainer, trace, row = steps[step]
        target = explainer.target(trace, row - 1, row)
        alike[explainer, target.choices].append((target, trace.observations[row - 1 : row + 1]))
    moves = []
    for (explainer, _), group in alike.items():
        for first in range(0, len(group), STEPS_PER_CALL):
            targets, pairs = zip(*group[first : first + STEPS_PER_CALL], strict=True)
            reset = _resets(explainer.inputs.grouping, order, sizes, len(pairs), generator)
            before, x = np.stack(pairs, axis=1)[:, :, None]
            rows = np.concatenate([x, np.where(reset, before, x)], axis=1)
            outputs = np.reshape(targets[0].f(np.concatenate(rows)), (*rows.shape[:2], -1))
            moves += list((abs(outputs[:, 1:] - outputs[:, :1]) / targets[0].ranges).sum(axis=2))
    means = np.mean(moves, axis=0).reshape(len(sizes), -1)
    return [
        {"features": size, "top": float(mean[0]), "random": float(mean[1:].mean())}
        for size, mean in zip(sizes, means, strict=True)
    ]


def _resets(
    grouping: Grouping,
    order: list[str],
    sizes: list[int],
    steps: int,
    generator: np.random.Generator,
) -> Flags:
    """(steps, sizes × (1 + draws), numbers observed): the top features first, then random ones."""
    never = len(order)
    rank_of = {name: rank for rank, name in enumerate(order)}
    ranks = np.array([*(rank_of.get(name, never) for name in grouping.names[:-1]), never])
    orders = np.tile(np.arange(never + 1), (steps, 1, 1 + RANDOM_DRAWS, 1))
    orders[:, :, 1:, :-1] = generator.permuted(orders[:, :, 1:, :-1], axis=-1)
    reset = orders[..., ranks[grouping.group_of]] < np.reshape(sizes, (-1, 1, 1))
    return reset.reshape(steps, -1, len(grouping.group_of))
