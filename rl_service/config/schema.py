"""Every config key. Imports neither torch nor Ray, so that mistakes are reported at once."""

from __future__ import annotations

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from policies.settings import Fraction, LearnerSettings, Strict


def _as_weights(value: Any) -> Any:
    names = [value] if isinstance(value, str) else value
    return dict.fromkeys(map(str, names), 1.0) if isinstance(names, list) else names


def _not_empty(value: Any) -> Any:
    if not value:
        raise ValueError("name at least one")
    return value


Mix = Annotated[dict[str, PositiveFloat], BeforeValidator(_as_weights), AfterValidator(_not_empty)]
Names = Annotated[
    list[str],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
    AfterValidator(_not_empty),
]


class EnvChoice(Strict):
    """Which game is played. A saved policy carries this."""

    env: str = Field(
        description="A scenario, `package.module:factory`, `file.py:factory` or a Gymnasium id."
    )
    env_args: dict[str, Any] = Field({}, description="A scenario's settings, or the factory's.")
    teams: dict[str, Names] | None = Field(
        None, description="An outside env's agents, by team. Default: by the prefix of their names."
    )
    frames: PositiveInt = Field(1, description="How many recent observations an agent sees.")
    rewards: dict[str, float] = Field({}, description="Weights of the env's reward parts.")


class Algorithm(LearnerSettings):
    steps_per_update: PositiveFloat = Field(4, description="Env steps for each gradient step.")
    warmup_steps: NonNegativeInt = Field(1000, description="In the replay before learning starts.")
    random_warmup: bool = Field(True, description="New networks act at random until then.")
    teams: dict[str, dict[str, Any]] = Field({}, description="Settings that differ for a team.")


class Replay(Strict):
    capacity: PositiveInt | None = Field(
        None, description="Transitions kept. Default: a million, or what fits 15% of memory."
    )
    remix_rewards: bool = Field(
        False, description="Store reward parts apart, so that kept replay follows new weights."
    )


class Collection(Strict):
    worlds: PositiveInt | None = Field(
        None,
        description="In each runner. Default: 2 × steps_per_update, 8 to 256 (32 in a Python env).",
    )
    fragment_steps: PositiveInt | None = Field(
        None, description="Steps of each world in one delivery. Default: enough for 16 updates."
    )
    max_weight_lag: PositiveInt | None = Field(
        None,
        description="Updates that a runner's weights may be behind. Default: 4 deliveries each.",
    )


class Budget(Strict):
    env_steps: PositiveInt | None = Field(None, description="Stop after this many env steps,")
    minutes: PositiveFloat | None = Field(None, description="or this much training time.")

    def spent(self, env_steps: int, seconds: float) -> float:
        """The share that is used up, by whichever limit is nearer."""
        inf = float("inf")
        return max(env_steps / (self.env_steps or inf), seconds / 60 / (self.minutes or inf))


class Promotion(Strict):
    metric: Literal["win_rate", "mean_return"] = Field("win_rate", description="What to watch.")
    above: float = Field(description="Move on once the metric reaches this.")
    episodes: PositiveInt = Field(200, description="Over this many episodes.")
    measured_on: Literal["training", "validation"] = Field(
        "training", description="The latest noisy episodes, or noise-free ones at each validation."
    )


class SelfPlay(Strict):
    kind: Literal["alternate", "uniform", "prioritised"] = Field(
        "alternate", description="Play the other side's latest snapshot, all, or those that win."
    )
    rounds: Annotated[int, Field(ge=1, le=1000)] = Field(description="One side learns in each.")
    order: Names = Field(description="The teams that learn, in turn.")
    script_share: Fraction = Field(0.25, description="Of episodes, for the stage's `opponents`.")
    budgets: dict[str, Budget] = Field({}, description="A team's own budget for each round.")


