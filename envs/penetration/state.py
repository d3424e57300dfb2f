"""The arrays that hold `penetration`, and the numbers that its kernels read. A step is 1 s."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from envs.game import Seeds
from envs.penetration.settings import Settings

AGENTS = ("attacker", "escort", "interceptor")
ATTACKER, ESCORT, INTERCEPTOR = range(len(AGENTS))

WORLD = np.dtype(
    [
        ("position_m", np.complex128, len(AGENTS)),
        ("velocity_m_s", np.complex128, len(AGENTS)),
        ("base_m", np.complex128),
        ("steps", np.int64),
        ("alive", np.uint8, len(AGENTS)),  # numba records cannot hold arrays of bool
    ],
    align=True,
)
World = Any  # one WORLD record


class Arrays(NamedTuple):
    worlds: NDArray[Any]
    streams: Seeds

    @classmethod
    def blank(cls, worlds: int) -> Arrays:
        return cls(np.zeros(worlds, WORLD), np.zeros(worlds, np.uint64))


class Rules(NamedTuple):
    field_m: float
    contact_m: float
    speed_m_s: tuple[float, float, float]  # of each agent
    max_steps: int

    @classmethod
    def of(cls, settings: Settings) -> Rules:
        speeds = (
            settings.attacker_speed_m_s,
            settings.escort_speed_m_s,
            settings.interceptor_speed_m_s,
        )
        return cls(settings.field_m, settings.contact_m, speeds, settings.max_steps)
