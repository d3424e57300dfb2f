"""Which features matter over all episodes."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from rl_service.episodes import Episode
from rl_service.explain.agent import AgentExplainer
from rl_service.explain.episode import EpisodeExplainer
from rl_service.explain.ranking_check import check_ranking
from rl_service.explain.sentences import mention

RANKING_FILE = "ranking.json"
FORMAT_VERSION = 1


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
            "check": check_ranking(own, order, np.random.default_rng(explainer.settings.seed)),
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
