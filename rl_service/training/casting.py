"""For one stage: who learns and how, and who plays against them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from envs.batch import weigh_parts
from envs.players import player_names
from envs.spec import DiscreteAction, GameSpec, TeamSpec
from policies.settings import LearnerSettings
from rl_service.config import Config
from rl_service.config.plan import LATEST, POOLS, PlannedStage, team_settings
from rl_service.errors import UserError
from rl_service.fitting import feature_slots, fits
from rl_service.games import GameFacts, game_facts, game_shape
from rl_service.policy import Policy
from rl_service.rllib.messages import Assignment, Blueprint
from rl_service.rllib.supply import IN_FLIGHT
from rl_service.seating import Entrant, Lineup, alone, entrant, known_team, usual_script
from rl_service.seeds import Purpose
from rl_service.training.league import League

_UPDATES_PER_FRAGMENT = 16
_FRAGMENT_NUMBERS = 1 << 22


@dataclass(frozen=True)
class Cast:
    """All of a stage that is known before the run starts, so that a mistake shows at once."""

    planned: PlannedStage
    facts: GameFacts
    blueprint: Blueprint
    part_weights: np.ndarray
    experts: dict[str, Entrant]
    mixes: dict[str, dict[str, float]]  # team -> opponents' names and weights
    entrants: dict[tuple[str, str], Entrant]  # by team and name, for all but the run's snapshots

    @property
    def learners(self) -> list[str]:
        return list(self.blueprint.settings)

    def lineups(self, league: League) -> dict[str, Lineup]:
        return {
            team: lineup(self.facts, team, mix, self.entrants, league, self.learners)
            for team, mix in self.mixes.items()
        }

    def can_keep(self, before: Blueprint) -> bool:
        """Whether a replay that was filled under `before` has this stage's columns."""
        advised = {team for team, each in before.settings.items() if each.imitation}
        return before.game == self.blueprint.game and advised == set(self.experts)

    def assignment(self, seed: int, league: League) -> Assignment:
        stream = (seed, int(Purpose.TRAINING), self.planned.index)
        return Assignment(stream, self.planned.env, self.lineups(league), self.experts)


def cast_stage(config: Config, planned: PlannedStage, *, trust_code: bool) -> Cast:
    facts, stage = game_facts(planned.env), planned.stage
    spec = facts.spec
    named = [*(stage.learn or []), *planned.algorithm.teams]
    for name in (*named, *stage.copy_weights, *stage.copy_weights.values()):
        known_team(
            spec, name, f"stage {stage.name!r}" if config.stages else "learn or algorithm.teams"
        )
    unscripted = [team.name for team in spec.teams if team.name not in spec.scripted]
    wanted = stage.learn or (unscripted[:1] if stage.opponents else unscripted)
    learners = [team for team in spec.teams if team.name in wanted]
    if stage.opponents and len(learners) == len(spec.teams):
        raise UserError("opponents: every team learns, so there is nobody for them to play")

    lone_chooser = len(spec.agents) == 1 and isinstance(spec.agents[0].action, DiscreteAction)
    settings = {
        team.name: team_settings(
            planned.algorithm, team.name, default_name="dddqn" if lone_chooser else "matd3"
        )
        for team in learners
    }
    mixes = {
        team.name: opponent_mix(spec, team, stage.opponents)
        for team in spec.teams
        if team not in learners
    }
    if planned.is_round:
        mixes = {
            team: _for_one_side(facts.stacked, team, mix, trust_code) for team, mix in mixes.items()
        }
    return Cast(
        planned,
        facts,
        _blueprint(config, planned, facts, settings),
        weigh_parts(spec.reward_weights, planned.env.rewards),
        {
            team.name: _expert(team, settings[team.name], trust_code)
            for team in learners
            if settings[team.name].imitation
        },
        mixes,
        outside_entrants(facts.stacked, mixes, trust_code=trust_code),
    )


