"""Every random stream starts from (seed, purpose, ...), so no two purposes share an episode."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np


class Purpose(IntEnum):
    NETWORKS = 1
    TRAINING = 2
    VALIDATION = 3
    EVALUATION = 4
    RATING = 5
    PROMOTION = 6
    TOURNAMENT = 7
    ABLATION = 8


def one_number(seed: Sequence[int]) -> int:
    """For libraries that take no sequence."""
    return int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0] >> 1)
