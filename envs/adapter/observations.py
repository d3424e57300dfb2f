"""Observations: from a space to a spec, and between the env's own values and flat vectors."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from envs.errors import EnvError
from envs.findings import Faults, Finding
from envs.game import Floats
from envs.spec import Feature, ObservationSpec, Part

MASK_KEY = "action_mask"
MAX_FEATURES = 100_000
MIN_IMAGE_SIDE = 8  # for anything but bytes from 0 to 255

Path = tuple[str | int, ...]


def describe_observation(space: spaces.Space[Any], agent_name: str) -> ObservationSpec:
    """Images come first, so that teammates with the same images hold them in the same place."""
    masked = isinstance(space, spaces.Dict) and MASK_KEY in space.spaces
    try:
        parts = sorted(_parts(space), key=lambda part: part.kind != "image")
        if not any(part.size for part in parts):
            raise EnvError(f"its observation space, {space}, holds nothing to observe")
        numbers = [part for part in parts if part.kind != "image"]
        if (count := sum(part.size for part in numbers)) > MAX_FEATURES:
            raise EnvError(
                f"its observation has {count:,} numbers outside images, and the limit is "
                f"{MAX_FEATURES:,}"
            )
    except EnvError as error:
        raise Faults(Finding("error", str(error), agent_name)) from None
    features = tuple(Feature(name) for part in numbers for name in _feature_names(part))
    return ObservationSpec(tuple(parts), features, MASK_KEY if masked else None)


def flatten_observation(spec: ObservationSpec, raw: Any) -> Floats:
    """A new vector of `spec.size` finite numbers."""
    parts = spec.parts
    if len(parts) == 1 and not parts[0].path:
        return _flatten_part(parts[0], raw)
    leaves = _leaves(parts, raw)
    return np.concatenate([_flatten_part(*each) for each in zip(parts, leaves, strict=True)])


def unflatten_observation(spec: ObservationSpec, flat: Floats) -> Any:
    """The inverse of flattening: float32 arrays and ints, in dicts and tuples, with no mask."""
    root: dict[Any, Any] = {}
    start = 0
    for part in spec.parts:
        holder = root
        *outer, last = (None, *part.path)
        for key in outer:
            holder = holder.setdefault(key, {})
        holder[last] = _unflatten_part(part, flat[start : start + part.size])
        start += part.size
    return _with_tuples(root[None])


def leaf_spaces(space: spaces.Space[Any], path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """The spaces inside any Dicts and Tuples, without the action mask."""
    if isinstance(space, spaces.Dict):
        for key, inner in space.spaces.items():
            if path or key != MASK_KEY:
                yield from leaf_spaces(inner, (*path, key))
    elif isinstance(space, spaces.Tuple):
        for index, inner in enumerate(space.spaces):
            yield from leaf_spaces(inner, (*path, index))
    else:
        yield path, space


def label(path: Path) -> str:
    return "the observation" + "".join(f"[{key!r}]" for key in path)


def as_numbers(raw: Any, what: str) -> Floats:
    """A float32 copy."""
    try:
        if raw is not None:  # which NumPy would take for NaN
            return np.array(raw, np.float32)
    except (TypeError, ValueError):
        pass
    raise EnvError(f"{what} should be numbers, but is {reprlib.repr(raw)}")


def all_finite(values: NDArray[Any]) -> bool:
    return np.count_nonzero(np.isfinite(values)) == values.size  # a third of the cost of all()


def not_finite(values: NDArray[Any], what: str) -> EnvError:
    index = int(np.isfinite(values).argmin())
    value = "NaN" if np.isnan(values.flat[index]) else "an infinite value"
    return EnvError(f"{what} holds {value}" + (f" (index {index})" if values.size > 1 else ""))


def _parts(whole: spaces.Space[Any]) -> Iterator[Part]:
    for path, space in leaf_spaces(whole):
        if isinstance(space, spaces.Box):
            yield _image_part(space, path) or Part(space.shape, path=path)
        elif isinstance(space, spaces.MultiBinary):
            yield Part(space.shape, path=path)
        elif isinstance(space, spaces.Discrete):
            yield Part((int(space.n),), "one_hot", path, offset=float(space.start))
        elif isinstance(space, spaces.MultiDiscrete):
            for index in np.ndindex(space.shape):
                choices, start = int(space.nvec[index]), float(space.start[index])
                yield Part((choices,), "one_hot", (*path, *index), offset=start)
        else:
            raise EnvError(
                f"{label(path)} has the space {space}, which is not supported; use Box, Discrete, "
                "MultiDiscrete or MultiBinary, or a Dict or Tuple of these"
            )


def _image_part(space: spaces.Box, path: Path) -> Part | None:
    shape = space.shape
    if len(shape) == 2 and space.dtype == np.uint8:
        shape, channels_first = (*shape, 1), False
    elif len(shape) == 3:
        channels_first = shape[0] < min(shape[1:])
        shape = (*shape[1:], shape[0]) if channels_first else shape
    else:
        return None
    low, high = float(space.low.min()), float(space.high.max())
    is_bytes = space.dtype == np.uint8 and (low, high) == (0, 255)
    if is_bytes or (min(shape[:2]) >= MIN_IMAGE_SIDE and 0 < high - low < 2**16):
        return Part(shape, "image", path, high - low, low, channels_first)
    return None


def _feature_names(part: Part) -> list[str]:
    name = "".join(f".{key}" if isinstance(key, str) else f"[{key}]" for key in part.path)
    name = name[1:] if name.startswith(".") else f"observation{name}"
    if part.kind == "one_hot":
        return [f"{name}={int(part.offset) + choice}" for choice in range(part.size)]
    return [name + "".join(f"[{axis}]" for axis in index) for index in np.ndindex(part.shape)]


def _leaves(parts: tuple[Part, ...], raw: Any) -> list[Any]:
    leaves = []
    sequences: dict[Path, tuple[int, int]] = {}  # -> (its length, the entries that we read)
    for part in parts:
        leaf = raw
        for depth, key in enumerate(part.path):
            holder, where = leaf, part.path[:depth]
            try:
                leaf = holder[key]
            except (LookupError, TypeError):
                raise EnvError(
                    f"{label(where)} has no entry {key!r}; it is {reprlib.repr(holder)}"
                ) from None
            if isinstance(key, int) and isinstance(holder, tuple | list | np.ndarray):
                sequences[where] = len(holder), max(key + 1, sequences.get(where, (0, 0))[1])
        leaves.append(leaf)
    for where, (length, expected) in sequences.items():
        if length != expected:
            raise EnvError(f"{label(where)} has {length} entries, but its space has {expected}")
    return leaves


def _flatten_part(part: Part, leaf: Any) -> Floats:
    if type(leaf) is np.ndarray and leaf.dtype.kind in "fiub":
        values = leaf.astype(np.float32)
    else:
        values = as_numbers(leaf, label(part.path))
    if not all_finite(values):
        raise not_finite(values, label(part.path))
    if part.kind == "one_hot":
        return _one_hot(part, leaf, values.size)
    shape = part.shape
    if part.channels_first:
        shape = (shape[2], *shape[:2])
    elif part.kind == "image" and shape[2] == 1 and values.ndim == 2:
        shape = shape[:2]
    if values.shape != shape:
        raise EnvError(f"{label(part.path)} has shape {values.shape}, but its space has {shape}")
    if part.channels_first:
        values = values.transpose(1, 2, 0)
    if part.scale != 1.0 or part.offset != 0.0:
        values -= part.offset
        values /= part.scale
    return values.ravel()


def _one_hot(part: Part, leaf: Any, count: int) -> Floats:
    index = np.asarray(leaf, np.float64).item() - part.offset if count == 1 else math.nan
    if not (0 <= index < part.size and index.is_integer()):
        first = int(part.offset)
        raise EnvError(
            f"{label(part.path)} should be one whole number from {first} to "
            f"{first + part.size - 1}, but is {reprlib.repr(leaf)}"
        )
    values = np.zeros(part.size, np.float32)
    values[int(index)] = 1.0
    return values


def _with_tuples(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    if node.keys() == set(range(len(node))):
        return tuple(_with_tuples(node[index]) for index in range(len(node)))
    return {key: _with_tuples(inner) for key, inner in node.items()}


def _unflatten_part(part: Part, flat: Floats) -> Any:
    if part.kind == "one_hot":
        return int(flat.argmax() + part.offset)
    values = flat.reshape(part.shape) * np.float32(part.scale) + np.float32(part.offset)
    return values.transpose(2, 0, 1) if part.channels_first else values
