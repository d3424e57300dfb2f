"""Explains one agent of a policy: its key decisions, and its changes from step to step."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from envs.game import Flags, Floats
from explainers.attribution import Attribution, fewest_evaluations, shapley
from explainers.attribution.coalitions import Function
from explainers.attribution.result import Doubles
from rl_service.explain import sentences
from rl_service.explain.decision import Decision, Switch
from rl_service.explain.inputs import Inputs
from rl_service.explain.sentences import spoken
from rl_service.explain.settings import Settings
from rl_service.explain.switches import action_ranges

if TYPE_CHECKING:
    from rl_service.baselines import Contestant

BACKGROUND_ROWS = 8
RANKING_EVALUATIONS = 512  # one step changes little, so f is nearly linear over it


class Trace(NamedTuple):
    """The steps on which an agent acted."""

    observations: Floats  # (steps, size)
    actions: Floats  # (steps, action size)
    masks: Flags | None  # (steps, choices)


@dataclass(frozen=True)
class Target:
    """The outputs to explain: each Box action, or the margin of one choice over another."""

    names: tuple[str, ...]
    f: Function
    ranges: Doubles  # (outputs,)
    choices: tuple[int, int] | None = None  # old, new


class AgentExplainer:
    def __init__(self, policy: Contestant, team: str, index: int, settings: Settings) -> None:
        self.policy, self.team, self.index, self.settings = policy, team, index, settings
        self.agent = policy.teams[team].agents[index]
        self.inputs = Inputs(self.agent, settings)

    def outputs(self, observations: Floats) -> Floats:
        return self.policy.outputs(self.team, self.index, observations)

    def decision(self, trace: Trace, since: int, now: int, switch: Switch) -> Decision:
        """Why the agent acts as it does on row `now`; its last manoeuvre began on row `since`."""
        if self.settings.baseline == "step":
            since = now - 1
        if self.agent.action.kind == "discrete":  # from where it first chose something else
            since += int((trace.actions[since:now, 0] != trace.actions[now, 0]).argmax())
        target = self.target(trace, since, now)
        x, baselines = trace.observations[now], trace.observations[[since]]
        if self.settings.baseline == "background":
            rows = np.linspace(0, len(trace.observations) - 1, BACKGROUND_ROWS).astype(int)
            baselines = trace.observations[np.unique(rows)]
        baselines = self.holding(x, baselines)

        # One more output, the progress along the whole change, ranks the features with error bars.
        ends = np.asarray(target.f(np.vstack([baselines, x])), np.float64)
        change = (ends[-1] - ends[:-1].mean(axis=0)) / target.ranges
        along = change / target.ranges / max(change @ change, 1e-12)

        def with_progress(rows: Floats) -> Doubles:
            outputs = np.asarray(target.f(rows))
            return np.column_stack([outputs, outputs @ along])

        result = self._shapley(with_progress, x, baselines, self.settings.evaluations)
        values, stderr = result.values[:-1], result.stderr[:-1]
        decision = Decision(
            agent=self.agent.name,
            switch=switch,
            outputs=target.names,
            before=result.baseline_output[:-1],
            after=result.output[:-1],
            moved=float(abs(change).max()) / self._full_move(trace, since, now, target),
            inputs=self.inputs.explained,
            values=values[:, :-1],
            stderr=stderr[:, :-1],
            shares=values[:, -1],
            share_stderr=stderr[:, -1],
            readings=sentences.readings(self.inputs.explained, baselines, x),
        )
        context = sentences.Context(
            typical=self.settings.baseline == "background",
            held=bool(self.inputs.held),
            forced=self._forced(trace, since, now, target),
            kept=self._kept(trace, since, now),
        )
        return sentences.with_sentence(decision, context)

    def step_importance(self, trace: Trace, now: int) -> Doubles:
        """(inputs,): absolute contributions since the step before, in ranges of the outputs."""
        target = self.target(trace, now - 1, now)
        x = trace.observations[now]
        baselines = self.holding(x, trace.observations[[now - 1]])
        values = self._shapley(target.f, x, baselines, RANKING_EVALUATIONS).values[:-1]
        return (abs(values) / target.ranges).sum(axis=1)

    def holding(self, x: Floats, baselines: Floats) -> Floats:
        baselines = baselines.copy()
        baselines[:, self.inputs.held] = x[self.inputs.held]
        return baselines

    def target(self, trace: Trace, since: int, now: int) -> Target:
        action = self.agent.action
        if action.kind == "box":
            return Target(action.names, self.outputs, action_ranges(action))
        old, new = self._rival(trace, since, now), int(trace.actions[now, 0])

        def margin(rows: Floats) -> Floats:
            scores = self.outputs(rows)
            return scores[:, [new]] - scores[:, [old]]

        name = f"margin of {spoken(action.names[new])} over {spoken(action.names[old])}"
        return Target((name,), margin, np.ones(1), (old, new))

    def _rival(self, trace: Trace, since: int, now: int) -> int:
        """The choice that was replaced, or if none was, the runner-up."""
        old, new = trace.actions[[since, now], 0].astype(int).tolist()
        if old != new:
            return old
        scores = self.outputs(trace.observations[[now]])[0].astype(np.float64)
        if trace.masks is not None:
            scores[~trace.masks[now]] = -np.inf
        scores[new] = -np.inf
        return int(scores.argmax())

    def _full_move(self, trace: Trace, since: int, now: int, target: Target) -> float:
        """Scores have no range, so the change of margin that changed the choice counts as one."""
        if target.choices is None:
            return 1.0
        before, after = np.ravel(target.f(trace.observations[[since, now]])).tolist()
        return math.inf if self._kept(trace, since, now) else abs(after - before) or math.inf

    def _forced(self, trace: Trace, since: int, now: int, target: Target) -> str:
        """What the action mask did, which no score can show."""
        if trace.masks is None or target.choices is None:
            return ""
        (old, new), names = target.choices, self.agent.action.names
        if trace.masks[since, old] and not trace.masks[now, old]:
            return f"{spoken(names[old])} was no longer allowed"
        return "" if trace.masks[since, new] else f"{spoken(names[new])} had become allowed"

    def _kept(self, trace: Trace, since: int, now: int) -> str:
        """The choice, where the manoeuvre changed and it did not."""
        action, (old, new) = self.agent.action, trace.actions[[since, now], 0]
        return spoken(action.names[int(new)]) if action.kind == "discrete" and old == new else ""

    def _shapley(self, f: Function, x: Floats, baselines: Floats, evaluations: int) -> Attribution:
        evaluations = max(evaluations, 2 * fewest_evaluations(len(self.inputs.explained)))
        return shapley(
            f, x, baselines, evaluations, self.settings.seed, groups=self.inputs.grouping
        )
