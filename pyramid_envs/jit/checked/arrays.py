"""Arrays, with Python's arithmetic on each entry, and NumPy's checks on indexes and shapes."""

import operator
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numba import types
from numba.extending import models, register_model

from pyramid_envs.jit.checked import library, stand_ins
from pyramid_envs.jit.checked.numbers import (
    WIDE,
    arithmetic,
    conversion,
    is_whole,
    number_type,
)
from pyramid_envs.jit.checked.plans import Code, Plan, given, numbas, refuse
from pyramid_envs.jit.numba_internals import arrayobj, cgutils, new_array, numpy_support

_SIZE = cgutils.intp_t


class TruthsInARecord(types.NestedArray):  # type: ignore[misc]
    """Numba's own class takes no booleans, only because it asks for their width in bits."""

    size = 1

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._shape = shape
        types.Array.__init__(self, types.boolean, len(shape), "C", name=f"truths{shape}")


register_model(TruthsInARecord)(models.NestedArrayModel)


def record_type(layout: np.dtype[Any]) -> Any:
    """Numba's type for a record."""
    members: list[tuple[str, Any]] = []
    for name, (kind, offset, *_) in (layout.fields or {}).items():
        has_truths = kind.shape and kind.base == np.bool_
        member = TruthsInARecord(kind.shape) if has_truths else numpy_support.from_dtype(kind)
        members.append((name, {"type": member, "offset": offset}))
    return types.Record(members, layout.itemsize, aligned=True)


def is_array(kind: Any) -> bool:
    return isinstance(kind, types.Array) and number_type(kind.dtype) is not None


def entry_type(kind: Any) -> Any:
    return kind.dtype if isinstance(kind, types.Array) else kind


def array_arithmetic(function: Any, *kinds: Any) -> Plan:
    """An operator, where some operands are arrays. Whole results are int64, or uint64 from one."""
    entries = [types.unliteral(entry_type(kind)) for kind in kinds]
    if all(entry == types.boolean for entry in entries):
        if function is operator.add:
            refuse(library.TWO_MASKS_ADDED)
        if function in library.LOGICAL:
            logical = {operator.invert: operator.not_, operator.mul: operator.and_}
            return each(numbas(logical.get(function, function), *entries), *kinds)
    if function is operator.truediv or not all(map(is_whole, entries)):
        if numpy_function := _GIVE_INFINITY.get(function):
            floats = [
                given(kind, place).then(partial(converted, entry=types.float64))
                for place, kind in enumerate(kinds)
            ]
            return numbas(numpy_function, *(plan.result for plan in floats)).of(*floats)
    plan = arithmetic(function, *entries)
    if plan.result in (types.int64, WIDE):
        room = types.uint64 if types.uint64 in entries else types.int64
        plan = plan.then(partial(conversion, wanted=room))
    return each(plan, *kinds)


_GIVE_INFINITY = {  # on arrays of floats, where Python's operator would raise
    operator.truediv: np.divide,
    operator.floordiv: np.floor_divide,
    operator.mod: np.remainder,
    operator.pow: np.power,
}


def converted(kind: Any, entry: Any, rounding: str = "") -> Plan:
    """A number as this type; or a new array with such entries, from an array or a sequence."""
    if number_type(kind):
        return conversion(kind, entry, rounding)
    if is_array(kind):
        return each(conversion(kind.dtype, entry, rounding), kind)
    if not isinstance(kind, types.Sequence | types.BaseTuple):
        refuse(f"{kind} cannot be stored as {entry}")
    if WIDE in leaves(kind):  # no array has such entries, so each is checked on its way in
        as_entry = Plan(types.NumberClass(entry), lambda code, _: code.context.get_dummy_value())
        return numbas(stand_ins.array_of, kind, as_entry.result).of(given(kind), as_entry)
    return numbas(np.array, kind).then(partial(converted, entry=entry, rounding=rounding))


def leaves(kind: Any) -> Iterator[Any]:
    """The types in nested tuples and lists."""
    if isinstance(kind, types.BaseTuple | types.List):
        for member in kind if isinstance(kind, types.BaseTuple) else [kind.dtype]:
            yield from leaves(member)
    else:
        yield kind


def each(plan: Plan, *kinds: Any) -> Plan:
    """A new array, from a plan for one entry. The operands are broadcast together."""
    axes = max(kind.ndim for kind in kinds if is_array(kind))
    result = types.Array(plan.result, axes, "C")

    def emit(code: Code, *operands: Any) -> Any:
        builder, shape = code.builder, [_SIZE(1)] * axes
        for operand, kind in zip(operands, kinds, strict=True):
            for axis, length in enumerate(reversed(_shape(code, operand, kind)), 1):
                is_open = builder.icmp_signed("==", shape[-axis], _SIZE(1))
                shape[-axis] = builder.select(is_open, length, shape[-axis])
        made = new_array(code.context, builder, result, shape)
        _fill(code, made, result, plan, operands, kinds)
        return made

    return Plan(result, emit)


def overwriting(target: Any, kind: Any) -> Plan:
    """`target[...] = value`. The value is copied first, since it may be part of the target."""
    if not target.mutable:
        refuse("a rule cannot change an array outside the position")
    fitted = given(kind, 1).then(partial(converted, entry=target.dtype))
    copying = given(target.dtype)

    def emit(code: Code, array: Any, value: Any) -> Any:
        _fill(code, array, target, copying, [value], [fitted.result])
        return code.context.get_dummy_value()

    return Plan(types.none, emit).of(given(target), fitted)


