"""An episodes folder.

    episodes.json            the format version and the policy's digest
    policy/                  a copy of the policy
    recordings/KEY.json      the game's spec and where the episodes came from
    steps/KEY-HASH.parquet   shards of whole episodes

Every name follows from the content. Recordings that run at the same time need different seeds, or
an episode may be stored twice.
"""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import TypeAdapter

from rl_service.episodes import layout
from rl_service.episodes.episode import Episode, Header, Recording, fingerprint
from rl_service.episodes.parquet import blaming, read_table, write_table
from rl_service.errors import UserError
from rl_service.storage import Folder, check_format

if TYPE_CHECKING:
    from rl_service.baselines import Contestant

FORMAT_VERSION = 1
MANIFEST = "episodes.json"
_CONTENTS_KEY = b"rl_service"


@dataclass(frozen=True)
class Contents:
    """A shard's footer."""

    policy_digest: str
    recording: str
    episodes: tuple[Header, ...]


_CONTENTS = TypeAdapter(Contents)
_RECORDING = TypeAdapter(Recording)


class EpisodeStore:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self._steps = folder / "steps"

    @property
    def policy_digest(self) -> str:
        return str(self._manifest.get("policy_digest"))

    @cached_property
    def _manifest(self) -> dict[str, Any]:
        if not self.folder.exists(MANIFEST):
            raise UserError(
                f"{self.folder} holds no episodes: it has no {MANIFEST}. "
                "Record some with: rl-service evaluate RUN --record EPISODES"
            )
        manifest = self.folder.read_json(MANIFEST)
        check_format(manifest, "folder of episodes", FORMAT_VERSION, self.folder)
        return manifest

    def adopt(self, policy: Contestant) -> None:
        """Make this the folder of a policy's episodes, unless it is already another's."""
        agents = [agent for team in policy.teams.values() for agent in team.agents]
        sizes = {agent.name: agent.observation.size for agent in agents}
        flown_by = {"policy_digest": policy.digest, "observation_sizes": sizes}
        if not self.folder.exists(MANIFEST):
            if self.folder.exists("run.json"):
                raise UserError(f"{self.folder} is a run; record episodes into their own folder")
            policy.save(self.folder / "policy")
            self.folder.write_json(MANIFEST, {"format_version": FORMAT_VERSION, **flown_by})
        # An outside policy has the same digest in every game, so its agents are compared too.
        if any(self._manifest.get(key) != value for key, value in flown_by.items()):
            raise UserError(
                f"{self.folder} holds episodes flown by another policy; record into a new folder"
            )

    def load_policy(self, *, trust_code: bool = False) -> Contestant:
        from rl_service.baselines import load_saved  # imports torch

        expected = self.policy_digest
        policy = load_saved(self.folder / "policy", trust_code=trust_code)
        if policy.digest != expected:
            raise UserError(
                f"{self.folder / 'policy'} is not the policy that flew these episodes: "
                f"its digest is {policy.digest[:12]}, and theirs is {expected[:12]}"
            )
        return policy

    def shards(self) -> list[str]:
        return [name for name in self._steps.names() if name.endswith(".parquet")]

    def add_recording(self, recording: Recording) -> str:
        document = _RECORDING.dump_python(recording, mode="json")
        # The same policy flies the same episodes wherever its run is kept or tracked.
        played = {k: v for k, v in document["source"].items() if k not in ("run", "mlflow")}
        key = fingerprint(self.policy_digest, {**document, "source": played})
        (self.folder / "recordings").write_json(f"{key}.json", document)
        return key

    def recording(self, key: str) -> Recording:
        folder, name = self.folder / "recordings", f"{key}.json"
        with blaming(folder, name):
            return _RECORDING.validate_json(folder.read_bytes(name))

    def episode_ids(self, recording: str) -> set[str]:
        """Of the episodes that a recording already has. Those in a damaged shard do not count."""
        found: set[str] = set()
        for shard in self.shards():
            if recording_of(shard) == recording:
                with contextlib.suppress(UserError):
                    found.update(episode.header.id for episode in self.read(shard))
        return found

    def write(self, recording: str, episodes: Sequence[Episode]) -> None:
        contents = Contents(self.policy_digest, recording, tuple(each.header for each in episodes))
        footer = _CONTENTS.dump_json(contents)
        table = layout.to_table(episodes).replace_schema_metadata({_CONTENTS_KEY: footer})
        write_table(self._steps, _shard_name(recording, footer), table)

    def read(self, shard: str) -> list[Episode]:
        table = read_table(self._steps, shard)
        with blaming(self._steps, shard):
            if _CONTENTS_KEY not in (table.schema.metadata or {}):
                raise ValueError("it was not written by the recorder")
            footer = table.schema.metadata[_CONTENTS_KEY]
            contents = _CONTENTS.validate_json(footer)
        if contents.policy_digest != self.policy_digest:
            raise UserError(
                f"{self._steps / shard} was flown by another policy than {self.folder / 'policy'}"
            )
        if shard != (name := _shard_name(contents.recording, footer)):
            raise UserError(
                f"{self._steps / shard} is damaged, or is a renamed copy of {name}; "
                "delete it, or restore it or its name"
            )
        recording = self.recording(contents.recording)
        with blaming(self._steps, shard):
            steps = layout.from_table(table, recording)
            ends = np.cumsum([header.length + 1 for header in contents.episodes])
            if ends[-1] != len(steps):
                raise ValueError(f"it has {len(steps)} rows in place of {ends[-1]}")
        return [
            Episode(recording, header, rows)
            for header, rows in zip(contents.episodes, np.split(steps, ends[:-1]), strict=True)
        ]


def recording_of(shard: str) -> str:
    return shard.partition("-")[0]


def _shard_name(recording: str, footer: bytes) -> str:
    """Also the footer's checksum: Parquet's own cover only the data."""
    return f"{recording}-{fingerprint(footer)}.parquet"
