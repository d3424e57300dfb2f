"""The batch environment: a game with its opponents seated, whose worlds restart themselves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from envs.errors import EnvError
from envs.game import Flags, Floats, Game, Indices, Result, View
from envs.guards import check_result, check_state, check_view, without_choice
from envs.players import Player, blank_actions, named_player
from envs.streams import episode_seeds


@dataclass(frozen=True)
class Pool:
    """The players of one team. Each episode draws one of them, in proportion to `weights`."""

    players: Mapping[str, Player]
    weights: Sequence[float] | None = None

    def draw(self, fractions: NDArray[np.float64]) -> Indices:
        edges = np.cumsum(self.weights or [1.0] * len(self.players))
        return np.searchsorted(edges, fractions * edges[-1], side="right")


class Sight(NamedTuple):
    """What the caller's teams see in some worlds."""

    views: dict[str, View]
    state: Floats | None


class Finished(NamedTuple):
    """The episodes that a step ended."""

    worlds: Indices
    episode: Indices  # numbered in the order that they started
    length: Indices
    returns: NDArray[np.float64]  # (episodes, agents of every team)
    outcome: Indices
    opponent: dict[str, Indices]  # team -> an index into its pool
    sight: Sight  # their last observations


class Step(NamedTuple):
    result: Result
    rewards: Floats  # (worlds, agents): the parts, weighted
    finished: Finished | None


class Watcher(Protocol):
    """Sees each step, also of the worlds that are about to restart."""

    def before_step(self, env: BatchEnv, actions: Mapping[str, Floats]) -> None: ...

    def after_step(self, env: BatchEnv, step: Step) -> None: ...


class BatchEnv:
    """Steps every world at once. `sight` is what the caller's `teams` act on next.

    `opponents` plays the other teams, and defaults to the scripts that the game names. Episode k
    under one `seed` starts the same way whatever the number of worlds.
    """

    def __init__(
        self,
        game: Game,
        *,
        seed: int | Sequence[int] = 0,
        opponents: Mapping[str, Pool] | None = None,
        reward_weights: Mapping[str, float] | None = None,
        watcher: Watcher | None = None,
    ) -> None:
        spec = game.spec
        if opponents is None:
            opponents = {
                team: Pool({name: named_player(spec.team(team), name)})
                for team, name in spec.scripted.items()
            }
        self.game = game
        self.opponents = dict(opponents)
        self.teams = tuple(team for team in spec.teams if team.name not in opponents)
        self.reward_weights = weigh_parts(spec.reward_weights, reward_weights or {})
        self.watcher = watcher
        self.all_worlds = np.arange(game.worlds)
        self.episode = np.zeros(game.worlds, np.int64)
        self.length = np.zeros(game.worlds, np.int64)
        self.returns = np.zeros((game.worlds, len(spec.agents)))
        self.seats = {team: np.zeros(game.worlds, np.int64) for team in opponents}
        self._keys = np.random.SeedSequence(seed).generate_state(1 + len(opponents), np.uint64)
        self._started = 0
        self._restart(self.all_worlds)
        self.sight = self._look(self.all_worlds)

    def step(self, actions: Mapping[str, Floats]) -> Step:
        for team in self.teams:
            for world, name in without_choice(team, self.sight.views[team.name]):
                raise EnvError(
                    f"{name} is alive at step {self.length[world]}, but its action mask allows no "
                    "action"
                )
        actions = {**actions, **{team: self._opponent_actions(team) for team in self.opponents}}
        if self.watcher:
            self.watcher.before_step(self, actions)
        result = self.game.advance(actions)
        self.length += 1
        check_result(self.game.spec, result, self.length)
        # As one matrix, since NumPy is several times slower over a stack of small ones.
        parts = result.reward_parts.reshape(-1, len(self.reward_weights))
        rewards = (parts @ self.reward_weights).reshape(self.returns.shape)
        self.returns += rewards
        step = Step(result, rewards, self._finish(result.done, result.outcome))
        if self.watcher:
            self.watcher.after_step(self, step)
        if step.finished:
            self._restart(step.finished.worlds)
        self.sight = self._look(self.all_worlds)
        return step

    def snapshot(self) -> dict[str, Any]:
        """Arrays and numbers from which `restore` continues."""
        return {
            "game": self.game.snapshot(),
            "started": self._started,
            "episode": self.episode.copy(),
            "length": self.length.copy(),
            "returns": self.returns.copy(),
            "seats": {team: seats.copy() for team, seats in self.seats.items()},
        }

    def restore(self, snapshot: Mapping[str, Any]) -> bool:
        """Whether the episodes in progress came back. If not, new ones start in their place."""
        self._started = snapshot["started"]
        whole = snapshot["game"] is not None and len(snapshot["episode"]) == self.game.worlds
        if whole:
            self.game.restore(snapshot["game"])
            self.episode[:] = snapshot["episode"]
            self.length[:] = snapshot["length"]
            self.returns[:] = snapshot["returns"]
            for team, seats in self.seats.items():
                seats[:] = snapshot["seats"][team]
        else:
            self._restart(self.all_worlds)
        self.sight = self._look(self.all_worlds)
        return whole

    def _opponent_actions(self, team: str) -> Floats:
        players = list(self.opponents[team].players.values())
        if len(players) == 1:
            return players[0].play(self.game, team, self.all_worlds)
        actions = blank_actions(self.game.spec.team(team), self.game.worlds)
        for seat in np.unique(self.seats[team]):
            worlds = np.flatnonzero(self.seats[team] == seat)
            actions[worlds] = players[seat].play(self.game, team, worlds)
        return actions

    def _finish(self, done: Flags, outcome: Indices) -> Finished | None:
        worlds = np.flatnonzero(done)
        if not len(worlds):
            return None
        return Finished(
            worlds,
            self.episode[worlds],
            self.length[worlds],
            self.returns[worlds],
            outcome[worlds],
            {team: seats[worlds] for team, seats in self.seats.items()},
            self._look(worlds),
        )

    def _restart(self, worlds: Indices) -> None:
        episodes = self._started + np.arange(len(worlds))
        self._started += len(worlds)
        self.episode[worlds] = episodes
        self.length[worlds] = 0
        self.returns[worlds] = 0.0
        self.game.restart(worlds, episode_seeds(self._keys[0], episodes))
        for key, (team, pool) in zip(self._keys[1:], self.opponents.items(), strict=True):
            if len(pool.players) > 1:
                fractions = (episode_seeds(key, episodes) >> np.uint64(11)) * 2.0**-53
                self.seats[team][worlds] = pool.draw(fractions)

    def _look(self, worlds: Indices) -> Sight:
        steps = self.length[worlds]
        views = {}
        for team in self.teams:
            views[team.name] = self.game.observe(team.name, worlds)
            check_view(team, views[team.name], steps)
        if not self.game.spec.state_size:
            return Sight(views, None)
        state = self.game.global_state(worlds)
        check_state(self.game.spec, state, steps)
        return Sight(views, state)


def weigh_parts(defaults: Mapping[str, float], changes: Mapping[str, float]) -> Floats:
    """The weight of each reward part, in the game's order."""
    for name in changes:
        if name not in defaults:
            raise EnvError(f"there is no reward part {name!r}; the env has {', '.join(defaults)}")
    return np.array(list({**defaults, **changes}.values()), np.float32)
