"""What a CUDA graph is to a GPU, for a CPU: a function's kernels, bound to fixed memory.

Replaying them skips Python, autograd, allocation and every view.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, UntypedStorage
from torch._ops import OpOverload
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only

from policies.recording.calls import Call, storages
from policies.recording.kernels import aten, kernels, run

_READ_ONLY_A_SHAPE = (aten.ones_like.default, aten.zeros_like.default, aten.new_zeros.default)


class Tape:
    """Recording runs `function`, and each `replay` refreshes the tensors in `result`.

    The function must do the same whatever its tensors hold.
    """

    def __init__(self, function: Callable[[], Any]) -> None:
        with _Listener() as listener:
            self.result = function()
        calls = list(_without_constants(listener.calls))
        self._kernels = list(kernels(list(_sharing_memory(calls, kept=storages(self.result)))))

    def replay(self) -> None:
        with torch.inference_mode():
            for kernel in self._kernels:
                kernel()


class _Listener(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.calls: list[Call] = []

    def __torch_dispatch__(
        self, operator: OpOverload, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if torch.Tag.data_dependent_output in operator.tags:
            raise TypeError(f"{operator} hands a tensor's value to Python, so it cannot be taped")
        kwargs = kwargs or {}
        made, writes = run(operator, args, kwargs), operator._schema.is_mutable
        if writes or storages(made).keys() - storages((args, kwargs)).keys():
            # Aliases, because a tensor's shape can be changed in place afterwards.
            parts = tree_map_only(Tensor, Tensor.detach, (args, kwargs, None if writes else made))
            self.calls.append(Call(operator, *parts))
        return made


def _without_constants(calls: Sequence[Call]) -> Iterator[Call]:
    """What comes from no input, such as the first steps of a backward pass, is known already."""
    written, constant = storages([call.written for call in calls]).keys(), set[int]()
    for call in calls:
        read = {} if call.operator in _READ_ONLY_A_SHAPE else storages((call.args, call.kwargs))
        made = storages(call.made).keys()
        drawn = torch.Tag.nondeterministic_seeded in call.operator.tags
        if made and read.keys() <= constant and not (drawn or made & written):
            constant |= made
        else:
            yield call


def _sharing_memory(calls: Sequence[Call], kept: Collection[int]) -> Iterator[Call]:
    """New tensors take over the memory of those last done with, which is still in the cache."""
    last_use = {address: index for index, call in enumerate(calls) for address in storages(call)}
    homes: dict[int, UntypedStorage] = {}
    vacant: defaultdict[int, list[UntypedStorage]] = defaultdict(list)

    def moved(tensor: Tensor) -> Tensor:
        home = homes.get(tensor.untyped_storage().data_ptr(), tensor.untyped_storage())
        place = tensor.storage_offset(), tensor.shape, tensor.stride()
        return tensor.new_empty(0).set_(home, *place)

    for index, call in enumerate(calls):
        for address, storage in storages(call.made).items():
            if address not in kept:
                fitting = vacant[storage.nbytes()]
                homes[address] = fitting.pop() if fitting else storage
        yield tree_map_only(Tensor, moved, call)
        for address in storages(call):
            if address in homes and last_use[address] == index:
                vacant[homes[address].nbytes()].append(homes[address])
