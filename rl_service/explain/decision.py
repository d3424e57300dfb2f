"""A key decision and its explanation."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from explainers.attribution.result import Doubles
from rl_service.explain.inputs import Input


class Switch(NamedTuple):
    step: int
    time_s: float | None  # None in a game with no scene
    old: str
    new: str


@dataclass(frozen=True)
class Decision:
    """`values` sums over the inputs to `after - before`, and `shares` sums to one."""

    agent: str
    switch: Switch
    outputs: tuple[str, ...]
    before: Doubles  # (outputs,): at the baseline
    after: Doubles  # (outputs,)
    moved: float  # the largest change of an output, as a fraction of its range
    inputs: list[Input]
    values: Doubles  # (inputs, outputs)
    stderr: Doubles
    shares: Doubles  # (inputs,): of the whole change, each output scaled by its range
    share_stderr: Doubles
    readings: Doubles  # (inputs, 2): physical values at the baseline and now; NaN for a group
    sentence: str = ""
