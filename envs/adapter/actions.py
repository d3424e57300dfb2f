"""Actions and masks: from a space to a spec, and between the env's own values and array rows."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Mapping
from functools import reduce
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from envs.adapter.observations import MASK_KEY, all_finite, as_numbers, not_finite
from envs.errors import EnvError
from envs.findings import Faults, Finding
from envs.game import Flags, Floats
from envs.spec import AgentSpec, BoxAction, DiscreteAction

MAX_CHOICES = 10_000
MAX_COMBINATIONS = 1024  # of a MultiDiscrete or MultiBinary space
LARGEST_BOUND = 1e30  # envs also write the largest float32 for "no bound"


def describe_action(space: spaces.Space[Any], agent_name: str) -> BoxAction | DiscreteAction:
    try:
        if isinstance(space, spaces.Box):
            return _describe_box(space)
        if isinstance(space, spaces.Discrete):
            return _describe_discrete(int(space.n), int(space.start))
        if isinstance(space, spaces.MultiDiscrete | spaces.MultiBinary):
            return _describe_combinations(space)
        raise EnvError(
            f"its action space, {space}, is not supported; use Box, Discrete, MultiDiscrete or "
            "MultiBinary"
        )
    except EnvError as error:
        raise Faults(Finding("error", str(error), agent_name)) from None


def to_env_action(action_spec: BoxAction | DiscreteAction, row: ArrayLike) -> Any:
    """What the env's `step` takes for one row of an action array, which may be padded."""
    return to_env_actions(action_spec, np.reshape(row, (1, -1)))[0]


def to_env_actions(action_spec: BoxAction | DiscreteAction, rows: Floats) -> list[Any]:
    """`to_env_action` for many worlds at once: `rows` is (worlds, at least action_spec.size)."""
    if isinstance(action_spec, BoxAction):
        values = _clip(action_spec, rows[:, : action_spec.size])
        if action_spec.shape is None:
            return list(values)
        return [row.reshape(action_spec.shape) for row in values]
    # fmax also replaces NaN, which the row of an agent that is out may hold.
    indices = np.rint(np.fmin(np.fmax(rows[:, 0], 0), len(action_spec.names) - 1)).astype(np.int64)
    if action_spec.factors is None:
        return (indices + action_spec.start).tolist()
    return list(np.stack(np.unravel_index(indices, action_spec.factors), 1) + action_spec.start)


def from_env_action(action_spec: BoxAction | DiscreteAction, raw: Any) -> Floats:
    """The row, of `action_spec.size` numbers, for an action in the env's own format."""
    values = as_numbers(raw, "the action")
    if not all_finite(values):
        raise not_finite(values, "the action")
    if isinstance(action_spec, BoxAction):
        shape = (action_spec.size,) if action_spec.shape is None else tuple(action_spec.shape)
        if values.squeeze().shape != tuple(side for side in shape if side != 1):
            raise EnvError(f"the action has shape {values.shape}, but its space has {shape}")
        return _clip(action_spec, values.ravel())
    factors = action_spec.factors or (len(action_spec.names),)
    digits = values.ravel() - action_spec.start
    if len(digits) != len(factors) or ((digits < 0) | (digits >= factors) | (digits % 1 > 0)).any():
        ranges = ", ".join(f"{action_spec.start}..{action_spec.start + n - 1}" for n in factors)
        wanted = "whole numbers" if action_spec.factors else "one whole number"
        raise EnvError(f"the action should be {wanted} in {ranges}, but is {reprlib.repr(raw)}")
    return np.array([np.ravel_multi_index(tuple(digits.astype(np.int64)), factors)], np.float32)


