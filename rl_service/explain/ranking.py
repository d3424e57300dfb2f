"""Which features matter over all episodes, and a check of that which needs no retraining."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from envs.game import Flags
from explainers.attribution import Grouping
from rl_service.episodes import Episode
from rl_service.explain.agent import AgentExplainer, Trace
from rl_service.explain.episode import EpisodeExplainer
from rl_service.explain.sentences import mention

RANKING_FILE = "ranking.json"
FORMAT_VERSION = 1
CHECK_SIZES = (1, 3, 5)
CHECK_STEPS = 300  # for each team
RANDOM_DRAWS = 8  # for each step and size
STEPS_PER_CALL = 32


def rank(
    explainer: EpisodeExplainer, importance: Iterable[pa.Table], episodes: Sequence[Episode]
) -> dict[str, Any]:
    """The content of `ranking.json`, from every shard's sums. It is checked on `episodes`."""
    totals: defaultdict[str, defaultdict[str, float]] = defaultdict(lambda: defaultdict(float))
    steps: defaultdict[str, float] = defaultdict(float)
    sampled: Counter[str] = Counter()
    for table in importance:
        rows = table.to_pylist()
        for row in rows:
            totals[row["agent"]][row["feature"]] += row["total"]
        for agent, row in {row["agent"]: row for row in rows}.items():
            steps[agent] += row["steps"]
            sampled[agent] += row["sampled"]

    def ranked(members: list[AgentExplainer]) -> list[dict[str, Any]]:
        names = [member.agent.name for member in members]
        inputs = {each.name: each for member in members for each in member.inputs.explained}
        sums = {key: sum(totals[name][key] for name in names) for key in inputs}
        phrases = _shared_phrases(members)
        whole, count = sum(sums.values()) or 1.0, sum(steps[name] for name in names)
        return [
            {
                "name": key,
                "phrase": phrases[key],
                "members": [feature.name for feature in inputs[key].features],
                "importance": sums[key] / count,
                "share": sums[key] / whole,
            }
            for key in sorted(sums, key=lambda key: -sums[key])
        ]

    by_team = defaultdict(list)
    for member in explainer.agents:
        if steps[member.agent.name]:
            by_team[member.team].append(member)
    traces = [pair for episode in episodes for pair in explainer.traces(episode).items()]
    teams = {}
    for team, members in by_team.items():
        features = ranked(members)
        order = [feature["name"] for feature in features if feature["importance"]]
        own = [(member, trace) for member, trace in traces if member.team == team]
        teams[team] = {
            "steps_sampled": sum(sampled[member.agent.name] for member in members),
            "features": features,
            "agents": {member.agent.name: ranked([member]) for member in members},
            "check": _check(own, order, np.random.default_rng(explainer.settings.seed)),
        }
    settings = explainer.settings.model_dump(mode="json")
    return {"format_version": FORMAT_VERSION, "settings": settings, "teams": teams}


def _shared_phrases(members: list[AgentExplainer]) -> dict[str, str]:
    """Teammates' features of one name may each speak of their own unit."""
    plain, own = defaultdict(set), defaultdict(set)
    for member in members:
        for each in member.inputs.explained:
            plain[each.name].add(each.phrase)
            own[each.name].add(re.sub(mention(member.agent.name), "the agent", each.phrase))
    return {
        name: next(min(each) for each in (plain[name], own[name], {name}) if len(each) == 1)
        for name in plain
    }


def _check(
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
