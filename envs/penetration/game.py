"""`penetration` behind the game interface."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, get_args

from numpy.typing import NDArray

from envs.compiling import kernel
from envs.flat_game import blank_result, flat_poses, flat_scene
from envs.game import NO_OUTCOME, ArrayGame, Floats, Indices, Poses, Result, Seeds, View
from envs.guards import checked_actions, script_number
from envs.penetration import features, rewards, scripts
from envs.penetration.rules import OUTCOMES, TIMEOUT, command, play, start
from envs.penetration.settings import BlueScript, RedScript, Settings
from envs.penetration.state import AGENTS, ATTACKER, ESCORT, INTERCEPTOR, Arrays, Rules
from envs.simd import Table
from envs.spec import AgentSpec, BoxAction, Disc, GameSpec, ObservationSpec, TeamSpec, Unit


def create(settings: Settings, worlds: int) -> Penetration:
    return Penetration(settings, worlds)


class Penetration(ArrayGame):
    arrays: Arrays

    def __init__(self, settings: Settings, worlds: int) -> None:
        self.worlds = worlds
        self.rules = Rules.of(settings)
        self.spec = _game_spec(settings, self.rules)
        self.arrays = Arrays.blank(worlds)
        self._columns = {team.name: self.spec.columns(team.name) for team in self.spec.teams}
        self._observation_size = self.spec.teams[0].observation_size

    def restart(
        self, worlds: Indices, seeds: Seeds, options: Mapping[str, Any] | None = None
    ) -> None:
        self.arrays.streams[worlds] = seeds
        start(*self.arrays, worlds, self.rules)

    def advance(self, actions: Mapping[str, Floats]) -> Result:
        result = blank_result(self.spec, self.worlds)
        blue, red = (checked_actions(actions, team, self.worlds) for team in self.spec.teams)
        _advance(self.arrays.worlds, blue, red, self.rules, result)
        return result

    def observe(self, team: str, worlds: Indices) -> View:
        seen = features.observe(self.arrays.worlds, worlds, self._observation_size, self.rules)
        return View(seen, self.arrays.worlds["alive"][worlds, self._columns[team]] > 0)

    def script(self, team: str, name: str, worlds: Indices) -> Floats:
        choose = scripts.blue_actions if team == "blue" else scripts.red_actions
        naive = script_number(self.spec.team(team), name) == 0
        return choose(self.arrays.worlds, worlds, naive, self.rules)

    def poses(self) -> Poses:
        worlds = self.arrays.worlds
        return flat_poses(worlds["position_m"], worlds["velocity_m_s"], worlds["alive"] > 0)

    def scenery(self, world: int) -> list[Disc]:
        base = complex(self.arrays.worlds["base_m"][world])
        return [Disc("base", base.real, base.imag, self.rules.contact_m)]


@kernel
def _advance(worlds: NDArray[Any], blue: Table, red: Table, rules: Rules, result: Result) -> None:
    for index, world in enumerate(worlds):
        for agent in range(len(AGENTS)):
            east_m_s, north_m_s = red[index, 0] if agent == INTERCEPTOR else blue[index, agent]
            command(world, agent, east_m_s, north_m_s, rules)
        before_m, all_played = rewards.goal_distances(world), world.alive[INTERCEPTOR] > 0
        outcome = play(world, rules)
        rewards.pay(result.reward_parts[index], world, before_m, all_played, outcome, rules)
        decided = outcome not in (NO_OUTCOME, TIMEOUT)
        for agent in range(len(AGENTS)):
            result.terminated[index, agent] = decided or not world.alive[agent]
        result.done[index] = outcome != NO_OUTCOME
        result.outcome[index] = outcome


def _game_spec(settings: Settings, rules: Rules) -> GameSpec:
    observation = ObservationSpec.of(features.named_features(settings))

    def team(name: str, members: tuple[int, ...], scripts: tuple[str, ...]) -> TeamSpec:
        agents = tuple(
            AgentSpec(AGENTS[member], observation, _velocity(rules.speed_m_s[member]))
            for member in members
        )
        return TeamSpec(name, agents, shared_view=True, scripts=scripts, normalised=True)

    teams = (
        team("blue", (ATTACKER, ESCORT), get_args(BlueScript)),
        team("red", (INTERCEPTOR,), get_args(RedScript)),
    )
    units = tuple(Unit(agent, team.name) for team in teams for agent in team.agent_names)
    return GameSpec(
        "penetration",
        teams,
        dict(rewards.WEIGHTS),
        OUTCOMES,
        scripted={"red": settings.opponent} if settings.opponent else {},
        scene=flat_scene(units, complex(rules.field_m, rules.field_m)),
    )


def _velocity(top_m_s: float) -> BoxAction:
    return BoxAction(("east_m_s", "north_m_s"), (-top_m_s,) * 2, (top_m_s,) * 2, (0.0, 0.0))
