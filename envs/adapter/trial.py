"""Random play for a check: drives a game as `BatchEnv` would, with every fault reported."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from envs.adapter.inspections import Inspector
from envs.errors import EnvError
from envs.findings import Faults, Finding
from envs.game import Floats, Game, Indices, Result, Seeds
from envs.guards import check_result, check_state, check_view
from envs.parallel_game import ParallelGame
from envs.players import Random

REPLAY_STEPS = 50


class Entry(NamedTuple):
    """Something that an agent was given in a replay."""

    step: int
    agent: str
    what: str
    by_world: NDArray[Any]


class Trial:
    def __init__(self, game: Game, report: Callable[[Finding], None], seed: int) -> None:
        self.game = game
        self.report = report
        self.seed = seed
        self.inspector = Inspector(game, report)
        self.generator = np.random.default_rng(seed)
        self.worlds = np.arange(game.worlds)
        self.steps = np.zeros(game.worlds, np.int64)
        self._returned: list[tuple[str, Any, Any]] = []  # by which method, what, and its copy
        if isinstance(game, ParallelGame):
            game.on_fault = report

    def play(self, episodes: int, max_steps: int, seconds: float) -> None:
        deadline, ended, player = time.monotonic() + seconds, 0, Random(self.seed)
        self._restart(self.worlds, self._seeds(len(self.worlds)))
        while ended < episodes and self.steps.max() < max_steps and time.monotonic() < deadline:
            result = self._advance(self._actions(player))
            if len(done := np.flatnonzero(result.done)):
                ended += len(done)
                self._restart(done, self._seeds(len(done)))
        if (saved := self.game.snapshot()) is not None:
            self.game.restore(saved)
        longest = int(self.steps.max())
        if longest >= max_steps:
            message = f"an episode has not ended after {longest:,} steps; give it a time limit"
            self.report(Finding("error", message, step=longest))
        elif not ended:
            message = f"no episode ended in the {seconds:g} s of the check; is there a time limit?"
            self.report(Finding("warning", message, step=longest))

    def replay(self) -> None:
        """Play one seed with the same actions in every world, twice. Nothing may differ."""
        seeds = self._seeds(1).repeat(len(self.worlds))
        first, second = list(self._record(seeds)), list(self._record(seeds))
        for (step, agent, what, values), again in zip(first, second, strict=False):
            worlds_agree = np.array_equal(values[0], values[-1])
            if not np.array_equal(values, again.by_world) or not (step or worlds_agree):
                cause = "seed and actions" if step else "seed for reset"
                message = f"not deterministic: the same {cause} gave different {what}"
                return self.report(Finding("error", message, agent, step))
            if not worlds_agree:
                message = (
                    f"two worlds with the same seed and actions gave different {what}, so they "
                    "share something, such as NumPy's global generator"
                )
                return self.report(Finding("warning", message, agent, step))

    def _record(self, seeds: Seeds) -> Iterator[Entry]:
        player, result = Random(self.seed), None
        self._restart(self.worlds, seeds)
        for step in range(REPLAY_STEPS):
            entries = list(self._entries(step, result))
            yield from entries
            parted = any(not np.array_equal(*entry.by_world[[0, -1]]) for entry in entries)
            if parted or (result is not None and result.done.any()):
                return
            as_in_first = np.zeros_like(self.worlds)
            actions = self._actions(player)
            result = self._advance({team: rows[as_in_first] for team, rows in actions.items()})

    def _entries(self, step: int, result: Result | None) -> Iterator[Entry]:
        spec = self.game.spec
        for team in spec.teams:
            observations, alive, masks = self.game.observe(team.name, self.worlds)
            for index, name in enumerate(team.agent_names):
                yield Entry(step, name, "observations", observations[:, index % team.views].copy())
                yield Entry(step, name, "times of joining or leaving", alive[:, index].copy())
                if masks is not None:
                    yield Entry(step, name, "action masks", masks[:, index].copy())
        if result is not None:
            for column, agent in enumerate(spec.agents):
                yield Entry(step, agent.name, "rewards", result.reward_parts[:, column].copy())

    def _seeds(self, count: int) -> Seeds:
        return self.generator.integers(2**64, size=count, dtype=np.uint64)

    def _actions(self, player: Random) -> dict[str, Floats]:
        teams = self.game.spec.teams
        return {team.name: player.play(self.game, team.name, self.worlds) for team in teams}

    def _restart(self, worlds: Indices, seeds: Seeds) -> None:
        self.steps[worlds] = 0
        self.game.restart(worlds, seeds)
        self._look(worlds)

    def _advance(self, actions: dict[str, Floats]) -> Result:
        self.steps += 1
        result = self.game.advance(actions)
        self._look(self.worlds, result)
        return result

    def _look(self, worlds: Indices, result: Result | None = None) -> None:
        """Arrays that fail a guard cannot be played on, but each guard gets its say first."""
        spec, steps = self.game.spec, self.steps[worlds]
        faults: list[Finding] = []
        returned: list[tuple[str, Any]] = [] if result is None else [("advance", result)]
        if result is not None:
            with _guard(faults, "result"):
                check_result(spec, result, steps)
                self.inspector.see_result(result, steps)
        for team in spec.teams:
            with _guard(faults, f"view of {team.name}"):
                view = self.game.observe(team.name, worlds)
                check_view(team, view, steps)
                returned.append(("observe", view))
                self.inspector.see_view(team, view, worlds, steps)
        if spec.state_size:
            with _guard(faults, "state"):
                check_state(spec, self.game.global_state(worlds), steps)
        if faults:
            raise Faults(*faults)
        for method, arrays, copies in self._returned:
            if not all(map(np.array_equal, arrays, copies)):
                message = f"it changes arrays that {method}() returned; return new ones"
                self.report(Finding("error", message))
        self._returned = [(method, arrays, deepcopy(arrays)) for method, arrays in returned]


@contextmanager
def _guard(faults: list[Finding], topic: str) -> Iterator[None]:
    try:
        yield
    except EnvError as error:
        faults.append(Finding("error", str(error), topic=topic))
