"""Stock RLlib: the scenarios as registered envs, and its checkpoints as baselines."""

from __future__ import annotations

import pickle
from collections.abc import Mapping
from functools import partial
from typing import Any

import gymnasium
import numpy as np
import torch
from numpy.typing import NDArray
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.multi_rl_module import MultiRLModule
from ray.rllib.env.wrappers.pettingzoo_env import ParallelPettingZooEnv
from ray.rllib.utils.spaces.space_utils import unsquash_action
from ray.tune.registry import register_env

import envs
from envs.registry import SCENARIOS
from rl_service.errors import UserError
from rl_service.storage import Folder


def register_envs() -> None:
    """Afterwards `PPOConfig().environment("teaming", env_config={...})` works, as do the others."""
    for name in SCENARIOS:
        register_env(name, partial(_make_env, name))


def _make_env(name: str, settings: Mapping[str, Any]) -> ParallelPettingZooEnv:
    return ParallelPettingZooEnv(envs.parallel_env(name, **settings))


class StockPolicy:
    """The likeliest actions of a feed-forward checkpoint, such as PPO's."""

    def __init__(self, modules: Mapping[str, Any], mapping: Any, normalised_actions: bool) -> None:
        self.modules, self.mapping, self.normalised_actions = modules, mapping, normalised_actions

    @classmethod
    def from_checkpoint(cls, folder: Folder) -> StockPolicy:
        """Unpickles it."""
        path = (folder / "learner_group/learner/rl_module").location
        modules = dict(MultiRLModule.from_checkpoint(path).items())
        if any(module.is_stateful() for module in modules.values()):
            raise UserError(f"{folder} is recurrent; wrap it in an object with act() and reset()")
        arguments = pickle.loads(folder.read_bytes("class_and_ctor_args.pkl"))[
            "ctor_args_and_kwargs"
        ]
        config = arguments[0][0]
        return cls(modules, config["policy_mapping_fn"], config["normalize_actions"])

    def act(self, observations: Mapping[str, Any]) -> dict[str, Any]:
        actions = {}
        for agent, observation in observations.items():
            space = self._module(agent).action_space
            outputs = self.agent_outputs(agent, np.reshape(observation, (1, -1)))[0]
            discrete = isinstance(space, gymnasium.spaces.Discrete)
            actions[agent] = int(outputs.argmax() + space.start) if discrete else outputs
        return actions

    @torch.no_grad()
    def agent_outputs(self, agent: str, observations: NDArray[Any]) -> NDArray[np.float32]:
        """Logits, or Box actions in the env's units."""
        module = self._module(agent)
        if observations.shape[1:] != module.observation_space.shape:
            raise UserError(
                f"the checkpoint takes {module.observation_space} for {agent}, and the env gives "
                f"{observations.shape[1]} numbers"
            )
        batch = {Columns.OBS: torch.tensor(observations, dtype=torch.float32)}
        inputs = module.forward_inference(batch)[Columns.ACTION_DIST_INPUTS]
        if isinstance(module.action_space, gymnasium.spaces.Discrete):
            return inputs.numpy()
        distribution = module.get_inference_action_dist_cls().from_logits(inputs)
        actions, space = distribution.to_deterministic().sample().numpy(), module.action_space
        if self.normalised_actions:
            actions = unsquash_action(actions, space)
        return np.clip(actions, space.low, space.high).astype(np.float32)

    def _module(self, agent: str) -> Any:
        only = len(self.modules) == 1
        return (
            next(iter(self.modules.values())) if only else self.modules[self.mapping(agent, None)]
        )
