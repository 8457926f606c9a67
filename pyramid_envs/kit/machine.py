"""The few machine-level tools of compiled code. Python can call those that a game may use.

`scratch` and `copy_of` live on the calling function's stack: pass them down, never return them.
"""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from pyramid_envs.jit.checked.numbers import WIDE
from pyramid_envs.jit.numba_internals import CallableIntrinsic, arrayobj, cgutils, value_of
from pyramid_envs.kit.plain import plain

AHEAD = 4  # rows: how far on a loop over many should `prefetch`
_CACHE_LINE = 64


def compiled_as(typing: Callable[..., Any], literals: bool = False) -> Callable[[Any], Any]:
    """Give a Python function an intrinsic's typing and code, for compiled code to call instead."""
    return lambda function: CallableIntrinsic(function, typing, literals)


def place_in(context: Any, builder: Any, kind: Any, array: Any, first: Any, count: Any) -> Any:
    """For an intrinsic: the address of `count` entries of a contiguous array, from `first` on."""
    entries = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        for end in (first, builder.add(first, builder.sub(count, count.type(1)))):
            cgutils.do_boundscheck(context, builder, end, entries.nitems)
    return builder.gep(entries.data, [first])


def _array_at(context: Any, builder: Any, kind: Any, data: Any, size: int) -> Any:
    item_size = context.get_constant(types.intp, context.get_abi_sizeof(data.type.pointee))
    array, shape = context.make_array(kind)(context, builder), [cgutils.intp_t(size)]
    arrayobj.populate_array(array, data, shape, [item_size], item_size, meminfo=None)
    return value_of(array)


