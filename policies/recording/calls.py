"""The torch operators that a function ran, with the tensors that each read and made."""

from __future__ import annotations

from typing import Any, NamedTuple

from torch import Tensor, UntypedStorage
from torch._ops import OpOverload
from torch.utils._pytree import tree_leaves


class Call(NamedTuple):
    operator: OpOverload
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    made: Any  # its new tensors, or None if it wrote into an argument

    @property
    def written(self) -> list[Any]:
        """The arguments that it changed."""
        parameters = self.operator._schema.arguments
        given = dict(zip((each.name for each in parameters), self.args, strict=False)) | self.kwargs
        return [given.get(each.name) for each in parameters if each.is_write]


def storages(nest: Any) -> dict[int, UntypedStorage]:
    """The memory behind each tensor in a nest of tuples, lists and dicts, by its address."""
    found = (each.untyped_storage() for each in tree_leaves(nest) if isinstance(each, Tensor))
    return {storage.data_ptr(): storage for storage in found}