def action_mask_of(
    agent: AgentSpec, raw_observation: Any, info: Mapping[str, Any] | None = None
) -> Flags | None:
    """Which of a discrete agent's choices are allowed, or None where the env does not say."""
    action, key = agent.action, agent.observation.mask_key
    if isinstance(action, BoxAction):
        return None
    if key is not None:
        if not isinstance(raw_observation, Mapping) or key not in raw_observation:
            raise EnvError(f"the observation has no entry {key!r}")
        raw = raw_observation[key]
    elif not info or (raw := info.get(MASK_KEY)) is None:
        return None
    factors = action.factors or (len(action.names),)
    if action.factors and isinstance(raw, tuple | list) and len(raw) == len(factors):
        raw = np.hstack(raw)
    values = as_numbers(raw, "the action mask")
    if values.shape != (sum(factors),):
        raise EnvError(f"the action mask has shape {values.shape}, but needs ({sum(factors)},)")
    allowed = values == 1
    if np.count_nonzero(allowed) != np.count_nonzero(values):
        raise EnvError(f"the action mask should hold only 0 and 1, but is {reprlib.repr(raw)}")
    if action.factors is None:
        return allowed
    return reduce(np.logical_and.outer, np.split(allowed, np.cumsum(factors)[:-1])).ravel()


def _clip(action: BoxAction, values: Floats) -> Floats:
    low, high = np.array((action.low, action.high), np.float32)
    return np.minimum(np.maximum(values, low, dtype=np.float32), high)


def _describe_box(space: spaces.Box) -> BoxAction:
    if not np.issubdtype(space.dtype, np.floating) or not space.low.size:
        raise EnvError(
            f"its action space is {space}, but a Box must hold floats; for whole numbers use "
            "Discrete or MultiDiscrete"
        )
    low, high = space.low.ravel().astype(np.float64), space.high.ravel().astype(np.float64)
    unbounded = np.flatnonzero(~(np.maximum(abs(low), abs(high)) < LARGEST_BOUND))
    if len(unbounded):
        first = unbounded[0]
        others = f" and {len(unbounded) - 1} more" if len(unbounded) > 1 else ""
        raise EnvError(
            f"its action space is unbounded in dimension {first} ({low[first]:g} to "
            f"{high[first]:g}){others}; give the Box finite bounds"
        )
    return BoxAction(
        names=tuple(f"action[{index}]" for index in range(len(low))),
        low=_round_towards(low, np.inf),
        high=_round_towards(high, -np.inf),
        neutral=tuple(((low + high) / 2).tolist()),
        shape=None if len(space.shape) == 1 else space.shape,
    )


def _round_towards(bounds: Any, side: float) -> tuple[float, ...]:
    """The nearest float32 may lie outside a float64 Box, whose `contains` would refuse it."""
    nearest = bounds.astype(np.float32)
    outside = np.sign(bounds - nearest) == np.sign(side)
    return tuple(np.where(outside, np.nextafter(nearest, np.float32(side)), nearest).tolist())


def _describe_discrete(choices: int, start: int) -> DiscreteAction:
    if choices > MAX_CHOICES:
        raise EnvError(f"it has {choices:,} actions, and the limit is {MAX_CHOICES:,}")
    return DiscreteAction(tuple(str(start + index) for index in range(choices)), start=start)


def _describe_combinations(space: spaces.MultiDiscrete | spaces.MultiBinary) -> DiscreteAction:
    if isinstance(space, spaces.MultiBinary):
        sizes, starts = np.full(space.shape, 2), {0}
    else:
        sizes, starts = space.nvec, set(space.start.ravel().tolist())
    if sizes.ndim != 1 or len(starts) != 1:
        raise EnvError(f"its action space, {space}, must be one row with the same start throughout")
    factors, start = tuple(sizes.tolist()), starts.pop()
    if math.prod(factors) > MAX_COMBINATIONS:
        raise EnvError(
            f"its action space has {math.prod(factors):,} combinations, over the limit of "
            f"{MAX_COMBINATIONS:,}; use a Box, or split it among several agents"
        )
    names = tuple(str([start + digit for digit in digits]) for digits in np.ndindex(factors))
    return DiscreteAction(names, start=start, factors=factors)
