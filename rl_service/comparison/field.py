"""Who takes part in a tournament, on which side, and in what game."""

from __future__ import annotations

import functools
import os
import posixpath
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from envs.registry import SCENARIOS, settings_class
from rl_service import user_code
from rl_service.config import EnvChoice
from rl_service.config.documents import assigned, flattened
from rl_service.config.plan import changed_env
from rl_service.errors import UserError
from rl_service.fitting import feature_slots, fits
from rl_service.games import GameFacts, game_facts
from rl_service.policy import Policy, load_policy
from rl_service.seating import Entrant
from rl_service.storage import Folder

Run = str | os.PathLike[str] | Folder
_VIEW = "_features"


@dataclass(frozen=True)
class Player:
    name: str
    who: Entrant  # a policy of one team, or a script


class Field:
    """`sides` lists the players of each of the game's two teams."""

    def __init__(
        self,
        runs: Mapping[str, Run],
        changes: Mapping[str, Any],
        *,
        scripts: bool,
        snapshots: bool,
        trust_code: bool,
    ) -> None:
        policies = {name: load_policy(run, trust_code=trust_code) for name, run in runs.items()}
        for name, policy in policies.items():
            if "env" not in changes:
                user_code.require_trust(policy.env.env, trust_code, name)
        self.env = _common_game(policies, changes)
        self._facts = functools.cache(lambda text: game_facts(EnvChoice.model_validate_json(text)))
        spec = self.game({})[1].spec
        if len(spec.teams) != 2:
            raise UserError(f"a tournament needs two teams, and {spec.name} has {len(spec.teams)}")
        self.sides: dict[str, list[Player]] = {team.name: [] for team in spec.teams}
        self.left_out: list[str] = []  # snapshots that do not fit the game

        for name, policy in policies.items():
            if not self._enter(name, policy):
                own = next(iter(policy.teams))
                seat = own if own in self.sides else spec.teams[0].name
                feature_slots(policy.teams[own], self.game({seat: policy})[1].stacked.team(seat))
            folder = Folder(runs[name]) / "snapshots"
            for each in folder.names() if snapshots else []:
                snapshot = load_policy(folder / each, trust_code=trust_code)
                if not self._enter(f"{name}/{each}", snapshot, taken=policy.teams):
                    self.left_out.append(f"{name}/{each}")
        names = [*policies, *(script for team in spec.teams for script in team.scripts)]
        for team in spec.teams:
            for script in team.scripts if scripts else ():
                name = script if names.count(script) == 1 else f"script {script}/{team.name}"
                self.sides[team.name].append(Player(name, script))
            if not self.sides[team.name]:
                raise UserError(f"nobody plays team {team.name}: add a run in which it learned")

    def game(self, seated: Mapping[str, Entrant]) -> tuple[EnvChoice, GameFacts]:
        """The common rules, shown to each team as its policy learned to see them."""
        views: dict[str, Any] = {}
        for team, who in seated.items():
            if isinstance(who, Policy):
                views["frames"] = max(views.get("frames", 1), who.env.frames)
                own = _settings(who.env).get(_view_key(who.team_for(team)))
                if own and _view_key(team) in _settings(self.env):
                    views[_view_key(team)] = own
        env = EnvChoice(**assigned(self.env.model_dump(), views))
        return env, self._facts(env.model_dump_json())

    def _enter(self, name: str, policy: Policy, taken: Collection[str] = ()) -> bool:
        """It plays its own team, and in a symmetric game any side that its run has nobody for."""
        entered = False
        for own in policy.teams:
            alone = policy.only([own])
            player = Player(f"{name}/{own}" if len(policy.teams) > 1 else name, alone)
            able = [
                team
                for team in self.sides
                if fits(policy.teams[own], self.game({team: alone})[1].stacked.team(team))
            ]
            if own in self.sides and own not in able:
                continue
            for team in able:
                if team == own or team not in (*policy.teams, *taken):
                    self.sides[team].append(player)
                    entered = True
        return entered


def short_names(runs: Sequence[Run]) -> dict[str, Run]:
    """Each by its path from the folder that holds them all."""
    paths = {"/" + posixpath.normpath(Folder(run).path).lstrip("/"): run for run in runs}
    if not runs or len(paths) < len(runs):
        raise UserError("name at least one run, and each of them once")
    common = posixpath.commonpath([posixpath.dirname(path) for path in paths])
    return {posixpath.relpath(path, common): run for path, run in paths.items()}


def _common_game(policies: Mapping[str, Policy], changes: Mapping[str, Any]) -> EnvChoice:
    games = {name: changed_env(each.env.model_dump(), changes) for name, each in policies.items()}
    (first, game), *others = games.items()
    ours = _settings(game)
    for name, other in others:
        theirs = _settings(other)
        for key in {**ours, **theirs}:
            is_rule = key != "env_args.opponent" and not key.endswith(_VIEW)
            if is_rule and ours.get(key) != theirs.get(key):
                raise UserError(
                    f"{first} and {name} are of different games: {key} is {ours.get(key)} in one "
                    f"and {theirs.get(key)} in the other. Choose with --set {key}=VALUE."
                )
    return game


def _settings(choice: EnvChoice) -> dict[str, Any]:
    """By dotted key, with a scenario's defaults filled in."""
    arguments = choice.env_args
    if choice.env in SCENARIOS:
        arguments = settings_class(choice.env).model_validate(arguments).model_dump()
    return dict(flattened({"env": choice.env, "env_args": arguments}))


def _view_key(team: str) -> str:
    """The setting by which an env offers one team a choice of features."""
    return f"env_args.{team}{_VIEW}"
