"""From a config's choice of env to a game, and from the game's spec to the learner's shapes."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

import gymnasium

from envs.game import Game
from envs.parallel_game import ParallelGame, game_from
from envs.registry import SCENARIOS, scenario
from envs.spec import AgentSpec, BoxAction, GameSpec, TeamSpec
from envs.stacking import StackedGame, stacked_spec
from policies.shapes import AgentShape, GameShape, Image, Inputs, TeamShape
from rl_service import user_code
from rl_service.config import EnvChoice
from rl_service.errors import UserError


@dataclass(frozen=True)
class GameFacts:
    spec: GameSpec  # without frame stacking
    stacked: GameSpec  # as policies see it
    batched: bool  # one call steps every world, so worlds are cheap


def make_game(choice: EnvChoice, worlds: int) -> Game:
    game = unstacked_game(choice, worlds)
    return StackedGame(game, choice.frames) if choice.frames > 1 else game


def game_facts(choice: EnvChoice) -> GameFacts:
    with contextlib.closing(unstacked_game(choice, 1)) as game:
        teams = tuple(stacked_spec(team, choice.frames) for team in game.spec.teams)
        return GameFacts(
            game.spec, replace(game.spec, teams=teams), not isinstance(game, ParallelGame)
        )


def game_shape(spec: GameSpec, teams: Collection[str], *, reward_parts: int = 1) -> GameShape:
    shapes = tuple(team_shape(team) for team in spec.teams if team.name in teams)
    return GameShape(shapes, spec.state_size, reward_parts)


def team_shape(team: TeamSpec) -> TeamShape:
    images = tuple(
        Image(start, part.shape)
        for start, part in _placed_parts(team.agents[0])
        if part.kind == "image"
    )
    return TeamShape(
        team.name,
        tuple(_agent_shape(agent) for agent in team.agents),
        Inputs(team.observation_size, images),
        team.views,
        team.masked,
        team.normalised,
    )


def _agent_shape(agent: AgentSpec) -> AgentShape:
    slots = [
        start + index
        for start, part in _placed_parts(agent)
        if part.kind != "image"
        for index in range(part.size)
    ]
    names = (feature.name for feature in agent.observation.features)
    features, action = dict(zip(names, slots, strict=True)), agent.action
    if isinstance(action, BoxAction):
        return AgentShape(agent.name, features, 0, action.low, action.high, action.neutral)
    return AgentShape(agent.name, features, len(action.names))


def _placed_parts(agent: AgentSpec) -> list[tuple[int, Any]]:
    parts = agent.observation.parts
    return [(sum(each.size for each in parts[:index]), part) for index, part in enumerate(parts)]


def unstacked_game(choice: EnvChoice, worlds: int) -> Game:
    if choice.env in SCENARIOS:
        return scenario(choice.env, worlds, **choice.env_args)
    factory = user_code.load(choice.env) if ":" in choice.env else _gymnasium_factory(choice.env)
    return game_from(factory, choice.env_args, worlds, name=choice.env, teams=choice.teams)


def _gymnasium_factory(name: str) -> Callable[..., Any]:
    def make(**arguments: Any) -> Any:
        try:
            return gymnasium.make(name, disable_env_checker=True, **arguments)
        except gymnasium.error.Error as error:
            raise UserError(f"env: {error}") from None

    return make
