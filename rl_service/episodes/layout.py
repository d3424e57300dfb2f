"""One step as a NumPy record, and as a row of named Parquet columns."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from envs.spec import Feature, ObservationSpec, Part, TeamSpec
from rl_service.episodes.episode import Episode, Recording, Steps


class Column(NamedTuple):
    name: str
    field: str
    place: tuple[int | slice, ...]  # into one step's field; a slice makes a column of lists


def step_type(recording: Recording) -> np.dtype[np.void]:
    fields: list[tuple[str, Any, tuple[int, ...]]] = []
    for team in map(recording.spec.team, recording.teams):
        agents = len(team.agents)
        fields += [
            (f"observation/{team.name}", np.float32, (team.views, team.observation_size)),
            (f"action/{team.name}", np.float32, (agents, team.action_size)),
            (f"reward/{team.name}", np.float32, (agents,)),
            (f"alive/{team.name}", bool, (agents,)),
        ]
        if team.masked:
            fields.append((f"mask/{team.name}", bool, (agents, team.action_width)))
    if recording.spec.scene:
        units = len(recording.spec.scene.units)
        fields += [
            ("position_m", np.float64, (units, 3)),
            ("heading_rad", np.float64, (units,)),
            ("climb_rad", np.float64, (units,)),
            ("alive", bool, (units,)),
        ]
    return np.dtype(fields, align=True)


def to_table(episodes: Sequence[Episode]) -> pa.Table:
    recording = episodes[0].recording
    steps = np.concatenate([episode.steps for episode in episodes])
    rows = [len(episode.steps) for episode in episodes]
    owner = np.repeat(np.arange(len(episodes)), rows)
    headers = [episode.header for episode in episodes]
    step = np.concatenate([np.arange(count) for count in rows])
    columns = [
        ("episode_id", pa.array([header.id for header in headers]).take(owner)),
        ("episode", pa.array([header.number for header in headers]).take(owner)),
        ("outcome", pa.array([header.outcome for header in headers], pa.string()).take(owner)),
        ("step", pa.array(step)),
    ]
    if recording.spec.scene:
        columns.append(("time_s", pa.array(step * recording.spec.scene.step_s)))
    for column in _columns(recording):
        values = steps[column.field][:, *column.place]
        array = pa.array(values.ravel())
        if values.ndim > 1:
            array = pa.FixedSizeListArray.from_arrays(array, values.shape[1])
        columns.append((column.name, array))
    names, arrays = zip(*columns, strict=True)
    return pa.table(list(arrays), names=list(names))


def from_table(table: pa.Table, recording: Recording) -> Steps:
    columns = list(_columns(recording))
    # By position, because nothing makes a user's feature names unique.
    if table.column_names[-len(columns) :] != [column.name for column in columns]:
        raise ValueError("its columns are not those of its recording")
    steps = np.zeros(table.num_rows, step_type(recording))
    for column, stored in zip(columns, table.columns[-len(columns) :], strict=True):
        target = steps[column.field][:, *column.place]
        array = stored.combine_chunks()
        array = array.flatten() if target.ndim > 1 else array
        target[...] = array.to_numpy(zero_copy_only=False).reshape(target.shape)
    return steps


def _columns(recording: Recording) -> Iterator[Column]:
    for team in map(recording.spec.team, recording.teams):
        yield from _agent_columns(team)
        for view, agent in enumerate(team.agents[: team.views]):
            viewer = team.name if team.shared_view else agent.name
            for name, place in _observed(agent.observation):
                yield Column(
                    f"observation/{viewer}/{name}", f"observation/{team.name}", (view, place)
                )
    for index, unit in enumerate(recording.spec.scene.units if recording.spec.scene else ()):
        for axis, name in enumerate(["east_m", "north_m", "up_m"]):
            yield Column(f"pose/{unit.name}/{name}", "position_m", (index, axis))
        for name in ["heading_rad", "climb_rad", "alive"]:
            yield Column(f"pose/{unit.name}/{name}", name, (index,))


def _agent_columns(team: TeamSpec) -> Iterator[Column]:
    for index, agent in enumerate(team.agents):
        for kind in ["alive", "reward"]:
            yield Column(f"{kind}/{agent.name}", f"{kind}/{team.name}", (index,))
        for place, name in enumerate(
            agent.action.names if agent.action.kind == "box" else ["choice"]
        ):
            yield Column(f"action/{agent.name}/{name}", f"action/{team.name}", (index, place))
        if team.masked:
            choices = slice(len(agent.action.names))
            yield Column(f"mask/{agent.name}", f"mask/{team.name}", (index, choices))


def _observed(observation: ObservationSpec) -> Iterator[tuple[str, int | slice]]:
    for part, place, features in parts_of(observation):
        if part.kind == "image":
            yield part_name(part), place
        for offset, feature in enumerate(features):
            yield feature.name, place.start + offset


def parts_of(observation: ObservationSpec) -> Iterator[tuple[Part, slice, tuple[Feature, ...]]]:
    """Each part with its place in the flat observation and its features; an image has none."""
    start = named = 0
    for part in observation.parts:
        count = 0 if part.kind == "image" else part.size
        yield part, slice(start, start + part.size), observation.features[named : named + count]
        start += part.size
        named += count


def part_name(part: Part) -> str:
    """A Tuple's indices alone would name nothing."""
    kind = "image" if part.kind == "image" else "observation"
    keyed = any(isinstance(key, str) for key in part.path)
    return ".".join(map(str, part.path if keyed else (kind, *part.path)))
