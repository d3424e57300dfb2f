"""`defence` behind the game interface."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, get_args

from envs.compiling import kernel
from envs.defence import features, layout, lidar, rewards, scripts
from envs.defence.rules import OUTCOMES, TIMEOUT, limits, play, steer
from envs.defence.settings import AttackerScript, DefenderScript, Settings
from envs.defence.state import AGENTS, AHEAD, ATTACKER, DEFENDERS, Arrays, Limits, Rules
from envs.errors import EnvError
from envs.flat_game import blank_result, flat_poses, flat_scene
from envs.game import NO_OUTCOME, ArrayGame, Floats, Indices, Poses, Result, Seeds, View
from envs.guards import checked_actions, script_number
from envs.simd import Table
from envs.spec import AgentSpec, BoxAction, Disc, GameSpec, ObservationSpec, TeamSpec, Unit

MEMBERS = {"red": range(DEFENDERS), "blue": range(ATTACKER, ATTACKER + 1)}
SCRIPTS = {"red": get_args(DefenderScript), "blue": get_args(AttackerScript)}


def create(settings: Settings, worlds: int) -> Defence:
    return Defence(settings, worlds)


class Defence(ArrayGame):
    arrays: Arrays

    def __init__(self, settings: Settings, worlds: int) -> None:
        self.worlds = worlds
        self.rules = Rules.of(settings)
        self._relative = settings.features == "relative"
        self.spec = _game_spec(settings.opponent, self._relative, self.rules)
        self.arrays = Arrays.blank(settings, worlds)

    def restart(
        self, worlds: Indices, seeds: Seeds, options: Mapping[str, Any] | None = None
    ) -> None:
        self.arrays.streams[worlds] = seeds
        if not layout.start(self.arrays, worlds, self.rules):
            raise EnvError(
                "the obstacles do not fit in the field: lower obstacles_per_size, "
                "obstacle_radii_m or obstacle_gap_m"
            )

    def advance(self, actions: Mapping[str, Floats]) -> Result:
        result = blank_result(self.spec, self.worlds)
        red, blue = (checked_actions(actions, team, self.worlds) for team in self.spec.teams)
        _advance(self.arrays, red, blue, self.rules, result)
        return result

    def observe(self, team: str, worlds: Indices) -> View:
        members, size = MEMBERS[team], self.spec.team(team).observation_size
        craft = self.arrays.craft
        seen = features.observe(
            craft, worlds, members.start, len(members), size, self._relative, self.rules
        )
        return View(seen, craft["alive"][worlds, members.start : members.stop])

    def script(self, team: str, name: str, worlds: Indices) -> Floats:
        members, script = MEMBERS[team], script_number(self.spec.team(team), name)
        return scripts.actions(
            self.arrays.craft, worlds, members.start, len(members), script, self.rules
        )

    def poses(self) -> Poses:
        craft = self.arrays.craft
        return flat_poses(craft["position_m"], craft["facing"], craft["alive"])

    def scenery(self, world: int) -> list[Disc]:
        base_m = self.rules.base_m
        return [Disc("base", base_m.real, base_m.imag, self.rules.base_radius_m)] + [
            Disc("obstacle", centre_m.real, centre_m.imag, radius_m)
            for centre_m, radius_m in self.arrays.obstacles[world].tolist()
        ]


@kernel
def _advance(arrays: Arrays, red: Table, blue: Table, rules: Rules, result: Result) -> None:
    for world in range(len(arrays.steps)):
        craft, obstacles = arrays.craft[world], arrays.obstacles[world]
        for agent in range(len(AGENTS)):
            acceleration, turn_rate = blue[world, 0] if agent == ATTACKER else red[world, agent]
            steer(craft[agent], acceleration, turn_rate, limits(agent, rules))
        arrays.steps[world] += 1
        outcome = play(craft, obstacles, arrays.steps[world], rules)
        lidar.scan(craft, obstacles, rules)
        if outcome in (NO_OUTCOME, TIMEOUT):
            rewards.pay_guiding(result.reward_parts[world], craft, rules)
        else:
            rewards.pay_sparse(result.reward_parts[world], craft, outcome)
            result.terminated[world] = True
        result.done[world] = outcome != NO_OUTCOME
        result.outcome[world] = outcome


def _game_spec(opponent: str | None, relative: bool, rules: Rules) -> GameSpec:
    def agent(member: int) -> AgentSpec:
        observation = ObservationSpec.of(features.named_features(member, relative, rules))
        return AgentSpec(AGENTS[member], observation, _controls(limits(member, rules)))

    teams = tuple(
        TeamSpec(name, tuple(map(agent, members)), scripts=SCRIPTS[name], normalised=True)
        for name, members in MEMBERS.items()
    )
    units = tuple(
        Unit(
            AGENTS[member],
            name,
            limits(member, rules).lidar_m,
            AHEAD * limits(member, rules).ray_step_rad,
        )
        for name, members in MEMBERS.items()
        for member in members
    )
    return GameSpec(
        "defence",
        teams,
        dict(rewards.WEIGHTS),
        OUTCOMES,
        scripted={"blue": opponent} if opponent else {},
        scene=flat_scene(units, rules.corner_m),
    )


def _controls(most: Limits) -> BoxAction:
    high = (most.acceleration_m_s2, most.turn_rate_rad_s)
    return BoxAction(("acceleration", "turn_rate"), (-high[0], -high[1]), high, (0.0, 0.0))
