"""Who plays the teams that are not learning, or not being judged."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from envs.batch import Pool
from envs.players import Player, named_player, player_names
from envs.spec import GameSpec, TeamSpec
from rl_service import user_code
from rl_service.baselines import Contestant, load_contestant
from rl_service.config.problems import suggestion
from rl_service.errors import UserError
from rl_service.storage import Folder

Entrant = str | Contestant  # a text names a script, `random` or `idle`
Lineup = dict[str, tuple[Entrant, float]]  # name -> who that is, and how often it plays


def entrant(team: TeamSpec, source: Any, *, trust_code: bool = False) -> Entrant:
    if isinstance(source, str) and not user_code.is_code(source):
        if source in player_names(team):
            return source
        if "/" not in source and not Folder(source).names():
            raise UserError(
                f"{source!r} is neither a run nor a script of team {team.name}. "
                + suggestion(source, player_names(team))
            )
    return load_contestant(source, trust_code=trust_code)


def alone(name: str, who: Entrant | None = None) -> Lineup:
    return {name: (who or name, 1.0)}


def usual_script(spec: GameSpec, team: TeamSpec) -> str | None:
    """The one that the env's settings name, or else the strongest."""
    return spec.scripted.get(team.name) or (team.scripts[-1] if team.scripts else None)


def player(team: TeamSpec, who: Entrant, seed: Sequence[int]) -> Player:
    return named_player(team, who, [*seed, *team.name.encode()]) if isinstance(who, str) else who


def pools(spec: GameSpec, lineups: Mapping[str, Lineup], seed: Sequence[int]) -> dict[str, Pool]:
    return {
        team: Pool(
            {name: player(spec.team(team), who, seed) for name, (who, _) in lineup.items()},
            [weight for _, weight in lineup.values()],
        )
        for team, lineup in lineups.items()
    }


def known_team(spec: GameSpec, name: str, key: str) -> TeamSpec:
    names = [team.name for team in spec.teams]
    if name not in names:
        raise UserError(f"{key}: the env has no team {name!r}. {suggestion(name, names)}")
    return spec.team(name)
