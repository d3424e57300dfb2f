"""What the report shows: an index of the episodes, and some of them in full."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rl_service.episodes import Episode, EpisodeStore
from rl_service.episodes.store import recording_of
from rl_service.errors import UserError
from rl_service.explain.episode import EpisodeExplainer
from rl_service.explain.sentences import BARELY_MOVED, QUESTION, reading, spoken
from rl_service.explain.tables import Row, Tables, rows_of
from rl_service.report import replay, rounded

REPLAYS = 24
REPLAY_CHARACTERS = 4_000_000  # of JSON; long episodes reach this first
EPISODE_BYTES = 256 << 20  # of the episodes that stay in memory for the ranking's check
INDEX_ROWS = 20_000
BARS = 9
_RESULTS = ("manoeuvres", "decisions", "contributions")


class Showcase:
    """Reads the episodes that were asked for, then some of each outcome, as far as they fit."""

    def __init__(
        self,
        store: EpisodeStore,
        tables: Tables,
        explainer: EpisodeExplainer,
        index: pa.Table,
        asked: Sequence[str],
    ) -> None:
        self._store, self._index = store, index
        self._phrases = {
            (member.agent.name, each.name): each.phrase
            for member in explainer.agents
            for each in member.inputs.explained
        }
        self.episodes: list[Episode] = []
        self.problems: dict[str, str] = {}
        self._replays: dict[str, Row] = {}
        wanted = _chosen(index, asked)
        by_shard = defaultdict(list)
        for row in wanted:
            by_shard[row["shard"]].append(row["episode_id"])
        first_of_outcome = {row["outcome"]: row["episode_id"] for row in reversed(wanted)}
        needed, characters = {*asked, *first_of_outcome.values()}, 0
        for shard, ids in by_shard.items():
            if characters > REPLAY_CHARACTERS and not needed & set(ids):
                continue
            try:
                episodes = {each.header.id: each for each in store.read(shard)}
            except UserError as error:
                self.problems[shard] = str(error)
                continue
            results = [tables.read(name, shard) for name in _RESULTS]
            for key in ids:
                if key in needed or characters <= REPLAY_CHARACTERS:
                    self._keep(episodes[key], *(rows_of(table, key) for table in results))
                    characters += len(json.dumps(self._replays[key]))
        shown = [row for row in wanted if row["episode_id"] in self._replays]
        if not shown:
            raise UserError("\n".join(self.problems.values()))
        # The page opens on what was asked for, or on the busiest episode of the usual outcome.
        usual = [row for row in shown if row["outcome"] == shown[0]["outcome"]]
        self._opening = shown[0] if asked else max(usual, key=lambda row: row["key_decisions"])

    def document(self, ranking: Row, problems: list[str]) -> Row:
        keys = [recording_of(shard) for shard in self._index["shard"].to_pylist()]
        index = self._index.append_column("recording", pa.array(keys))
        index = index.sort_by([("recording", "ascending"), ("episode", "ascending")])
        sources = {key: self._store.recording(key).source for key in sorted(set(keys))}
        spec = self.episodes[0].recording.spec
        teams = self.episodes[0].recording.teams
        winners = {outcome.name: outcome.winner for outcome in spec.outcomes}
        replayed = pc.field("episode_id").isin(list(self._replays))
        listed = pa.concat_tables([index.filter(replayed), index.filter(~replayed)])[:INDEX_ROWS]
        return {
            "game": spec.name,
            "teams": teams,
            "episodes": len(index),
            "key_decisions": pc.sum(index["key_decisions"]).as_py(),
            "outcomes": [
                {
                    "name": name,
                    "count": count,
                    "won": winners[name] in teams if winners.get(name) else None,
                }
                for name, count in Counter(index["outcome"].to_pylist()).most_common()
                if name
            ],
            "recordings": {
                key: {"opponent": _opponent(source), "seed": source.get("seed")}
                for key, source in sources.items()
            },
            "index": {
                "id": listed["episode_id"].to_pylist(),
                "number": listed["episode"].to_pylist(),
                "recording": listed["recording"].to_pylist(),
                "outcome": listed["outcome"].to_pylist(),
                "steps": listed["steps"].to_pylist(),
                "return": rounded(listed["mean_return"].to_numpy()),
                "decisions": listed["key_decisions"].to_pylist(),
                "switches": listed["switches"].to_pylist(),
            },
            "replays": [
                self._replays[key] for key in listed["episode_id"][: len(self._replays)].to_pylist()
            ],
            "opening": self._opening["episode_id"],
            "ranking": ranking,
            "problems": problems,
        }

    def _keep(
        self, episode: Episode, manoeuvres: list[Row], decisions: list[Row], causes: list[Row]
    ) -> None:
        if sum(each.steps.nbytes for each in self.episodes) < EPISODE_BYTES:
            self.episodes.append(replace(episode, steps=episode.steps.copy()))
        by_decision = defaultdict(list)
        for row in causes:
            by_decision[row["agent"], row["step"]].append(row)
        self._replays[episode.header.id] = {
            **replay(episode),
            "timelines": [
                {
                    "unit": unit,
                    "segments": [
                        [row["start"], row["end"], spoken(row["manoeuvre"])] for row in rows
                    ],
                }
                for unit, rows in groupby(manoeuvres, key=lambda row: row["unit"])
            ],
            "decisions": [
                self._decision(row, by_decision[row["agent"], row["step"]]) for row in decisions
            ],
        }

    def _decision(self, decision: Row, causes: list[Row]) -> Row:
        """Each cause has its share of the whole change, and then its part in each output."""
        values = np.array([[row["share"], *row["values"]] for row in causes])
        largest = np.unique(np.argsort(-abs(values), axis=0)[:BARS]).tolist() if causes else []
        return {
            **{key: decision[key] for key in ("agent", "step", "sentence", "outputs")},
            **{key: spoken(decision[key]) for key in ("old", "new")},
            **{key: _each_rounded(decision[key]) for key in ("before", "after")},
            "moved": decision["moved"] >= BARELY_MOVED,
            "changed": len(causes),
            "causes": [
                {
                    "name": row["feature"],
                    "phrase": self._phrases[row["agent"], row["feature"]],
                    "reading": _reading(row, self._phrases[row["agent"], row["feature"]]),
                    "values": _each_rounded([row["share"], *row["values"]]),
                    "stderr": _each_rounded([row["share_stderr"], *row["stderr"]]),
                }
                for row in (causes[at] for at in largest)
            ],
        }


def _each_rounded(numbers: Sequence[float]) -> list[object]:
    """These differ in units, so a large one must not round a small one away."""
    return [rounded(each) for each in numbers]


def _chosen(index: pa.Table, asked: Sequence[str]) -> list[Row]:
    """Taking the outcomes in turn gives a rare loss its place among a thousand wins."""
    named = index.filter(pc.is_in(index["episode_id"], pa.array(asked, pa.string()))).to_pylist()
    if unknown := set(asked) - {row["episode_id"] for row in named}:
        raise UserError(f"no explained episode has the id {', '.join(sorted(unknown))}")
    outcomes = pc.fill_null(index["outcome"], "")
    by_outcome = [
        index.filter(pc.equal(outcomes, outcome))[:REPLAYS].to_pylist()
        for outcome, _ in Counter(outcomes.to_pylist()).most_common()
    ]
    others = [row for turn in zip_longest(*by_outcome) for row in turn if row and row not in named]
    return named + others[:REPLAYS]


def _opponent(source: Row) -> str:
    opponent = source.get("opponent") or ""
    return " and ".join(opponent.values()) if isinstance(opponent, dict) else opponent


def _reading(cause: Row, phrase: str) -> str:
    if cause["unit"] is None:
        return ""
    if phrase.startswith(QUESTION):
        return "no → yes" if cause["after"] > cause["before"] else "yes → no"
    return reading(cause["before"], cause["after"], cause["unit"])
