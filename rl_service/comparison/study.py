"""A study's file, and the runs that it stands for."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from policies.settings import Strict
from rl_service.comparison.stock_ppo import as_stock_ppo
from rl_service.config import Config, load_config
from rl_service.config.documents import assigned
from rl_service.config.loading import Overrides, anchored_code, as_assignments, read_document
from rl_service.config.problems import suggestion, validated
from rl_service.errors import UserError
from rl_service.storage import Folder

Base = str | dict[str, Any]
Source = str | os.PathLike[str] | Mapping[str, Any]
OTHER_VARIANT = "variant:"
ITSELF = "itself"  # as an opponent: the other teams of the policy that is scored
CURVE_MEAN, CURVE_FALL = "mean of the curve", "largest fall of the curve"
CROSS_PLAY_AS = "cross-play as "
_SET_WHOLE = ("opponents", "ramp")
_SCALED = ("env_steps", "anneal_steps", "every_steps", "minutes")


class Judging(Strict):
    """How each run is scored, as by `evaluate`."""

    stage: str | None = Field(None, description="Score its last policy, and not the kept one.")
    episodes: PositiveInt | None = Field(None, description="Default: 1,000; 100 in a Python env.")
    opponent: str | None = Field(None, description="Default: the strongest script.")
    team: str | None = Field(None, description="Default: the policy's first.")
    set: dict[str, Any] = Field({}, description="Dotted keys of the env's settings.")


class Measure(Judging):
    """A further figure for every run. What it leaves out is as in the run's `evaluation`."""

    metric: Literal["win_rate", "mean_return", "mean_length"] | None = Field(
        None, description="Default: the study's."
    )


class Variant(Strict):
    name: str = Field(pattern=r"^\w[^\x00-\x1f]*$", max_length=80, description="As shown.")
    base: Base | None = Field(None, description="Default: the study's.")
    set: dict[str, Any] = Field({}, description="Dotted config keys, after the study's.")
    set_by_seed: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(
        {}, description="Likewise, with a list of values that the seeds take in turn."
    )
    stock_ppo: dict[str, Any] | None = Field(
        None, description="Train RLlib's own PPO instead, with these `training` arguments."
    )
    evaluation: Judging = Field(Judging(), description="What differs from the study's.")


class Study(Strict):
    base: Base | None = Field(None, description="A preset, a config file, or a config.")
    set: dict[str, Any] = Field({}, description="Dotted config keys, for every variant.")
    variants: list[Variant] = Field(min_length=1, description="The first is the reference.")
    seeds: Annotated[int, Field(ge=1, le=1000)] = Field(5, description="Runs of each variant.")
    first_seed: NonNegativeInt = Field(0, description="The others follow it.")
    env_steps: PositiveInt | None = Field(None, description="Each run's. Default: its config's.")
    curve_points: PositiveInt = Field(20, description="Validations within `env_steps`.")
    metric: Literal["win_rate", "mean_return"] | None = Field(
        None, description="Default: the win rate where the env has outcomes."
    )
    threshold: float | None = Field(None, description="Report steps and seconds to reach this.")
    evaluation: Judging = Judging()
    measures: dict[str, Measure] = Field({}, description="By the name that the report shows.")
    cross_play_episodes: PositiveInt | None = Field(
        None, description="For each pair of variants, shared out among the seeds."
    )
    keep_checkpoints: bool = Field(False, description="Of finished runs. They hold the replay.")

    @model_validator(mode="after")
    def _variants_are_whole(self) -> Self:
        for name in self.measures:
            if name in (CURVE_MEAN, CURVE_FALL) or name.startswith(CROSS_PLAY_AS):
                raise ValueError(f"the report makes the measure {name!r} itself; rename yours")
        seen: dict[str, str] = {}
        for each in self.variants:
            if slug(each.name) in seen:
                raise ValueError(
                    f"the variants {seen[slug(each.name)]!r} and {each.name!r} would share a "
                    "folder; rename one"
                )
            seen[slug(each.name)] = each.name
            if not (each.base or self.base):
                raise ValueError(f"variant {each.name!r} has no base, and nor has the study")
            if each.stock_ppo is not None and self.cross_play_episodes:
                raise ValueError("a stock_ppo variant cannot take part in cross-play")
        return self


@dataclass(frozen=True)
class Trial:
    """One variant with one seed."""

    variant: str
    seed: int
    location: str  # of its run
    config: Config
    judging: Judging
    measures: Mapping[str, Judging]
    needs: frozenset[str]  # the locations of the runs that it plays or starts from


def slug(name: str) -> str:
    return re.sub(r"\W+", "-", name).strip("-").lower()


