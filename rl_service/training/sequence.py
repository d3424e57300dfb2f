"""Checks that each stage can follow from the ones before it, so that no run fails halfway."""

from __future__ import annotations

from envs.spec import TeamSpec
from policies.actor import Actor
from policies.errors import LearningError
from policies.transfer import transfer
from rl_service.config.plan import POOLS
from rl_service.config.problems import suggestion
from rl_service.errors import UserError
from rl_service.fitting import fits
from rl_service.games import GameFacts, team_shape
from rl_service.policy import make_actor
from rl_service.training.casting import Cast
from rl_service.training.league import League


def check_sequence(casts: list[Cast], league: League, game: GameFacts) -> None:
    """A rehearsal with untrained actors. `league` is as it starts, and `game` is the run's own."""
    actors = {each.team: each.policy.actors[each.team] for each in league.snapshots}
    players = [each.policy.teams[each.team] for each in league.snapshots]
    for before, cast in zip([None, *casts], casts, strict=False):
        spec = cast.facts.stacked
        try:
            for team, source in cast.planned.stage.copy_weights.items():
                if source not in actors:
                    raise UserError(f"copy_weights: {source} has not learned yet")
                copy = make_actor(team_shape(spec.team(team)), actors[source].settings)
                actors[team] = _carried(actors[source], copy)
                players.append(spec.team(team))
            _check_pools(cast, players)
            _check_replay(cast, before)
            for team, settings in cast.blueprint.settings.items():
                _check_features(settings.without_features, [spec.team(team), *game.stacked.teams])
                actor = make_actor(team_shape(spec.team(team)), settings)
                actors[team] = _carried(actors.get(team), actor)
                players.append(spec.team(team))
        except (UserError, LearningError) as error:
            if len(casts) == 1:
                raise
            raise UserError(f"stage {cast.planned.name!r}: {error}") from None


def _carried(source: Actor | None, target: Actor) -> Actor:
    if source is not None:
        transfer(source, target)
    return target


def _check_pools(cast: Cast, players: list[TeamSpec]) -> None:
    """Self-play may start from nothing. Elsewhere a stand-in would hide a mistake."""
    for team, mix in cast.mixes.items():
        needs_snapshot = not cast.planned.is_round and set(mix) & set(POOLS.values())
        if needs_snapshot and not any(fits(p, cast.facts.stacked.team(team)) for p in players):
            raise UserError(
                f"nobody can play team {team}: no snapshot so far fits it. Name `opponents`, let "
                "it learn in an earlier stage, or use `copy_weights`."
            )


def _check_replay(cast: Cast, before: Cast | None) -> None:
    """A ramp or a round keeps what it can, as one setting covers all of its steps."""
    asked = cast.planned.stage.keep_replay and not cast.planned.is_unrolled
    if asked and before and not cast.can_keep(before.blueprint):
        raise UserError(
            f"keep_replay: the replay of {before.planned.name!r} does not fit, because the "
            "learning agents, their features or their use of an expert differ"
        )


def _check_features(names: list[str], teams: list[TeamSpec]) -> None:
    agents = [agent for team in teams for agent in team.agents]
    known = dict.fromkeys(each.name for agent in agents for each in agent.observation.features)
    for name in names:
        if name not in known:
            raise UserError(
                f"algorithm.without_features: there is no feature {name!r}. "
                + suggestion(name, known)
            )
