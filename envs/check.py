"""`check-env`: plays a game at random, and says what is wrong with it and where."""

from __future__ import annotations

import sysconfig
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, get_args

import numpy as np

from envs.adapter.inspections import Inspector
from envs.errors import EnvError
from envs.findings import Faults, Finding, Severity
from envs.game import Floats, Game, Indices
from envs.guards import check_result, check_state, check_view
from envs.parallel_game import ParallelGame
from envs.players import Random
from envs.spec import AgentSpec, BoxAction, GameSpec

__all__ = ["Finding", "check_game", "describe_game"]

WORLDS = 2
REPLAY_STEPS = 20


def check_game(
    make_game: Callable[[int], Game],
    *,
    episodes: int = 10,
    max_steps: int = 10_000,
    seconds: float = 30.0,
    seed: int = 0,
) -> list[Finding]:
    """Errors first, each kind once for each agent. `make_game` takes the number of worlds.

    Play stops after `episodes`, or `seconds`, or when one episode reaches `max_steps`.
    """
    found: dict[tuple[str, str | None, str], Finding] = {}

    def report(finding: Finding) -> None:
        key = finding.severity, finding.agent, finding.topic or finding.message
        found.setdefault(key, finding)

    with _reporting(report), closing(make_game(WORLDS)) as game:
        trial = Trial(game, report, seed)
        with _reporting(report, trial):
            trial.play(episodes, max_steps, seconds)
        with _reporting(report, trial):
            trial.replay()
        trial.inspector.conclude()
    return sorted(found.values(), key=lambda finding: get_args(Severity).index(finding.severity))


def describe_game(spec: GameSpec) -> str:
    """The teams and spaces, as they are trained on."""
    lines = []
    for team in spec.teams:
        lines.append(f"team {team.name}" + (", with action masks" if team.masked else ""))
        alike: dict[str, list[str]] = {}
        for agent in team.agents:
            alike.setdefault(_describe_agent(agent), []).append(agent.name)
        lines += [f"  {', '.join(names)}: {spaces}" for spaces, names in alike.items()]
    if spec.state_size:
        lines.append(f"global state: {spec.state_size} numbers")
    return "\n".join(lines)


class Trial:
    """Drives a game as `BatchEnv` would, but goes on after whatever faults it can."""

    def __init__(self, game: Game, report: Callable[[Finding], None], seed: int) -> None:
        self.game = game
        self.report = report
        self.inspector = Inspector(game, report)
        self.player = Random(seed)
        self.generator = np.random.default_rng(seed)
        self.worlds = np.arange(game.worlds)
        self.steps = np.zeros(game.worlds, np.int64)
        if isinstance(game, ParallelGame):
            game.on_fault = report

    def play(self, episodes: int, max_steps: int, seconds: float) -> None:
        deadline, ended = time.monotonic() + seconds, 0
        self._restart(self.worlds, self._seeds(len(self.worlds)))
        while ended < episodes and self.steps.max() < max_steps and time.monotonic() < deadline:
            done = np.flatnonzero(self._advance(self._actions()).done)
            if len(done):
                ended += len(done)
                self._restart(done, self._seeds(len(done)))
        longest = int(self.steps.max())
        if longest >= max_steps:
            message = f"an episode has not ended after {longest:,} steps; give it a time limit"
            self.report(Finding("error", message, step=longest))
        elif not ended:
            message = f"no episode ended in the {seconds:g} s of the check; is there a time limit?"
            self.report(Finding("warning", message, step=longest))

    def replay(self) -> None:
        """Play one seed in every world at once, with the same actions: they must not differ."""
        self._restart(self.worlds, self._seeds(1).repeat(len(self.worlds)))
        rewards = np.zeros((len(self.worlds), len(self.game.spec.agents)))
        for _ in range(REPLAY_STEPS):
            if difference := self._difference(rewards):
                self.report(difference)
                return
            actions = {team: rows[0 * self.worlds] for team, rows in self._actions().items()}
            result = self._advance(actions)
            if result.done.any():
                return
            rewards = result.reward_parts

    def _difference(self, rewards: Any) -> Finding | None:
        step, spec = int(self.steps[0]), self.game.spec
        for team in spec.teams:
            observations = self.game.observe(team.name, self.worlds).observations
            for what, values in (
                ("observations", observations),
                ("rewards", rewards[:, spec.columns(team.name)]),
            ):
                for name, by_world in zip(team.agent_names, values.swapaxes(0, 1), strict=False):
                    if not np.array_equal(by_world[0], by_world[-1], equal_nan=True):
                        cause = "the same seed and actions" if step else "the same reset seed"
                        message = (
                            f"not deterministic: {cause} gave different {what}. Draw all chance "
                            "from a generator that each copy seeds when it is reset"
                        )
                        return Finding("error", message, name, step)
        return None

    def _seeds(self, count: int) -> Any:
        return self.generator.integers(2**64, size=count, dtype=np.uint64)

    def _actions(self) -> dict[str, Floats]:
        teams = self.game.spec.teams
        return {team.name: self.player.play(self.game, team.name, self.worlds) for team in teams}

    def _restart(self, worlds: Indices, seeds: Any) -> None:
        self.steps[worlds] = 0
        self.game.restart(worlds, seeds)
        self._look(worlds)

    def _advance(self, actions: dict[str, Floats]) -> Any:
        self.steps += 1
        result = self.game.advance(actions)
        try:
            check_result(self.game.spec, result, self.steps)
        finally:
            self._look(self.worlds)
        self.inspector.see_result(result, self.steps)
        return result

    def _look(self, worlds: Indices) -> None:
        spec, steps, faults = self.game.spec, self.steps[worlds], []
        for team in spec.teams:
            view = self.game.observe(team.name, worlds)
            try:
                check_view(team, view, steps)
            except EnvError as error:
                faults.append(Finding("error", str(error), topic=f"view of {team.name}"))
            else:
                self.inspector.see_view(team, view, worlds, steps)
        if faults:
            raise Faults(*faults)
        if spec.state_size:
            check_state(spec, self.game.global_state(worlds), steps)


