"""What `rewriting` puts in place of a rule's operations."""

import operator
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from numba import TypingError, types

from pyramid_envs.jit.checked import arrays, library, numbers, stand_ins
from pyramid_envs.jit.checked.arrays import converted, is_array, leaves
from pyramid_envs.jit.checked.numbers import WIDE, conversion, is_whole, number_type
from pyramid_envs.jit.checked.plans import (
    Code,
    Plan,
    given,
    numbas,
    operation,
    refuse,
    with_values,
)
from pyramid_envs.jit.numba_internals import parse_dtype


def _retyped(kind: Any, leaf: Callable[[Any], Any]) -> Any:
    """With each number or array in it, through tuples and optionals, given a new type."""
    if isinstance(kind, types.Optional):
        return types.Optional(_retyped(kind.type, leaf))
    if not isinstance(kind, types.BaseTuple):
        return leaf(kind)
    members = [_retyped(member, leaf) for member in kind]
    if members == list(kind):
        return kind
    return types.BaseTuple.from_types(members, getattr(kind, "instance_class", None))


def _changing(kind: Any, wanted: Any, for_arrays: Callable[[Any], Plan] = given) -> Plan:
    """To what `_retyped` gave."""
    if is_array(kind):
        return for_arrays(kind)
    if kind == wanted and for_arrays is given:
        return given(kind)
    if number_type(kind) and kind != wanted:
        return conversion(kind, wanted)
    if not isinstance(kind, types.BaseTuple):
        return Plan(wanted, lambda code, value: code.kept(code.cast(value, kind, wanted), wanted))
    plans = [_changing(*pair, for_arrays) for pair in zip(kind, wanted, strict=True)]

    def emit(code: Code, value: Any) -> Any:
        members = zip(plans, code.members(value, kind), strict=True)
        made = [plan.emit(code, member) for plan, member in members]
        return code.context.make_tuple(code.builder, wanted, made)

    return Plan(wanted, emit)


def _reading(kind: Any) -> Plan:
    """Numbers take a type that a rule computes in. A tuple with a WIDE stays one to loop over."""

    def widened(leaf: Any) -> Any:
        is_kept = isinstance(leaf, types.Literal | types.IntEnumMember)
        return leaf if is_kept else number_type(leaf) or leaf

    if isinstance(kind, types.NestedArray):  # as it is, it cannot share a variable with a slice
        return given(kind)._replace(result=kind.copy())
    wanted = _retyped(kind, widened)
    if WIDE in leaves(wanted):
        wanted = _retyped(wanted, lambda leaf: WIDE if number_type(leaf) == types.int64 else leaf)
    return _changing(kind, wanted)


def _narrowing(kind: Any) -> Plan:
    return _changing(kind, _retyped(kind, lambda leaf: types.int64 if leaf == WIDE else leaf))


def _handing_over(name: str, kind: Any) -> Plan:
    """An argument for a function of NumPy's, in 64 bits."""
    largest = library.LARGEST_ENTRY.get(name)

    def bounded(code: Code, entry: Any) -> Any:
        assert largest
        above = code.builder.add(entry, entry.type(largest))
        code.raise_if(
            code.builder.icmp_unsigned(">", above, entry.type(2 * largest)),
            OverflowError,
            library.could_overflow(name),
        )
        return entry

    def for_entry(entry: Any) -> Plan:
        if number_type(entry) not in (types.int64, WIDE):
            return conversion(entry, number_type(entry))
        plan = conversion(entry, types.int64)
        return Plan(types.int64, bounded).of(plan) if largest else plan

    def for_array(array: Any) -> Plan:
        plan = for_entry(array.dtype)
        return arrays.each(plan, array) if largest or plan.result != array.dtype else given(array)

    def retyped(leaf: Any) -> Any:
        return for_array(leaf).result if is_array(leaf) else types.int64 if leaf == WIDE else leaf

    if largest and number_type(kind):
        return for_entry(kind)
    return _changing(kind, _retyped(kind, retyped), for_array)


def _operating(function: Any, in_place: Any, *kinds: Any) -> Plan:
    if all(map(number_type, kinds)):
        return numbers.arithmetic(function, *kinds)
    if function in (min, max) or not all(number_type(kind) or is_array(kind) for kind in kinds):
        return _on_containers(in_place or function, *kinds)
    plan = arrays.array_arithmetic(function, *kinds)
    if not (in_place and is_array(kinds[0])):
        return plan
    target = given(kinds[0])
    return target.of(target, arrays.overwriting(kinds[0], plan.result).of(target, plan))


def _on_containers(function: Any, *kinds: Any) -> Plan:
    """Such as lists, tuples and text. A number among them is a count."""
    operands = [
        given(kind, place).then(_narrowing if number_type(kind) else given)
        for place, kind in enumerate(kinds)
    ]
    return _numbas(function, *operands)


def _numbas(function: Any, *operands: Plan) -> Plan:
    kinds = [operand.result for operand in operands]
    try:
        return numbas(function, *kinds).of(*operands)
    except TypingError:
        refuse(f"it cannot be compiled: there is no {function.__name__}{tuple(kinds)}")


def _containing(container: Any, item: Any) -> Plan:
    wanted = given(item, 1)
    if is_array(container) and container.dtype == types.uint64 and is_whole(item):
        wanted = wanted.then(partial(conversion, wanted=WIDE))  # or they would meet as floats
    elif isinstance(container, types.RangeType | types.Set | types.DictType):
        if number_type(item) == types.float64 != getattr(container, "dtype", None):
            refuse("compiled code would look this float up as a whole number: write int(...)")
        wanted = wanted.then(_narrowing)
    return _numbas(operator.contains, given(container), wanted)


