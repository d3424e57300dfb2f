"""Calling a user's factory, and showing whatever env it returns as a ParallelEnv."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils.conversions import aec_to_parallel

from envs.errors import EnvError

SOLE_AGENT = "agent"


def parameters_of(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(function).parameters
    except ValueError:  # compiled code need not have a signature
        return {}


def call_factory(factory: Callable[..., Any], arguments: Mapping[str, Any], name: str) -> Any:
    """A mistake in the arguments becomes an EnvError. Any other exception is the env's own."""
    named = {
        key: parameter
        for key, parameter in parameters_of(factory).items()
        if parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
    }
    try:
        return factory(**arguments)
    except TypeError as error:
        # Factories such as mpe2's pass **kwargs on, so only the call can tell what they accept.
        unknown = re.search(r"unexpected keyword argument '([^']*)'", str(error))
        if unknown and unknown[1] in arguments:
            offered = ", ".join(key for key in named if key != "worlds")
            hint = f"; it takes {offered}" if offered else ""
            raise EnvError(f"the env {name} has no argument {unknown[1]!r}{hint}") from None
        for key, parameter in named.items():
            if parameter.default is parameter.empty and key not in arguments:
                raise EnvError(f"the env {name} needs the argument {key!r} in env_args") from None
        raise


def as_parallel_env(env: Any, name: str) -> Any:
    if isinstance(env, gymnasium.Env):
        return SoleAgent(env)
    if isinstance(env, AECEnv):
        if not getattr(env, "metadata", {}).get("is_parallelizable"):
            raise EnvError(
                f"the env {name} is turn-based (an AECEnv), and training needs agents that act "
                "together. If it changes only once all have acted, set "
                "metadata['is_parallelizable'] = True"
            )
        env = aec_to_parallel(env)
    elif not (isinstance(env, ParallelEnv) or hasattr(env, "possible_agents")):
        raise EnvError(
            f"{name} returned {type(env).__name__}, which is not a PettingZoo ParallelEnv, a "
            "Gymnasium Env or an envs.game.Game"
        )
    if not len(getattr(env, "possible_agents", ())):
        raise EnvError(f"the env {name} must list every agent in possible_agents when it is made")
    return env


class SoleAgent(ParallelEnv):
    """A Gymnasium env as a ParallelEnv with one agent."""

    def __init__(self, env: gymnasium.Env[Any, Any]) -> None:
        self.env = env
        self.metadata = env.metadata
        self.possible_agents = [SOLE_AGENT]

    @property
    def unwrapped(self) -> Any:
        return self.env.unwrapped

    def observation_space(self, agent: str) -> Any:
        return getattr(self.env, "observation_space", None)

    def action_space(self, agent: str) -> Any:
        return getattr(self.env, "action_space", None)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        self.agents = [SOLE_AGENT]
        return _by_agent(self.env.reset(seed=seed, **({"options": options} if options else {})))

    def step(self, actions: dict[str, Any]) -> Any:
        return _by_agent(self.env.step(actions[SOLE_AGENT]))

    def close(self) -> None:
        self.env.close()


def _by_agent(returned: Any) -> Any:
    """Anything but a tuple passes as it is, for the caller to refuse."""
    if not isinstance(returned, tuple):
        return returned
    return tuple([{SOLE_AGENT: value} for value in returned])
