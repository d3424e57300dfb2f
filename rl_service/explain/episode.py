"""Explains one episode."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise, zip_longest
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from explainers.attribution.result import Doubles
from explainers.tracks import Segment
from rl_service.episodes import Episode
from rl_service.explain.agent import AgentExplainer, Trace
from rl_service.explain.decision import Decision, Switch
from rl_service.explain.settings import Settings
from rl_service.explain.switches import timelines

if TYPE_CHECKING:
    from rl_service.baselines import Contestant


class Importance(NamedTuple):
    """An estimate of the sum, over an agent's steps, of each input's absolute contribution."""

    explainer: AgentExplainer
    total: Doubles  # (inputs,)
    steps: float  # that the sample stands for
    sampled: int


@dataclass(frozen=True)
class ExplainedEpisode:
    episode: Episode
    timelines: dict[str, list[Segment]]
    switches: int
    decisions: list[Decision]
    importance: list[Importance]


class _Candidate(NamedTuple):
    lasting: int  # steps of the shorter of its two manoeuvres
    explainer: AgentExplainer
    since: int
    now: int
    switch: Switch


class EpisodeExplainer:
    def __init__(self, policy: Contestant, settings: Settings) -> None:
        self.settings = settings
        self.agents = [
            AgentExplainer(policy, name, index, settings)
            for name, team in policy.teams.items()
            for index in range(len(team.agents))
        ]

    def traces(self, episode: Episode) -> dict[AgentExplainer, Trace]:
        traces = {}
        for explainer in self.agents:
            if explainer.team in episode.recording.teams:
                who = explainer.team, explainer.index
                steps, masks = episode.acting_steps(*who), episode.masks(*who)
                traces[explainer] = Trace(
                    episode.observations(*who)[steps],
                    episode.actions(*who)[steps],
                    None if masks is None else masks[steps],
                )
        return traces

    def explain(self, episode: Episode) -> ExplainedEpisode:
        segments, traces = timelines(episode), self.traces(episode)
        # Where there are too many, agents take turns, and flickers are the ones left out.
        by_agent = [
            sorted(_candidates(episode, agent, segments), key=lambda each: -each.lasting)
            for agent in traces
        ]
        candidates = [each for turn in zip_longest(*by_agent) for each in turn if each]
        kept = candidates[: self.settings.max_decisions]
        decisions = [
            each.explainer.decision(traces[each.explainer], each.since, each.now, each.switch)
            for each in sorted(kept, key=lambda each: each.switch.step)
        ]
        importance = self._importance(episode, traces)
        return ExplainedEpisode(episode, segments, len(candidates), decisions, importance)

    def _importance(
        self, episode: Episode, traces: dict[AgentExplainer, Trace]
    ) -> list[Importance]:
        rows = [(agent, row) for agent, trace in traces.items() for row in range(1, len(trace[0]))]
        if not rows:
            return []
        # Evenly spaced from a random start: each step is as likely, and each agent has its part.
        stride = max(len(rows) / self.settings.ranking_steps, 1.0)
        start = np.random.default_rng([self.settings.seed, int(episode.header.id, 16)]).random()
        sample = [rows[int(at)] for at in np.arange(start * stride, len(rows), stride)]
        found = []
        for agent, trace in traces.items():
            if each := [agent.step_importance(trace, row) for who, row in sample if who is agent]:
                found.append(
                    Importance(agent, stride * np.sum(each, 0), stride * len(each), len(each))
                )
        return found


def _candidates(
    episode: Episode, explainer: AgentExplainer, segments: dict[str, list[Segment]]
) -> list[_Candidate]:
    steps = episode.acting_steps(explainer.team, explainer.index)
    timed = episode.recording.spec.scene is not None
    candidates = []
    for old, new in pairwise(segments[explainer.agent.name]):
        since, now = np.searchsorted(steps, [old.start, new.start]).tolist()
        if since < now < len(steps):
            switch = Switch(new.start, new.start_s if timed else None, old.manoeuvre, new.manoeuvre)
            lasting = min(old.end - old.start, new.end - new.start)
            candidates.append(_Candidate(lasting, explainer, since, now, switch))
    return candidates