def trial_folder(out: Folder, variant: str, seed: int) -> Folder:
    return out / f"runs/{slug(variant)}-seed-{seed}"


def dotted(changes: Mapping[str, Any]) -> dict[str, Any]:
    """Nested keys mean the same as dotted ones, so they leave the rest of their section alone."""
    found: dict[str, Any] = {}
    for key, value in changes.items():
        if isinstance(value, dict) and value and str(key).rpartition(".")[2] not in _SET_WHOLE:
            found |= {f"{key}.{inner}": each for inner, each in dotted(value).items()}
        else:
            found[str(key)] = value
    return found


def load_study(source: Source, overrides: Overrides = ()) -> Study:
    """`source` is a shipped study's name, a YAML file or a dict."""
    document = dict(source) if isinstance(source, Mapping) else read_document(source, "studies")
    return validated(Study, assigned(document, as_assignments(overrides)))


def plan_trials(study: Study, name: str, out: Folder, home: Path, scale: float) -> list[Trial]:
    """Seed by seed, so that a study that is cut short is even. Files are looked for in `home`."""
    trials = []
    for number in range(study.seeds):
        earlier: dict[str, str] = {}
        for variant in study.variants:
            seed = study.first_seed + number
            location = trial_folder(out, variant.name, seed).location
            try:
                document = _document(study, variant, name, number, home)
                trials.append(_trial(study, variant, _scaled(document, scale), location, earlier))
            except UserError as error:
                raise UserError(f"variant {variant.name!r}: {error}") from None
            earlier[variant.name] = location
    return trials


def _document(study: Study, variant: Variant, name: str, number: int, home: Path) -> dict[str, Any]:
    base = variant.base or study.base
    assert base
    if isinstance(base, str):
        base = load_config(home / base if (home / base).is_file() else base).document()
    ours: dict[str, Any] = {"tracking.experiment": name}
    if study.env_steps:
        ours["budget"] = {"env_steps": study.env_steps}
        ours["validation.every_steps"] = max(study.env_steps // study.curve_points, 1)
    in_turn = {key: values[number % len(values)] for key, values in variant.set_by_seed.items()}
    if "seed" in (*study.set, *variant.set, *in_turn):
        raise UserError("seed: the study chooses it, by `seeds` and `first_seed`")
    labels = {"seed": study.first_seed + number, "tracking.tags.variant": variant.name}
    for changes in (ours, *map(dotted, (study.set, variant.set, in_turn)), labels):
        base = assigned(base, changes)
    budget = validated(Config, base).budget.model_dump(exclude_none=True)  # so that it scales
    return assigned(base, {"budget": budget, **anchored_code(base, home)})


def _trial(
    study: Study, variant: Variant, document: Any, location: str, earlier: Mapping[str, str]
) -> Trial:
    needs = set()

    def resolve(text: str) -> str:
        if not text.startswith(OTHER_VARIANT):
            return text
        other = text.removeprefix(OTHER_VARIANT)
        if other not in earlier:
            hint = suggestion(other, earlier) if earlier else ""
            raise UserError(f"{text}: no variant of that name comes before this one. {hint}")
        needs.add(earlier[other])
        return earlier[other]

    config = load_config(_with_texts(document, resolve))
    if variant.stock_ppo is not None:
        config = as_stock_ppo(config, variant.stock_ppo)

    def judging(*further: Judging) -> Judging:
        stated: dict[str, Any] = {"set": {}}
        for each in (study.evaluation, variant.evaluation, *further):
            own = each.model_dump(exclude_unset=True, exclude={"metric"})
            stated |= {**own, "set": stated["set"] | dotted(each.set)}
        return Judging(**_with_texts(stated, resolve))

    main, measures = judging(), {name: judging(each) for name, each in study.measures.items()}
    return Trial(variant.name, config.seed, location, config, main, measures, frozenset(needs))


def _with_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {_with_texts(key, change): _with_texts(each, change) for key, each in value.items()}
    if isinstance(value, list):
        return [_with_texts(each, change) for each in value]
    return change(value) if isinstance(value, str) else value


def _scaled(value: Any, scale: float, key: str = "") -> Any:
    """Every budget and schedule, `scale` times as long."""
    if isinstance(value, dict) and key != "env_args":
        return {name: _scaled(each, scale, str(name)) for name, each in value.items()}
    if isinstance(value, list):
        return [_scaled(each, scale, key) for each in value]
    last = key.rpartition(".")[2]  # a ramp's keys are dotted
    if last in _SCALED and isinstance(value, int | float) and value:
        return value * scale if last == "minutes" else max(round(value * scale), 1)
    return value
