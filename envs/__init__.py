"""Simulation: the batch interface, the scenarios, and adapters to and from PettingZoo."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from envs.pettingzoo_env import PettingZooEnv


def parallel_env(
    name: str,
    *,
    render_mode: str | None = None,
    reward_weights: Mapping[str, float] | None = None,
    **settings: Any,
) -> PettingZooEnv:
    """A built-in scenario as a PettingZoo `ParallelEnv`.

    `reward_weights` changes the weights of the reward parts that it names.
    """
    # Imported here, so that `import envs` loads neither NumPy nor numba.
    from pydantic import ValidationError

    from envs.errors import EnvError
    from envs.pettingzoo_env import PettingZooEnv
    from envs.registry import scenario

    try:
        game = scenario(name, worlds=1, **settings)
    except ValidationError as error:
        faults = (
            f"{'.'.join(map(str, fault['loc'])) or 'settings'}: {fault['msg']}"
            for fault in error.errors()
        )
        raise EnvError(f"bad settings for {name}: {'; '.join(faults)}") from None
    return PettingZooEnv(game, render_mode=render_mode, reward_weights=reward_weights)
