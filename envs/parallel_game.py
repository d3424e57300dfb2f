"""Users' own envs as batch games."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from envs.adapter.probe import Probe
from envs.adapter.sources import as_parallel_env, call_factory, parameters_of
from envs.adapter.teams import Teams, describe_agents, describe_outcomes, form_teams, metadata_of
from envs.adapter.world import Seat, World
from envs.errors import EnvError
from envs.findings import Finding, stop_on_error
from envs.game import NO_OUTCOME, Flags, Floats, Game, Indices, Result, Seeds, View
from envs.spaces import to_env_actions
from envs.spec import GameSpec, TeamSpec

SEED_LIMIT = 2**32  # np.random.seed, which many envs call, takes no more


def game_from(
    factory: Callable[..., Any],
    arguments: Mapping[str, Any],
    worlds: int,
    *,
    name: str,
    teams: Teams | None = None,
) -> Game:
    """A game from a factory of ParallelEnvs, Gymnasium envs or parallelisable AEC envs.

    A factory with a `worlds` parameter is called once, and returns a batch game of its own.
    """
    if not callable(factory):
        raise EnvError(
            f"{name} must be a function or class that makes the env, but is of type "
            f"{type(factory).__name__}"
        )
    batched = "worlds" in parameters_of(factory)
    if batched and "worlds" in arguments:
        raise EnvError(f"the service chooses the number of worlds of {name}; take it off env_args")
    first = call_factory(factory, {**arguments, "worlds": worlds} if batched else arguments, name)
    if batched or isinstance(first, Game):
        return _checked_game(first, worlds, name, teams)
    unused = [first]
    return ParallelGame(
        lambda: unused.pop() if unused else factory(**arguments), worlds, name=name, teams=teams
    )


class ParallelGame(Game):
    """`worlds` copies of a ParallelEnv, stepped in turn. One more is made first, and probed.

    `terminated` stays true while a terminated agent is out. Each fault goes to `on_fault`, which
    raises errors unless a check has replaced it.
    """

    def __init__(
        self, factory: Callable[[], Any], worlds: int, *, name: str, teams: Teams | None = None
    ) -> None:
        env = as_parallel_env(factory(), name)
        agents = describe_agents(env)
        members = form_teams(list(agents.values()), teams or metadata_of(env, "teams"))
        outcomes = describe_outcomes(env, members)
        self._own_outcomes = metadata_of(env, "outcomes") is not None
        self.probe = Probe(env, agents)
        team_specs = tuple(
            TeamSpec(team, group, masked=any(agent.name in self.probe.masked for agent in group))
            for team, group in members.items()
        )
        self.spec = GameSpec(
            name,
            team_specs,
            outcomes=outcomes,
            state_size=self.probe.state_size,
            outcomes_assumed=not self._own_outcomes,
        )
        self.worlds = worlds
        self.on_fault: Callable[[Finding], None] = stop_on_error
        self._views = {team.name: _blank_view(team, worlds) for team in team_specs}
        self._columns = {team.name: self.spec.columns(team.name) for team in team_specs}
        self._alive = np.zeros((worlds, len(agents)), np.bool_)
        self._states = np.zeros((worlds, self.spec.state_size), np.float32)
        self._outcome = np.full(worlds, NO_OUTCOME, np.int64)
        keys = {agent.name: key for key, agent in agents.items()}
        self.copies = [
            World(as_parallel_env(factory(), name), self._seats(world, keys), self._report)
            for world in range(worlds)
        ]
        if len({id(getattr(copy.env, "unwrapped", copy.env)) for copy in self.copies}) < worlds:
            raise EnvError(f"{name} returned the same env twice; it must make a new one each time")

    def restart(
        self, worlds: Indices, seeds: Seeds, options: Mapping[str, Any] | None = None
    ) -> None:
        for world, seed in zip(worlds, seeds, strict=True):
            copy = self.copies[world]
            copy.reset(int(seed) % SEED_LIMIT, options)
            self._alive[world] = [seat.alive for seat in copy.seats]
        self._outcome[worlds] = NO_OUTCOME

    def advance(self, actions: Mapping[str, Floats]) -> Result:
        by_agent = [
            to_env_actions(agent.action, actions[team.name][:, index])
            for team in self.spec.teams
            for index, agent in enumerate(team.agents)
        ]
        for world, chosen in enumerate(zip(*by_agent, strict=True)):
            copy = self.copies[world]
            copy.step(chosen)
            if copy.anyone_left:
                self._read_outcome(world)
        seats = [seat for copy in self.copies for seat in copy.seats]
        shape = self._alive.shape
        self._alive = np.array([seat.alive for seat in seats], np.bool_).reshape(shape)
        done = np.array([copy.done for copy in self.copies], np.bool_)
        return Result(
            np.array([seat.reward for seat in seats], np.float32).reshape(*shape, 1),
            np.array([seat.terminated for seat in seats], np.bool_).reshape(shape),
            done,
            np.where(done, self._outcome, NO_OUTCOME),
        )

    def observe(self, team: str, worlds: Indices) -> View:
        observations, masks = self._views[team]
        return View(
            observations[worlds],
            self._alive[worlds, self._columns[team]],
            None if masks is None else masks[worlds],
        )

    def global_state(self, worlds: Indices) -> Floats:
        for world in worlds:
            copy = self.copies[world]
            try:
                self._states[world] = copy.state(self.spec.state_size)
            except Exception as error:
                if copy.done:  # many envs build their state from env.agents, which is now empty
                    message = f"state() fails on the last step ({error}), so the one before is used"
                    copy.fault("last state", message, None, "warning")
                elif isinstance(error, EnvError):
                    copy.fault("state", str(error), None)
                else:
                    raise
        return self._states[worlds]

    def close(self) -> None:
        for copy in self.copies:
            copy.close()

    def _report(self, finding: Finding) -> None:
        self.on_fault(finding)

    def _seats(self, world: int, keys: Mapping[str, Any]) -> list[Seat]:
        seats = []
        for team in self.spec.teams:
            observations, masks = self._views[team.name]
            for index, agent in enumerate(team.agents):
                observation = observations[world, index, : agent.observation.size]
                mask = None if masks is None else masks[world, index, : len(agent.action.names)]
                seats.append(Seat(keys[agent.name], agent, observation, mask))
        return seats

    def _read_outcome(self, world: int) -> None:
        """A team that is out before the end gives its outcome on its own last step."""
        copy = self.copies[world]
        seats = copy.seats if self._own_outcomes else copy.seats[: len(self.spec.teams[0].agents)]
        if any(seat.alive for seat in seats):
            return
        if any(seat.just_left for seat in seats):
            self._outcome[world] = NO_OUTCOME  # the team may have been out once before
        for seat in sorted(seats, key=lambda seat: not seat.just_left):
            said = (seat.info or {}).get("outcome")
            if said is None:
                continue
            names = [outcome.name for outcome in self.spec.outcomes]
            if str(said) in names:
                self._outcome[world] = names.index(str(said))
            elif self._own_outcomes:
                message = f"its outcome is {said!r}, but metadata lists {', '.join(names)}"
                copy.fault("outcome", message, seat.key)
            else:
                self._outcome[world] = names.index("other")
            return


def _blank_view(team: TeamSpec, worlds: int) -> tuple[Floats, Flags | None]:
    shape = (worlds, len(team.agents))
    masks = np.zeros((*shape, team.action_width), np.bool_) if team.masked else None
    return np.zeros((*shape, team.observation_size), np.float32), masks


def _checked_game(game: Any, worlds: int, name: str, teams: Teams | None) -> Game:
    if not isinstance(game, Game):
        raise EnvError(
            f"{name} takes `worlds`, so it must return an envs.game.Game, but returned "
            f"{type(game).__name__}"
        )
    if not isinstance(getattr(game, "spec", None), GameSpec):
        raise EnvError(f"the game {name} must set self.spec to a GameSpec")
    if getattr(game, "worlds", None) != worlds:
        raise EnvError(f"the game {name} must take a `worlds` parameter and set self.worlds to it")
    if teams:
        raise EnvError(f"the game {name} has its teams in its spec; take `teams` off the config")
    return game
