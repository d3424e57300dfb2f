"""Untrained policies for real envs, with weights large enough that they keep changing course."""

import torch

from policies.settings import LearnerSettings
from rl_service.config import EnvChoice
from rl_service.games import game_facts, team_shape
from rl_service.policy import Manifest, Policy, TeamEntry, make_actor


def restless(env, algorithm="matd3", hidden=(32,), gain=8, **choice):
    """It flies the first team, and every other team that has no script."""
    choice = EnvChoice(env=env, **choice)
    facts = game_facts(choice)
    settings = LearnerSettings(name=algorithm, hidden=list(hidden), normalise=False)
    torch.manual_seed(0)
    entries, weights = [], {}
    for index, (team, stacked) in enumerate(
        zip(facts.spec.teams, facts.stacked.teams, strict=True)
    ):
        if index == 0 or not team.scripts:
            entries.append(TeamEntry.of(team, settings))
            for key, values in make_actor(team_shape(stacked), settings).state_dict().items():
                scale = gain if key.endswith("weight") else 1
                weights[f"{team.name}/{key}"] = (scale * values).numpy()
    return Policy(Manifest(env=choice, teams=entries), weights)
