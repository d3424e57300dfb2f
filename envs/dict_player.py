"""Seats a policy that takes and gives PettingZoo's dictionaries, such as a user's own script."""

from __future__ import annotations

import reprlib
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from envs.adapter.observations import MASK_KEY
from envs.adapter.sources import parameters_of
from envs.errors import EnvError
from envs.game import Flags, Floats, Game, Indices, View
from envs.parallel_game import ParallelGame
from envs.players import Idle
from envs.spaces import from_env_action, unflatten_observation
from envs.spec import AgentSpec, DiscreteAction, TeamSpec
from envs.stacking import unstacked


class Clock:
    """Counts each world's episodes and steps, by standing in for three of one game's methods.

    A player cannot tell these from what it sees: observations may repeat, and in a pool it sits
    out whole episodes. Steps are counted from when the clock was attached.
    """

    def __init__(self, game: Any) -> None:
        self.episodes = np.zeros(game.worlds, np.int64)
        self.steps = 0
        self._restart, self._advance, self._restore = game.restart, game.advance, game.restore
        game.restart, game.advance, game.restore = self.restart, self.advance, self.restore

    @classmethod
    def of(cls, game: Game) -> Clock:
        if "_player_clock" not in vars(game):
            vars(game)["_player_clock"] = cls(game)
        return vars(game)["_player_clock"]

    def restart(self, worlds: Indices, *arguments: Any, **keywords: Any) -> None:
        self.episodes[worlds] += 1
        self._restart(worlds, *arguments, **keywords)

    def advance(self, actions: Any) -> Any:
        self.steps += 1
        return self._advance(actions)

    def restore(self, snapshot: Any) -> None:
        self.episodes += 1  # a policy's memory is not in the snapshot
        self._restore(snapshot)


@dataclass
class Sitting:
    """One policy object, and its latest answer."""

    policy: Any
    wants_infos: bool
    episode: int = -1
    step: int = -1
    actions: Floats | None = None


class Turn(NamedTuple):
    """What one living agent is shown."""

    column: int
    key: Any
    observation: Any
    info: Mapping[str, Any]


class DictPlayer:
    """Plays with `make_policy().act(observations) -> actions`, for the team's living agents.

    Each world has a policy object of its own, which is asked at most once in a step. Its `reset()`,
    if it has one, is called before each episode, and `act` is given `infos` if it takes them.
    Observations are never stacked.
    """

    def __init__(self, make_policy: Callable[[], Any]) -> None:
        self.make_policy = make_policy
        self._sittings: WeakKeyDictionary[Clock, dict[tuple[str, int], Sitting]]
        self._sittings = WeakKeyDictionary()

    def play(self, game: Game, team: str, worlds: Indices) -> Floats:
        game = unstacked(game)
        clock, spec, view = Clock.of(game), game.spec.team(team), game.observe(team, worlds)
        sittings = self._sittings.setdefault(clock, {})
        actions = Idle().play(game, team, worlds)
        for row, world in enumerate(worlds.tolist()):
            if (team, world) not in sittings:
                sittings[team, world] = self._seat()
            sitting = sittings[team, world]
            if sitting.episode != clock.episodes[world]:
                sitting.episode, sitting.step = int(clock.episodes[world]), -1
                if hasattr(sitting.policy, "reset"):
                    sitting.policy.reset()
            if sitting.step != clock.steps:
                if isinstance(game, ParallelGame):
                    turns = list(_own_turns(game, team, world))
                else:
                    turns = list(_rebuilt_turns(spec, view, row))
                masks = None if view.action_mask is None else view.action_mask[row]
                _ask(sitting, spec, turns, masks, actions[row])
                sitting.step, sitting.actions = clock.steps, actions[row].copy()
            actions[row] = sitting.actions
        return actions

    def _seat(self) -> Sitting:
        policy = self.make_policy()
        if not callable(getattr(policy, "act", None)):
            raise EnvError(f"the policy {type(policy).__name__} has no method act(observations)")
        return Sitting(policy, "infos" in parameters_of(policy.act))


def _own_turns(game: ParallelGame, team: str, world: int) -> Iterator[Turn]:
    for column, seat in enumerate(game.copies[world].seats[game.spec.columns(team)]):
        if seat.alive:
            # A copy, because the env may reuse its buffer and the policy may keep or change it.
            yield Turn(column, seat.key, deepcopy(seat.raw), seat.info or {})


def _rebuilt_turns(team: TeamSpec, view: View, row: int) -> Iterator[Turn]:
    for column in np.flatnonzero(view.alive[row]).tolist():
        agent, info = team.agents[column], {}
        flat = view.observations[row, 0 if team.shared_view else column]
        observation = unflatten_observation(agent.observation, flat)
        if view.action_mask is not None and isinstance(agent.action, DiscreteAction):
            info[MASK_KEY] = view.action_mask[row, column, : len(agent.action.names)].astype("int8")
            if agent.observation.mask_key:
                observation[agent.observation.mask_key] = info[MASK_KEY]
        yield Turn(column, agent.name, observation, info)


def _ask(
    sitting: Sitting, team: TeamSpec, turns: list[Turn], masks: Flags | None, actions: Floats
) -> None:
    """Write the policy's answer into `actions`, which is (agents, team.action_size)."""
    if not turns:
        return
    extras = {"infos": {turn.key: turn.info for turn in turns}} if sitting.wants_infos else {}
    answer = sitting.policy.act({turn.key: turn.observation for turn in turns}, **extras)
    who = f"the policy {type(sitting.policy).__name__}"
    if not isinstance(answer, Mapping):
        raise EnvError(f"{who} must return a dict by agent, but returned {reprlib.repr(answer)}")
    for turn in turns:
        agent = team.agents[turn.column]
        if turn.key not in answer:
            raise EnvError(f"{who} gave no action for {agent.name}, only for {list(answer)}")
        try:
            row = _allowed_row(
                agent, answer[turn.key], None if masks is None else masks[turn.column]
            )
        except EnvError as error:
            raise EnvError(f"{who}, playing {agent.name}: {error}") from None
        actions[turn.column, : len(row)] = row


def _allowed_row(agent: AgentSpec, raw: Any, mask: Flags | None) -> Floats:
    row = from_env_action(agent.action, raw)
    if mask is not None and isinstance(agent.action, DiscreteAction) and not mask[int(row[0])]:
        raise EnvError(f"the action mask does not allow the action {reprlib.repr(raw)}")
    return row