def _index(container: Any, index: Any) -> Plan:
    operands = given(container), given(index, 1)
    if isinstance(container, types.Array):
        return arrays.index_into(container, index).of(*operands)
    if isinstance(container, types.NumpyFlatType):
        return arrays.index_into_flat(container, index).of(*operands)
    if is_whole(index) and not isinstance(container, types.DictType):
        return conversion(index, types.int64).of(given(index, 1))
    return given(index, 1).then(_narrowing)


def _fetching(constant: int | None, container: Any, index: Any) -> Plan:
    if isinstance(container, types.BaseTuple) and constant in range(
        -len(container), len(container)
    ):
        kind = container[constant]
        member = Plan(
            kind, lambda code, *given: code.kept(code.members(given[0], container)[constant], kind)
        )
        return member.then(_reading)
    getter = stand_ins.fetch_masked if arrays.is_whole_mask(container, index) else operator.getitem
    return _numbas(getter, given(container), _index(container, index)).then(_reading)


def _storing(container: Any, index: Any, kind: Any) -> Plan:
    target, place, value = given(container), _index(container, index), given(kind, 2)
    if is_array(container):
        if not container.mutable:
            refuse("a rule cannot change an array outside the position")
        if not arrays.is_fancy(place.result):
            view = target if index == types.ellipsis else _numbas(operator.getitem, target, place)
            if is_array(view.result):
                return arrays.overwriting(view.result, kind).of(view, value)
    if is_array(container) or isinstance(container, types.NumpyFlatType):
        value = value.then(partial(converted, entry=container.dtype))
    elif isinstance(container, types.List) and number_type(container.dtype) and number_type(kind):
        if container.dtype == types.boolean != number_type(kind):
            refuse("this list holds truths: start it with 0 in place of False")
        value = value.then(partial(conversion, wanted=container.dtype))
    setter = stand_ins.store_masked if arrays.is_whole_mask(container, index) else operator.setitem
    return _numbas(setter, target, place, value)


def _setting(name: str, record: Any, kind: Any) -> Plan:
    if not isinstance(record, types.Record):
        refuse(f"a rule can set a field of the position, but not {name} of {record}")
    if name not in record.fields:
        refuse(f"the position has no field {name}: declare it with stored(...)")
    room = record.typeof(name)
    if is_array(room):
        return arrays.overwriting(room, kind).of(arrays.field_of(record, name), given(kind, 1))
    if not number_type(kind):
        refuse(f"{name} holds one number, not {kind}")

    def emit(code: Code, target: Any, value: Any) -> Any:
        fitted = numbers.convert(code, value, kind, room)
        code.context.get_setattr(name, types.none(record, room))(code.builder, (target, fitted))
        return code.context.get_dummy_value()

    return Plan(types.none, emit)


def _casting(copies: bool, kind: Any, dtype: Any) -> Plan:
    entry = parse_dtype(dtype)
    if not number_type(entry):
        refuse(f"a rule's arrays hold numbers, not {entry or dtype}")
    if not copies and is_array(kind) and kind.dtype == entry:
        return given(kind)
    return converted(kind, entry, "trunc").then(_reading).of(given(kind))


def _rounding(how: str, kind: Any) -> Plan:
    if not number_type(kind):
        refuse(f"it cannot be compiled: {kind} is not a number")
    return conversion(kind, WIDE if number_type(kind) == WIDE else types.int64, how)


def _within_domain(result: Any, *kinds: Any) -> Plan:
    if result == types.float64 and all(map(number_type, kinds)):
        return numbers.within_domain(result, *kinds)
    return _reading(result).of(given(result))


def _as_array(kind: Any) -> Plan:
    """`np.array`, with no dtype."""
    if is_array(kind):
        return converted(kind, kind.dtype)
    if WIDE in leaves(kind):
        return converted(kind, types.int64 if all(map(is_whole, leaves(kind))) else types.float64)
    return _numbas(np.array, given(kind))


def _ordered(kind: Any) -> Plan:
    if isinstance(kind, types.Set):
        refuse("a set has another order in compiled code than in Python: write sorted(...)")
    return given(kind)


def _as_numbers(kind: Any) -> Plan:
    """For what makes a list of an array's entries, which would keep their small type."""
    return _handing_over("", kind) if is_array(kind) else given(kind)


def _reversing(kind: Any) -> Plan:
    is_range = isinstance(kind, types.RangeType)
    return numbas(stand_ins.reversed_range if is_range else stand_ins.reversed_sequence, kind)


def _made_once(planner: Callable[..., Plan]) -> Callable[..., Any]:
    """From a planner's first arguments, which are constants: the operation on its others."""
    return cache(lambda *constants: operation(with_values(partial(planner, *constants))))


read = operation(_reading)
narrow = operation(_narrowing)
as_numbers = operation(_as_numbers)
reverse = operation(_reversing)
ordered = operation(_ordered)
as_array = operation(with_values(_as_array))
contains = operation(with_values(_containing))
store = operation(with_values(_storing))
within_domain = operation(with_values(_within_domain))
hand_over = cache(lambda name: operation(partial(_handing_over, name)))
operate = _made_once(_operating)
fetch = _made_once(_fetching)
set_field = _made_once(_setting)
cast = _made_once(_casting)
make_whole = _made_once(_rounding)
count_bits = _made_once(numbers.bit_counting)
