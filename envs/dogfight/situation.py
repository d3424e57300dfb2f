"""Which of four situations red is in: a recursive naive-Bayes posterior.

The evidence is whether each of the two angles is small, and whether the aircraft are near.

| situation     | deviation | aspect | distance |
|---------------|-----------|--------|----------|
| advantage     | small     | small  | near     |
| disadvantage  | large     | large  | near     |
| neutral       | large     | small  | far      |
| mutual threat | small     | large  | near     |
"""

from __future__ import annotations

import math

from envs.compiling import inlined
from envs.dogfight.model import ADVANTAGE, DISADVANTAGE, MUTUAL_THREAT, NEUTRAL, SITUATIONS
from envs.simd import Table

Belief = tuple[float, float, float, float]

_EVEN = 1 / len(SITUATIONS)
NO_BELIEF = (_EVEN,) * len(SITUATIONS)
_DOUBT = 0.05  # no reading rules a situation out


@inlined
def read_belief(belief: Table, world: int) -> Belief:
    return (
        belief[ADVANTAGE, world],
        belief[DISADVANTAGE, world],
        belief[NEUTRAL, world],
        belief[MUTUAL_THREAT, world],
    )


@inlined
def updated(
    belief: Belief, deviation_rad: float, aspect_rad: float, nearness: float, forgetting: float
) -> Belief:
    """`nearness` runs from 0 to 1. Forgetting mixes in an even prior, so the belief can change."""
    points = _softened(1.0 - deviation_rad * (1 / math.pi))
    behind = _softened(1.0 - aspect_rad * (1 / math.pi))
    near = _softened(nearness)
    kept, even = 1.0 - forgetting, forgetting * _EVEN
    advantage = (kept * belief[ADVANTAGE] + even) * points * behind * near
    disadvantage = (kept * belief[DISADVANTAGE] + even) * (1.0 - points) * (1.0 - behind) * near
    neutral = (kept * belief[NEUTRAL] + even) * (1.0 - points) * behind * (1.0 - near)
    mutual_threat = (kept * belief[MUTUAL_THREAT] + even) * points * (1.0 - behind) * near
    share = 1.0 / (advantage + disadvantage + neutral + mutual_threat)
    return advantage * share, disadvantage * share, neutral * share, mutual_threat * share


@inlined
def _softened(probability: float) -> float:
    return _DOUBT + (1.0 - 2.0 * _DOUBT) * probability
