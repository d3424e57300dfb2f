"""`check-env`: plays a game at random, and says what is wrong with it and where."""

from __future__ import annotations

import sysconfig
import traceback
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import get_args

from envs.adapter.trial import Trial
from envs.adapter.world import World
from envs.errors import EnvError
from envs.findings import Faults, Finding, Severity
from envs.game import Game
from envs.spec import AgentSpec, BoxAction, GameSpec

WORLDS = 2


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
        source = _source_of(error)
        message = f"{type(error).__name__}: {error} ({source})"
        report(Finding("error", message, step=_step_of(error, trial), topic=source))


def _step_of(error: Exception, trial: Trial | None) -> int | None:
    """A ParallelGame steps its worlds in turn, so the traceback shows which one raised."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if isinstance(world := frame.f_locals.get("self"), World):
            return world.steps
    return None if trial is None else int(trial.steps.max())


def _source_of(error: Exception) -> str:
    """The innermost line of the user's own code, or failing that of any code."""
    frames = traceback.extract_tb(error.__traceback__)
    libraries = [str(Path(__file__).parent), *map(sysconfig.get_path, ("stdlib", "purelib"))]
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