def opponent_mix(
    spec: GameSpec, team: TeamSpec, stated: Mapping[str, float] | None
) -> dict[str, float]:
    return dict(stated or {usual_script(spec, team) or LATEST: 1.0})


def _for_one_side(
    spec: GameSpec, team: str, mix: Mapping[str, float], trust_code: bool
) -> dict[str, float]:
    """Self-play names its opponents once for both sides. This leaves out the other side's."""
    seat = spec.team(team)

    def is_for_another(name: str) -> bool:
        if name in (*POOLS.values(), *player_names(seat)):
            return False
        if any(name in each.scripts for each in spec.teams):
            return True
        who = entrant(seat, name, trust_code=trust_code)
        if not isinstance(who, Policy):
            return False
        able = [each for each in spec.teams if fits(who.teams[who.team_for(each.name)], each)]
        return bool(able) and seat not in able

    return {name: w for name, w in mix.items() if not is_for_another(name)} or {LATEST: 1.0}


def outside_entrants(
    spec: GameSpec, mixes: Mapping[str, Mapping[str, float]], *, trust_code: bool
) -> dict[tuple[str, str], Entrant]:
    """`spec` is as policies see it."""
    found = {
        (team, name): entrant(spec.team(team), name, trust_code=trust_code)
        for team, mix in mixes.items()
        for name in mix
        if name not in POOLS.values()
    }
    for (team, _), who in found.items():
        if isinstance(who, Policy):
            feature_slots(who.teams[who.team_for(team)], spec.team(team))  # raises for a misfit
    return found


def lineup(
    facts: GameFacts,
    team: str,
    mix: Mapping[str, float],
    entrants: Mapping[tuple[str, str], Entrant],
    league: League,
    rivals: list[str],
) -> Lineup:
    """Until a team has a snapshot, its strongest script stands in for one, or else chance."""
    found: Lineup = {}
    seat = facts.stacked.team(team)
    for name, weight in mix.items():
        if (team, name) in entrants:
            members = alone(name, entrants[team, name])
        else:
            stand_in = alone(usual_script(facts.spec, seat) or "random")
            members = league.pool(name, seat, rivals[0]) or stand_in
        for member, (who, share) in members.items():
            found[member] = (who, found.get(member, (who, 0.0))[1] + weight * share)
    return found


def _expert(team: TeamSpec, settings: LearnerSettings, trust_code: bool) -> Entrant:
    assert settings.imitation
    name = settings.imitation.expert or (team.scripts[-1] if team.scripts else None)
    if name is None:
        raise UserError(
            f"algorithm.imitation.expert: team {team.name} has no script to imitate. Name a run, "
            "or path/to/file.py:factory for an object with act(observations)."
        )
    return entrant(team, name, trust_code=trust_code)


def _blueprint(
    config: Config, planned: PlannedStage, facts: GameFacts, settings: dict[str, LearnerSettings]
) -> Blueprint:
    algorithm, collection, resources = planned.algorithm, config.collection, config.resources
    parts = len(facts.spec.reward_weights) if config.replay.remix_rewards else 1
    game, ratio = (
        game_shape(facts.stacked, settings, reward_parts=parts),
        algorithm.steps_per_update,
    )
    worlds = collection.worlds or min(max(round(2 * ratio), 8), 256 if facts.batched else 32)
    if worlds < max(resources.learners, resources.gpus):
        raise UserError("collection.worlds: each learner needs at least one world")
    wanted = round(_UPDATES_PER_FRAGMENT * ratio / worlds)
    fitting = _FRAGMENT_NUMBERS // (worlds * game.joint.size)
    steps = collection.fragment_steps or max(min(wanted, fitting, 64), 1)
    in_flight = IN_FLIGHT * max(resources.env_runners, 1) * math.ceil(worlds * steps / ratio)
    return Blueprint(
        game,
        settings,
        config.replay,
        worlds,
        steps,
        ratio,
        algorithm.warmup_steps,
        algorithm.random_warmup,
        collection.max_weight_lag or 2 * in_flight,
    )
