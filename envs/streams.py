"""A random stream for each world: one uint64 of SplitMix64 state, seeded at each restart."""

import numpy as np
from numba import njit

from envs.game import Indices, Seeds

_INCREMENT = np.uint64(0x9E3779B97F4A7C15)


@njit(cache=True)
def _scramble(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@njit(cache=True)
def uniform(streams: Seeds, world: int, low: float, high: float) -> float:
    """Draw from [low, high), and move that world's stream on."""
    streams[world] += _INCREMENT
    return low + (high - low) * float(_scramble(streams[world]) >> np.uint64(11)) * 2.0**-53


@njit(cache=True)
def episode_seeds(key: np.uint64, episodes: Indices) -> Seeds:
    """The seeds of numbered episodes, which do not depend on the worlds that play them."""
    seeds = np.empty(len(episodes), np.uint64)
    for index, episode in enumerate(episodes):
        seeds[index] = _scramble(key + np.uint64(episode + 1) * _INCREMENT)
    return seeds
