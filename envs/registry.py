"""The built-in scenarios. Reading their settings imports no numba, so config errors are quick.

A scenario is a package with `settings.Settings` (a pydantic model) and `game.create(settings,
worlds)`.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from envs.errors import EnvError

if TYPE_CHECKING:
    from pydantic import BaseModel

    from envs.game import Game

SCENARIOS = {
    "teaming": "envs.teaming",
    "dogfight": "envs.dogfight",
    "defence": "envs.defence",
    "penetration": "envs.penetration",
    "swarm": "envs.swarm",
    "swarm-mixed": "envs.swarm_mixed",
}


def settings_class(name: str) -> type[BaseModel]:
    if name not in SCENARIOS:
        raise EnvError(f"there is no scenario {name!r}; there are {', '.join(SCENARIOS)}")
    return import_module(f"{SCENARIOS[name]}.settings").Settings


def scenario(name: str, worlds: int = 1, **settings: Any) -> Game:
    checked = settings_class(name)(**settings)
    return import_module(f"{SCENARIOS[name]}.game").create(checked, worlds)
