"""Whether a policy's team can play a game's team, and how to feed it if the features differ."""

from __future__ import annotations

import numpy as np

from envs.game import Indices
from envs.spec import AgentSpec, TeamSpec
from rl_service.errors import UserError


def feature_slots(known: TeamSpec, offered: TeamSpec) -> Indices | None:
    """(views, size): where the known features lie among the offered. None if they lie alike."""
    if len(known.agents) != len(offered.agents) or known.views != offered.views:
        raise _misfit(known, offered, f"it has {_roster(known)}, and the env {_roster(offered)}")
    pairs = list(zip(known.agents, offered.agents, strict=True))
    for own, theirs in pairs:
        if own.action.kind != theirs.action.kind or own.action.names != theirs.action.names:
            reason = f"{own.name} has {_actions(own)}, and in the env {_actions(theirs)}"
            raise _misfit(known, offered, reason)
    if all(_layout(own) == _layout(theirs) for own, theirs in pairs):
        return None
    slots = np.zeros((known.views, known.observation_size), np.int64)
    for view, (own, theirs) in enumerate(pairs[: known.views]):
        places = {name: index for index, name in enumerate(_names(theirs))}
        missing = [name for name in _names(own) if name not in places]
        # Numbered features of different lengths share names only by accident.
        if missing or not (known.normalised and _all_named(own) and _all_named(theirs)):
            lacking = f", without {', '.join(missing[:3])}" if missing else ""
            reason = (
                f"{own.name} sees {own.observation.size} numbers, and the env gives "
                f"{theirs.observation.size}{lacking}"
            )
            raise _misfit(known, offered, reason)
        slots[view, : own.observation.size] = [places[name] for name in _names(own)]
    return slots


def fits(known: TeamSpec, offered: TeamSpec, *, exactly: bool = False) -> bool:
    try:
        return feature_slots(known, offered) is None or not exactly
    except UserError:
        return False


def _names(agent: AgentSpec) -> list[str]:
    return [feature.name for feature in agent.observation.features]


def _layout(agent: AgentSpec) -> object:
    return _names(agent), [part.shape for part in agent.observation.parts]


def _all_named(agent: AgentSpec) -> bool:
    return len(agent.observation.features) == agent.observation.size


def _roster(team: TeamSpec) -> str:
    return ", ".join(team.agent_names) + (" with one shared view" if team.shared_view else "")


def _actions(agent: AgentSpec) -> str:
    return f"{len(agent.action.names)} {agent.action.kind} actions"


def _misfit(known: TeamSpec, offered: TeamSpec, reason: str) -> UserError:
    return UserError(f"the policy of {known.name} does not fit team {offered.name}: {reason}")
