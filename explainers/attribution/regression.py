"""Shapley values by weighted regression on complementary pairs of coalitions.

A Shapley value is an equal share of the total change, plus the mean over coalition sizes of the
slope of worth against the player's presence. Three things cut the noise in that slope:

- Only the difference between a coalition and its complement is fitted, which cancels every
  interaction of two players.
- Each size gets the same number of pairs, and sizes with few coalitions are enumerated.
- Nuisance terms take up what depends on size alone, and how the slopes vary with size. They are
  orthogonal to the wanted slopes, so they do not change what is estimated.
"""

from __future__ import annotations

import itertools
import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from explainers.attribution.coalitions import CoalitionGame, Coalitions
from explainers.attribution.result import Doubles, Estimate

PAIRS_PER_TERM = 6  # a nuisance term with fewer sampled pairs adds more noise than it removes
SIZE_TERMS = 4


class Design(NamedTuple):
    """All that does not depend on f. The first `players` terms are the wanted slopes."""

    coalitions: Coalitions  # the empty one and each pair's smaller half, then their complements
    balance: Doubles  # (pairs,): size / players - 1/2
    weights: Doubles  # (pairs,)
    terms: Doubles  # (pairs, terms)
    inverse_gram: Doubles  # (terms, terms)
    influence: Doubles  # (players, pairs): from squared residuals to variances


def fewest_evaluations(players: int) -> int:
    """Below this, too few coalitions are left over to estimate the error."""
    return min(2**players, 5 * players + 6)


def regress(game: CoalitionGame, evaluations: int, seed: tuple[int, ...]) -> Estimate:
    design = plan(game.players, evaluations // 2 - 1, seed)
    halves, complements = np.split(game.worth(design.coalitions), 2)
    baseline_output, output = halves[0], complements[0]
    change = output - baseline_output
    target = (halves[1:] - complements[1:]) / 2 - design.balance[:, None] * change
    fit = design.inverse_gram @ (design.terms.T @ (design.weights[:, None] * target))
    slopes = fit[: game.players]
    values = slopes - slopes.mean(axis=0) + change / game.players
    variance = design.influence @ (target - design.terms @ fit) ** 2
    return Estimate(values, variance, baseline_output, output, len(design.coalitions))


@lru_cache(maxsize=32)
def plan(players: int, pairs: int, seed: tuple[int, ...]) -> Design:
    generator = np.random.default_rng(seed)
    counts = _pairs_of_each_size(players, pairs)
    halves = np.concatenate([_draw(players, *each, generator) for each in counts.items()])
    size = halves.sum(axis=1)

    def for_each_pair(of_size: list[float]) -> Doubles:
        return np.repeat(of_size, list(counts.values()))

    # The Shapley kernel's mass for a size and its complement, shared among the pairs drawn.
    weights = for_each_pair(
        [(1 if 2 * k == players else 2) / (k * (players - k) * n) for k, n in counts.items()]
    )
    unseen = for_each_pair([1 - n / _population(players, k) for k, n in counts.items()])
    terms = _terms(halves, weights, sampled=int(np.count_nonzero(unseen)))

    weighted = terms * weights[:, None]
    gram: Doubles = terms.T @ weighted
    inverse_gram = np.linalg.pinv(gram, rcond=1e-11, hermitian=True).astype(np.float64)
    solution = inverse_gram @ weighted.T
    leverage = np.einsum("pt,tp->p", terms, solution)
    # The sandwich estimator. A pair pulls the fit towards itself, so its residual is scaled up.
    influence = solution[:players] ** 2 * unseen / np.maximum(1 - leverage, 1e-3) ** 2

    halves = np.concatenate([np.zeros((1, players), bool), halves])
    coalitions = np.concatenate([halves, ~halves])
    return Design(coalitions, size / players - 0.5, weights, terms, inverse_gram, influence)


def _terms(halves: Coalitions, weights: Doubles, sampled: int) -> Doubles:
    players = halves.shape[1]
    fraction = halves.mean(axis=1)
    presence = halves - fraction[:, None]
    tilt = 2 * fraction - 1
    size_terms = min(SIZE_TERMS, (players - 1) // 2, sampled // (2 * PAIRS_PER_TERM))
    columns = [presence, tilt[:, None] ** (2 * np.arange(size_terms) + 1)]
    if sampled >= PAIRS_PER_TERM * 2 * players:
        curve = tilt**2 - np.average(tilt**2, weights=weights * fraction * (1 - fraction))
        columns.append(presence * curve[:, None])
    return np.concatenate(columns, axis=1)


def _population(players: int, size: int) -> int:
    """How many pairs there are whose smaller half has this size."""
    return math.comb(players, size) // (2 if 2 * size == players else 1)


def _pairs_of_each_size(players: int, pairs: int) -> dict[int, int]:
    """Every single player, then an even split of the rest, as far as each size has pairs."""
    counts = {1: players}
    for size in range(2, players // 2 + 1):
        sizes_left = players + 1 - 2 * size  # counting complements
        fair = (pairs - sum(counts.values())) * min(2, sizes_left) // sizes_left
        counts[size] = min(fair, _population(players, size))
    return counts


def _draw(players: int, size: int, count: int, generator: np.random.Generator) -> Coalitions:
    """`count` coalitions of one size. Where there are few to draw from, none is drawn twice."""
    population = _population(players, size)
    members: NDArray[np.intp]
    if population <= 20 * count:
        # In this order the first half of the middle size holds one coalition of each pair.
        listed = itertools.islice(itertools.combinations(range(players), size), population)
        members = generator.permutation(np.array(list(listed)))[:count]
    else:
        members = generator.random((count, players)).argsort(axis=1)[:, :size]
    coalitions = np.zeros((count, players), bool)
    np.put_along_axis(coalitions, members, True, axis=1)
    return coalitions
