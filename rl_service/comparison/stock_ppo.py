"""Trains stock RLlib PPO as a study's variant, with the same budget, validations and summary."""

from __future__ import annotations

import copy
import time
from collections.abc import Mapping
from typing import Any

from ray.rllib.algorithms.ppo import PPO, PPOConfig

from envs.registry import SCENARIOS
from policies.cpu import one_thread
from rl_service.baselines import Baseline
from rl_service.cluster import ray_session
from rl_service.config import Config
from rl_service.config.plan import env_choice
from rl_service.config.schema import Algorithm, Validation
from rl_service.errors import UserError
from rl_service.evaluation import evaluate
from rl_service.games import game_facts
from rl_service.rllib.stock import StockPolicy, register_envs
from rl_service.rllib.workers import Unlogged, own_module
from rl_service.storage import Folder
from rl_service.training.record import CurvePoint, Summary
from rl_service.training.run_folder import RunFolder

OPTION = "stock_ppo"  # in `algorithm.options`, so that the run's config.yaml records its settings
_WORLDS = 16  # so that one forward pass serves many steps
_VALIDATION_EPISODES, _VALIDATION_SEED = 20, 1 << 31  # a seed that no study scores with


class _Unlogged(Unlogged, PPO):
    pass


def as_stock_ppo(config: Config, settings: Mapping[str, Any]) -> Config:
    """Without what only our own training reads."""
    kept = {"env", "env_args", "rewards", "seed", "budget", "tracking"}
    return Config(
        **config.model_dump(include=kept, exclude_unset=True),
        algorithm=Algorithm(options={OPTION: dict(settings)}),
        validation=Validation(every_steps=config.validation.every_steps),
    )


def is_stock_ppo(config: Config) -> bool:
    return OPTION in config.algorithm.options


def ppo_config(config: Config) -> PPOConfig:
    """One policy for each agent that no script plays."""
    if config.env not in SCENARIOS:
        raise UserError(f"{OPTION}: it trains on the built-in scenarios only")
    spec = game_facts(env_choice(config)).spec
    agents = {a for team in spec.teams if team.name not in spec.scripted for a in team.agent_names}
    built = (
        PPOConfig(_Unlogged)
        .environment(config.env, env_config={**config.env_args, "reward_weights": config.rewards})
        .multi_agent(policies=agents, policy_mapping_fn=own_module)
        .env_runners(num_env_runners=0, num_envs_per_env_runner=_WORLDS)
        .debugging(seed=config.seed, log_sys_usage=False)
    )
    try:
        return built.training(**config.algorithm.options[OPTION])
    except (TypeError, ValueError) as error:
        raise UserError(f"{OPTION}: {error}") from None


def train_ppo(config: Config, folder: Folder) -> Baseline:
    """Keeps the policy that validated best. A run that was cut short starts again."""
    run, summary, best = RunFolder(folder), Summary(run=str(folder)), None
    with ray_session(), run.locked(), one_thread():
        run.record(config, run.destination(config))
        register_envs()
        algorithm = ppo_config(config).build_algo()
        try:
            due, over = 0, False
            while not over:
                began = time.monotonic()
                summary.env_steps = int(algorithm.train()["num_env_steps_sampled_lifetime"])
                summary.train_seconds += time.monotonic() - began
                over = config.budget.spent(summary.env_steps, summary.train_seconds) >= 1
                if over or summary.env_steps >= due:
                    due = summary.env_steps + (config.validation.every_steps or 0)
                    best = _validate(_policy_of(algorithm), config, summary) or best
        finally:
            algorithm.stop()
        assert best
        best.save(folder / "policy")
        summary.status = "finished"
        folder.write_json("summary.json", summary.model_dump())
    return best


def _policy_of(algorithm: PPO) -> Baseline:
    modules = copy.deepcopy(dict(algorithm.env_runner.module.items()))
    return Baseline(StockPolicy(modules, own_module, algorithm.config.normalize_actions))


def _validate(policy: Baseline, config: Config, summary: Summary) -> Baseline | None:
    """Adds to the curve, and gives the policy back if it is the best so far."""
    game = env_choice(config).model_dump()
    result = evaluate(policy, episodes=_VALIDATION_EPISODES, seed=_VALIDATION_SEED, overrides=game)
    figures = {"win_rate": result.win_rate or 0.0, "mean_return": result.mean_return}
    point = {"env_steps": summary.env_steps, "seconds": summary.train_seconds, "stage": "main"}
    summary.curve.append(CurvePoint.model_validate(point | figures))
    if summary.validation and tuple(figures.values()) < tuple(summary.validation.values()):
        return None
    summary.validation = figures
    return policy
