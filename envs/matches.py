"""How the named players of a game fare against each other."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from envs.game import NO_OUTCOME, Game
from envs.players import blank_actions, named_player
from envs.streams import episode_seeds


def outcome_shares(game: Game, players: Mapping[str, str], seed: int = 0) -> dict[str, float]:
    """Play one episode in each world. `players` names one for each team.

    Only each world's first episode counts, so that short ones are not favoured.
    """
    spec, worlds = game.spec, np.arange(game.worlds)
    seated = {
        team: named_player(team, players[team.name], (seed, index))
        for index, team in enumerate(spec.teams)
    }
    seeds = episode_seeds(np.uint64(seed), worlds)
    game.restart(worlds, seeds)
    outcomes = np.full(game.worlds, NO_OUTCOME)
    while len(playing := np.flatnonzero(outcomes == NO_OUTCOME)):
        actions = {}
        for team, player in seated.items():
            actions[team.name] = blank_actions(team, game.worlds)
            actions[team.name][playing] = player.play(game, team.name, playing)
        result = game.advance(actions)
        outcomes[playing] = result.outcome[playing]
        game.restart(worlds[result.done], seeds[result.done])
    counts = np.bincount(outcomes, minlength=len(spec.outcomes)) / game.worlds
    return dict(zip((outcome.name for outcome in spec.outcomes), counts.tolist(), strict=True))
