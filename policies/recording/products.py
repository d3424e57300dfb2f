"""Stacked float32 matrix products, in numba.

Between other work, oneDNN spends about 35 µs on finding its kernel for each product, and MKL runs
at half speed on AMD. A small network's product takes 5 to 60 µs.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

Matrices = NDArray[np.float32]

# A tile of the result stays in the registers: sixteen of AVX-512's, or eight of AVX2's.
_ROWS = 8
_COLUMNS = 32 if binding.get_host_cpu_features().get("avx512f") else 8
_BLOCK = 8  # the side of what is transposed at once
_FLOAT, _INDEX = ir.FloatType(), ir.IntType(32)


def _vector_at(builder: Any, address: Any, width: int) -> Any:
    return builder.inttoptr(address, ir.VectorType(_FLOAT, width).as_pointer())


def _offset(builder: Any, address: Any, stride: Any, count: Any) -> Any:
    return builder.add(address, builder.mul(stride, count))


def _lanes(numbers: list[int]) -> Any:
    return ir.Constant(ir.VectorType(_INDEX, len(numbers)), numbers)


@intrinsic
def _tile(_: Any, *kinds: Any) -> Any:
    """out = bias + left @ panel, at most `last` + 1 rows of it. Addresses and strides are bytes."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        values = cgutils.unpack_tuple(builder, args[0])
        left, down, along, depth, panel, bias, bias_down, out, out_down, last, rectify = values
        vector = ir.VectorType(_FLOAT, _COLUMNS)

        def spread(address: Any) -> Any:
            one = builder.load(_vector_at(builder, address, 1), align=4)
            return builder.shuffle_vector(one, one, _lanes([0] * _COLUMNS))

        # Rows past the last repeat it, which needs no second kernel.
        rows = [last.type(row) for row in range(_ROWS)]
        rows = [builder.select(builder.icmp_signed("<", row, last), row, last) for row in rows]
        starts = [_offset(builder, left, down, row) for row in rows]
        sums = [
            cgutils.alloca_once_value(builder, spread(_offset(builder, bias, bias_down, row)))
            for row in rows
        ]
        with cgutils.for_range(builder, depth) as loop:
            place = _offset(builder, panel, depth.type(4 * _COLUMNS), loop.index)
            right = builder.load(_vector_at(builder, place, _COLUMNS), align=4)
            for start, total in zip(starts, sums, strict=True):
                factor = spread(_offset(builder, start, along, loop.index))
                term = builder.fmul(factor, right, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        zero = ir.Constant(vector, [0.0] * _COLUMNS)
        for row, total in zip(rows, sums, strict=True):
            result = builder.load(total)
            rectified = builder.select(builder.fcmp_ordered("<", result, zero), zero, result)
            result = builder.select(cgutils.is_true(builder, rectify), rectified, result)
            place = _offset(builder, out, out_down, row)
            builder.store(result, _vector_at(builder, place, _COLUMNS), align=4)

    return types.void(types.StarArgTuple([types.intp] * len(kinds))), build


@intrinsic
def _move(_: Any, source: Any, target: Any) -> Any:
    """One row of a panel."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        source, target = (_vector_at(builder, address, _COLUMNS) for address in args)
        builder.store(builder.load(source, align=4), target, align=4)

    return types.void(types.intp, types.intp), build


@intrinsic
def _transpose(_: Any, source: Any, stride: Any, target: Any) -> Any:
    """One block into a panel."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        source, stride, target = args
        places = [_offset(builder, source, stride, stride.type(row)) for row in range(_BLOCK)]
        rows = [builder.load(_vector_at(builder, place, _BLOCK), align=4) for place in places]
        half = _BLOCK // 2
        zips = [
            _lanes([first + lane + side for lane in range(half) for side in (0, _BLOCK)])
            for first in (0, half)
        ]
        for _ in range(half.bit_length()):  # that many perfect shuffles make a transposition
            pairs = zip(rows[:half], rows[half:], strict=True)
            rows = [builder.shuffle_vector(*pair, lanes) for pair in pairs for lanes in zips]
        for index, row in enumerate(rows):
            place = builder.add(target, target.type(4 * _COLUMNS * index))
            builder.store(row, _vector_at(builder, place, _BLOCK), align=4)

    return types.void(types.intp, types.intp, types.intp), build


@njit(inline="always")
def _address(matrix: Matrices, row: int, column: int) -> np.intp:
    return np.intp(matrix.ctypes.data) + row * matrix.strides[0] + column * matrix.strides[1]


@njit(inline="always")
def _pack(right: Matrices, first: int, width: int, panel: Matrices) -> None:
    """`width` columns from the `first`, so that tiles read them in order."""
    depth, done_depth, done_width = len(right), 0, 0
    if right.strides[1] == 4 and width == _COLUMNS:
        done_depth, done_width = depth, width
        for row in range(depth):
            _move(_address(right, row, first), _address(panel, row, 0))
    elif right.strides[0] == 4:
        done_depth, done_width = depth - depth % _BLOCK, width - width % _BLOCK
        for column in range(0, done_width, _BLOCK):
            for row in range(0, done_depth, _BLOCK):
                source = _address(right, row, first + column)
                _transpose(source, right.strides[1], _address(panel, row, column))
    for row in range(done_depth if done_width == width else 0, depth):
        for column in range(done_width if row < done_depth else 0, width):
            panel[row, column] = right[row, first + column]


@njit("void(f4[:, :, :], f4[:, :, :], f4[:, :, :], f4[:, :, ::1], boolean)", cache=True, nogil=True)
def multiply(bias: Matrices, left: Matrices, right: Matrices, out: Matrices, rectify: bool) -> None:
    """out = bias + left @ right, with a bias for each row, and then a ReLU if `rectify`."""
    members, rows, columns = out.shape
    depth = left.shape[2]
    space = np.zeros((depth + _ROWS + 2) * _COLUMNS + 16, np.float32)
    space = space[-np.intp(space.ctypes.data) % 64 // 4 :]  # at the start of a cache line
    space = space[: (depth + _ROWS) * _COLUMNS].reshape(-1, _COLUMNS)
    panel, edge = space[:depth], space[depth:]
    for member in range(members):
        own_bias, own_left, own_out = bias[member], left[member], out[member]
        for first in range(0, columns, _COLUMNS):
            width = min(_COLUMNS, columns - first)
            _pack(right[member], first, width, panel)
            for row in range(0, rows, _ROWS):
                height, whole = min(_ROWS, rows - row), width == _COLUMNS
                _tile(
                    _address(own_left, row, 0),
                    own_left.strides[0],
                    own_left.strides[1],
                    depth,
                    _address(panel, 0, 0),
                    _address(own_bias, row, 0),
                    own_bias.strides[0],
                    _address(own_out, row, first) if whole else _address(edge, 0, 0),
                    own_out.strides[0] if whole else edge.strides[0],
                    height - 1,
                    np.intp(rectify),
                )
                for down in range(0 if whole else height):
                    for across in range(width):
                        own_out[row + down, first + across] = edge[down, across]
