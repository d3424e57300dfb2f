"""One world of a built-in scenario, as a PettingZoo `ParallelEnv`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from envs.batch import weigh_parts
from envs.errors import EnvError
from envs.game import NO_OUTCOME, Floats, Game, Result
from envs.guards import check_result, check_view
from envs.players import blank_actions, named_player
from envs.render import render
from envs.spaces import from_env_action, unflatten_observation
from envs.spec import AgentSpec, BoxAction, ObservationSpec, TeamSpec
from envs.streams import episode_seeds

_WORLD = np.zeros(1, np.int64)
Infos = dict[str, dict[str, Any]]


class PettingZooEnv(ParallelEnv):
    """The teams in `spec.scripted` are played by their scripts, and are not agents.

    The episodes after `reset(seed=n)` start like those of `BatchEnv(game, seed=n)`. An array that
    the game has for each world, such as `aircraft`, is an attribute here, for the one world.
    """

    def __init__(
        self,
        game: Game,
        *,
        render_mode: str | None = None,
        reward_weights: Mapping[str, float] | None = None,
    ) -> None:
        spec = game.spec
        if game.worlds != 1:
            raise EnvError(f"a PettingZoo env shows one world, but this game has {game.worlds}")
        self.game = game
        self._teams = [team for team in spec.teams if team.name not in spec.scripted]
        self.metadata: dict[str, Any] = {
            "name": spec.name,
            "render_modes": ["rgb_array"] if spec.scene else [],
            "render_fps": 20,
            "is_parallelizable": True,
            "teams": {team.name: list(team.agent_names) for team in self._teams},
            "outcomes": {outcome.name: outcome.winner for outcome in spec.outcomes},
        }
        if render_mode is not None and render_mode not in self.metadata["render_modes"]:
            modes = self.metadata["render_modes"]
            raise EnvError(f"{spec.name} has no render mode {render_mode!r}; it has {modes}")
        self.render_mode = render_mode

        agents = [agent for team in self._teams for agent in team.agents]
        self.possible_agents = [agent.name for agent in agents]
        self.agents: list[str] = []
        self.observation_spaces = {each.name: _space_of(each.observation) for each in agents}
        self.action_spaces = {agent.name: _action_space(agent) for agent in agents}
        seen = sum(team.views * team.observation_size for team in self._teams)
        self.state_space = _unbounded((spec.state_size or seen,))
        self._columns = {agent.name: column for column, agent in enumerate(spec.agents)}
        self._weights = weigh_parts(spec.reward_weights, reward_weights or {})
        self._steps = np.zeros(1, np.int64)
        self._seed(None)

    def __getattr__(self, name: str) -> NDArray[Any]:
        value = getattr(self.__dict__.get("game"), name, None)
        if isinstance(value, np.ndarray) and value.shape[:1] == (1,):
            return value[0]
        raise AttributeError(f"{type(self).__name__} has no attribute {name!r}")

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], Infos]:
        if seed is not None:
            self._seed(seed)
        self.game.restart(_WORLD, episode_seeds(self._key, _WORLD + self._episodes), options)
        self._episodes += 1
        self._steps[:] = 0
        self.agents = list(self.possible_agents)
        return self._look()

    def step(
        self, actions: dict[str, Any]
    ) -> tuple[dict[str, Any], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """Actions for agents that are already out are ignored."""
        if not self.agents:
            raise EnvError("no episode is in progress: call reset() first")
        for name in actions:
            if name not in self.possible_agents:
                known = ", ".join(self.possible_agents)
                raise EnvError(f"there is an action for {name!r}, but the agents are {known}")
        stacked = {team.name: self._stack(team, actions) for team in self._teams}
        result = self._advance(stacked)
        columns = {name: self._columns[name] for name in self.agents}
        weighted = result.reward_parts[0] @ self._weights
        rewards = {name: float(weighted[column]) for name, column in columns.items()}
        terminated = {name: bool(result.terminated[0, column]) for name, column in columns.items()}
        observations, infos = self._look()

        all_out = all(terminated.values())
        while all_out and not result.done[0]:  # the scripts play on to the outcome
            result = self._advance(stacked)
        # An agent lost at the time limit is truncated too: RLlib ends an episode only when all
        # agents are terminated or all are truncated.
        truncated = dict.fromkeys(self.agents, bool(result.done[0]) and not all_out)
        if result.outcome[0] != NO_OUTCOME:
            for info in infos.values():
                info["outcome"] = self.game.spec.outcomes[result.outcome[0]].name
        self.agents = [name for name in self.agents if not (terminated[name] or truncated[name])]
        return observations, rewards, terminated, truncated, infos

    def state(self) -> Floats:
        """The game's global state or, where it has none, all that the agents see."""
        if self.game.spec.state_size:
            return self.game.global_state(_WORLD)[0]
        views = [self.game.observe(team.name, _WORLD) for team in self._teams]
        return np.concatenate([view.observations.ravel() for view in views])

    def render(self) -> NDArray[np.uint8] | None:
        return render(self.game) if self.render_mode else None

    def close(self) -> None:
        self.game.close()

    def _seed(self, seed: int | None) -> None:
        spec = self.game.spec
        self._key = np.random.SeedSequence(seed).generate_state(1, np.uint64)[0]
        self._episodes = 0
        self._scripts = {
            team: named_player(spec.team(team), name, int(self._key))
            for team, name in spec.scripted.items()
        }

    def _stack(self, team: TeamSpec, actions: Mapping[str, Any]) -> NDArray[Any]:
        """One team's actions, in float32 unless that would round them."""
        stacked = blank_actions(team, 1).astype(np.float64)
        for index, agent in enumerate(team.agents):
            if agent.name in self.agents:
                stacked[0, index, : agent.action.size] = _checked_action(agent, actions)
        narrow = stacked.astype(np.float32)
        return narrow if np.array_equal(narrow, stacked) else stacked

    def _advance(self, actions: Mapping[str, Floats]) -> Result:
        scripted = {
            team: player.play(self.game, team, _WORLD) for team, player in self._scripts.items()
        }
        result = self.game.advance({**actions, **scripted})
        self._steps += 1
        check_result(self.game.spec, result, self._steps)
        return result

    def _look(self) -> tuple[dict[str, Any], Infos]:
        observations: dict[str, Any] = {}
        infos: Infos = {}
        for team in self._teams:
            view = self.game.observe(team.name, _WORLD)
            check_view(team, view, self._steps)
            for index, agent in enumerate(team.agents):
                if agent.name not in self.agents:
                    continue
                flat = view.observations[0, 0 if team.shared_view else index]
                observations[agent.name] = unflatten_observation(agent.observation, flat)
                infos[agent.name] = {}
                if view.action_mask is not None:
                    mask = view.action_mask[0, index, : len(agent.action.names)]
                    infos[agent.name]["action_mask"] = mask.astype(np.int8)
        return observations, infos


def _unbounded(shape: tuple[int, ...]) -> spaces.Box:
    return spaces.Box(-np.inf, np.inf, shape, np.float32)


def _space_of(observation: ObservationSpec) -> spaces.Space:
    """A Box for a single part, and a Dict by the parts' paths for several."""
    first = observation.parts[0]
    if not first.path:
        return _unbounded(first.shape)
    return spaces.Dict({str(part.path[0]): _unbounded(part.shape) for part in observation.parts})


def _action_space(agent: AgentSpec) -> spaces.Space:
    action = agent.action
    if isinstance(action, BoxAction):
        return spaces.Box(np.array(action.low, np.float32), np.array(action.high, np.float32))
    return spaces.Discrete(len(action.names))


def _checked_action(agent: AgentSpec, actions: Mapping[str, Any]) -> NDArray[Any]:
    if agent.name not in actions:
        raise EnvError(f"there is no action for {agent.name}")
    try:
        row = from_env_action(agent.action, actions[agent.name])
    except EnvError as error:
        raise EnvError(f"{agent.name}: {error}") from None
    # That row is float32, but a game may follow its rules more finely than that.
    return np.ravel(actions[agent.name]) if isinstance(agent.action, BoxAction) else row
