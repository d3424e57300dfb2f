"""All that learning needs to know of a game: sizes, bounds and names."""

from __future__ import annotations

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Image:
    """A stretch of a flat vector that is a (height, width, channels) picture."""

    offset: int
    shape: tuple[int, int, int]

    @property
    def end(self) -> int:
        return self.offset + self.shape[0] * self.shape[1] * self.shape[2]


@dataclass(frozen=True)
class Inputs:
    """A flat vector that a network takes."""

    size: int
    images: tuple[Image, ...] = ()

    def __add__(self, other: Inputs) -> Inputs:
        moved = (replace(image, offset=image.offset + self.size) for image in other.images)
        return Inputs(self.size + other.size, (*self.images, *moved))

    def only(self, places: list[int]) -> Inputs:
        """`places` are in order, and hold every image whole."""
        moved = (replace(image, offset=places.index(image.offset)) for image in self.images)
        return Inputs(len(places), tuple(moved))


@dataclass(frozen=True)
class AgentShape:
    """`choices` is zero for a Box action, and the bounds are empty for a discrete one."""

    name: str
    features: dict[str, int]  # name -> place in the flat observation
    choices: int = 0
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()
    neutral: tuple[float, ...] = ()

    @property
    def width(self) -> int:
        return self.choices or len(self.low)


@dataclass(frozen=True)
class TeamShape:
    name: str
    agents: tuple[AgentShape, ...]
    observation: Inputs
    views: int  # one if all agents see the same, else one each
    masked: bool = False
    normalised: bool = False

    @property
    def width(self) -> int:
        """Of the networks' actions: Box dimensions, or one number for each choice."""
        return max(agent.width for agent in self.agents)


@dataclass(frozen=True)
class GameShape:
    """The teams that learn. Arrays with an agent axis list them in this order."""

    teams: tuple[TeamShape, ...]
    state_size: int = 0
    reward_parts: int = 1

    @property
    def agents(self) -> int:
        return sum(len(team.agents) for team in self.teams)

    @property
    def joint(self) -> Inputs:
        """What a centralised critic sees: every view, the global state, and who is alive."""
        views = (team.observation for team in self.teams for _ in range(team.views))
        return sum(views, Inputs(0)) + Inputs(self.state_size + self.agents)

    def columns(self, team: TeamShape) -> slice:
        start = sum(len(each.agents) for each in self.teams[: self.teams.index(team)])
        return slice(start, start + len(team.agents))
