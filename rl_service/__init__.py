"""Train competing teams of agents on Ray RLlib, track them in MLflow, and explain them."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rl_service import packages

if TYPE_CHECKING:
    from rl_service.cluster import ray_session
    from rl_service.comparison.ablation import ablate
    from rl_service.comparison.comparing import compare
    from rl_service.comparison.cross_play import tournament
    from rl_service.comparison.exploitability import exploit
    from rl_service.config import Config, load_config
    from rl_service.errors import UserError
    from rl_service.evaluation import evaluate
    from rl_service.policy import Policy, load_policy
    from rl_service.rllib.stock import register_envs
    from rl_service.training.launch import train

__all__ = [
    "Config",
    "Policy",
    "UserError",
    "ablate",
    "compare",
    "evaluate",
    "exploit",
    "load_config",
    "load_policy",
    "ray_session",
    "register_envs",
    "tournament",
    "train",
]

# Imported on first use, so that the command line starts without torch or Ray.
_MODULES = {
    "Config": "config",
    "load_config": "config",
    "UserError": "errors",
    "evaluate": "evaluation",
    "tournament": "comparison.cross_play",
    "exploit": "comparison.exploitability",
    "compare": "comparison.comparing",
    "ablate": "comparison.ablation",
    "Policy": "policy",
    "load_policy": "policy",
    "ray_session": "cluster",
    "register_envs": "rllib.stock",
    "train": "training.launch",
}

packages.pin_if_asked()


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'rl_service' has no attribute {name!r}")
    packages.refuse_clashes()
    return getattr(import_module(f"rl_service.{_MODULES[name]}"), name)
