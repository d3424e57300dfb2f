"""Keeps an algorithm up for the current stage, and carries each team's learning between them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from rl_service.config import Config
from rl_service.config.schema import Resources
from rl_service.policy import Manifest, Policy, TeamEntry
from rl_service.rllib.algorithm import TeamAlgorithm, TeamAlgorithmConfig
from rl_service.rllib.learner import ReplayLearner
from rl_service.seeds import Purpose
from rl_service.training.casting import Cast
from rl_service.training.league import League


class Roster:
    def __init__(self, config: Config, resources: Resources, league: League) -> None:
        self.seed, self.resources, self.league = config.seed, resources, league
        self.benched: dict[str, Any] = {}  # critics and optimisers of teams that learned earlier
        self._algorithm: TeamAlgorithm | None = None

    @property
    def algorithm(self) -> TeamAlgorithm:
        assert self._algorithm
        return self._algorithm

    def copy_weights(self, cast: Cast) -> None:
        for team, source in cast.planned.stage.copy_weights.items():
            found = self.league.latest(source)
            assert found  # `check_sequence` saw to it
            self.benched.pop(team, None)
            copy = found.policy.recast(cast.facts.spec.team(team), cast.planned.env)
            self.league.add(f"copy of {found.name}", copy)

    def enter(self, cast: Cast) -> None:
        before, replay = self._algorithm and self._algorithm.blueprint, None
        keep_replay = bool(before and cast.planned.stage.keep_replay and cast.can_keep(before))
        reusable = self._algorithm and self._algorithm.blueprint == cast.blueprint
        if not reusable or cast.planned.stage.copy_weights:
            if self._algorithm:
                self.benched |= self._algorithm.on_learners(ReplayLearner.team_states)[0]
                if keep_replay:
                    shards = self._algorithm.on_learners(
                        lambda each: each.trainer.replay.state_dict()
                    )
                    replay = shards, self._algorithm.pace.replay_steps
            self.copy_weights(cast)
            self._build(cast)
            self._inherit(cast)
        if replay:
            self.algorithm.load_shards(
                replay[0], lambda each, shard: each.trainer.replay.load_state_dict(shard)
            )
            self.algorithm.pace.replay_steps = replay[1]
        self._begin(cast, keep_replay)

    def resume(self, cast: Cast, state: Mapping[str, Any]) -> None:
        self.benched = state["benched"]
        self._build(cast)
        self._begin(cast, keep_replay=True)
        self.algorithm.load_training_state(state["algorithm"])

    def state(self) -> dict[str, Any]:
        return {"benched": self.benched, "algorithm": self.algorithm.training_state()}

    def learning_policy(self, cast: Cast) -> Policy:
        """The learning teams' actors as they are now."""
        entries = [
            TeamEntry.of(cast.facts.spec.team(team), settings)
            for team, settings in cast.blueprint.settings.items()
        ]
        weights = {
            f"{team}/{name}": values
            for team, state in self.algorithm.acting["weights"].items()
            for name, values in state["actor"].items()
        }
        return Policy(Manifest(env=cast.planned.env, teams=entries), weights)

    def policies(self, cast: Cast) -> dict[str, Policy]:
        """The newest policy of every team that has one."""
        found = {each.team: each.policy for each in self.league.snapshots}
        learning = self.learning_policy(cast)
        return found | {team: learning.only([team]) for team in learning.teams}

    def close(self) -> None:
        if self._algorithm:
            self._algorithm.stop()
        self._algorithm = None

    def _build(self, cast: Cast) -> None:
        self.close()
        seed = (self.seed, int(Purpose.NETWORKS), cast.planned.index)
        self._algorithm = TeamAlgorithm(
            TeamAlgorithmConfig().teams(cast.blueprint, self.resources, seed)
        )

    def _inherit(self, cast: Cast) -> None:
        for team in cast.learners:
            if found := self.league.latest(team):
                arguments = (team, found.policy, self.benched.pop(team, None))
                self.algorithm.on_learners(lambda each, given=arguments: each.inherit(*given))  # type: ignore[misc]
                self.algorithm.pace.untrained.remove(team)

    def _begin(self, cast: Cast, keep_replay: bool) -> None:
        assignment = cast.assignment(self.seed, self.league)
        self.algorithm.begin(assignment, cast.part_weights, keep_replay=keep_replay)
