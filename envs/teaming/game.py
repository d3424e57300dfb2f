"""`teaming` behind the game interface."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, get_args

import numpy as np

from envs.compiling import kernel
from envs.flight import Loads
from envs.flying_game import FlyingGame
from envs.game import Flags, Floats, Indices, Result, Seeds, View
from envs.guards import checked_actions, script_number
from envs.readings import Scales, normalised
from envs.simd import Table, select
from envs.spec import AgentSpec, BoxAction, GameSpec, ObservationSpec, Scene, TeamSpec, Unit
from envs.teaming import neutral_features, paper_features, rewards, rules, scripts
from envs.teaming.model import LEAD, Rules, State, blank_state, rules_of, usual_starts
from envs.teaming.settings import LEVEL_FLIGHT, Script, Settings


def create(settings: Settings, worlds: int) -> Teaming:
    return Teaming(settings, worlds)


class Teaming(FlyingGame):
    arrays: State

    def __init__(self, settings: Settings, worlds: int) -> None:
        self.spec = _game_spec(settings)
        self.worlds = worlds
        count = len(settings.roster)
        self.arrays = blank_state(count, worlds)
        self._rules = rules_of(settings)
        self._slopes = rewards.Slopes(**settings.slopes.model_dump())
        self._tactics = scripts.Tactics(**settings.scripts.model_dump())
        self._usual_starts = usual_starts(settings)
        self._casts = np.array([neutral_features.cast(index, count) for index in range(count)])
        self._teams = {team.name: team for team in self.spec.teams}
        self._columns = {name: self.spec.columns(name) for name in self._teams}
        self._scales = {
            team.name: Scales.of(team.agents[0].observation.features) for team in self.spec.teams
        }

    def restart(
        self, worlds: Indices, seeds: Seeds, options: Mapping[str, Any] | None = None
    ) -> None:
        rules.begin(self.arrays, self._rules, worlds, seeds, *self._start_bounds(options))

    def advance(self, actions: Mapping[str, Floats]) -> Result:
        """Actions in float64 are flown at that precision."""
        red, blue = (checked_actions(actions, team, self.worlds) for team in self.spec.teams)
        return Result(*_step(self.arrays, self._rules, self._slopes, red, blue))

    def observe(self, team: str, worlds: Indices) -> View:
        state, columns, scales = self.arrays, self._columns[team], self._scales[team]
        tables, loads = select(state.fleet, worlds), select(state.loads, worlds)
        alive, size = select(state.alive, worlds), len(scales.offsets)
        if self._teams[team].shared_view:
            readings = paper_features.read_all(tables, loads, alive, team == "red", size)
        else:
            casts, airspace = self._casts[columns], self._rules.airspace
            readings = neutral_features.read_all(tables, loads, alive, casts, airspace, size)
        return View(normalised(readings, scales), alive[columns].T.copy())

    def script(self, team: str, name: str, worlds: Indices) -> Floats:
        script_number(self._teams[team], name)
        tables = select(self.arrays.fleet, worlds)
        if name == "minmax":
            alive = select(self.arrays.alive, worlds)
            return scripts.minmax(tables, alive, self._rules, self._tactics)
        nz = self._tactics.circle_nz if name == "circle" else 0.0
        return scripts.steady_turn(tables, self._rules, nz)


@kernel
def _step(
    state: State, laws: Rules, slopes: rewards.Slopes, red: Table, blue: Table
) -> tuple[Floats, Flags, Flags, Indices]:
    """The fields of a `Result`. Actions are (worlds, agents, 3)."""
    rules.take_loads(state, laws, LEAD, red)
    rules.take_loads(state, laws, red.shape[1], blue)
    sightings, events = rules.play(state, laws)
    terminated, done, outcome = rules.judge(state, events, laws.max_steps)
    return rewards.reward_parts(state, sightings, events, laws, slopes), terminated, done, outcome


def _game_spec(settings: Settings) -> GameSpec:
    blue = settings.wingmen + 1
    units = tuple(
        Unit(
            name,
            "blue" if index == blue else "red",
            aircraft.radar_range_m,
            math.radians(aircraft.radar_half_angle_deg),
        )
        for index, (name, aircraft) in enumerate(settings.roster.items())
    )
    return GameSpec(
        "teaming",
        (
            _team_spec(settings, "red", range(blue)),
            _team_spec(settings, "blue", range(blue, blue + 1)),
        ),
        reward_weights=dict(rewards.WEIGHTS),
        outcomes=rules.OUTCOMES,
        scripted={"blue": settings.opponent} if settings.opponent else {},
        scene=Scene(units, settings.airspace.low_m, settings.airspace.high_m, settings.step_s),
    )


def _team_spec(settings: Settings, team: str, members: range) -> TeamSpec:
    roster, is_red = settings.roster, team == "red"
    names = list(roster)
    shared_view = (settings.red_features if is_red else settings.blue_features) == "paper"
    agents = []
    for index in members:
        if shared_view:
            features = paper_features.describe(names, with_loads=is_red)
        else:
            features = neutral_features.describe(names, index)
        aircraft = roster[names[index]]
        low, high = zip(aircraft.nx, aircraft.ny, aircraft.nz, strict=True)
        action = BoxAction(Loads._fields, low, high, LEVEL_FLIGHT)
        agents.append(AgentSpec(names[index], ObservationSpec.of(features), action))
    team_scripts = () if is_red else get_args(Script)
    return TeamSpec(team, tuple(agents), shared_view, scripts=team_scripts, normalised=True)
