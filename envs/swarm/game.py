"""`swarm` behind the game interface."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any, get_args

import numpy as np

from envs.errors import EnvError
from envs.flat_game import blank_result, flat_poses, flat_scene
from envs.game import ArrayGame, Floats, Indices, Poses, Result, Seeds, View
from envs.guards import checked_actions, script_number
from envs.simd import Table
from envs.spec import (
    AgentSpec,
    BoxAction,
    DiscreteAction,
    GameSpec,
    ObservationSpec,
    Part,
    TeamSpec,
    Unit,
)
from envs.swarm import features, fixed_rule, grid, rewards, rules, scripts
from envs.swarm.craft import airframe
from envs.swarm.settings import Script, Settings
from envs.swarm.state import BARRAGE, COURSES, LAUNCH, OFF, ORDERS, TARGETS, TEAMS, Arrays, Rules

NUMBERS_SEEN = {
    "grid": features.OWN_SIZE,
    "grid_compact": features.COMPACT_SIZE,
    "compact": features.COMPACT_SIZE,
    "full": None,
}


def create(settings: Settings, worlds: int) -> Swarm:
    return Swarm("swarm", settings, worlds)


class Swarm(ArrayGame):
    arrays: Arrays

    def __init__(self, name: str, settings: Settings, worlds: int) -> None:
        self.worlds = worlds
        self.rules = Rules.of(settings)
        self.spec = _game_spec(name, settings, self.rules)
        self.arrays = Arrays.blank(self.rules, worlds)
        self._discrete = [face == "discrete" for face in settings.actions]

    def restart(
        self, worlds: Indices, seeds: Seeds, options: Mapping[str, Any] | None = None
    ) -> None:
        self.arrays.streams[worlds] = seeds
        rules.start(self.arrays, worlds, self.rules)

    def advance(self, actions: Mapping[str, Floats]) -> Result:
        orders = np.stack([self._orders(actions, side) for side in range(len(TEAMS))], axis=1)
        result = blank_result(self.spec, self.worlds)
        rules.advance(self.arrays, orders, self.rules, result)
        return result

    def observe(self, team: str, worlds: Indices) -> View:
        side, units = TEAMS.index(team), self.arrays.units
        observation = self.spec.teams[side].agents[0].observation
        seen = np.zeros((len(worlds), self.rules.units, observation.size), np.float32)
        first_part = observation.parts[0]
        if first_part.kind == "image":
            grid.draw(seen, first_part.shape[:2], units, worlds, side, self.rules)
        first_number = observation.size - len(observation.features)
        features.observe(seen, first_number, units, worlds, side, self.rules)
        return View(seen, units["alive"][worlds, side])

    def script(self, team: str, name: str, worlds: Indices) -> Floats:
        side, units = TEAMS.index(team), self.arrays.units
        script_number(self.spec.teams[side], name)
        actions = scripts.courses(units, worlds, side, name == "skirmisher", self.rules)
        if not self._discrete[side]:
            actions = fixed_rule.complete(units, worlds, side, actions, self.rules)
        if name == "unarmed":
            actions[..., LAUNCH] = 0.0
        return actions.astype(np.float32)

    def poses(self) -> Poses:
        units = self.arrays.units.reshape(self.worlds, -1)
        return flat_poses(units["position_m"], units["facing"], units["alive"])

    def _orders(self, actions: Mapping[str, Floats], side: int) -> Table:
        team, units = self.spec.teams[side], self.arrays.units
        given = checked_actions(actions, team, self.worlds)
        # Orders become array indices, so a NaN must not get as far as the guards.
        if np.isnan(given).any() and np.isnan(given[units["alive"][:, side]]).any():
            raise EnvError(f"the actions of team {team.name} hold NaN")
        if self._discrete[side]:
            return fixed_rule.complete(units, np.arange(self.worlds), side, given, self.rules)
        return given


def _game_spec(name: str, settings: Settings, numbers: Rules) -> GameSpec:
    teams = tuple(_team_spec(side, settings, numbers) for side in range(len(TEAMS)))
    units = []
    for team in teams:
        for index, agent in enumerate(team.agent_names):
            radar = airframe(index, numbers).radar
            half_angle_rad = math.acos(max(radar.cos_half_angle, -1.0))
            units.append(Unit(agent, team.name, radar.range_m, half_angle_rad))
    return GameSpec(
        name,
        teams,
        reward_weights=dict(rewards.WEIGHTS),
        outcomes=rules.OUTCOMES,
        scripted={"blue": settings.opponent} if settings.opponent else {},
        scene=flat_scene(units, numbers.corner_m),
    )


def _team_spec(side: int, settings: Settings, numbers: Rules) -> TeamSpec:
    team, discrete = TEAMS[side], settings.actions[side] == "discrete"
    names = [f"{team}_fighter_{index + 1}" for index in range(settings.fighter.count)]
    names += [f"{team}_detector_{index + 1}" for index in range(settings.detector.count)]
    agents = []
    for index, name in enumerate(names):
        seen = settings.observations[side]
        named = tuple(features.named_features(name, index, numbers)[: NUMBERS_SEEN[seen]])
        observation = ObservationSpec.of(named)
        if seen.startswith("grid"):
            image = Part((*settings.grid_shape, len(grid.LAYERS)), "image", ("grid",))
            observation = ObservationSpec((image, Part((len(named),), path=("unit",))), named)
        action = _courses() if discrete else _box(airframe(index, numbers).channels, numbers)
        agents.append(AgentSpec(name, observation, action))
    team_scripts = tuple(each for each in get_args(Script) if each != "unarmed" or not discrete)
    return TeamSpec(team, tuple(agents), scripts=team_scripts, normalised=True)


def _courses() -> DiscreteAction:
    return DiscreteAction(tuple(f"course_{360 * step / COURSES:g}" for step in range(COURSES)))


def _box(channels: int, numbers: Rules) -> BoxAction:
    """Doing nothing is to fly east with the radar on. A detector ignores the last two numbers."""
    low = (-math.pi, OFF, BARRAGE, -TARGETS)
    high = (math.pi, channels, numbers.jammer_channels, TARGETS)
    neutral = (0.0, float(math.ceil(channels / 2)), float(OFF), 0.0)
    return BoxAction(ORDERS, tuple(map(float, low)), tuple(map(float, high)), neutral)
