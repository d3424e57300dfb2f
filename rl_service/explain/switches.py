"""Cuts an episode into what each unit was doing: manoeuvres, or without a track, its actions."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from envs.game import Floats
from envs.spec import BoxAction, DiscreteAction
from explainers.attribution.result import Doubles
from explainers.manoeuvres import recognise
from explainers.tracks import Segment, Track
from rl_service.episodes import Episode

LARGE_MOVE = 0.25  # of an action's range
NEUTRAL = "neutral"


def action_ranges(action: BoxAction) -> Doubles:
    ranges = np.subtract(action.high, action.low, dtype=np.float64)
    return np.where(ranges > 0, ranges, 1.0)


class ActionRecogniser:
    """Names what an agent does from its actions alone.

    A Box action is named after the number furthest from neutral. The name changes only once the
    action has also moved far, so that an action near a boundary does not flicker.
    """

    def __init__(self, action: BoxAction | DiscreteAction) -> None:
        self._action = action
        self._label = ""
        self._anchor = np.zeros(action.size)

    def update(self, taken: Floats) -> str:
        action = self._action
        if action.kind == "discrete":
            return action.names[int(taken[0])]
        offset = (taken - np.array(action.neutral)) / action_ranges(action)
        furthest = abs(offset).argmax()
        label = f"{'high' if offset[furthest] > 0 else 'low'} {action.names[furthest]}"
        label = label if abs(offset[furthest]) >= LARGE_MOVE / 2 else NEUTRAL
        moved = abs(offset - self._anchor).max() >= LARGE_MOVE
        if not self._label or (moved and label != self._label):
            self._label, self._anchor = label, offset
        return self._label


def tracks(episode: Episode) -> list[Track]:
    """Of the scene's units, each up to where it was lost."""
    scene = episode.recording.spec.scene
    if scene is None:
        return []
    poses = episode.poses
    time_s = np.arange(len(episode.steps)) * scene.step_s
    ends = [last + 1 for last in episode.last_steps]
    return [
        Track(unit.name, time_s[:end], poses.position_m[:end, index])
        for index, (unit, end) in enumerate(zip(scene.units, ends, strict=True))
    ]


def timelines(episode: Episode) -> dict[str, list[Segment]]:
    """For every unit and every agent of the policy. Segments count the episode's steps."""
    spec = episode.recording.spec
    flat = bool(spec.scene and spec.scene.flat)
    found = {track.name: recognise(track, flat=flat).segments for track in tracks(episode)}
    for team in episode.recording.teams:
        for index, agent in enumerate(spec.team(team).agents):
            if agent.name not in found:
                found[agent.name] = list(_action_segments(episode, team, index))
    return found


def _action_segments(episode: Episode, team: str, index: int) -> Iterator[Segment]:
    spec = episode.recording.spec
    step_s = spec.scene.step_s if spec.scene else 1.0
    steps = episode.acting_steps(team, index)
    recogniser = ActionRecogniser(spec.team(team).agents[index].action)
    labels = np.array([recogniser.update(each) for each in episode.actions(team, index)[steps]])
    if not len(steps):
        return
    firsts = [0, *np.flatnonzero(labels[1:] != labels[:-1]) + 1]
    bounds = [*steps[firsts].tolist(), int(steps[-1]) + 1]
    for label, (start, end) in zip(labels[firsts].tolist(), pairwise(bounds), strict=True):
        yield Segment(start, end, start * step_s, end * step_s, label, 1.0)