def _scratch(typing: Any, dtype: Any, size: Any) -> Any:
    if not isinstance(size, types.IntegerLiteral):
        return None
    kind = types.Array(dtype.dtype, 1, "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = cgutils.alloca_once(builder, context.get_data_type(kind.dtype), size.literal_value)
        return _array_at(context, builder, kind, data, size.literal_value)

    return kind(dtype, size), generate


@compiled_as(_scratch, literals=True)
def scratch(dtype: Any, size: int) -> Any:
    """An uninitialised array of constant size."""
    return plain(np.zeros(size, dtype))


def _first_of(typing: Any, array: Any, size: Any) -> Any:
    """`first_of(array, SIZE)`: `array[:SIZE]`, whose constant length settles bounds checks."""
    if not isinstance(size, types.IntegerLiteral) or array.layout != "C":
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = place_in(context, builder, array, arguments[0], cgutils.intp_t(0), arguments[1])
        return _array_at(context, builder, array, data, size.literal_value)

    return array(array, size), generate


def _copy_of(typing: Any, position: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        room = cgutils.alloca_once(builder, context.get_data_type(position))
        room.align = 16
        size = context.get_constant(types.intp, position.size)
        cgutils.raw_memcpy(builder, room, arguments[0], size, 1)
        return room

    return position(position), generate


@compiled_as(_copy_of)
def copy_of(s: Any) -> Any:
    """A copy of a position, to try moves on."""
    return copy.copy(s)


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


def _prefetch(typing: Any, array: Any, first: Any, count: Any) -> Any:
    """`prefetch(array, first, count)`: start to bring `array[first:][:count]` into the cache.

    It waits for nothing and changes nothing, so the rows need not exist.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rows, word = context.make_array(array)(context, builder, arguments[0]), cgutils.intp_t
        stride = builder.extract_value(rows.strides, 0)
        start = builder.add(builder.ptrtoint(rows.data, word), builder.mul(arguments[1], stride))
        end = builder.add(start, builder.mul(arguments[2], stride))
        settings = [*map(cgutils.int32_t, (0, 3, 1))]  # for reading, into every cache, as data
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        fetch = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        with cgutils.for_range_slice(builder, start, end, word(2 * _CACHE_LINE)) as (address, _):
            for line in (address, builder.add(address, word(_CACHE_LINE))):
                builder.call(fetch, [builder.inttoptr(line, cgutils.voidptr_t), *settings])

    return types.none(array, types.int64, types.int64), generate


def caller(signature: Any) -> Any:
    """`caller(signature)(address, arguments)`: call what `jit.decorators.address_of` compiled."""

    def call(typing: Any, address: Any, arguments: Any) -> Any:
        def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
            kinds = signature.return_type, signature.args
            pointer = context.call_conv.get_function_type(*kinds).as_pointer()
            callee = builder.inttoptr(values[0], pointer)
            given = cgutils.unpack_tuple(builder, values[1])
            status, result = context.call_conv.call_function(builder, callee, *kinds, given)
            # Numba's codes of failure are odd, and testing one bit is quicker than `is_error`.
            with builder.if_then(builder.trunc(status.code, cgutils.bool_t), likely=False):
                context.call_conv.return_status_propagate(builder, status)
            return result

        return signature.return_type(types.int64, types.Tuple(signature.args)), generate

    return intrinsic(call)


def python_caller(function: Callable[..., Any], result: Any) -> Any:
    """`python_caller(function, result)(*arguments)`: call back into Python, which may raise.

    The function gets a position or an array as an address, with the array's length after it.
    """

    def call(typing: Any, *arguments: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            numbers = []
            given = cgutils.unpack_tuple(builder, values[0])
            for kind, value in zip(signature.args[0], given, strict=True):
                if isinstance(kind, types.Array):
                    array = context.make_array(kind)(context, builder, value)
                    numbers += [builder.ptrtoint(array.data, cgutils.intp_t), array.nitems]
                elif isinstance(kind, types.Record):
                    numbers.append(builder.ptrtoint(value, cgutils.intp_t))
                else:
                    numbers.append(context.cast(builder, value, kind, types.int64))
            python = context.get_python_api(builder)
            gil = python.gil_ensure()
            objects = [python.long_from_longlong(number) for number in numbers]
            callee = context.add_dynamic_addr(builder, id(function), "a function")
            answer = python.call_function_objargs(builder.bitcast(callee, python.pyobj), objects)
            for each in objects:
                python.decref(each)
            with builder.if_then(cgutils.is_null(builder, answer), likely=False):
                python.gil_release(gil)
                context.call_conv.return_exc(builder)
            value = python.to_native_value(result, answer).value
            python.decref(answer)
            python.gil_release(gil)
            return value

        return result(types.StarArgTuple.from_types(arguments)), generate

    return intrinsic(call)


def reader(record: Any) -> Any:
    """`reader(record)(content)`: the record, in place, at the start of an array of bytes."""

    def read(typing: Any, content: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            data = context.make_array(content)(context, builder, arguments[0]).data
            return builder.bitcast(data, context.get_value_type(record))

        return record(content), generate

    return intrinsic(read)


def _of_a_bit_set(emit: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    """The typing of an intrinsic whose code is `emit(builder, members)`."""

    def typing(_: Any, members: Any) -> Any:
        word = types.uint64 if members == WIDE else types.int64
        return types.int64(word), lambda context, builder, _, arguments: emit(builder, *arguments)

    return typing


@compiled_as(_of_a_bit_set(lambda builder, members: builder.cttz(members, cgutils.false_bit)))
def lowest(members: int) -> int:
    """The least member of a bit set, or 64 if it is empty."""
    return count_of(~int(members) & (int(members) - 1))


@compiled_as(_of_a_bit_set(lambda builder, members: builder.ctpop(members)))
def count_of(members: int) -> int:
    """The size of a bit set."""
    return (int(members) % 2**64).bit_count()


def _claim(typing: Any, counter: Any, amount: Any) -> Any:
    """`claim(counter, amount)`: add to `counter[0]` atomically, and give its old value."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(counter)(context, builder, arguments[0])
        return builder.atomic_rmw("add", array.data, arguments[1], "acq_rel")

    return types.int64(counter, types.int64), generate


def _count_at(typing: Any, switch: Any, amount: Any) -> Any:
    """`count_at(switch, amount)`: add atomically to the counter whose address lies at `switch`.

    If 0 lies there, nothing is counted.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = cgutils.intp_t.as_pointer()
        counter = builder.load(builder.inttoptr(arguments[0], pointer))
        with builder.if_then(cgutils.is_not_null(builder, counter), likely=False):
            builder.atomic_rmw("add", builder.inttoptr(counter, pointer), arguments[1], "monotonic")

    return types.none(types.int64, types.int64), generate


first_of: Any = intrinsic(prefer_literal=True)(_first_of)
overwrite: Any = intrinsic(_overwrite)
clear: Any = intrinsic(_clear)
prefetch: Any = intrinsic(_prefetch)
claim: Any = intrinsic(_claim)
count_at: Any = intrinsic(_count_at)
