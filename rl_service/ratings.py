"""Bradley-Terry ratings on the Elo scale. They use totals, so the order of games cannot matter."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import special

CENTRE = 1000.0
ELO_PER_LOGIT = 400 / np.log(10)
_PRIOR_SPREAD = 6.0  # in logits; keeps the rating of an unbeaten player finite


class Pairing(NamedTuple):
    first: str
    second: str
    points: float  # the first's: one for a win, and a half for a draw
    games: int


def bradley_terry(pairings: Iterable[Pairing]) -> dict[str, float]:
    """400 points more means odds of ten to one. The ratings average 1000."""
    names, strength, _ = _fit(list(pairings))
    return dict(zip(names, (CENTRE + ELO_PER_LOGIT * strength).tolist(), strict=True))


def rating_intervals(pairings: Iterable[Pairing]) -> dict[str, tuple[float, float]]:
    """95%, from the curvature of the likelihood. Draws make them wider than they need be."""
    names, strength, curvature = _fit(list(pairings))
    centring = np.eye(len(names)) - 1 / len(names)  # games cannot tell where the average lies
    spread = np.sqrt(np.diag(centring @ np.linalg.solve(curvature, centring)))
    ends = CENTRE + ELO_PER_LOGIT * (strength + special.ndtri([[0.025], [0.975]]) * spread)
    return {name: (low, high) for name, (low, high) in zip(names, ends.T.tolist(), strict=True)}


def _fit(pairings: list[Pairing]) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The players, their strengths in logits, and the curvature there."""
    names = sorted({name for each in pairings for name in each[:2]})
    points = np.zeros((len(names), len(names)))
    for first, second, won, games in pairings:
        points[names.index(first), names.index(second)] += won
        points[names.index(second), names.index(first)] += games - won
    np.fill_diagonal(points, 0)
    played, strength = points + points.T, np.zeros(len(names))
    for _ in range(500):  # Newton's method, on a concave likelihood
        chance = special.expit(strength[:, None] - strength)
        slope = (points - played * chance).sum(1) - strength / _PRIOR_SPREAD**2
        weight = played * chance * (1 - chance)
        curvature = np.diag(weight.sum(1) + _PRIOR_SPREAD**-2) - weight
        step = np.linalg.solve(curvature, slope)
        strength += step / max(np.abs(step).max(initial=0), 1)
        if np.abs(step).max(initial=0) < 1e-10:
            break
    return names, strength, curvature
