"""The Algorithm: take fragments, then give the learner the gradient steps that they pay for."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Self

import numpy as np
import ray
from ray.rllib.algorithms.algorithm import Algorithm
from ray.rllib.algorithms.algorithm_config import AlgorithmConfig
from ray.rllib.core.rl_module.multi_rl_module import MultiRLModuleSpec
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.utils import metrics as names

from rl_service.config.schema import Resources
from rl_service.errors import UserError
from rl_service.rllib.learner import Fragments, ReplayLearner
from rl_service.rllib.messages import Assignment, Behaviour, Blueprint, Delivery
from rl_service.rllib.module import TeamModule, team_spaces
from rl_service.rllib.runner import TeamRunner
from rl_service.rllib.supply import RemoteSupply
from rl_service.rllib.workers import (
    Unlogged,
    building_learners_only,
    introduce_local_learners,
    learner_faults,
    own_module,
    start_runners,
)
from rl_service.scores import Tally


class TeamAlgorithmConfig(AlgorithmConfig):
    def __init__(self, algo_class: type | None = None) -> None:
        super().__init__(algo_class or TeamAlgorithm)
        self.blueprint: Blueprint | None = None
        self.network_seed: tuple[int, ...] = (0,)
        self.learner_threads = 1
        self.env_runner_cls = TeamRunner
        self.log_sys_usage = False
        # Weights travel with each request, because RLlib's broadcast skips busy runners.
        self._dont_auto_sync_env_runner_states = True
        self.merge_env_runner_states = self.broadcast_env_runner_states = False

    def teams(self, blueprint: Blueprint, resources: Resources, seed: tuple[int, ...]) -> Self:
        self.blueprint, self.network_seed = blueprint, seed
        self.learner_threads = resources.threads
        self.env_runners(num_env_runners=resources.env_runners, num_cpus_per_env_runner=1)
        self.learners(
            num_learners=resources.learners,
            num_gpus_per_learner=min(resources.gpus, 1),
            num_cpus_per_learner=resources.threads,
        )
        self.observation_space, self.action_space = team_spaces(blueprint.game.teams[0])
        return self.multi_agent(policies=set(blueprint.settings), policy_mapping_fn=own_module)

    def get_default_learner_class(self) -> type:
        return ReplayLearner

    def get_default_rl_module_spec(self) -> RLModuleSpec:
        return RLModuleSpec(TeamModule)

    def get_multi_rl_module_spec(self, *, inference_only: bool = False, **_: Any) -> Any:
        assert self.blueprint
        game, settings = self.blueprint.game, self.blueprint.settings
        return MultiRLModuleSpec(
            rl_module_specs={
                team.name: RLModuleSpec(
                    TeamModule,
                    *team_spaces(team),
                    inference_only=inference_only,
                    model_config={"team": team, "game": game, "settings": settings[team.name]},
                )
                for team in game.teams
            }
        )


@dataclass
class Pace:
    """What holds the ratio of steps to updates."""

    updates: int = 0
    replay_steps: int = 0  # added since the replay was last emptied
    unpaid_steps: float = 0.0  # added since the warm-up, and not yet matched by updates
    untrained: list[str] = field(default_factory=list)  # teams that may warm up at random


@dataclass(frozen=True)
class Iteration:
    env_steps: int
    updates: int
    ended: Tally
    figures: dict[str, float]


class TeamAlgorithm(Unlogged, Algorithm):
    """Call `begin` with an assignment, and then `train`. `latest` tells what that did."""

    latest: Iteration

    @classmethod
    def get_default_config(cls) -> TeamAlgorithmConfig:
        return TeamAlgorithmConfig()

    def setup(self, config: TeamAlgorithmConfig) -> None:
        with learner_faults():
            with building_learners_only(config):
                super().setup(config)
            introduce_local_learners(self.learner_group, config)
        assert config.blueprint
        self.blueprint = config.blueprint
        self.pace = Pace(untrained=list(self.blueprint.settings))
        self.supply: RemoteSupply | None = None
        if config.num_env_runners:
            self.supply = RemoteSupply(start_runners(self.env_runner_group, config))

    def cleanup(self) -> None:
        if self.supply:
            self.supply.close()
            self.env_runner_group._worker_manager.clear()
        super().cleanup()

    def restore_env_runners(self, env_runner_group: Any) -> list[int]:
        """The supply does this without holding up training."""
        return []

    def on_learners(self, call: Callable[[ReplayLearner], Any]) -> list[Any]:
        with learner_faults():
            return self.learner_group._get_results(self.learner_group.foreach_learner(call))

    def begin(self, assignment: Assignment, part_weights: np.ndarray, *, keep_replay: bool) -> None:
        self.on_learners(lambda learner: learner.begin_stage(part_weights, keep_replay))
        if not keep_replay:
            self.pace.replay_steps = 0
        if self.supply:
            self.supply.assign(assignment)
        else:
            self.env_runner.take_up(assignment, assignment.seed)
        self.refresh()

    def refresh(self) -> None:
        """After the learners' weights were set from outside."""
        self.acting = self.on_learners(ReplayLearner.acting)[0]

    def training_step(self) -> None:
        if self.supply:
            self._ask(self.supply)
            deliveries = self.supply.take()
        else:
            deliveries = [self.env_runner.collect(self._behaviour())]
        self._learn(deliveries, keep_asking=True)

    def drain(self) -> Iteration:
        """Take in all that runners have under way, so that none of it is lost to a stop."""
        deliveries = []
        while self.supply and self.supply.in_flight:
            deliveries += self.supply.take()
        self._learn(deliveries, keep_asking=False)
        return self.latest

    def training_state(self) -> dict[str, Any]:
        """Arrays and JSON values. Remote runners start new episodes on new seeds instead."""
        return {
            "pace": asdict(self.pace),
            "learners": self.on_learners(ReplayLearner.training_state),
            "runner": self.env_runner.get_state(),
            "launches": self.supply.launches if self.supply else 0,
        }

    def load_training_state(self, state: Mapping[str, Any]) -> None:
        self.pace = Pace(**state["pace"])
        self.load_shards(state["learners"], ReplayLearner.load_training_state)
        self.env_runner.set_state(state["runner"])
        if self.supply:
            self.supply.launches = max(self.supply.launches, state["launches"])
            self.supply.relaunch()
        self.refresh()

    def load_shards(self, shards: list[Any], load: Callable[[ReplayLearner, Any], None]) -> None:
        """Each learner gets its own, and does not have to fetch the others'."""
        learners = max(self.config.num_learners, 1)
        if len(shards) != learners:
            raise UserError(
                f"resources.learners: the replay was saved by {len(shards)} learners, so it cannot "
                f"go on with {learners}"
            )
        if self.learner_group.is_local:
            self.on_learners(lambda learner: load(learner, shards[0]))
        else:
            stored = [ray.put(shard) for shard in shards]
            self.on_learners(lambda learner: load(learner, ray.get(stored[learner._learner_index])))

    @property
    def _in_debt(self) -> bool:
        """A slow runner is holding up the updates, so more steps from the others would not help."""
        owed = self.pace.unpaid_steps / self.blueprint.steps_per_update
        return owed > self.blueprint.max_weight_lag

    def _behaviour(self) -> Behaviour:
        warming = self.blueprint.random_warmup and not self.pace.updates
        fresh = [t for t in self.pace.untrained if not self.blueprint.settings[t].imitation]
        at_random = frozenset(fresh if warming else ())
        acting = self.acting
        return Behaviour(acting["weights"], self.pace.updates, at_random, acting["expert_shares"])

    def _learn(self, deliveries: list[Delivery], *, keep_asking: bool) -> None:
        pace, blueprint = self.pace, self.blueprint
        env_steps = sum(each.env_steps() for each in deliveries)
        lag = max((pace.updates - each.updates for each in deliveries), default=0)
        pace.replay_steps += env_steps
        pace.unpaid_steps += min(max(pace.replay_steps - blueprint.warmup_steps, 0), env_steps)
        steps = int(pace.unpaid_steps / blueprint.steps_per_update + 1e-9)
        if self.supply and keep_asking:
            steps = self._keep_supplied(self.supply, steps)

        data = Fragments(fragments=[each.fragment for each in deliveries])
        with learner_faults():
            self.acting = self.learner_group.update(training_data=data, steps=steps)[0]
        pace.updates += steps
        pace.unpaid_steps -= steps * blueprint.steps_per_update

        figures = {f"learner/{name}": value for name, value in self.acting["statistics"].items()}
        figures["replay/transitions"] = self.acting["replay_size"]
        if self.supply:
            figures |= {
                "async/weight_lag": lag,
                "async/queued_fragments": len(deliveries),
                "async/queued_bytes": sum(each.fragment.nbytes for each in deliveries),
                "async/owed_updates": pace.unpaid_steps // blueprint.steps_per_update,
                "async/healthy_runners": self.supply.healthy,
                "async/runner_restarts": self.supply.restarts,
                "async/dropped_fragments": self.supply.dropped,
            }
        ended = Tally.of([each.ended for each in deliveries])
        self.latest = Iteration(env_steps, steps, ended, figures)
        self._tell_rllib(self.latest)

    def _ask(self, supply: RemoteSupply) -> None:
        if not self._in_debt:
            supply.ask(self._behaviour())

    def _keep_supplied(self, supply: RemoteSupply, owed: int) -> int:
        """Set the runners going, and return how many updates keep their weights within the lag."""
        self._ask(supply)
        oldest, limit = supply.oldest_updates, self.blueprint.max_weight_lag
        return owed if oldest is None else min(owed, oldest + limit - self.pace.updates)

    def _tell_rllib(self, iteration: Iteration) -> None:
        runners = names.ENV_RUNNER_RESULTS
        for name, count in (
            (names.NUM_ENV_STEPS_SAMPLED_LIFETIME, iteration.env_steps),
            (names.NUM_EPISODES_LIFETIME, len(iteration.ended.episode)),
        ):
            self.metrics.log_value((runners, name), count, reduce="lifetime_sum")
        if len(iteration.ended.episode):
            mean = float(iteration.ended.returns.mean())
            self.metrics.log_value((runners, names.EPISODE_RETURN_MEAN), mean, window=20)