def index_into(array: Any, index: Any) -> Plan:
    """From an array and an index: one that Numba can be trusted with."""
    parts = list(index) if isinstance(index, types.BaseTuple) else [index]
    plans = [_part_of_index(part) for part in parts]
    kinds = [plan.result for plan in plans]
    result = types.Tuple(kinds) if isinstance(index, types.BaseTuple) else kinds[0]

    def emit(code: Code, container: Any, value: Any) -> Any:
        values = code.members(value, parts) if isinstance(index, types.BaseTuple) else [value]
        values = [plan.emit(code, value) for plan, value in zip(plans, values, strict=True)]
        _check_masks(code, _shape(code, container, array), values, kinds)
        if isinstance(index, types.BaseTuple):
            return code.context.make_tuple(code.builder, result, values)
        return values[0]

    return Plan(result, emit)


def is_whole_mask(array: Any, index: Any) -> bool:
    """Whether it has a truth for each entry of an array of several axes."""
    return is_array(array) and _is_mask(index) and index.ndim == array.ndim > 1


def is_fancy(index: Any) -> bool:
    parts = index if isinstance(index, types.BaseTuple) else [index]
    return any(isinstance(part, types.Array) for part in parts)


def index_into_flat(flat: Any, index: Any) -> Plan:
    """From `array.flat` and an index, which Numba neither checks nor counts from the end."""
    length = numbas(len, flat)

    def emit(code: Code, entries: Any, value: Any) -> Any:
        builder, size = code.builder, length.emit(code, entries)
        place = conversion(index, types.int64).emit(code, value)
        is_negative = builder.icmp_signed("<", place, _SIZE(0))
        place = builder.select(is_negative, builder.add(place, size), place)
        code.raise_if(
            builder.icmp_unsigned(">=", place, size), IndexError, "index is out of bounds"
        )
        return place

    return Plan(types.int64, emit) if is_whole(index) else given(index, 1)


def field_of(record: Any, name: str) -> Plan:
    def emit(code: Code, value: Any, *_: Any) -> Any:
        getter: Callable[..., Any] = code.context.get_getattr(record, name)
        return getter(code.context, code.builder, record, value, name)

    return Plan(record.typeof(name), emit)


def _part_of_index(kind: Any) -> Plan:
    """An array is copied, since the store that it guides may change it."""
    if is_whole(kind):
        return conversion(kind, types.int64)
    if (is_array(kind) or isinstance(kind, types.List)) and is_whole(kind.dtype):
        return converted(kind, kind.dtype if kind.dtype == types.boolean else types.int64)
    return given(kind)


def _is_mask(kind: Any) -> bool:
    return is_array(kind) and kind.dtype == types.boolean


def _check_masks(code: Code, shape: list[Any], parts: list[Any], kinds: list[Any]) -> None:
    def axes_of(kind: Any) -> int:
        return kind.ndim if _is_mask(kind) else int(kind not in (types.none, types.ellipsis))

    axis = 0
    for part, kind in zip(parts, kinds, strict=True):
        if _is_mask(kind):
            for length, needed in zip(_shape(code, part, kind), shape[axis:], strict=False):
                differs = code.builder.icmp_signed("!=", length, needed)
                code.raise_if(differs, IndexError, "the mask's shape is not the array's")
        axis += len(shape) - sum(map(axes_of, kinds)) if kind == types.ellipsis else axes_of(kind)


def _shape(code: Code, value: Any, kind: Any) -> list[Any]:
    if not isinstance(kind, types.Array):
        return []
    array = code.context.make_array(kind)(code.context, code.builder, value)
    return cgutils.unpack_tuple(code.builder, array.shape, kind.ndim)


def _fill(code: Code, target: Any, kind: Any, plan: Plan, operands: Any, kinds: Any) -> None:
    context, builder, shape = code.context, code.builder, _shape(code, target, kind)

    def place_in(value: Any, array: Any, indices: list[Any]) -> Any:
        lengths = _shape(code, value, array)
        indices = ([_SIZE(0)] * array.ndim + indices)[len(indices) :]
        own = [
            builder.select(builder.icmp_signed("==", length, _SIZE(1)), _SIZE(0), index)
            for index, length in zip(indices, lengths, strict=True)
        ]
        parts = context.make_array(array)(context, builder, value)
        return cgutils.get_item_pointer(context, builder, array, parts, own)

    for operand, its_kind in zip(operands, kinds, strict=True):
        lengths = _shape(code, operand, its_kind)
        for length, needed in zip(
            lengths[::-1], shape[::-1] + [_SIZE(1)] * len(lengths), strict=False
        ):
            differs = (builder.icmp_signed("!=", length, other) for other in (needed, _SIZE(1)))
            code.raise_if(builder.and_(*differs), ValueError, "the arrays' shapes do not match")
    with cgutils.loop_nest(builder, shape, _SIZE) as counters:
        indices = list(counters)
        entries = [
            arrayobj.load_item(context, builder, its_kind, place_in(operand, its_kind, indices))
            if is_array(its_kind)
            else operand
            for operand, its_kind in zip(operands, kinds, strict=True)
        ]
        entry = plan.emit(code, *entries)
        arrayobj.store_item(context, builder, kind, entry, place_in(target, kind, indices))
