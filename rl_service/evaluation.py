"""Judges a policy on episodes that played no part in training it or choosing it."""

from __future__ import annotations

import contextlib
import os
from dataclasses import asdict, dataclass
from typing import Any

from envs.players import player_names
from envs.spec import GameSpec
from rl_service import user_code
from rl_service.baselines import Baseline, load_contestant
from rl_service.config import EnvChoice
from rl_service.config.loading import Overrides, as_assignments
from rl_service.config.plan import changed_env
from rl_service.credentials import redact
from rl_service.errors import UserError
from rl_service.fitting import fits
from rl_service.games import GameFacts, game_facts
from rl_service.intervals import mean_interval, rate_interval
from rl_service.jobs import refuse_temporary
from rl_service.matches import play, usual_episodes
from rl_service.policy import Policy
from rl_service.scores import Scores
from rl_service.seating import Entrant, Lineup, alone, entrant, known_team
from rl_service.seeds import Purpose
from rl_service.storage import Folder
from rl_service.tracking import tracking_link


@dataclass(frozen=True)
class Evaluation:
    """Intervals are 95%. The win rate is that of the first of `teams`."""

    episodes: int
    teams: list[str]
    opponents: dict[str, str]
    mean_return: float  # the mean over the agents of `teams` of the episode's sum
    mean_return_ci: tuple[float, float] | None
    team_returns: dict[str, float]
    mean_length: float
    win_rate: float | None = None
    win_rate_ci: tuple[float, float] | None = None
    outcomes: dict[str, int] | None = None

    def as_dict(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value is not None}

    def __str__(self) -> str:
        against = f" against {', '.join(self.opponents.values())}" if self.opponents else ""
        lines = [f"{' and '.join(self.teams)}{against}, over {self.episodes:,} episodes"]
        if self.win_rate_ci and self.outcomes:
            low, high = self.win_rate_ci
            lines.append(f"  win rate     {self.win_rate:.1%} (95%: {low:.1%} to {high:.1%})")
            counts = (f"{name} {count:,}" for name, count in self.outcomes.items())
            lines.append(f"  outcomes     {', '.join(counts)}")
        spread = (
            " (95%: {:.4g} to {:.4g})".format(*self.mean_return_ci) if self.mean_return_ci else ""
        )
        lines.append(f"  mean return  {self.mean_return:.4g}{spread}")
        lines.append(f"  mean length  {self.mean_length:.1f} steps")
        return "\n".join(lines)


def evaluate(
    policy: Any,
    *,
    opponent: Any = None,
    team: str | None = None,
    episodes: int | None = None,
    seed: int = 0,
    record: str | os.PathLike[str] | None = None,
    overrides: Overrides = (),
    trust_code: bool = False,
) -> Evaluation:
    """`policy` and `opponent` are each a run, a script's name, or an outside policy.

    `overrides` changes the env's settings, and names the env for a policy that has none. Other
    teams are played by `opponent`, else by their strongest script, else by the policy itself.
    """
    if record is not None:
        refuse_temporary(Folder(record), "the episodes")
    changes = as_assignments(overrides)
    who, choice, facts = open_match(policy, changes, trust_code=trust_code)
    if opponent is None:
        opponent = changes.get("env_args.opponent")
    sides, lineups = _seats(facts.spec, who, team, opponent, trust_code)
    episodes = usual_episodes(facts, episodes, seed)
    opponents = {name: next(iter(lineup)) for name, lineup in lineups.items()}

    with contextlib.ExitStack() as stack:
        recorder = None
        if record is not None:
            source = {**choice.model_dump(), "opponent": opponents, "seed": seed}
            source["opponent_digests"] = [
                getattr(each, "digest", None)
                for lineup in lineups.values()
                for each, _ in lineup.values()
            ]
            recorder = stack.enter_context(
                _recorder(Folder(record), policy, who, sides, facts.stacked, episodes, source)
            )
        scores = play(
            choice,
            facts,
            sides=dict.fromkeys(sides, who),
            opponents=lineups,
            episodes=episodes,
            seed=(seed, Purpose.EVALUATION),
            watcher=recorder,
        )
    return summarise(scores, sides, opponents)


