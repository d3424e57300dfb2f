"""Nests of dicts and lists whose leaves are arrays or JSON values, and a file that holds one."""

from __future__ import annotations

import json
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
import torch

_ARRAY = "__array__"


def mapped(tree: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(tree, dict) and _ARRAY not in tree:
        return {key: mapped(value, change) for key, value in tree.items()}
    if isinstance(tree, list | tuple):
        return [mapped(value, change) for value in tree]
    return change(tree)


def as_arrays(tree: Any) -> Any:
    """A copy that later training does not change."""
    return mapped(
        tree, lambda leaf: leaf.numpy(force=True).copy() if isinstance(leaf, torch.Tensor) else leaf
    )


def as_tensors(tree: Any) -> Any:
    return mapped(tree, lambda leaf: torch.tensor(leaf) if isinstance(leaf, np.ndarray) else leaf)


def save_tree(tree: Any, path: Path) -> None:
    """The arrays as safetensors, and the rest as JSON in its header."""
    arrays: dict[str, np.ndarray] = {}

    def set_aside(leaf: Any) -> Any:
        if not isinstance(leaf, np.ndarray):
            return leaf.item() if isinstance(leaf, np.generic) else leaf
        name = str(len(arrays))
        arrays[name] = np.require(leaf, requirements="C")
        return {_ARRAY: name, "crc": _checksum(arrays[name])}

    skeleton = json.dumps(mapped(tree, set_aside))
    try:
        safetensors.numpy.save_file(arrays, path, {"tree": skeleton})
    except safetensors.SafetensorError as error:
        raise OSError(str(error)) from None


def load_tree(path: Path) -> Any:
    """Raises ValueError if the file is damaged."""

    def put_back(leaf: Any) -> Any:
        if not isinstance(leaf, dict):
            return leaf
        array = file.get_tensor(leaf[_ARRAY])
        if _checksum(array) != leaf["crc"]:
            raise ValueError("an array does not match its checksum")
        return array

    try:
        with safetensors.safe_open(path, "numpy") as file:
            return mapped(json.loads((file.metadata() or {})["tree"]), put_back)
    except (safetensors.SafetensorError, KeyError) as error:
        raise ValueError(str(error)) from None


def _checksum(array: np.ndarray) -> int:
    return zlib.crc32(array.ravel().view(np.uint8).data)
