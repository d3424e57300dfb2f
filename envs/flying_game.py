"""What `teaming` and `dogfight` do alike outside their kernels."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from envs.errors import EnvError
from envs.fleet import CLIMB, HEADING, HEIGHT, SPEED, STATE_FIELDS
from envs.game import ArrayGame, Poses
from envs.simd import Table


class FlyingGame(ArrayGame):
    """Its `arrays` have `fleet` and `alive`, with one aircraft for each agent."""

    _usual_starts: tuple[Table, Table]  # the bounds that `fleet.place` takes

    @property
    def aircraft(self) -> Table:
        """(worlds, aircraft, 6): x, y, h, v, theta and psi, in SI units."""
        return self.arrays.fleet[:, :STATE_FIELDS].transpose(2, 0, 1).copy()

    def poses(self) -> Poses:
        rows, alive = self.aircraft, self.arrays.alive.T.copy()
        return Poses(rows[..., : HEIGHT + 1], rows[..., HEADING], rows[..., CLIMB], alive)

    def _start_bounds(self, options: Mapping[str, Any] | None) -> tuple[Table, Table]:
        """The option `aircraft` gives an exact start, in the form of one world of `aircraft`."""
        if not options or "aircraft" not in options:
            return self._usual_starts
        rows = _checked_states(options["aircraft"], [agent.name for agent in self.spec.agents])
        return rows, rows


def _checked_states(given: Any, names: Sequence[str]) -> Table:
    wanted = (
        f"the option 'aircraft' needs a row of x, y, h, v, theta, psi for each of "
        f"{', '.join(names)}"
    )
    try:
        rows = np.array(given, np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise EnvError(f"{wanted}: {error}") from None
    if rows.shape != (len(names), STATE_FIELDS):
        raise EnvError(f"{wanted}; got the shape {rows.shape}")
    for name, row in zip(names, rows, strict=True):
        if not np.isfinite(row).all():
            raise EnvError(f"the start of {name} holds NaN or an infinite value")
        if row[SPEED] <= 0:
            raise EnvError(f"the start speed of {name} must be positive; got {row[SPEED]:g} m/s")
        if abs(row[CLIMB]) > math.pi / 2:
            raise EnvError(
                f"the start climb angle of {name} must be within ±π/2 radians; got {row[CLIMB]:g}"
            )
    return rows
