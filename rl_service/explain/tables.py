"""The results: five Parquet tables, each with a file for every shard of episodes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rl_service.episodes.episode import fingerprint
from rl_service.episodes.parquet import read_table, write_table
from rl_service.errors import UserError
from rl_service.explain.episode import ExplainedEpisode
from rl_service.explain.settings import Settings
from rl_service.storage import Folder

FORMAT_VERSION = 1  # part of the key, so results of another version are made again

Row = dict[str, Any]
_TEXT, _INT, _REAL = pa.string(), pa.int64(), pa.float64()
_REALS = pa.list_(pa.float32())
_DECISION = {"episode_id": _TEXT, "agent": _TEXT, "step": _INT}
COLUMNS = {
    "manoeuvres": {"episode_id": _TEXT, "unit": _TEXT, "manoeuvre": _TEXT}
    | {"start": _INT, "end": _INT, "start_s": _REAL, "end_s": _REAL, "confidence": _REAL},
    "decisions": _DECISION
    | {"time_s": _REAL, "old": _TEXT, "new": _TEXT, "sentence": _TEXT}
    | {"outputs": pa.list_(_TEXT), "before": _REALS, "after": _REALS, "moved": _REAL},
    "contributions": _DECISION
    | {"feature": _TEXT, "unit": _TEXT, "before": pa.float32(), "after": pa.float32()}
    | {"share": pa.float32(), "share_stderr": pa.float32(), "values": _REALS, "stderr": _REALS},
    "importance": {"team": _TEXT, "agent": _TEXT, "feature": _TEXT}
    | {"total": _REAL, "steps": _REAL, "sampled": _INT},
    "episodes": {"episode_id": _TEXT, "episode": _INT, "shard": _TEXT, "outcome": _TEXT}
    | {"steps": _INT, "mean_return": _REAL, "switches": _INT, "key_decisions": _INT},
}


class Tables:
    """A shard's results depend only on it and the key, so writing them twice changes nothing."""

    def __init__(self, out: Folder, policy_digest: str, settings: Settings) -> None:
        order = list(settings.groups)  # a feature joins the first group that matches
        self.key = fingerprint(
            FORMAT_VERSION, policy_digest, settings.model_dump(mode="json"), order
        )
        self.path = f"tables/{self.key}"
        self.folder = out / self.path

    def finished(self) -> set[str]:
        return set.intersection(*(set((self.folder / table).names()) for table in COLUMNS))

    def has(self, shard: str) -> bool:
        return all((self.folder / table).exists(shard) for table in COLUMNS)

    def read(self, table: str, shard: str) -> pa.Table:
        try:
            return read_table(self.folder / table, shard)
        except UserError as error:
            raise UserError(f"{error}. Delete it, and the next run makes it again") from None

    def write(self, shard: str, episodes: Sequence[ExplainedEpisode]) -> None:
        rows = {
            "manoeuvres": [row for each in episodes for row in _manoeuvres(each)],
            "decisions": [row for each in episodes for row in _decisions(each)],
            "contributions": [row for each in episodes for row in _contributions(each)],
            "importance": list(_importance(episodes)),
            "episodes": [_episode(each, shard) for each in episodes],
        }
        for table, columns in COLUMNS.items():
            content = pa.Table.from_pylist(rows[table], pa.schema(columns))
            write_table(self.folder / table, shard, content)


def rows_of(table: pa.Table, episode_id: str) -> list[Row]:
    return table.filter(pc.equal(table["episode_id"], episode_id)).to_pylist()


def _episode(explained: ExplainedEpisode, shard: str) -> Row:
    header = explained.episode.header
    return {
        "episode_id": header.id,
        "episode": header.number,
        "shard": shard,
        "outcome": header.outcome,
        "steps": header.length,
        "mean_return": explained.episode.mean_return,
        "switches": explained.switches,
        "key_decisions": len(explained.decisions),
    }


def _manoeuvres(explained: ExplainedEpisode) -> Iterator[Row]:
    for unit, segments in explained.timelines.items():
        for segment in segments:
            yield {"episode_id": explained.episode.header.id, "unit": unit, **asdict(segment)}


def _decisions(explained: ExplainedEpisode) -> Iterator[Row]:
    for decision in explained.decisions:
        yield {
            "episode_id": explained.episode.header.id,
            "agent": decision.agent,
            **decision.switch._asdict(),
            "sentence": decision.sentence,
            "outputs": decision.outputs,
            "before": decision.before.tolist(),
            "after": decision.after.tolist(),
            "moved": decision.moved,
        }


def _contributions(explained: ExplainedEpisode) -> Iterator[Row]:
    """Largest share first. Inputs that did not change have no row."""
    for decision in explained.decisions:
        values, stderr = decision.values.tolist(), decision.stderr.tolist()
        for row in np.argsort(-abs(decision.shares), kind="stable").tolist():
            if any(values[row]):
                cause = decision.inputs[row]
                before, after = decision.readings[row].tolist() if cause.feature else (None, None)
                yield {
                    "episode_id": explained.episode.header.id,
                    "agent": decision.agent,
                    "step": decision.switch.step,
                    "feature": cause.name,
                    "unit": cause.feature.unit if cause.feature else None,
                    "before": before,
                    "after": after,
                    "share": float(decision.shares[row]),
                    "share_stderr": float(decision.share_stderr[row]),
                    "values": values[row],
                    "stderr": stderr[row],
                }


def _importance(episodes: Sequence[ExplainedEpisode]) -> Iterator[Row]:
    parts = [part for each in episodes for part in each.importance]
    for explainer in dict.fromkeys(part.explainer for part in parts):
        own = [part for part in parts if part.explainer is explainer]
        totals = np.sum([part.total for part in own], axis=0).tolist()
        counts = {
            "steps": sum(part.steps for part in own),
            "sampled": sum(part.sampled for part in own),
        }
        for cause, total in zip(explainer.inputs.explained, totals, strict=True):
            who = {"team": explainer.team, "agent": explainer.agent.name}
            yield {**who, "feature": cause.name, "total": total, **counts}
