"""Episodes as Tacview files, with manoeuvres as labels and key decisions as bookmarks."""

from __future__ import annotations

from collections import defaultdict

import pyarrow as pa
import pyarrow.compute as pc

from explainers.tracks import Segment, write_acmi
from rl_service.episodes import Episode, EpisodeStore
from rl_service.episodes.store import recording_of
from rl_service.errors import UserError
from rl_service.explain.switches import tracks
from rl_service.explain.tables import Row, Tables, rows_of
from rl_service.storage import Folder


def export_missing(
    folder: Folder, store: EpisodeStore, tables: Tables, index: pa.Table
) -> dict[str, str]:
    """Write `ID.acmi` for each episode that has none. Returns the problem of each bad shard."""
    written = [name.removesuffix(".acmi") for name in folder.names()]
    missing = index.filter(~pc.field("episode_id").isin(pa.array(written, pa.string())))
    problems = {}
    for shard in missing["shard"].unique().to_pylist():
        try:
            episodes = store.read(shard)
        except UserError as error:
            problems[shard] = str(error)
            continue
        results = [tables.read(table, shard) for table in ("manoeuvres", "decisions")]
        for episode in episodes:
            _export(folder, episode, *(rows_of(table, episode.header.id) for table in results))
    return problems


def check_tracks(store: EpisodeStore, shards: list[str]) -> None:
    for key in {recording_of(shard) for shard in shards}:
        try:
            spec = store.recording(key).spec
        except UserError:
            continue  # its shards will be reported as damaged
        if spec.scene is None:
            raise UserError(f"{spec.name} has no tracks, so there is nothing to write as ACMI")


def _export(folder: Folder, episode: Episode, manoeuvres: list[Row], decisions: list[Row]) -> None:
    spec = episode.recording.spec
    assert spec.scene
    teams = {unit.name: unit.team for unit in spec.scene.units}
    labels = defaultdict(list)
    for row in manoeuvres:
        labels[row["unit"]].append(Segment(**{key: row[key] for key in Segment.__annotations__}))
    bookmarks = [
        (row["time_s"], row["agent"], row["sentence"]) for row in decisions if row["agent"] in teams
    ]
    with folder.writing(f"{episode.header.id}.acmi") as path:
        write_acmi(path, tracks(episode), labels=labels, bookmarks=bookmarks, teams=teams)
