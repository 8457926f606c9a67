"""Arithmetic on SIMD_WIDTH float32s at once. Compiled code only.

Written out as vectors, sums stay in registers, and are rounded alike on every processor.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from pyramid_envs.kit.position import Array

SIMD_WIDTH = 64
_VECTOR = ir.VectorType(ir.FloatType(), SIMD_WIDTH)
_ZEROS = _VECTOR(None)
_INDEX = ir.IntType(32)
_CACHE_LINE = 64


def in_vectors(values: Array) -> Array:
    """A copy with its last axis cut into whole vectors, on cache lines: [..., vector, entry]."""
    *rows, width = values.shape
    shape = (*rows, -(-width // SIMD_WIDTH) * SIMD_WIDTH)
    room = np.zeros(np.prod(shape) * 4 + _CACHE_LINE, np.uint8)
    first = -room.ctypes.data % _CACHE_LINE
    padded = room[first : first + len(room) - _CACHE_LINE].view(np.float32).reshape(shape)
    padded[..., :width] = values
    return padded.reshape(*rows, -1, SIMD_WIDTH)


def _place(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(data, _VECTOR.as_pointer())


def _load(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    return builder.load(_place(context, builder, kind, array), align=4)


def _shuffled(builder: Any, vector: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, len(picks))(picks))


def _assign(typing: Any, target: Any, source: Any) -> Any:
    """`assign(target, source)`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        values = _load(context, builder, source, arguments[1])
        builder.store(values, _place(context, builder, target, arguments[0]), align=4)

    return types.none(target, source), generate


def _add_multiple(typing: Any, sums: Any, factor: Any, values: Any) -> Any:
    """`add_multiple(sums, factor, values)`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        fused = cgutils.get_or_insert_function(
            builder.module, kind, f"llvm.fmuladd.v{SIMD_WIDTH}f32"
        )
        factors = _shuffled(
            builder, builder.insert_element(_ZEROS, arguments[1], _INDEX(0)), [0] * SIMD_WIDTH
        )
        terms = (
            _load(context, builder, values, arguments[2]),
            _load(context, builder, sums, arguments[0]),
        )
        builder.store(
            builder.call(fused, [factors, *terms]),
            _place(context, builder, sums, arguments[0]),
            align=4,
        )

    return types.none(sums, types.float32, values), generate


def _rectify(typing: Any, values: Any) -> Any:
    """`rectify(values)`: raise negative values to zero, and give the bit set of the others."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = _load(context, builder, values, arguments[0])
        positive = builder.fcmp_ordered(">", vector, _ZEROS)
        kept = builder.select(positive, vector, _ZEROS)
        builder.store(kept, _place(context, builder, values, arguments[0]), align=4)
        return builder.bitcast(positive, ir.IntType(SIMD_WIDTH))

    return types.int64(values), generate


def _dot(typing: Any, first: Any, second: Any) -> Any:
    """`dot(first, second)`, summed half onto half."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        loaded = (
            _load(context, builder, *pair) for pair in zip(signature.args, arguments, strict=True)
        )
        terms = builder.fmul(*loaded)
        while half := terms.type.count // 2:
            halves = (_shuffled(builder, terms, [*range(at, at + half)]) for at in (0, half))
            terms = builder.fadd(*halves)
        return builder.extract_element(terms, _INDEX(0))

    return types.float32(first, second), generate


assign: Any = intrinsic(_assign)
add_multiple: Any = intrinsic(_add_multiple)
rectify: Any = intrinsic(_rectify)
dot: Any = intrinsic(_dot)
