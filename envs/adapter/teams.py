"""Who is in a ParallelEnv: its agents, their teams, and the ways that an episode can end."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

from envs.errors import EnvError
from envs.findings import Faults, Finding
from envs.spaces import describe_action, describe_observation
from envs.spec import AgentSpec, Outcome

Teams = Mapping[str, Sequence[Any]]


def metadata_of(env: Any, key: str) -> Any:
    return (getattr(env, "metadata", None) or {}).get(key)


def describe_agents(env: Any) -> dict[Any, AgentSpec]:
    """By the env's own ids, which need not be strings. Lists every space that cannot be used."""
    faults = [
        Finding("error", "it is in possible_agents more than once", name)
        for name, count in Counter(map(str, env.possible_agents)).items()
        if count > 1
    ]

    def described(agent: Any, method: str, describe: Any) -> Any:
        space_of = getattr(env, method, None)
        if not callable(space_of):
            faults.append(Finding("error", f"{method} must be a method", str(agent)))
            return None
        try:
            return describe(space_of(agent), str(agent))
        except Faults as error:
            faults.extend(error.findings)
            return None

    agents = {
        agent: AgentSpec(
            str(agent),
            described(agent, "observation_space", describe_observation),
            described(agent, "action_space", describe_action),
        )
        for agent in env.possible_agents
    }
    if faults:
        raise Faults(*faults)
    return agents


def form_teams(
    agents: Sequence[AgentSpec], given: Teams | None
) -> dict[str, tuple[AgentSpec, ...]]:
    by_name = {agent.name: agent for agent in agents}
    if given is None:
        given = _teams_by_prefix(agents)
    _check_members(given, list(by_name))
    teams = {str(team): tuple(by_name[str(each)] for each in given[team]) for team in given}
    for team, (first, *others) in teams.items():
        for other in others:
            if _images(other) != _images(first):
                raise EnvError(
                    f"agents of one team must see images of the same shapes, but in team {team}, "
                    f"{first.name} sees {_images(first) or 'none'} and {other.name} sees "
                    f"{_images(other) or 'none'}"
                )
    return teams


def describe_outcomes(env: Any, teams: Mapping[str, Sequence[AgentSpec]]) -> tuple[Outcome, ...]:
    declared = metadata_of(env, "outcomes")
    if declared is None:
        first, second, *_ = (*teams, None)
        return Outcome("win", first), Outcome("loss", second), Outcome("draw"), Outcome("other")
    if not isinstance(declared, Mapping):
        raise EnvError("metadata['outcomes'] must map each outcome to its winning team or None")
    team_of = {agent.name: team for team, agents in teams.items() for agent in agents}
    own_teams = metadata_of(env, "teams") or _teams_by_prefix(list(chain(*teams.values())))
    outcomes = []
    for name, winner in declared.items():
        # The config may rename the env's own teams. Any other winner plays inside the env.
        if winner not in teams and winner in own_teams:
            renamed = {team_of.get(str(agent)) for agent in own_teams[winner]}
            if len(renamed) != 1:
                raise EnvError(
                    f"metadata['outcomes'] gives {name!r} to the team {winner!r}, which `teams` "
                    "splits up"
                )
            winner = renamed.pop()
        outcomes.append(Outcome(str(name), winner))
    return tuple(outcomes)


def _images(agent: AgentSpec) -> tuple[tuple[int, ...], ...]:
    return tuple(part.shape for part in agent.observation.parts if part.kind == "image")


def _teams_by_prefix(agents: Sequence[AgentSpec]) -> Teams:
    """A prefix whose agents see different images gives several teams, named after their first."""
    groups: dict[tuple[str, Any], list[str]] = {}
    for agent in agents:
        prefix = re.sub(r"[-_ ]?\d+$", "", agent.name) or "agent"
        groups.setdefault((prefix, _images(agent)), []).append(agent.name)
    uses = Counter(prefix for prefix, _ in groups)
    return {prefix if uses[prefix] == 1 else team[0]: team for (prefix, _), team in groups.items()}


def _check_members(teams: Teams, names: Sequence[str]) -> None:
    if not isinstance(teams, Mapping):
        raise EnvError("teams must map each team's name to a list of its agents")
    for team, members in teams.items():
        if not isinstance(members, list | tuple) or not members:
            raise EnvError(f"team {team} must be a list of one agent or more, but is {members!r}")
    counts = Counter(str(agent) for members in teams.values() for agent in members)
    for agent, count in counts.items():
        if agent not in names:
            raise EnvError(f"teams name the agent {agent!r}, but the env has {', '.join(names)}")
        if count > 1:
            raise EnvError(f"teams name the agent {agent!r} more than once")
    if left_out := [name for name in names if name not in counts]:
        raise EnvError(f"every agent needs a team, but teams leave out {', '.join(left_out)}")
