"""What the tests of the scenarios share."""

import numpy as np

from envs.batch import BatchEnv
from envs.matches import outcome_shares
from envs.players import Idle
from envs.registry import scenario

WORLD = np.zeros(1, np.int64)


def started(name, worlds=1, **settings):
    return BatchEnv(scenario(name, worlds, **settings)).game


def step(game, **actions):
    """One step of one world. A team that is not given does nothing."""
    given = {team: np.array([rows], float) for team, rows in actions.items()}
    idle = {team.name: Idle().play(game, team.name, WORLD) for team in game.spec.teams}
    return game.advance(idle | given)


def outcome(game, result):
    return game.spec.outcomes[result.outcome[0]].name if result.done[0] else None


def paid(game, result, part):
    """Every agent's unweighted reward of one part."""
    return result.reward_parts[0, :, list(game.spec.reward_weights).index(part)].tolist()


def physical(game, team, view=0):
    features = game.spec.team(team).agents[view].observation.features
    observed = game.observe(team, WORLD).observations[0, view, -len(features) :]
    return {f.name: x * f.scale + f.offset for f, x in zip(features, observed, strict=True)}


def shares(name, episodes, settings=(), **players):
    return outcome_shares(scenario(name, episodes, **dict(settings)), players)


def first_episodes(env, play):
    """Each world's first episode: its outcome, and the mean return of the caller's one team."""
    (team,) = env.teams
    names, columns = (
        [each.name for each in env.game.spec.outcomes],
        env.game.spec.columns(team.name),
    )
    ended = {}
    while len(ended) < env.game.worlds:
        if finished := env.step({team.name: play(env.game, team.name, env.all_worlds)}).finished:
            for row, world in enumerate(finished.worlds):
                result = names[finished.outcome[row]], finished.returns[row, columns].mean()
                ended.setdefault(world, result)
    return tuple(map(np.array, zip(*ended.values(), strict=True)))
