"""Writing an observation. Each call takes the position, the view, a feature and an index in it.

`mark_set` and `mark_values` write many entries with vector instructions.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from pyramid_envs.jit.decorators import rule
from pyramid_envs.jit.numba_internals import cgutils
from pyramid_envs.kit.machine import compiled_as, place_in
from pyramid_envs.kit.position import Array, Header


@rule
def mark(s: Header, view: Array, feature: int, index: int, value: int) -> None:
    """Set one entry of an observation: `index` counts within `feature`, flattened."""
    view[s.offsets[feature] + index] = value


@rule
def mark_row(s: Header, view: Array, feature: int, row: int, facts: tuple[int, ...]) -> None:
    start = s.offsets[feature] + row * len(facts)
    for i in range(len(facts)):
        view[start + i] = facts[i]


def _place(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """The address of the first entry to write."""
    position, view_type = signature.args[:2]
    s, view, feature, index, _, size = arguments
    offsets = cgutils.get_record_member(builder, s, position.offset("offsets"), ir.IntType(16))
    offset = builder.zext(builder.load(builder.gep(offsets, [feature])), index.type)
    return place_in(context, builder, view_type, view, builder.add(offset, index), size)


def _mark_set(
    typing: Any, s: Any, view: Any, feature: Any, index: Any, members: Any, size: Any
) -> Any:
    if not isinstance(size, types.IntegerLiteral):
        return None
    count = size.literal_value
    width = 1 << count.bit_length() - 1

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        place, members = _place(context, builder, signature, arguments), arguments[4]
        # Only a power of two makes a vector, so other sizes take two that overlap.
        for first in map(members.type, sorted({0, count - width})):
            part = builder.trunc(builder.lshr(members, first), ir.IntType(width))
            bits = builder.bitcast(part, ir.VectorType(ir.IntType(1), width))
            entries = builder.zext(bits, ir.VectorType(ir.IntType(8), width))
            target = builder.bitcast(builder.gep(place, [first]), entries.type.as_pointer())
            builder.store(entries, target, align=1)

    return types.none(s, view, types.int64, types.int64, types.int64, size), generate


def _copier(kind: Any) -> Any:
    def copy(
        typing: Any, s: Any, view: Any, feature: Any, index: Any, values: Any, size: Any
    ) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
            source = context.make_array(values)(context, builder, arguments[4]).data
            place = _place(context, builder, signature, arguments)
            cgutils.raw_memcpy(builder, place, source, arguments[5], 1)

        result = types.none(s, view, types.int64, types.int64, values, types.int64)
        return (result, generate) if (values.dtype, values.layout) == (kind, "C") else None

    return copy


@compiled_as(_mark_set, literals=True)
def mark_set(s: Header, view: Array, feature: int, index: int, members: int, size: int) -> None:
    """Write a bit set as `size` zeros and ones, for a constant `size` of up to 64."""
    mark_values(s, view, feature, index, [members >> bit & 1 for bit in range(size)], size)


@compiled_as(_copier(types.int8))
def mark_values(s: Header, view: Array, feature: int, index: int, values: Any, size: int) -> None:
    """Write `size` entries from a contiguous array of int8."""
    view[s.offsets[feature] + index :][:size] = np.ravel(values)[:size]


@compiled_as(_copier(types.uint16))
def mark_pairs(s: Header, view: Array, feature: int, index: int, pairs: Array, size: int) -> None:
    """The same from an array of uint16, each of which holds two."""
    mark_values(s, view, feature, index, pairs.view(np.int8), size)
