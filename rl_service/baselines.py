"""Policies from outside: anything with `act`, or a stock RLlib checkpoint."""

from __future__ import annotations

import copy
import hashlib
import os
import pickle
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from envs.dict_player import DictPlayer
from envs.game import Floats, Game, Indices
from envs.spaces import from_env_action, unflatten_observation
from envs.spec import DiscreteAction, TeamSpec
from rl_service import user_code
from rl_service.errors import UserError
from rl_service.policy import Policy, load_policy
from rl_service.storage import Folder, check_format

FORMAT_VERSION = 1
MANIFEST = "baseline.json"
_PICKLE = "baseline.pkl"
_TEAMS = TypeAdapter(dict[str, TeamSpec])


class Baseline:
    """`source` is `file.py:factory`, or an object with `act(observations) -> actions`."""

    def __init__(self, source: Any, teams: Mapping[str, TeamSpec] | None = None) -> None:
        self.source, self.teams = source, dict(teams or {})

    def __reduce__(self) -> tuple[Any, ...]:
        return Baseline, (self.source, self.teams)

    def play(self, game: Game, team: str, worlds: Indices) -> Floats:
        return self._player.play(game, team, worlds)

    def outputs(self, team: str, agent_index: int, observations: NDArray[Any]) -> Floats:
        """Like `Policy.outputs`. Without scores to go by, the chosen action scores one."""
        agent = self.teams[team].agents[agent_index]
        if hasattr(self._instance, "agent_outputs"):
            return self._instance.agent_outputs(agent.name, observations)
        rows = []
        for flat in observations.astype(np.float32):
            answer = self._instance.act(
                {agent.name: unflatten_observation(agent.observation, flat)}
            )
            rows.append(from_env_action(agent.action, answer[agent.name]))
        if isinstance(agent.action, DiscreteAction):
            return np.eye(len(agent.action.names), dtype=np.float32)[np.ravel(rows).astype(int)]
        return np.stack(rows)

    @cached_property
    def digest(self) -> str:
        if not isinstance(self.source, str):
            return hashlib.sha256(self._pickled).hexdigest()
        file = Path(self.source.rpartition(":")[0])
        code = file.read_bytes() if file.is_file() else b""
        return hashlib.sha256(self.source.encode() + code).hexdigest()

    def save(self, folder: Folder) -> None:
        named = isinstance(self.source, str)
        if not named:
            folder.write_bytes(_PICKLE, self._pickled)
        folder.write_json(
            MANIFEST,
            {
                "format_version": FORMAT_VERSION,
                "code": self.source if named else None,
                "teams": _TEAMS.dump_python(self.teams, mode="json"),
            },
        )

    @cached_property
    def _pickled(self) -> bytes:
        from ray import cloudpickle

        return cloudpickle.dumps(self.source)

    @cached_property
    def _instance(self) -> Any:
        return self._maker()()

    @cached_property
    def _player(self) -> DictPlayer:
        return DictPlayer(self._maker())

    def _maker(self) -> Callable[[], Any]:
        found = user_code.load(self.source) if isinstance(self.source, str) else self.source
        if isinstance(found, type) or not hasattr(found, "act"):
            return found
        # An object that can be reset has a memory, so each world needs its own.
        return lambda: copy.deepcopy(found) if hasattr(found, "reset") else found


Contestant = Policy | Baseline


def load_contestant(source: Any, *, trust_code: bool = False) -> Contestant:
    """A run, `file.py:factory`, the folder of an RLlib checkpoint, or an object with `act`."""
    if isinstance(source, Policy | Baseline):
        return source
    if not isinstance(source, str | os.PathLike | Folder):
        if not hasattr(source, "act"):
            raise UserError(f"a {type(source).__name__} is no policy: it has no act(observations)")
        return Baseline(source)
    if isinstance(source, str) and user_code.is_code(source):
        return Baseline(user_code.anchored(source, Path.cwd()))
    folder = Folder(source)
    if folder.exists("rllib_checkpoint.json"):
        _require_trust_for_pickles(folder, trust_code)
        from rl_service.rllib.stock import StockPolicy

        return Baseline(StockPolicy.from_checkpoint(folder))
    return load_policy(folder, trust_code=trust_code)


def load_saved(folder: Folder, *, trust_code: bool = False) -> Contestant:
    """What `save` of either kind wrote."""
    if not folder.exists(MANIFEST):
        return load_policy(folder, trust_code=trust_code)
    document = folder.read_json(MANIFEST)
    check_format(document, "baseline", FORMAT_VERSION, folder)
    teams = _TEAMS.validate_python(document["teams"])
    if document["code"]:
        user_code.require_trust(document["code"], trust_code, folder)
        return Baseline(document["code"], teams)
    _require_trust_for_pickles(folder, trust_code)
    pickled = folder.read_bytes(_PICKLE)
    baseline = Baseline(pickle.loads(pickled), teams)
    baseline._pickled = pickled  # pickling again need not give the same bytes, nor the same digest
    return baseline


def _require_trust_for_pickles(folder: Folder, trusted: bool) -> None:
    if not trusted:
        raise UserError(
            f"{folder} holds pickles, and loading those runs their code on this machine. "
            "If you trust it, add --trust-code (in Python, trust_code=True)."
        )
