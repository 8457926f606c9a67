"""Writing an observation. Each call takes the position, the view, a feature and an index in it.

`mark_set` and `mark_values` write many entries with vector instructions, in compiled code only.
How many must be a constant, such as a module's global.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from pyramid_envs.kit.position import Array, Header
from pyramid_envs.support.compiling import rule

_BYTE = ir.IntType(8)


@rule
def mark(s: Header, view: Array, feature: int, index: int, value: int) -> None:
    """Set one entry of an observation: `index` counts within `feature`, flattened."""
    view[np.uint64(s.offsets[feature] + index)] = value  # unsigned: no test for negative indices


def _store(context: Any, builder: Any, signature: Any, arguments: Any, entries: Any) -> None:
    position, view_type = signature.args[:2]
    s, view, feature, index = arguments[:4]
    offsets = cgutils.get_record_member(builder, s, position.offset("offsets"), ir.IntType(16))
    offset = builder.zext(builder.load(builder.gep(offsets, [feature])), index.type)
    start = builder.add(offset, index)
    array = context.make_array(view_type)(context, builder, view)
    if context.enable_boundscheck:
        for end in (start, builder.add(start, start.type(entries.type.count - 1))):
            cgutils.do_boundscheck(context, builder, end, array.nitems)
    target = builder.bitcast(builder.gep(array.data, [start]), entries.type.as_pointer())
    builder.store(entries, target, align=1)


def _mark_set(
    typing: Any, s: Any, view: Any, feature: Any, index: Any, members: Any, size: Any
) -> Any:
    """Write a bit set as `size` zeros and ones, up to 64 of them."""
    if not isinstance(size, types.IntegerLiteral):
        return None
    count = size.literal_value
    width = 1 << count.bit_length() - 1

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        s, view, feature, index, members = arguments[:5]
        # Only a power of two makes a vector, so other sizes take two that overlap.
        for first in map(index.type, sorted({0, count - width})):
            part = builder.trunc(builder.lshr(members, first), ir.IntType(width))
            bits = builder.bitcast(part, ir.VectorType(ir.IntType(1), width))
            entries = builder.zext(bits, ir.VectorType(_BYTE, width))
            _store(
                context, builder, signature, (s, view, feature, builder.add(index, first)), entries
            )

    return types.none(s, view, types.int64, types.int64, types.int64, size), generate


def _mark_values(
    typing: Any, s: Any, view: Any, feature: Any, index: Any, values: Any, size: Any
) -> Any:
    """Copy the first `size` entries of a contiguous int8 array."""
    if not (isinstance(size, types.IntegerLiteral) and values.layout == "C"):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        source = context.make_array(values)(context, builder, arguments[4]).data
        vector = ir.VectorType(_BYTE, size.literal_value)
        entries = builder.load(builder.bitcast(source, vector.as_pointer()), align=1)
        _store(context, builder, signature, arguments, entries)

    result = types.none(s, view, types.int64, types.int64, values, size)
    return (result, generate) if values.dtype == types.int8 else None


mark_set: Any = intrinsic(prefer_literal=True)(_mark_set)
mark_values: Any = intrinsic(prefer_literal=True)(_mark_values)
