"""The one training loop: stage after stage, until the last ends or the budget is spent.

Every decision but a budget in minutes follows from counts of steps, and a checkpoint is taken only
between iterations. So a stop and a resume change nothing.
"""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Mapping
from typing import Any

from rl_service.config import Config
from rl_service.fitting import fits
from rl_service.matches import play
from rl_service.policy import Policy
from rl_service.rllib.algorithm import Iteration
from rl_service.scores import Scores, Tally
from rl_service.seeds import Purpose
from rl_service.training.casting import Cast
from rl_service.training.record import CurvePoint, StageRecord, Summary
from rl_service.training.reporter import Reporter
from rl_service.training.roster import Roster
from rl_service.training.run_folder import RunFolder
from rl_service.training.validation import Validator

_SHOWN_EPISODES = 100
_UPDATES_PER_VALIDATION = 1000
_TRAINING_PER_VALIDATION_STEP = 4  # in a Python env, where validation steps are as slow as any


class Loop:
    def __init__(
        self,
        config: Config,
        casts: list[Cast],
        run: RunFolder,
        roster: Roster,
        validator: Validator,
        reporter: Reporter,
    ) -> None:
        self.config, self.casts, self.run = config, casts, run
        self.roster, self.league = roster, roster.league
        self.validator, self.reporter = validator, reporter
        self.summary = Summary(run=str(run.folder))
        self._recent = Tally.of([])  # this stage's latest training episodes
        self._next_validation = 0
        self._clock = self._saved = time.monotonic()

    @property
    def cast(self) -> Cast:
        return self.casts[len(self.summary.stages) - 1]

    @property
    def record(self) -> StageRecord:
        return self.summary.stages[-1]

    def train(self, checkpoint: Mapping[str, Any] | None, must_stop: Callable[[], bool]) -> Summary:
        """Without a checkpoint, the roster must have entered the first stage."""
        if checkpoint:
            self._restore(checkpoint)
        else:
            self._begin(self.casts[0])
            if self.validator.facts.batched:  # cheap, and compiles the game before the clock starts
                self._validate()
        self._clock = self._saved = time.monotonic()
        while not must_stop() and self._spent() < 1:
            if self.record.ended_by:
                if self.cast is self.casts[-1]:
                    break
                self._leave()
                following = self.casts[len(self.summary.stages)]
                self.roster.enter(following)
                self._begin(following)
            self.roster.algorithm.train()
            self._count(self.roster.algorithm.latest)
            self.record.ended_by = self._reason_to_move_on()
            if self.reporter.is_due(self.summary):
                self._report()
            if time.monotonic() - self._saved >= self.config.checkpoints.every_seconds:
                self._save()
        self._save()
        return self._finish(interrupted=must_stop())

    def _begin(self, cast: Cast) -> None:
        opponents = [name for lineup in cast.lineups(self.league).values() for name in lineup]
        record = StageRecord(name=cast.planned.name, learners=cast.learners, opponents=opponents)
        self.summary.stages.append(record)
        self._recent = Tally.of([])
        self._next_validation = self._next_validation or self._validation_gap(0)
        self.reporter.stage_began(cast, self.summary)

    def _count(self, iteration: Iteration) -> None:
        now = time.monotonic()
        seconds, self._clock = now - self._clock, now
        self.summary.train_seconds += seconds
        self.record.seconds += seconds
        self.summary.env_steps += iteration.env_steps
        self.record.env_steps += iteration.env_steps
        self.summary.updates += iteration.updates
        self.summary.episodes += len(iteration.ended.episode)
        promote = self.cast.planned.stage.promote
        kept = max(promote.episodes if promote else 0, _SHOWN_EPISODES)
        self._recent = Tally.of([self._recent, iteration.ended]).rows(slice(-kept, None))
        self.reporter.note(iteration.figures)

    def _drain(self) -> None:
        if self.roster.algorithm.supply:
            self._count(self.roster.algorithm.drain())

    def _reason_to_move_on(self) -> str | None:
        stage, due = self.cast.planned.stage, self.summary.env_steps >= self._next_validation
        if due:
            self._validate()
        if rule := stage.promote:
            scores = None
            if rule.measured_on == "training" and len(self._recent.episode) >= rule.episodes:
                scores = Scores(
                    self.cast.facts.spec, self._recent.rows(slice(-rule.episodes, None))
                )
            elif rule.measured_on == "validation" and due:
                scores = self._stage_scores(rule.episodes)
            if scores and (value := scores.metric(rule.metric, self.cast.learners)) >= rule.above:
                return f"{rule.measured_on} {rule.metric} {value:.3g} reached {rule.above:g}"
        if stage.budget.spent(self.record.env_steps, self.record.seconds) >= 1:
            if self.cast.planned.is_round and not due:  # this side may not learn again
                self._validate()
            return "its budget was spent"
        return None

    def _validate(self) -> None:
        summary, steps = self.summary, 0
        policy = self.validator.candidate(self.roster.policies(self.cast))
        if policy and set(self.validator.sides) & set(self.cast.learners):
            scores, is_best = self.validator.judge(policy, self.league, summary.env_steps)
            if is_best:
                policy.save(self.run.folder / "policy")
            figures, steps = scores.metrics(self.validator.sides), int(scores.tally.length.sum())
            point = CurvePoint(
                env_steps=summary.env_steps,
                seconds=summary.train_seconds,
                stage=self.record.name,
                **figures,
            )
            summary.curve.append(point)
            summary.validation = self.validator.best_figures
            self.reporter.validated(figures, point)
        self._next_validation = summary.env_steps + self._validation_gap(steps)

    def _validation_gap(self, steps_spent: int) -> int:
        usual = round(_UPDATES_PER_VALIDATION * self.cast.blueprint.steps_per_update)
        cost = steps_spent * (0.25 if self.cast.facts.batched else _TRAINING_PER_VALIDATION_STEP)
        return self.config.validation.every_steps or max(usual, round(cost), 1)

    def _stage_scores(self, episodes: int) -> Scores:
        cast = self.cast
        return play(
            cast.planned.env,
            cast.facts,
            sides=dict.fromkeys(cast.learners, self.roster.learning_policy(cast)),
            opponents=cast.lineups(self.league),
            episodes=episodes,
            seed=(self.config.seed, Purpose.PROMOTION, self.summary.env_steps),
        )

    def _leave(self, *, cut_short: bool = False) -> None:
        self._drain()
        self._report()
        cast, policy = self.cast, self.roster.learning_policy(self.cast)
        name = f"{cast.planned.index + 1:03}-" + re.sub(r"[^\w-]+", "-", cast.planned.name)[:60]
        if cut_short:  # the stage may go on with a larger budget, and a snapshot never changes
            name += f"-at-{self.summary.env_steps}"
        policy.save(self.run.folder / "snapshots" / name)
        self.league.add(name, policy, pooled=not cast.planned.is_passing)
        if len(self.casts) > 1:
            self.record.rating = self._rate(policy)
        self.reporter.stage_ended(self.summary, f"snapshots/{name}", len(self.casts))

    def _rate(self, policy: Policy) -> float | None:
        """In the run's own game where the policy belongs to it, so that ratings compare."""
        validator, team = self.validator, self.cast.learners[0]
        env, facts = self.cast.planned.env, self.cast.facts
        if fits(policy.teams[team], validator.facts.stacked.team(team), exactly=True):
            env, facts = validator.env, validator.facts
        return self.league.rate(team, env, facts, min(validator.episodes, 100))

    def _finish(self, *, interrupted: bool) -> Summary:
        """None of this is in the checkpoint, so a run that goes on later is not marked by it."""
        summary, folder = self.summary, self.run.folder
        if interrupted:
            self._report()
        else:
            if not summary.curve or summary.curve[-1].env_steps < summary.env_steps:
                self._validate()
            cut_short = not self.record.ended_by
            self.record.ended_by = self.record.ended_by or "the run's budget was spent"
            self._leave(cut_short=cut_short)
        kept = self.validator.best or self.roster.learning_policy(self.cast)
        # It names the run's own game, so that `evaluate` never plays a stage's handicap unasked.
        Policy.joined([kept], self.validator.env).save(folder / "policy")
        summary.status = "interrupted" if interrupted else "finished"
        folder.write_json("summary.json", summary.model_dump())
        return summary

    def _spent(self) -> float:
        return self.config.budget.spent(self.summary.env_steps, self.summary.train_seconds)

    def _report(self) -> None:
        recent = Scores(self.cast.facts.spec, self._recent)
        figures = recent.metrics(self.cast.learners) if len(recent) else {}
        self.reporter.report(self.summary, figures, len(self.casts), self._spent())

    def _save(self) -> None:
        self._drain()
        state = {
            "summary": self.summary.model_dump(),
            "recent": self._recent,
            "next_validation": self._next_validation,
            "league": self.league.state(),
            "validator": self.validator.state(),
            "roster": self.roster.state(),
        }
        self.run.save_checkpoint(state, self.config.checkpoints.keep)
        self.run.folder.write_json("summary.json", state["summary"])
        self.reporter.tracker.save_backlog()
        self._saved = time.monotonic()

    def _restore(self, state: Mapping[str, Any]) -> None:
        self.summary = Summary.model_validate({**state["summary"], "run": self.summary.run})
        self._recent, self._next_validation = Tally(*state["recent"]), state["next_validation"]
        self.league.restore(state["league"])
        self.validator.restore(state["validator"])
        self.roster.resume(self.cast, state["roster"])
        self.reporter.stage_began(self.cast, self.summary)
        self.reporter.display.say(f"Resumed at {self.summary.env_steps:,} steps")
