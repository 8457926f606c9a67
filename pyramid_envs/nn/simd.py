"""Arithmetic on SIMD_WIDTH numbers at once. Compiled code only.

Written out as vectors, sums stay in registers, and are rounded alike on every processor.
Nothing here uses `select`, which LLVM would turn into a masked store that is slow on AMD's.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from pyramid_envs.kit.position import Array
from pyramid_envs.parallel.large_arrays import reused_empty

SIMD_WIDTH = 64
_VECTOR = ir.VectorType(ir.FloatType(), SIMD_WIDTH)
_ZEROS = _VECTOR(None)
_INDEX = ir.IntType(32)
_CACHE_LINE = 64


def new_vectors(*shape: int) -> Array:
    """Zeros."""
    vectors = empty_vectors(*shape)
    vectors.fill(0)
    return vectors


def empty_vectors(*shape: int) -> Array:
    """As [..., entry]. They start on a cache line, so that no load straddles two."""
    room = reused_empty((math.prod(shape) * SIMD_WIDTH * 4 + _CACHE_LINE,), np.uint8)
    first = -room.ctypes.data % _CACHE_LINE
    return room[first : first - _CACHE_LINE].view(np.float32).reshape(*shape, SIMD_WIDTH)


def vectors_for(width: int) -> int:
    return -(-width // SIMD_WIDTH)


def _place(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(
        data, ir.VectorType(context.get_data_type(kind.dtype), SIMD_WIDTH).as_pointer()
    )


def _load(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    return builder.load(_place(context, builder, kind, array), align=1)


def _shuffled(builder: Any, vector: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, len(picks))(picks))


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR] * len(vectors))
    function = builder.module.declare_intrinsic(f"llvm.{name}.v{SIMD_WIDTH}f32", fnty=kind)
    return builder.call(function, vectors)


def _assign(typing: Any, target: Any, source: Any) -> Any:
    """`assign(target, source)`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        values = _load(context, builder, source, arguments[1])
        builder.store(values, _place(context, builder, target, arguments[0]), align=4)

    return types.none(target, source), generate


def _add_multiple(typing: Any, sums: Any, factor: Any, values: Any) -> Any:
    """`add_multiple(sums, factor, values)`"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        factors = _shuffled(
            builder, builder.insert_element(_ZEROS, arguments[1], _INDEX(0)), [0] * SIMD_WIDTH
        )
        terms = (
            _load(context, builder, values, arguments[2]),
            _load(context, builder, sums, arguments[0]),
        )
        builder.store(
            _call(builder, "fmuladd", factors, *terms),
            _place(context, builder, sums, arguments[0]),
            align=4,
        )

    return types.none(sums, types.float32, values), generate


def _rectify(typing: Any, values: Any) -> Any:
    """`rectify(values)`: raise negative values to zero, and give the bit set of the others."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = _load(context, builder, values, arguments[0])
        kept = _call(builder, "maxnum", vector, _ZEROS)
        builder.store(kept, _place(context, builder, values, arguments[0]), align=4)
        return builder.bitcast(builder.fcmp_ordered(">", vector, _ZEROS), ir.IntType(SIMD_WIDTH))

    return types.int64(values), generate


def _gate(typing: Any, values: Any, units: Any) -> Any:
    """`gate(values, units)`: zero the values whose units are zero, as `rectify`'s gradient does."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        positive = builder.fcmp_ordered(">", _load(context, builder, units, arguments[1]), _ZEROS)
        given = _load(context, builder, values, arguments[0])
        kept = builder.fmul(given, builder.uitofp(positive, _VECTOR))
        builder.store(kept, _place(context, builder, values, arguments[0]), align=4)

    return types.none(values, units), generate


def _unequal(typing: Any, first: Any, second: Any) -> Any:
    """`unequal(first, second)`: the bit set of places where two vectors of integers differ."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(signature.args, arguments, strict=True)
        differ = builder.icmp_signed("!=", *(_load(context, builder, *pair) for pair in pairs))
        return builder.bitcast(differ, ir.IntType(SIMD_WIDTH))

    return types.int64(first, second), generate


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
gate: Any = intrinsic(_gate)
unequal: Any = intrinsic(_unequal)
