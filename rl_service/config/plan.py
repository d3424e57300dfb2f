"""A config's stages, one by one: ramps and self-play unrolled, and top-level settings merged in."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from envs.registry import SCENARIOS, settings_class
from policies.settings import LearnerSettings
from rl_service.config.documents import assigned, merged
from rl_service.config.problems import suggestion, validated
from rl_service.config.schema import Algorithm, Budget, Config, EnvChoice, Stage
from rl_service.errors import UserError

# Opponents that stand for this run's own snapshots of the other side.
LATEST, SNAPSHOTS, PRIORITISED = "latest", "snapshots", "prioritised"
POOLS = {"alternate": LATEST, "uniform": SNAPSHOTS, "prioritised": PRIORITISED}


@dataclass(frozen=True)
class PlannedStage:
    index: int
    stage: Stage  # with `learn` and `opponents` filled in from the top level
    env: EnvChoice
    algorithm: Algorithm
    is_round: bool = False  # of self-play, where an opponent serves only the side that it fits
    is_passing: bool = False  # a step of a ramp other than the last, which joins no pool
    is_unrolled: bool = False  # from a ramp or from self-play

    @property
    def name(self) -> str:
        return self.stage.name


def plan_stages(config: Config) -> list[PlannedStage]:
    """Also checks everything that can be checked without building the env."""
    base = env_choice(config)
    check_env(base)
    planned: list[PlannedStage] = []
    for number, written in enumerate(config.stages or [Stage(name="main")]):
        place = f"stages.{number}." if config.stages else ""
        steps = list(_unrolled(written, place))
        for stage in steps:
            changes = {"env_args": stage.env_args, "rewards": stage.rewards}
            env = EnvChoice(**merged(base.model_dump(), changes))
            check_env(env, place)
            stated = merged(config.algorithm.model_dump(exclude_unset=True), stage.algorithm)
            algorithm = validated(Algorithm, stated, f"{place}algorithm")
            for team in algorithm.teams:
                team_settings(algorithm, team, place=place)
            inherited = {
                "learn": stage.learn or config.learn,
                "opponents": stage.opponents or config.opponents,
            }
            planned.append(
                PlannedStage(
                    len(planned),
                    stage.model_copy(update=inherited),
                    env,
                    algorithm,
                    is_round=bool(written.self_play),
                    is_passing=bool(written.ramp) and stage is not steps[-1],
                    is_unrolled=bool(written.ramp or written.self_play),
                )
            )
    _check_endings(config, planned)
    return planned


def env_choice(config: Config) -> EnvChoice:
    return EnvChoice(**config.model_dump(include=set(EnvChoice.model_fields)))


def team_settings(
    algorithm: Algorithm, team: str, *, default_name: str = "matd3", place: str = ""
) -> LearnerSettings:
    shared = algorithm.model_dump(include=set(LearnerSettings.model_fields), exclude_unset=True)
    stated = {"name": default_name, **merged(shared, algorithm.teams.get(team, {}))}
    return validated(LearnerSettings, stated, f"{place}algorithm.teams.{team}")


def changed_env(stored: dict[str, Any], changes: Mapping[str, Any], place: str = "") -> EnvChoice:
    choice = validated(EnvChoice, assigned(stored, changes))
    check_env(choice, place)
    return choice


def check_env(choice: EnvChoice, place: str = "") -> None:
    if choice.env in SCENARIOS:
        validated(settings_class(choice.env), choice.env_args, f"{place}env_args")
        if choice.teams:
            raise UserError(f"teams: {choice.env} has its own teams")
    elif ":" not in choice.env and not choice.env.rpartition("-v")[2].isdecimal():
        raise UserError(
            f"env: there is no scenario {choice.env!r}. {suggestion(choice.env, SCENARIOS)} "
            "Name another env as package.module:factory, path/to/file.py:factory, or by its "
            "Gymnasium id."
        )


def _unrolled(stage: Stage, place: str) -> Iterator[Stage]:
    document = stage.model_dump(exclude_unset=True, exclude={"ramp", "self_play"})
    if stage.ramp:
        variants = (
            {**dict(zip(stage.ramp, values, strict=True)), "name": f"{stage.name} {values[0]}"}
            for values in zip(*stage.ramp.values(), strict=True)
        )
    elif stage.self_play:
        variants = _rounds(stage)  # type: ignore[assignment]
    else:
        yield stage
        return
    for index, changes in enumerate(variants):
        once: dict[str, Any] = {"copy_weights": {}} if index else {}
        yield validated(Stage, assigned(document, {**changes, **once}), place.rstrip("."))


def _rounds(stage: Stage) -> Iterator[dict[str, Any]]:
    play = stage.self_play
    assert play
    scripts = stage.opponents or {}
    share = play.script_share if scripts else 0.0
    mix = {name: share * weight / sum(scripts.values()) for name, weight in scripts.items()}
    mix[POOLS[play.kind]] = 1 - share
    for index in range(play.rounds):
        team = play.order[index % len(play.order)]
        yield {
            "name": f"{stage.name} {index + 1} {team}",
            "learn": [team],
            "opponents": {name: weight for name, weight in mix.items() if weight},
            "budget": play.budgets.get(team, stage.budget).model_dump(),
        }


def _check_endings(config: Config, planned: list[PlannedStage]) -> None:
    for each in planned:
        open_ended = each.stage.budget == Budget() and not each.stage.promote
        if open_ended and each is not planned[-1]:
            raise UserError(f"stage {each.name!r} never ends: give it a budget or a promote rule")
        if open_ended and config.budget == Budget():
            raise UserError("budget: the run never ends; set env_steps or minutes")
