"""`dogfight` behind the game interface."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, get_args

import numpy as np

from envs.compiling import kernel
from envs.dogfight import features, rewards, rules, scripts
from envs.dogfight.model import BLUE, RED, SIDES, Rules, State, blank_state, rules_of, usual_starts
from envs.dogfight.settings import Script, Settings
from envs.dogfight.situation import NO_BELIEF
from envs.errors import EnvError
from envs.fleet import FIELDS, measure, place, write
from envs.flight import MANOEUVRE_COUNT, MANOEUVRES, STEADY
from envs.flying_game import FlyingGame
from envs.game import NO_OUTCOME, Floats, Indices, Result, Seeds, View
from envs.guards import checked_actions, script_number
from envs.readings import Scales, normalised
from envs.simd import Table, select
from envs.spec import AgentSpec, DiscreteAction, GameSpec, ObservationSpec, Scene, TeamSpec, Unit


def create(settings: Settings, worlds: int) -> Dogfight:
    return Dogfight(settings, worlds)


class Dogfight(FlyingGame):
    arrays: State

    def __init__(self, settings: Settings, worlds: int) -> None:
        self.spec = _game_spec(settings)
        self.worlds = worlds
        self.arrays = blank_state(worlds)
        self._rules = rules_of(settings)
        self._shaping = rewards.shaping_of(settings)
        self._tactics = scripts.Tactics(**settings.scripts.model_dump())
        self._usual_starts = usual_starts(settings)
        self._scales = Scales.of(self.spec.agents[RED].observation.features)

    @property
    def situation(self) -> Table:
        """(worlds, 4): how likely red is in advantage, disadvantage, neutral and mutual threat."""
        return self.arrays.belief.T.copy()

    def restart(
        self, worlds: Indices, seeds: Seeds, options: Mapping[str, Any] | None = None
    ) -> None:
        _begin(self.arrays, worlds, seeds, *self._start_bounds(options))

    def advance(self, actions: Mapping[str, Floats]) -> Result:
        red, blue = (self._choices(actions, team) for team in self.spec.teams)
        parts, outcome = _step(self.arrays, self._rules, self._shaping, red, blue)
        done = outcome != NO_OUTCOME
        terminated = (done & (outcome != rules.TIMEOUT)).repeat(len(SIDES)).reshape(-1, len(SIDES))
        return Result(parts, terminated, done, outcome)

    def observe(self, team: str, worlds: Indices) -> View:
        state, side = self.arrays, SIDES.index(team)
        delayed = side == RED and self._rules.delay_every
        others = state.blue_seen if delayed else state.fleet[BLUE - side]
        readings = features.read_all(
            select(state.fleet[side], worlds),
            select(others, worlds),
            self._rules.airspace,
            len(self._scales.offsets),
        )
        return View(normalised(readings, self._scales), state.alive[side][worlds, None])

    def script(self, team: str, name: str, worlds: Indices) -> Floats:
        script_number(self.spec.team(team), name)
        if name == "straight":
            return np.full((len(worlds), 1, 1), STEADY, np.float32)
        side, tables = SIDES.index(team), self.arrays.fleet
        return scripts.choose(
            tables[side], tables[BLUE - side], worlds, self._rules, self._tactics, name == "minmax"
        )

    def _choices(self, actions: Mapping[str, Floats], team: TeamSpec) -> Table:
        choices = checked_actions(actions, team, self.worlds).ravel()
        if not 0 <= choices.min() <= choices.max() < MANOEUVRE_COUNT or (choices % 1).any():
            last = MANOEUVRE_COUNT - 1
            raise EnvError(f"the actions of {team.name} must be whole numbers from 0 to {last}")
        return choices


@kernel
def _begin(state: State, worlds: Indices, seeds: Seeds, low: Table, high: Table) -> None:
    place(state.fleet, state.streams, worlds, seeds, low, high)
    for world in worlds:
        state.steps[world] = 0
        state.alive[RED, world] = state.alive[BLUE, world] = True
        write(state.belief, world, NO_BELIEF)
        for field in range(FIELDS):
            state.blue_seen[field, world] = state.fleet[BLUE, field, world]


@kernel
def _step(
    state: State, laws: Rules, shaping: rewards.Shaping, red: Table, blue: Table
) -> tuple[Floats, Indices]:
    """The reward parts and the outcomes. Each side's choices are (worlds,)."""
    for world in range(len(red)):
        state.steps[world] += 1
    if laws.delay_every:
        rules.show_blue(state, laws.delay_every, True)
    rules.fly_choices(state, laws, RED, red)
    rules.fly_choices(state, laws, BLUE, blue)
    if laws.delay_every:
        rules.show_blue(state, laws.delay_every, False)
    seen = measure(state.fleet)
    events, outcomes = rules.judge(state, seen, laws)
    rewards.update_belief(state.belief, seen, shaping)
    return rewards.reward_parts(state, seen, events, shaping), outcomes


def _game_spec(settings: Settings) -> GameSpec:
    teams = []
    for own, other in (SIDES, SIDES[::-1]):
        described = features.describe(own, other, signed=settings.features == "signed")
        agent = AgentSpec(own, ObservationSpec.of(described), DiscreteAction(MANOEUVRES, STEADY))
        teams.append(TeamSpec(own, (agent,), scripts=get_args(Script), normalised=True))
    space = settings.airspace
    return GameSpec(
        "dogfight",
        tuple(teams),
        reward_weights=dict(rewards.WEIGHTS),
        outcomes=rules.OUTCOMES,
        scripted={"blue": settings.opponent} if settings.opponent else {},
        scene=Scene(
            tuple(Unit(side, side) for side in SIDES), space.low_m, space.high_m, settings.step_s
        ),
    )
