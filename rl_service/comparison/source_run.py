"""A finished run, as the start of further training."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from rl_service import user_code
from rl_service.comparison.field import Run
from rl_service.config import Config
from rl_service.config.plan import POOLS
from rl_service.errors import UserError
from rl_service.games import game_facts
from rl_service.policy import load_policy
from rl_service.seating import known_team
from rl_service.storage import Folder
from rl_service.training.record import Summary
from rl_service.training.run_folder import RunFolder


class SourceRun:
    def __init__(self, run: Run, team: str | None, *, trust_code: bool) -> None:
        """`team` is the one that is studied, by default the policy's first."""
        self.folder = Folder(run)
        self.config = RunFolder(self.folder).config()
        self.policy = load_policy(self.folder, trust_code=trust_code)
        for reference in (self.policy.env.env, *code_in(self.config)):
            user_code.require_trust(reference, trust_code, self.folder)
        self.facts = game_facts(self.policy.env)
        self.team = known_team(
            self.facts.spec, team or next(iter(self.policy.teams)), "--team"
        ).name
        if self.team not in self.policy.teams:
            raise UserError(f"--team: {self.team} did not learn in {self.folder}")
        self.env_steps = Summary.model_validate(self.folder.read_json("summary.json")).env_steps

    def usual_opponent(self) -> str | None:
        """None where scripts play the other teams. Else its main opponent, or its own rivals."""
        others = [each for each in self.facts.spec.teams if each.name != self.team]
        if all(each.scripts for each in others):
            return None
        mixes = [self.config.validation.opponents, self.config.opponents]
        mixes += [stage.opponents for stage in reversed(self.config.stages)]
        if all(each.name in self.policy.teams for each in others) and not mixes[0]:
            return self.folder.location
        for mix in filter(None, mixes):
            if outside := [name for name in mix if name not in POOLS.values()]:
                return max(outside, key=mix.__getitem__)
        return self.folder.location


def code_in(config: Config) -> list[str]:
    """All that training with it would import."""
    texts = _texts(config.document())
    return [
        each for each in texts if user_code.is_code(each) or (each == config.env and ":" in each)
    ]


def _texts(value: Any) -> Iterator[str]:
    """Opponents are named by keys, so those count too."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in (*value, *(value.values() if isinstance(value, dict) else ())):
            yield from _texts(each)
