"""An agent's observation, cut into the things that an explanation names."""

from __future__ import annotations

import difflib
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np

from envs.spec import AgentSpec, Feature, Part
from explainers.attribution import Grouping
from rl_service.episodes.layout import part_name, parts_of
from rl_service.errors import UserError
from rl_service.explain.settings import Settings

LAST_ACTION = "last_action"
MOST_INPUTS = 256  # beyond this, neighbours are joined, or the regression would cost too much
MOST_CHANNELS_APART = 6
PATCHES = (
    ("top left", "top", "top right"),
    ("left", "centre", "right"),
    ("bottom left", "bottom", "bottom right"),
)


@dataclass(frozen=True)
class Input:
    """One feature, or several numbers that move together."""

    name: str
    phrase: str
    places: tuple[int, ...]  # in the flat observation
    features: tuple[Feature, ...]  # none for a patch of an image
    is_own_action: bool = False

    @property
    def feature(self) -> Feature | None:
        return self.features[0] if len(self.features) == len(self.places) == 1 else None

    def matches(self, pattern: str) -> bool:
        if pattern == LAST_ACTION and any(each.is_last_action for each in self.features):
            return True
        return pattern == self.name or fnmatchcase(self.name, pattern)


class Inputs:
    """`explained` leaves out what is held; `grouping` has it as one last group."""

    def __init__(self, agent: AgentSpec, settings: Settings) -> None:
        self.held: list[int] = []
        alone = []
        groups: defaultdict[tuple[str, str], list[Input]] = defaultdict(list)
        for single in _singles(agent):
            if any(map(single.matches, settings.hold)):
                self.held += single.places
            elif group := _group(single, settings):
                groups[group].append(single)
            else:
                alone.append(single)
        joined = [_joined(name, phrase, members) for (name, phrase), members in groups.items()]
        self.explained = joined + _at_most(alone)
        group_of = np.full(agent.observation.size, len(self.explained), np.intp)
        for number, each in enumerate(self.explained):
            group_of[list(each.places)] = number
        self.grouping = Grouping((*(each.name for each in self.explained), "held"), group_of)


def check_patterns(agents: Iterable[AgentSpec], settings: Settings) -> None:
    singles = [single for agent in agents for single in _singles(agent)]
    for pattern in (
        *settings.hold,
        *(each for group in settings.groups.values() for each in group),
    ):
        if not any(single.matches(pattern) for single in singles):
            names = list(dict.fromkeys(single.name for single in singles))
            nearest = ", ".join(difflib.get_close_matches(pattern, names, cutoff=0))
            raise UserError(f"no feature matches {pattern!r}; the nearest are {nearest}")
    if all(any(map(single.matches, settings.hold)) for single in singles):
        raise UserError("every feature is held, so nothing is left to explain")


def _singles(agent: AgentSpec) -> Iterator[Input]:
    for part, place, features in parts_of(agent.observation):
        places = range(place.start, place.stop)
        if part.kind == "image":
            yield from _patches(part, places)
        elif part.kind == "one_hot":  # a mix of two one-hot vectors is not an observation
            yield Input(part_name(part), part_name(part), tuple(places), features)
        else:
            for index, feature in zip(places, features, strict=True):
                own = feature.is_last_action and feature.subject in ("", agent.name)
                yield Input(feature.name, feature.phrase or feature.name, (index,), (feature,), own)


def _patches(part: Part, places: range) -> Iterator[Input]:
    pixels = np.reshape(places, part.shape)
    image = part_name(part)
    layers = {image: pixels}
    if 1 < pixels.shape[2] <= MOST_CHANNELS_APART:
        layers = {f"{image} channel {k}": pixels[:, :, k] for k in range(pixels.shape[2])}
    for layer, plane in layers.items():
        for names, band in zip(PATCHES, np.array_split(plane, 3), strict=True):
            for name, patch in zip(names, np.array_split(band, 3, axis=1), strict=True):
                if patch.size:
                    members = tuple(patch.ravel().tolist())
                    yield Input(f"{layer}, {name}", f"the {name} of {layer}", members, ())


def _group(single: Input, settings: Settings) -> tuple[str, str] | None:
    """The name and phrase of the group that it joins."""
    for name, patterns in settings.groups.items():
        if any(map(single.matches, patterns)):
            return name, name
    if settings.group_by == "feature" or not single.feature or not single.feature.subject:
        return None
    subject = single.feature.subject
    if single.feature.is_last_action:
        return f"{subject}_{LAST_ACTION}", f"the last action of {subject}"
    return subject, f"the state of {subject}"


def _joined(name: str, phrase: str, members: list[Input]) -> Input:
    return Input(
        name,
        phrase,
        tuple(place for member in members for place in member.places),
        tuple(feature for member in members for feature in member.features),
        all(member.is_own_action for member in members),
    )


def _at_most(inputs: list[Input]) -> list[Input]:
    if len(inputs) <= MOST_INPUTS:
        return inputs
    size = math.ceil(len(inputs) / MOST_INPUTS)
    blocks = [inputs[start : start + size] for start in range(0, len(inputs), size)]
    names = [f"{block[0].name} to {block[-1].name}" for block in blocks]
    return [_joined(name, name, block) for name, block in zip(names, blocks, strict=True)]
