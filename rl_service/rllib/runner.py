"""The EnvRunner: weights in, columns out, in one round trip."""

from __future__ import annotations

import traceback
from collections.abc import Callable
from typing import Any, TypeVar

import ray
import torch
from ray.rllib.core import COMPONENT_RL_MODULE
from ray.rllib.env import INPUT_ENV_SPACES
from ray.rllib.env.env_runner import EnvRunner
from ray.rllib.utils.checkpoints import Checkpointable

from envs.errors import EnvError
from rl_service.errors import UserCodeError, UserError
from rl_service.jobs import reenter_working_folder
from rl_service.rllib.collector import Collector
from rl_service.rllib.messages import Assignment, Behaviour, Delivery, Failure
from rl_service.rllib.module import team_spaces

_COLLECTOR = "collector"

Result = TypeVar("Result")


class TeamRunner(EnvRunner, Checkpointable):
    def __init__(self, *, config: Any, **options: Any) -> None:
        super().__init__(config=config, **options)
        if self.worker_index:
            torch.set_num_threads(1)
        self.collector: Collector | None = None
        self.make_module()

    def make_module(self) -> None:
        spec = self.config.get_multi_rl_module_spec(spaces=self.get_spaces(), inference_only=True)
        self.module = spec.build()
        for module in self.module.values():
            module.eval()

    def take_up(self, assignment: Assignment, stream: tuple[int, ...]) -> None:
        self.stop()
        actors = {
            team.name: self.module[team.name].actor for team in self.config.blueprint.game.teams
        }
        self.collector = Collector(self.config.blueprint, assignment, actors, stream)
        self.env = self.collector.env

    def collect(self, behaviour: Behaviour) -> Delivery:
        assert self.collector
        self.set_state({COMPONENT_RL_MODULE: behaviour.weights})
        return self.collector.collect(behaviour)

    def prepare(self, assignment: Assignment, stream: tuple[int, ...]) -> Failure | None:
        reenter_working_folder()
        return self._reporting(lambda: self.take_up(assignment, stream))

    def collect_remotely(self, behaviour: Behaviour) -> Delivery | Failure | None:
        """None from a process that Ray restarted, which needs an assignment and new seeds."""
        return self._reporting(lambda: self.collect(behaviour)) if self.collector else None

    def sample(self, **_: Any) -> list[Delivery]:
        raise NotImplementedError("weights travel with each request, so call collect")

    def get_spaces(self) -> dict[str, Any]:
        spaces = {team.name: team_spaces(team) for team in self.config.blueprint.game.teams}
        return {INPUT_ENV_SPACES: next(iter(spaces.values())), **spaces}

    def assert_healthy(self) -> None:
        assert self.module is not None

    def get_metrics(self) -> dict[str, Any]:
        return {}  # they travel with each delivery

    def get_state(self, *_: Any, **__: Any) -> dict[str, Any]:
        return {_COLLECTOR: self.collector.state()} if self.collector else {}

    def set_state(self, state: dict[str, Any] | ray.ObjectRef) -> None:
        state = ray.get(state) if isinstance(state, ray.ObjectRef) else state
        if weights := state.get(COMPONENT_RL_MODULE):
            weights = ray.get(weights) if isinstance(weights, ray.ObjectRef) else weights
            for team, values in weights.items():
                self.module[team].set_state(values)
        if _COLLECTOR in state and self.collector:
            self.collector.restore(state[_COLLECTOR])

    def get_ctor_args_and_kwargs(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return (), {"config": self.config}

    def stop(self) -> None:
        if self.collector:
            self.collector.env.game.close()
        self.collector = None

    def _reporting(self, work: Callable[[], Result]) -> Result | Failure:
        try:
            return work()
        except (UserError, EnvError) as error:
            return Failure(UserError(f"in env runner {self.worker_index}: {error}"))
        except Exception:
            where = f"in env runner {self.worker_index}:\n{traceback.format_exc().rstrip()}"
            return Failure(UserCodeError(where))