def open_match(
    source: Any, changes: dict[str, Any], *, trust_code: bool
) -> tuple[Entrant, EnvChoice, GameFacts]:
    """The policy, and the game that it is to play."""
    bare_name = isinstance(source, str) and source.isidentifier() and not Folder(source).names()
    who = source if bare_name else load_contestant(source, trust_code=trust_code)
    if isinstance(who, Policy):
        if "env" not in changes:
            user_code.require_trust(who.env.env, trust_code, "the policy")
    elif "env" not in changes:
        fault = f"there is no run at {Folder(source)}" if bare_name else "the policy names no env"
        raise UserError(f"{fault}. For a script or an outside policy, add --set env=NAME")
    stored = who.env.model_dump() if isinstance(who, Policy) else {}
    choice = changed_env(stored, changes)
    return who, choice, game_facts(choice)


def summarise(scores: Scores, teams: list[str], opponents: dict[str, str]) -> Evaluation:
    returns, wins = scores.team_returns(teams), scores.wins(teams[0])
    decided: dict[str, Any] = {
        "win_rate": wins / len(scores),
        "win_rate_ci": rate_interval(wins, len(scores)),
        "outcomes": scores.outcomes(),
    }
    return Evaluation(
        episodes=len(scores),
        teams=teams,
        opponents=opponents,
        mean_return=float(returns.mean()),
        mean_return_ci=mean_interval(returns),
        team_returns={
            team.name: float(scores.team_returns([team.name]).mean()) for team in scores.spec.teams
        },
        mean_length=float(scores.tally.length.mean()),
        **(decided if scores.has_outcomes else {}),
    )


def _seats(
    spec: GameSpec, who: Entrant, team: str | None, opponent: Any, trust_code: bool
) -> tuple[list[str], dict[str, Lineup]]:
    playable = list(who.teams) if isinstance(who, Policy) else [each.name for each in spec.teams]
    first = known_team(spec, team or playable[0], "--team" if team else "the policy")
    if isinstance(who, str) and who not in player_names(first):
        entrant(first, who)  # raises, with the valid names
    if opponent is not None and len(spec.teams) == 1:
        raise UserError(f"--opponent: {spec.name} has only the team {first.name}")
    sides, lineups = [first.name], {}
    for other in spec.teams:
        if other is first:
            continue
        if opponent is not None:
            name = opponent if isinstance(opponent, str | os.PathLike) else type(opponent).__name__
            rival = entrant(other, opponent, trust_code=trust_code)
            lineups[other.name] = alone(redact(str(name)), rival)
        elif other.scripts:
            lineups[other.name] = alone(other.scripts[-1])
        elif other.name in playable:
            sides.append(other.name)
        else:
            raise UserError(f"nobody plays team {other.name}: name a run or a script in --opponent")
    return sides, lineups


def _recorder(
    folder: Folder,
    given: Any,
    who: Entrant,
    sides: list[str],
    spec: GameSpec,
    episodes: int,
    source: dict[str, Any],
) -> Any:
    from rl_service.episodes import Recorder

    if isinstance(who, str):
        raise UserError(
            "--record keeps the policy with its episodes, so it needs one, not a script"
        )
    if isinstance(who, Baseline):
        who = Baseline(who.source, {name: spec.team(name) for name in sides})
    elif not all(
        name in who.teams and fits(who.teams[name], spec.team(name), exactly=True) for name in sides
    ):
        raise UserError("--record needs the policy to play its own team, with its own features")
    if isinstance(who, Policy) and isinstance(given, str | os.PathLike | Folder):
        source = {**source, "run": str(Folder(given)), "mlflow": tracking_link(Folder(given))}
    return Recorder(folder, policy=who, spec=spec, episodes=episodes, source=source)
