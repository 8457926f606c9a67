"""The few machine-level tools of compiled code. None of them can be called from Python.

`scratch` and `copy_of` live on the calling function's stack: pass them down, never return them.
"""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array


def _scratch(typing: Any, dtype: Any, size: Any) -> Any:
    """`scratch(np.int16, SIZE)`: an uninitialised array of constant size."""
    if not isinstance(size, types.IntegerLiteral):
        return None
    array_type = types.Array(dtype.dtype, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        item = context.get_data_type(array_type.dtype)
        item_size = context.get_constant(types.intp, context.get_abi_sizeof(item))
        array = context.make_array(array_type)(context, builder)
        populate_array(
            array,
            data=cgutils.alloca_once(builder, item, size=size.literal_value),
            shape=[context.get_constant(types.intp, size.literal_value)],
            strides=[item_size],
            itemsize=item_size,
            meminfo=None,
        )
        return array._getvalue()

    return array_type(dtype, size), generate


def _copy_of(typing: Any, position: Any) -> Any:
    """`copy_of(s)`: a copy of a position, to try moves on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        copy = cgutils.alloca_once(builder, context.get_data_type(position))
        copy.align = 16
        size = context.get_constant(types.intp, position.size)
        cgutils.raw_memcpy(builder, copy, arguments[0], size, 1)
        return copy

    return position(position), generate


def _overwrite(typing: Any, target: Any, source: Any, size: Any) -> Any:
    """`overwrite(target, source, size)`: copy `size` bytes from one record's place to another's."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        cgutils.raw_memmove(builder, *arguments, 1)

    return types.none(target, source, types.int64), generate


def _clear(typing: Any, array: Any) -> Any:
    """`clear(array)`: fill a contiguous array with zeros."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        entries = context.make_array(array)(context, builder, arguments[0])
        cgutils.memset(builder, entries.data, builder.mul(entries.nitems, entries.itemsize), 0)

    return (types.none(array), generate) if array.layout == "C" else None


def caller(signature: Any) -> Any:
    """`caller(signature)(address, arguments)`: call what `compiling.address_of` compiled."""

    def call(typing: Any, address: Any, arguments: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
            kinds = signature.return_type, signature.args
            pointer = context.call_conv.get_function_type(*kinds).as_pointer()
            callee, given = (
                builder.inttoptr(values[0], pointer),
                cgutils.unpack_tuple(builder, values[1]),
            )
            status, result = context.call_conv.call_function(builder, callee, *kinds, given)
            if context.enable_boundscheck:  # nothing else raises
                with cgutils.if_unlikely(builder, status.is_error):
                    context.call_conv.return_status_propagate(builder, status)
            return result

        return signature.return_type(types.int64, types.Tuple(signature.args)), generate

    return intrinsic(call)


def reader(record: Any) -> Any:
    """`reader(record)(content)`: the record, in place, at the start of an array of bytes."""

    def read(typing: Any, content: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            data = context.make_array(content)(context, builder, arguments[0]).data
            return builder.bitcast(data, context.get_value_type(record))

        return record(content), generate

    return intrinsic(read)


def _lowest(typing: Any, members: Any) -> Any:
    """`lowest(members)`: the least member of a bit set, or 64 if it is empty."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.false_bit)

    return types.int64(types.int64), generate


def _count(typing: Any, members: Any) -> Any:
    """`count_of(members)`: the size of a bit set."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), generate


def _claim(typing: Any, counter: Any, amount: Any) -> Any:
    """`claim(counter, amount)`: add to `counter[0]` atomically, and give its old value."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(counter)(context, builder, arguments[0])
        return builder.atomic_rmw("add", array.data, arguments[1], "acq_rel")

    return types.int64(counter, types.int64), generate


scratch: Any = intrinsic(prefer_literal=True)(_scratch)
copy_of: Any = intrinsic(_copy_of)
overwrite: Any = intrinsic(_overwrite)
clear: Any = intrinsic(_clear)
lowest: Any = intrinsic(_lowest)
count_of: Any = intrinsic(_count)
claim: Any = intrinsic(_claim)