class Stage(Strict):
    """What a stage leaves out is as at the top of the config."""

    name: str = Field(min_length=1, description="Shown in progress lines and MLflow.")
    env_args: dict[str, Any] = Field({}, description="Merged over the top-level ones.")
    rewards: dict[str, float] = Field({}, description="Merged likewise.")
    algorithm: dict[str, Any] = Field({}, description="Merged likewise.")
    learn: Names | None = Field(None, description="The teams that learn.")
    opponents: Mix | None = Field(None, description="Who plays the others.")
    budget: Budget = Field(Budget(), description="Move on when this is spent,")
    promote: Promotion | None = Field(None, description="or when this is met.")
    keep_replay: bool = Field(False, description="Start with the previous stage's replay.")
    copy_weights: dict[str, str] = Field({}, description="`{blue: red}` starts blue as red's copy.")
    ramp: dict[str, list[Any]] = Field(
        {}, description="Dotted keys of this stage with lists of values: one stage for each value."
    )
    self_play: SelfPlay | None = Field(None, description="One stage for each round.")

    @model_validator(mode="after")
    def _expands_one_way(self) -> Self:
        lengths = {len(values) for values in self.ramp.values()}
        if len(lengths) > 1 or 0 in lengths:
            raise ValueError("the lists of a ramp must be of one length, and not empty")
        if self.self_play and (self.ramp or self.learn):
            raise ValueError("self_play decides who learns, and goes with neither learn nor ramp")
        return self


class Validation(Strict):
    every_steps: PositiveInt | None = Field(
        None, description="Default: 1,000 updates' worth, or more where episodes are long."
    )
    episodes: PositiveInt | None = Field(None, description="Default: 200; 20 in a Python env.")
    opponents: Mix | None = Field(None, description="Default: the env's opponent, or strongest.")


class Checkpoints(Strict):
    every_seconds: PositiveFloat = Field(120, description="And at the end, and on a signal.")
    keep: PositiveInt = Field(2, description="Older ones are deleted.")


class Resources(Strict):
    env_runners: NonNegativeInt = Field(0, description="Remote runners; 0 collects in the driver.")
    learners: NonNegativeInt = Field(0, description="Remote learners; 0 learns in the driver.")
    gpus: NonNegativeInt = Field(0, description="GPUs in all: none, or one for each learner.")
    threads: PositiveInt = Field(1, description="torch threads of each learner.")

    @model_validator(mode="after")
    def _one_gpu_each(self) -> Self:
        if self.gpus and self.learners and self.gpus != self.learners:
            raise ValueError(f"{self.learners} learners use {self.learners} GPUs or none")
        return self

    def with_gpu_learners(self) -> Resources:
        """A driver in a cluster is given no GPU, so each one needs a remote learner."""
        return self.model_copy(update={"learners": max(self.learners, self.gpus)})


class Tracking(Strict):
    experiment: str | None = Field(None, description="In MLflow. Default: the env's name.")
    tags: dict[str, str] = Field({}, description="Set on the MLflow run.")


class Config(EnvChoice):
    seed: NonNegativeInt = Field(0, description="Decides networks, noise and episodes.")
    learn: Names | None = Field(
        None, description="Default: every team that no script plays; with `opponents`, the first."
    )
    opponents: Mix | None = Field(
        None, description="Scripts, runs or `file.py:factory`, with weights, for the other teams."
    )
    warm_start: str | None = Field(None, description="A run whose policy this one starts from.")
    algorithm: Algorithm = Algorithm()
    replay: Replay = Replay()
    collection: Collection = Collection()
    budget: Budget = Field(
        Budget(env_steps=200_000, minutes=10), description="Default: 200,000 steps or 10 minutes."
    )
    stages: list[Stage] = Field([], description="Default: one, with the settings above.")
    validation: Validation = Validation()
    checkpoints: Checkpoints = Checkpoints()
    resources: Resources = Resources()
    tracking: Tracking = Tracking()

    def document(self) -> dict[str, Any]:
        """What was stated, without defaults: it loads to an equal config."""
        return self.model_dump(mode="json", exclude_unset=True)
