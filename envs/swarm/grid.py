"""The map as a coarse image, north up in the side's frame: its contacts, its units, and this one.

A unit's weight of 1 is shared among the four nearest cells, so the image shows moves within a cell.
"""

import numpy as np

from envs.compiling import inlined, kernel
from envs.game import Floats, Indices
from envs.simd import clip
from envs.swarm.craft import forward
from envs.swarm.state import Records, Rules

LAYERS = ("contacts", "friends", "self")
CONTACTS, FRIENDS, SELF = range(len(LAYERS))


@kernel
def draw(
    seen: Floats, shape: tuple[int, int], units: Records, chosen: Indices, side: int, rules: Rules
) -> None:
    """Draw at the start of each of `seen` (len(chosen), units, size), which holds zeros."""
    shared = np.empty(shape[0] * shape[1] * len(LAYERS), np.float32)
    for row, world in enumerate(chosen):
        shared[:] = 0.0
        for enemy in units[world, 1 - side]:
            if enemy.spotted:
                _mark(shared, shape, CONTACTS, enemy.position_m, side, rules)
        for friend in units[world, side]:
            if friend.alive:
                _mark(shared, shape, FRIENDS, friend.position_m, side, rules)
        for index, own in enumerate(units[world, side]):
            if own.alive:
                image = seen[row, index]
                for cell in range(len(shared)):
                    image[cell] = shared[cell]
                _mark(image, shape, SELF, own.position_m, side, rules)


@inlined
def _mark(
    image: Floats, shape: tuple[int, int], layer: int, position_m: complex, side: int, rules: Rules
) -> None:
    rows, columns = shape
    centred_m = forward(side) * (position_m - rules.corner_m * 0.5)
    for row, row_share in _two_cells(-centred_m.imag / rules.corner_m.imag, rows):
        for column, column_share in _two_cells(centred_m.real / rules.corner_m.real, columns):
            image[(row * columns + column) * len(LAYERS) + layer] += row_share * column_share


@inlined
def _two_cells(place: float, cells: int) -> tuple[tuple[int, float], tuple[int, float]]:
    """The cells on either side of a place from -0.5 to 0.5, each with its share."""
    between = clip((place + 0.5) * cells - 0.5, 0.0, cells - 1.0)
    first = int(between)
    return (first, 1.0 - (between - first)), (min(first + 1, cells - 1), between - first)
