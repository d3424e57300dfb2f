"""What every agent of `penetration` sees. The paper's eight numbers come first in both sets."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from envs.compiling import inlined, kernel
from envs.game import Floats, Indices
from envs.penetration.settings import Settings
from envs.penetration.state import AGENTS, ATTACKER, ESCORT, INTERCEPTOR, Rules, World
from envs.plane import write, write_line, write_vector
from envs.spec import Feature

PLACES = (*AGENTS, "base")
BASE = PLACES.index("base")
PAPER_ORDER = (BASE, INTERCEPTOR, ATTACKER, ESCORT)
LINES = ((ATTACKER, BASE), (ATTACKER, INTERCEPTOR), (ESCORT, INTERCEPTOR), (ESCORT, ATTACKER))
PAPER_SIZE = 2 * len(PAPER_ORDER)
# Distances are scaled to the close fight, where a few metres decide.
CONTACTS_PER_UNIT = 4.0


def named_features(settings: Settings) -> list[Feature]:
    half_m = settings.field_m / 2
    features = [
        Feature(f"{name}_{axis}", "m", half_m, half_m, name, f"the {axis} position of the {name}")
        for name in (PLACES[place] for place in PAPER_ORDER)
        for axis in ("east", "north")
    ]
    if settings.features == "paper":
        return features
    for origin, end in LINES:
        name, subject = f"{PLACES[origin]}_to_{PLACES[end]}", PLACES[end]
        line = f"from the {PLACES[origin]} to the {subject}"
        features += [
            Feature(
                f"{name}_{axis}", subject=subject, phrase=f"the {axis} share of the line {line}"
            )
            for axis in ("east", "north")
        ]
        scale_m = CONTACTS_PER_UNIT * settings.contact_m
        features.append(
            Feature(f"{name}_range", "m", scale_m, 0.0, subject, f"the distance {line}")
        )
    out = Feature("interceptor_out", subject="interceptor", phrase="whether the interceptor is out")
    return [*features, out]


@kernel
def observe(worlds: NDArray[Any], chosen: Indices, size: int, rules: Rules) -> Floats:
    """(len(chosen), 1, size)"""
    seen = np.empty((len(chosen), 1, size), np.float32)
    for row, index in enumerate(chosen):
        world, out, column = worlds[index], seen[row, 0], 0
        for place in PAPER_ORDER:
            centred = _position(world, place) * (2.0 / rules.field_m) - (1 + 1j)
            column = write_vector(out, column, centred)
        if size > PAPER_SIZE:
            for origin, end in LINES:
                line = _position(world, end) - _position(world, origin)
                column = write_line(out, column, line, CONTACTS_PER_UNIT * rules.contact_m)
            write(out, column, not world.alive[INTERCEPTOR])
    return seen


@inlined
def _position(world: World, place: int) -> complex:
    return world.base_m if place == BASE else world.position_m[place]