@contextmanager
def _reporting(report: Callable[[Finding], None], trial: Trial | None = None) -> Iterator[None]:
    """Turn whatever ends a part of the check into findings."""
    try:
        yield
    except Faults as error:
        for finding in error.findings:
            report(finding)
    except EnvError as error:
        report(Finding("error", str(error), topic="refused"))
    except Exception as error:
        frames = traceback.walk_tb(error.__traceback__)
        source = _source_of(error)
        message = f"{type(error).__name__}: {error} ({source})"
        report(Finding("error", message, step=_step_of(trial, frames), topic=source))


def _step_of(trial: Trial | None, frames: Iterator[tuple[Any, int]]) -> int | None:
    """A ParallelGame steps its worlds in turn, so the traceback shows which one raised."""
    if trial is None:
        return None
    for frame, _ in frames:
        if isinstance(trial.game, ParallelGame) and frame.f_locals.get("self") in trial.game.copies:
            return frame.f_locals["self"].steps
    return int(trial.steps.max())


def _source_of(error: Exception) -> str:
    """The innermost line of the user's own code, or failing that of any code."""
    frames = traceback.extract_tb(error.__traceback__)
    libraries = [Path(__file__).parent, *map(sysconfig.get_path, ("stdlib", "purelib"))]
    own = [
        frame
        for frame in frames
        if Path(frame.filename).is_file()
        and not any(Path(frame.filename).is_relative_to(folder) for folder in libraries)
    ]
    frame = (own or frames)[-1]
    return f"{frame.filename}, line {frame.lineno}, in {frame.name}"


def _describe_agent(agent: AgentSpec) -> str:
    images = [part for part in agent.observation.parts if part.kind == "image"]
    sees = [f"a {' x '.join(map(str, part.shape))} image" for part in images]
    if numbers := agent.observation.size - sum(part.size for part in images):
        sees.append(f"{numbers} number{'s' * (numbers > 1)}")
    action = agent.action
    if not isinstance(action, BoxAction):
        return f"sees {' and '.join(sees)}; chooses one of {len(action.names)} actions"
    ranges = [f"[{low:g}, {high:g}]" for low, high in zip(action.low, action.high, strict=True)]
    bounds = ranges[0] if len(set(ranges)) == 1 else ", ".join(ranges)
    sets = f"{action.size} number{'s' * (action.size > 1)}"
    return f"sees {' and '.join(sees)}; sets {sets} in {bounds}"
