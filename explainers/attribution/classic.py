"""The two textbook methods: every coalition, and sampled permutations."""

from __future__ import annotations

import numpy as np
from scipy.special import comb

from explainers.attribution.coalitions import CoalitionGame
from explainers.attribution.result import Estimate


def enumerate_coalitions(game: CoalitionGame) -> Estimate:
    players = game.players
    codes = np.arange(1 << players)
    # With no players there is still one column, for the features to follow.
    coalitions = np.stack([codes >> bit & 1 == 1 for bit in range(max(players, 1))], axis=1)
    worth = game.worth(coalitions)
    weight_of_size = 1 / (players * comb(players - 1, np.arange(players)))
    values = np.zeros((players, worth.shape[1]))
    for player in range(players):
        without = codes[~coalitions[:, player]]
        gains = worth[without | 1 << player] - worth[without]
        values[player] = weight_of_size[np.bitwise_count(without)] @ gains
    return Estimate(values, np.zeros_like(values), worth[0], worth[-1], len(codes))


def sample_permutations(game: CoalitionGame, evaluations: int, seed: tuple[int, ...]) -> Estimate:
    """Players join in random orders, and each is credited with its mean gain."""
    players = game.players
    orders = evaluations // (players + 1)
    turn = np.random.default_rng(seed).permuted(np.tile(np.arange(players), (orders, 1)), axis=1)
    coalitions = turn[:, None, :] < np.arange(players + 1)[:, None]
    worth = game.worth(coalitions.reshape(-1, players)).reshape(orders, players + 1, -1)
    gains = np.take_along_axis(np.diff(worth, axis=1), turn[:, :, None], axis=1)
    variance = gains.var(axis=0, ddof=1) / orders
    return Estimate(gains.mean(axis=0), variance, worth[0, 0], worth[0, -1], orders * (players + 1))
