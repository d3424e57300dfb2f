"""Watches a batch environment and writes its episodes."""

from __future__ import annotations

from collections.abc import Mapping
from tempfile import SpooledTemporaryFile
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from envs.batch import BatchEnv, Sight, Step
from envs.game import NO_OUTCOME, Floats, Indices
from envs.spec import GameSpec
from rl_service.episodes.episode import Episode, Header, Recording, Steps, fingerprint
from rl_service.episodes.layout import step_type
from rl_service.episodes.store import EpisodeStore
from rl_service.storage import Folder

if TYPE_CHECKING:
    from rl_service.baselines import Contestant

SHARD_EPISODES = 64
SHARD_BYTES = 32 << 20
UNFINISHED_BYTES = 256 << 20  # beyond this, episodes in progress wait in temporary files


class Recorder:
    """A `Watcher` that keeps the episodes numbered below `episodes`. Use it in a `with` block."""

    def __init__(
        self,
        folder: Folder,
        *,
        policy: Contestant,
        spec: GameSpec,
        episodes: int,
        source: dict[str, Any],
    ) -> None:
        self._store = EpisodeStore(folder)
        self._store.adopt(policy)
        self._policy_teams = set(policy.teams)
        self._spec = spec
        self._wanted = episodes
        self._source = source
        self._unfinished: dict[int, SpooledTemporaryFile[bytes]] = {}  # by world
        self._finished: list[Episode] = []
        self._key = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        """Episodes that ended are kept, also after an error; those in progress are dropped."""
        for spool in self._unfinished.values():
            spool.close()
        self._write_shard()

    def before_step(self, env: BatchEnv, actions: Mapping[str, Floats]) -> None:
        if not self._key:
            self._begin(env)
        self._worlds = np.flatnonzero(env.episode < self._wanted)
        self._rows = self._capture(env, self._worlds, env.sight, self._worlds)
        for team in self._recording.teams:
            self._rows[f"action/{team}"] = actions[team][self._worlds]

    def after_step(self, env: BatchEnv, step: Step) -> None:
        for team in self._recording.teams:
            self._rows[f"reward/{team}"] = step.rewards[self._worlds, self._spec.columns(team)]
        self._append(env, self._worlds, self._rows)
        if not step.finished:
            return
        kept = np.flatnonzero(step.finished.episode < self._wanted)
        worlds = step.finished.worlds[kept]
        self._append(env, worlds, self._capture(env, worlds, step.finished.sight, kept))
        for world, outcome in zip(worlds.tolist(), step.finished.outcome[kept], strict=True):
            self._finish(env, world, outcome)

    def _begin(self, env: BatchEnv) -> None:
        """Only the env knows which of the policy's teams it is playing."""
        teams = tuple(team.name for team in env.teams if team.name in self._policy_teams)
        self._recording = Recording(self._spec, teams, self._source)
        self._step_type = step_type(self._recording)
        self._key = self._store.add_recording(self._recording)
        self._already_stored = self._store.episode_ids(self._key)

    def _capture(self, env: BatchEnv, worlds: Indices, sight: Sight, in_sight: Indices) -> Steps:
        rows = np.zeros(len(worlds), self._step_type)
        for team in self._recording.teams:
            view = sight.views[team]
            rows[f"observation/{team}"] = view.observations[in_sight]
            rows[f"alive/{team}"] = view.alive[in_sight]
            rows[f"action/{team}"] = np.nan
            if view.action_mask is not None:
                rows[f"mask/{team}"] = view.action_mask[in_sight]
        if self._spec.scene:
            for name, values in env.game.poses()._asdict().items():
                rows[name] = values[worlds]
        return rows

    def _append(self, env: BatchEnv, worlds: Indices, rows: Steps) -> None:
        records = rows.view(np.uint8).reshape(len(worlds), self._step_type.itemsize)
        for world, record in zip(worlds.tolist(), records, strict=True):
            if world not in self._unfinished:
                share = UNFINISHED_BYTES // min(env.game.worlds, self._wanted)
                self._unfinished[world] = SpooledTemporaryFile(share)  # noqa: SIM115
            self._unfinished[world].write(record.data)

    def _finish(self, env: BatchEnv, world: int, outcome: int) -> None:
        with self._unfinished.pop(world) as spool:
            spool.seek(0)
            data = spool.read()
        number = int(env.episode[world])
        steps = np.frombuffer(data, self._step_type)
        header = Header(
            id=fingerprint(self._key, number, data),
            number=number,
            length=len(steps) - 1,
            outcome=None if outcome == NO_OUTCOME else self._spec.outcomes[outcome].name,
            scenery=tuple(env.game.scenery(world)),
        )
        if header.id in self._already_stored:
            return
        self._finished.append(Episode(self._recording, header, steps))
        size = sum(episode.steps.nbytes for episode in self._finished)
        if len(self._finished) >= SHARD_EPISODES or size >= SHARD_BYTES:
            self._write_shard()

    def _write_shard(self) -> None:
        episodes, self._finished = self._finished, []
        if episodes:
            self._store.write(self._key, sorted(episodes, key=lambda each: each.header.number))
