"""Doing one thing to several neighbouring entries of an array at once.

Arrays are contiguous, and each `count` is a constant power of two.
"""

from typing import Any

from llvmlite import ir
from numba import types

from pyramid_envs.kit.machine import compiled_as, place_in
from pyramid_envs.kit.position import Array

_WORD = ir.IntType(64)


def _address(context: Any, builder: Any, kind: Any, count: Any, array: Any, first: Any) -> Any:
    """Of the vector that `count` entries make. `count` is a literal's type."""
    place = place_in(context, builder, kind, array, first, _WORD(count.literal_value))
    vector = ir.VectorType(context.get_data_type(kind.dtype), count.literal_value)
    return builder.bitcast(place, vector.as_pointer())


def _repeated(builder: Any, number: Any, vector: Any) -> Any:
    alone = builder.insert_element(vector(None), builder.trunc(number, vector.element), _WORD(0))
    return builder.shuffle_vector(alone, alone, ir.VectorType(ir.IntType(32), vector.count)(None))


def _finder(comparison: str) -> Any:
    def find(typing: Any, values: Any, first: Any, count: Any, number: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            found = builder.load(_address(context, builder, values, count, *arguments[:2]), align=1)
            wanted = _repeated(builder, arguments[3], found.type)
            fits = builder.icmp_signed(comparison, found, wanted)
            return builder.zext(builder.bitcast(fits, ir.IntType(count.literal_value)), _WORD)

        return types.int64(values, types.int64, count, types.int64), generate

    return find


def _copy_plus(typing: Any, target: Any, first: Any, source: Any, count: Any, amount: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        origin = _address(context, builder, source, count, arguments[2], _WORD(0))
        found = builder.load(origin, align=1)
        sums = builder.add(found, _repeated(builder, arguments[4], found.type))
        builder.store(sums, _address(context, builder, target, count, *arguments[:2]), align=1)

    return types.none(target, types.int64, source, count, types.int64), generate


def _fill(typing: Any, target: Any, first: Any, count: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        place = _address(context, builder, target, count, *arguments[:2])
        vector = ir.VectorType(context.get_data_type(target.dtype), count.literal_value)
        builder.store(_repeated(builder, arguments[3], vector), place, align=1)

    return types.none(target, types.int64, count, types.int64), generate


@compiled_as(_finder("=="), literals=True)
def places_equal(values: Array, first: int, count: int, number: int) -> int:
    """The set of places, counted from `first`, that hold a number which the array's type can."""
    return sum((values.flat[first + place] == number) << place for place in range(count))


@compiled_as(_finder(">="), literals=True)
def places_at_least(values: Array, first: int, count: int, number: int) -> int:
    return sum((values.flat[first + place] >= number) << place for place in range(count))


@compiled_as(_copy_plus, literals=True)
def copy_plus(target: Array, first: int, source: Array, count: int, amount: int) -> None:
    target[first:][:count] = source[:count] + amount


@compiled_as(_fill, literals=True)
def fill(target: Array, first: int, count: int, number: int) -> None:
    target.flat[first : first + count] = number
