"""An algorithm's settings. Its name only chooses their defaults. Imports no torch."""

from __future__ import annotations

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

_DDPG = {"twin_critics": False, "target_noise": 0.0, "policy_delay": 1}
ALGORITHMS: dict[str, dict[str, Any]] = {
    "iddpg": {**_DDPG, "centralised": False},
    "ilddpg": {**_DDPG, "centralised": False, "imitation": {}},
    "maddpg": _DDPG,
    "matd3": {},
    "per_matd3": {"prioritised": True},
    "ma2iddpg": {**_DDPG, "centralised": False, "critic": "team"},
    "dqn": {},
    "double_dqn": {"double": True},
    "dueling_dqn": {"dueling": True},
    "dddqn": {"double": True, "dueling": True},
}
AlgorithmName = Literal[
    "iddpg", "ilddpg", "maddpg", "matd3", "per_matd3", "ma2iddpg",
    "dqn", "double_dqn", "dueling_dqn", "dddqn",
]  # fmt: skip


def _by_name(setting: str, otherwise: Any, description: str) -> Any:
    """A default that follows the algorithm's name, and so never counts as the user's choice."""

    def default(known: dict[str, Any]) -> Any:
        return ALGORITHMS.get(known.get("name", ""), {}).get(setting, otherwise)

    return Field(default_factory=default, validate_default=True, description=description)


def _plain_name(value: Any) -> Any:
    return value.lower().replace("-", "_") if isinstance(value, str) else value


def _one_or_two(value: Any) -> Any:
    return (value, value) if isinstance(value, int | float) else value


def _ordered(bounds: tuple[float, float]) -> tuple[float, float]:
    if bounds[0] > bounds[1]:
        raise ValueError("the smaller number comes first")
    return bounds


Fraction = Annotated[float, Field(ge=0, le=1)]
_ONE_NUMBER_OR_A_RANGE = (BeforeValidator(_one_or_two), AfterValidator(_ordered))


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Imitation(Strict):
    expert: str | None = Field(
        None, description="A script, a run, or `path.py:factory`. Default: the strongest script."
    )
    env_steps: NonNegativeInt = Field(50_000, description="How long the imitation lasts.")
    share: Fraction = Field(0.5, description="The share of those episodes that the expert flies.")
    cloning: bool = Field(True, description="Copy its actions. If not, it only adds experience.")
    weight_after: NonNegativeFloat = Field(0.0, description="Of the copying loss afterwards.")


class LearnerSettings(Strict):
    """What may differ from team to team."""

    name: Annotated[AlgorithmName, BeforeValidator(_plain_name)] = Field(
        "matd3", description="Chooses the defaults of the rest."
    )

    hidden: list[PositiveInt] = Field([128, 128], min_length=1, description="Layer widths.")
    share_weights: bool = Field(False, description="One network for a team, told who it is.")
    normalise: bool | None = Field(
        None, description="Standardise observations. Default: unless the env says that they are."
    )
    without_features: list[str] = Field([], description="Features that no network is given.")
    network: str | None = Field(None, description="Your own network, as `path.py:factory`.")
    learner: str | None = Field(None, description="Your own learner, as `path.py:Class`.")
    options: dict[str, Any] = Field({}, description="Free settings for your own learner.")

    batch_size: PositiveInt = Field(256, description="Transitions in a gradient step.")
    gamma: Fraction = Field(0.99, description="The discount.")
    n_step: PositiveInt = Field(3, description="Rewards summed before bootstrapping.")
    learning_rate: PositiveFloat = Field(1e-3, description="Of critics and Q-networks.")
    actor_learning_rate: PositiveFloat | None = Field(None, description="Default: half of that.")
    anneal_steps: PositiveInt | None = Field(
        None, description="Env steps over which the learning rates fall to a twentieth."
    )
    tau: Annotated[float, Field(gt=0, le=1)] = Field(0.01, description="Target tracking rate.")
    reward_scale: PositiveFloat | None = Field(
        None, description="Multiplies rewards. Default: one over their root mean square."
    )
    precision: Literal["auto", "fp32", "bf16"] = Field(
        "auto", description="Of hidden layers. Auto: bf16 from width 256, on a CPU that has it."
    )

    centralised: bool = _by_name("centralised", True, "Critics see every learning agent.")
    critic: Literal["per_agent", "team"] = _by_name(
        "critic", "per_agent", "Learn each agent's own reward, or the team's mean."
    )
    twin_critics: bool = _by_name(
        "twin_critics", True, "Bootstrap from the smaller of two critics."
    )
    target_noise: NonNegativeFloat = _by_name("target_noise", 0.1, "Smooths the target action.")
    target_noise_clip: NonNegativeFloat = Field(0.3, description="Bounds that noise.")
    policy_delay: PositiveInt = _by_name("policy_delay", 2, "Critic steps for each actor step.")
    saturation_penalty: NonNegativeFloat = Field(
        1e-3, description="On the actor's squared outputs, before tanh or softmax."
    )
    double: bool = _by_name(
        "double", False, "Q-learning: the online network picks the next action."
    )
    dueling: bool = _by_name("dueling", False, "Q-learning: value and advantage heads.")

    prioritised: bool = _by_name("prioritised", False, "Sample by TD error.")
    priority_alpha: Fraction = Field(0.6, description="The exponent of priorities.")
    priority_beta: Fraction = Field(0.5, description="The exponent of importance weights.")
    priority_sampling: Literal["joint", "per_agent"] = Field(
        "joint", description="One batch by the mean priority, or one for each agent."
    )

    noise: Annotated[tuple[NonNegativeFloat, NonNegativeFloat], *_ONE_NUMBER_OR_A_RANGE] = Field(
        (0.1, 0.4), description="On Box actions scaled to ±1. Each episode draws from the range."
    )
    noise_correlation: Annotated[float, Field(ge=0, lt=1)] = Field(
        0.5, description="Of the noise from one step to the next."
    )
    epsilon: Annotated[tuple[Fraction, Fraction], *_ONE_NUMBER_OR_A_RANGE] = Field(
        (0.02, 0.3), description="The chance of a random discrete action, drawn likewise."
    )
    box_epsilon: Fraction = Field(0.0, description="The chance of a random Box action.")
    imitation: Imitation | None = _by_name("imitation", None, "Start by imitating an expert.")

    @model_validator(mode="after")
    def _fits_family(self) -> Self:
        if (self.double or self.dueling) and not self.is_q_learning:
            raise ValueError(f"double and dueling are for the DQN family, not for {self.name}")
        return self

    @property
    def is_q_learning(self) -> bool:
        return self.name.endswith("dqn")
