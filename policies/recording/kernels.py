"""Turns recorded calls into functions without arguments that write to the same tensors again."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor
from torch._ops import OpOverload
from torch.utils._pytree import tree_leaves, tree_map_only

from policies.recording.calls import Call, storages
from policies.recording.products import multiply

Kernel = Callable[[], Any]

aten = torch.ops.aten
_PRODUCTS = (aten.mm.default, aten.bmm.default, aten.addmm.default, aten.baddbmm.default)
_COPIES = (aten._to_copy.default, aten.clone.default)
_ONLY_ALLOCATE = (aten.empty.memory_format, aten.new_empty.default)


def run(operator: OpOverload, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Rounds as the call's kernel will, so that a run is the same wherever it was resumed."""
    if not _is_plain_product(Call(operator, args, kwargs, None)):
        return operator(*args, **kwargs)
    made = args[-1].new_empty(*args[-2].shape[:-1], args[-1].shape[-1])
    _product(args, made, rectify=False)()
    return made


def kernels(calls: Sequence[Call]) -> Iterator[Kernel]:
    fused = False
    for call, following in zip(calls, [*calls[1:], None], strict=True):
        if fused or call.operator in _ONLY_ALLOCATE:
            fused = False
        elif _is_plain_product(call):
            fused = following is not None and _rectifies(following, call.made)
            yield _product(call.args, call.made, rectify=fused)
        else:
            yield _torch_kernel(_on_bits(call))


def _is_plain_product(call: Call) -> bool:
    if call.operator not in _PRODUCTS or call.kwargs or torch.get_num_threads() > 1:
        return False
    *bias, left, _ = call.args
    return left.dtype == torch.float32 and all(each.shape[-1:] == (1,) for each in bias)


def _rectifies(call: Call, tensor: Tensor) -> bool:
    return (
        call.operator is aten.relu_.default
        and storages(call.args).keys() == storages(tensor).keys()
        and call.args[0].numel() == tensor.numel()
    )


def _on_bits(call: Call) -> Call:
    """A ReLU and its gradient read only signs, so bfloat16 need not be unpacked for them."""
    is_gradient = call.operator is aten.threshold_backward.default and call.args[2] == 0
    if not (is_gradient or call.operator is aten.relu_.default):
        return call
    if any(each.dtype != torch.bfloat16 for each in call.args[:2]):
        return call
    return tree_map_only(Tensor, lambda tensor: tensor.view(torch.int16), call)


def _product(args: tuple[Tensor, ...], made: Tensor, *, rectify: bool) -> Kernel:
    *bias, left, right = args
    matrices = [(bias[0] if bias else made.new_zeros(())).expand_as(made), left, right, made]
    stacks = (each.detach() if each.dim() == 3 else each.detach()[None] for each in matrices)
    return partial(multiply, *(each.numpy() for each in stacks), rectify)


def _torch_kernel(call: Call) -> Kernel:
    operator, args, kwargs, made = call
    if made is None:
        return partial(operator._op, *args, **kwargs)
    if operator in _COPIES:
        return partial(made.copy_, args[0])
    if isinstance(made, Tensor) and (writing := _writing_form(operator)):
        return partial(writing._op, *args, **kwargs, **{writing._schema.arguments[-1].name: made})

    def compute_and_copy() -> None:
        fresh = operator(*args, **kwargs)
        for old, new in zip(tree_leaves(made), tree_leaves(fresh), strict=True):
            if old is not None:
                old.copy_(new)

    return compute_and_copy


@cache
def _writing_form(operator: OpOverload) -> OpOverload | None:
    """The overload with the same arguments, and one more to write the result into."""
    wanted = [(each.name, str(each.type)) for each in operator._schema.arguments]
    for name in operator.overloadpacket.overloads():
        other = getattr(operator.overloadpacket, name)
        *given, last = other._schema.arguments
        if last.is_out and [(each.name, str(each.type)) for each in given] == wanted:
            return other
    return None
