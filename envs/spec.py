"""What a game looks like from outside: its teams, spaces, rewards, outcomes and scene.

These are plain values, so a policy or an episode file can carry them as JSON.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Feature:
    """One observed number. Its physical value is `observed * scale + offset`, in `unit`."""

    name: str
    unit: str = ""
    scale: float = 1.0
    offset: float = 0.0
    subject: str = ""  # the unit that it is about; explanations group by this
    phrase: str = ""  # for sentences, such as "the distance from lead to blue"
    is_last_action: bool = False  # the subject's own previous action
    wraps: bool = False  # an angle, whose change is taken the short way round


@dataclass(frozen=True)
class Part:
    """One leaf of an observation space. Parts lie end to end in the flat observation.

    The flat value is `(raw - offset) / scale`. An image is (height, width, channels), and a
    `one_hot` part has the shape (choices,).
    """

    shape: tuple[int, ...]
    kind: Literal["box", "image", "one_hot"] = "box"
    path: tuple[str | int, ...] = ()  # keys and indices from the whole observation to the leaf
    scale: float = 1.0
    offset: float = 0.0
    channels_first: bool = False  # the raw image is (channels, height, width)

    @property
    def size(self) -> int:
        return math.prod(self.shape)


@dataclass(frozen=True)
class ObservationSpec:
    """An agent's flat observation. `features` names its numbers in order, images left out."""

    parts: tuple[Part, ...]
    features: tuple[Feature, ...]
    mask_key: str | None = None  # where a Dict observation holds the action mask

    @classmethod
    def of(cls, features: list[Feature] | tuple[Feature, ...]) -> ObservationSpec:
        return cls((Part((len(features),)),), tuple(features))

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)


@dataclass(frozen=True)
class BoxAction:
    """Bounded numbers. A network output of zero means `neutral`, and so does doing nothing."""

    names: tuple[str, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]
    neutral: tuple[float, ...]
    shape: tuple[int, ...] | None = None  # of the env's own Box, where that is not flat
    kind: Literal["box"] = "box"

    @property
    def size(self) -> int:
        return len(self.names)


@dataclass(frozen=True)
class DiscreteAction:
    """One of `names`. In an action array it is one number: the index, from zero."""

    names: tuple[str, ...]
    neutral: int = 0
    start: int = 0  # the env's own number for the first choice
    factors: tuple[int, ...] | None = None  # a MultiDiscrete space, numbered in C order
    kind: Literal["discrete"] = "discrete"

    @property
    def size(self) -> int:
        return 1


@dataclass(frozen=True)
class AgentSpec:
    name: str
    observation: ObservationSpec
    action: BoxAction | DiscreteAction


@dataclass(frozen=True)
class TeamSpec:
    """Agents whose arrays are stacked. Shorter observations and actions are padded with zeros."""

    name: str
    agents: tuple[AgentSpec, ...]
    shared_view: bool = False  # all see the same, so it is computed and stored once
    masked: bool = False  # its views carry action masks
    scripts: tuple[str, ...] = ()  # weakest first
    normalised: bool = False  # observations are already of order one

    @property
    def agent_names(self) -> tuple[str, ...]:
        return tuple(agent.name for agent in self.agents)

    @property
    def views(self) -> int:
        return 1 if self.shared_view else len(self.agents)

    @property
    def observation_size(self) -> int:
        return max(agent.observation.size for agent in self.agents)

    @property
    def action_size(self) -> int:
        return max(agent.action.size for agent in self.agents)

    @property
    def action_width(self) -> int:
        """The most Box dimensions or discrete choices of any agent: the width of a mask."""
        return max(len(agent.action.names) for agent in self.agents)


@dataclass(frozen=True)
class Outcome:
    """A way for an episode to end. Ratings count every winner; `win_rate` only `outright` ones."""

    name: str
    winner: str | None = None
    outright: bool = True


@dataclass(frozen=True)
class Unit:
    """Something that leaves a track. A unit that is an agent has the agent's name."""

    name: str
    team: str
    radar_range_m: float = 0.0
    radar_half_angle_rad: float = 0.0


@dataclass(frozen=True)
class Disc:
    """Scenery: a round obstacle or a base."""

    kind: Literal["obstacle", "base"]
    east_m: float
    north_m: float
    radius_m: float


@dataclass(frozen=True)
class Scene:
    """The space that tracks lie in. Corners are (east, north, up); a flat game has up = 0."""

    units: tuple[Unit, ...]
    low_m: tuple[float, float, float]
    high_m: tuple[float, float, float]
    step_s: float
    flat: bool = False


@dataclass(frozen=True)
class GameSpec:
    """Arrays with an agent axis list the agents team by team, in this order."""

    name: str
    teams: tuple[TeamSpec, ...]
    reward_weights: dict[str, float] = field(default_factory=lambda: {"reward": 1.0})
    outcomes: tuple[Outcome, ...] = ()
    scripted: dict[str, str] = field(default_factory=dict)  # team -> the script that plays it
    state_size: int = 0  # of `Game.global_state`; zero where there is none
    scene: Scene | None = None
    outcomes_assumed: bool = False  # an outside env declared none, and may never report any

    @property
    def agents(self) -> tuple[AgentSpec, ...]:
        return tuple(agent for team in self.teams for agent in team.agents)

    def team(self, name: str) -> TeamSpec:
        return {team.name: team for team in self.teams}[name]

    def columns(self, team: str) -> slice:
        """Where a team's agents lie on the agent axis."""
        index = [each.name for each in self.teams].index(team)
        start = sum(len(each.agents) for each in self.teams[:index])
        return slice(start, start + len(self.teams[index].agents))
