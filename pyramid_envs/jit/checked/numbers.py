"""Single numbers, with Python's arithmetic.

A rule's numbers have four types: boolean, float64, int64, and WIDE for the whole numbers that are
expected to pass 64 bits, as a bitboard does when it is shifted. What does not fit is an error.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import (
    box,
    lower_builtin,
    lower_cast,
    models,
    register_model,
    type_callable,
    typeof_impl,
)

from pyramid_envs.jit.checked import stand_ins
from pyramid_envs.jit.checked.library import holds_only
from pyramid_envs.jit.checked.plans import Code, Plan, numbas, refuse
from pyramid_envs.jit.numba_internals import lower_constant

WIDE_BITS = 192  # room for the product of two uint64s
_WORD, _FLOAT = ir.IntType(64), ir.DoubleType()
_NO = ir.IntType(1)(0)
_EXACT_IN_A_FLOAT = 2**53

COMPARISONS = {
    operator.eq: "==",
    operator.ne: "!=",
    operator.lt: "<",
    operator.le: "<=",
    operator.gt: ">",
    operator.ge: ">=",
}
BITWISE = {operator.and_: "and_", operator.or_: "or_", operator.xor: "xor"}


class Wide(types.Type):  # type: ignore[misc]
    """Numba converts it to nothing by itself, so no use of it can lose bits unseen."""

    bitwidth, signed = WIDE_BITS, True

    def unify(self, typing: Any, other: Any) -> Any:
        kind = number_type(other)
        return kind and (kind if kind == types.float64 else self)

    def can_convert_from(self, typing: Any, other: Any) -> Any:
        return typing.can_convert(types.int32, types.int64) if is_whole(other) else None


class WideConstant(int):
    """A constant that is compiled as WIDE."""


WIDE = Wide("int")


def number_type(kind: Any) -> Any:
    """The type that a rule computes in, for a number of any type. None for anything else."""
    kind = types.unliteral(kind)
    if isinstance(kind, types.Integer | types.IntEnumMember):
        return WIDE if kind == types.uint64 else types.int64
    if isinstance(kind, types.Float):
        return types.float64
    return kind if kind in (WIDE, types.boolean) else None


def is_whole(kind: Any) -> bool:
    return number_type(kind) in (types.boolean, types.int64, WIDE)


def common_type(*kinds: Any) -> Any:
    ladder = [types.boolean, types.int64, WIDE, types.float64]
    return max(map(number_type, kinds), key=ladder.index)


def convert(code: Code, value: Any, given: Any, wanted: Any) -> Any:
    """A whole number stays what it is, or there is an error. A float may be rounded."""
    builder, given = code.builder, types.unliteral(given)
    if given == wanted:
        return value
    if isinstance(given, types.IntEnumMember):
        return convert(code, code.cast(value, given, types.int64), types.int64, wanted)
    if wanted == types.boolean:
        compare = builder.icmp_signed if is_whole(given) else builder.fcmp_unordered
        return compare("!=", value, value.type(0))
    room, is_signed = code.context.get_value_type(wanted), getattr(given, "signed", False)
    if isinstance(wanted, types.Float):
        if isinstance(given, types.Float):
            return code.cast(value, given, wanted)
        if given == WIDE:
            return code.cast(_wide_as_float(code, value), types.float64, wanted)
        return (builder.sitofp if is_signed else builder.uitofp)(value, room)
    if wanted == WIDE and isinstance(given, types.Float):
        return builder.sext(convert(code, value, given, types.int64), room)
    least = -(2 ** (wanted.bitwidth - 1)) if wanted.signed else 0
    too_large = least + 2**wanted.bitwidth
    if isinstance(given, types.Float):
        value = code.cast(value, given, types.float64)
        fits = builder.and_(
            builder.fcmp_ordered("==", value, _float_function(code, "trunc", value)),
            builder.and_(
                builder.fcmp_ordered(">=", value, _FLOAT(float(least))),
                builder.fcmp_ordered("<", value, _FLOAT(float(too_large))),
            ),
        )
        code.raise_if(builder.not_(fits), OverflowError, _too_large_for(wanted))
        return (builder.fptosi if wanted.signed else builder.fptoui)(value, room)
    kept = _resized(builder, value, room, is_signed)
    if value.type.width > room.width or (is_signed, wanted.signed) == (True, False):
        both = ir.IntType(max(value.type.width, room.width) + (is_signed != wanted.signed))
    elif value.type.width == room.width and is_signed != wanted.signed:
        both = ir.IntType(room.width + 1)
    else:
        return kept
    before = _resized(builder, value, both, is_signed)
    after = _resized(builder, kept, both, wanted.signed)
    code.raise_if(builder.icmp_signed("!=", before, after), OverflowError, _too_large_for(wanted))
    return kept


def exact_float(code: Code, value: Any, given: Any) -> Any:
    """For where Python would have kept a whole number, and so all of its digits."""
    if is_whole(given) and getattr(types.unliteral(given), "bitwidth", 0) >= 64:
        whole = convert(code, value, given, number_type(given))
        above = code.builder.add(whole, whole.type(_EXACT_IN_A_FLOAT))
        code.raise_if(
            code.builder.icmp_unsigned(">", above, whole.type(2 * _EXACT_IN_A_FLOAT)),
            OverflowError,
            "a whole number above 2**53 would lose digits here, as a float",
        )
    return convert(code, value, given, types.float64)


def conversion(given: Any, wanted: Any, rounding: str = "") -> Plan:
    """`rounding` is how a float becomes whole: trunc, floor, ceil or rint. Without, it must be."""

    def emit(code: Code, value: Any) -> Any:
        if rounding and not is_whole(given) and is_whole(wanted) and wanted != types.boolean:
            whole = _float_function(code, rounding, code.cast(value, given, types.float64))
            return convert(code, whole, types.float64, wanted)
        return convert(code, value, given, wanted)

    return Plan(wanted, emit)


def arithmetic(function: Any, *kinds: Any) -> Plan:
    """One of Python's operators, `abs`, or `min` or `max` of two."""
    kind = common_type(*kinds)
    if kind == types.boolean and function is operator.invert:
        refuse("~True is -2 in Python, which is also true: write `not`")
    if function in (*COMPARISONS, min, max):
        return _comparing(function, kinds)
    if kind == types.float64 or function is operator.truediv:
        return _on_floats(function, kinds)
    if kind == types.boolean and function not in BITWISE:
        kind = types.int64
    if function is operator.pow:
        return _on(numbas(stand_ins.power, WIDE, types.int64), kinds, WIDE, types.int64)
    if function in (operator.lshift, operator.rshift):
        kind = WIDE if function is operator.lshift else common_type(kinds[0], types.int64)
        return _on(Plan(kind, _ON_WHOLE_NUMBERS[function]), kinds, kind, types.int64)
    plan = _on(Plan(kind, _ON_WHOLE_NUMBERS[function]), kinds, *[kind] * len(kinds))
    if function is operator.mod and number_type(kinds[1]) != WIDE:  # it is less than the divisor
        return plan.then(partial(conversion, wanted=types.int64))
    return plan


def within_domain(result: Any, *kinds: Any) -> Plan:
    """Gives its first operand, the result of a function of the others, if Python would."""

    def emit(code: Code, answer: Any, *operands: Any) -> Any:
        builder, endless = code.builder, _FLOAT(np.inf)
        wrong = builder.fcmp_unordered("==", _float_function(code, "fabs", answer), endless)
        for operand, kind in zip(operands, kinds, strict=True):
            size = _float_function(code, "fabs", convert(code, operand, kind, types.float64))
            wrong = builder.and_(wrong, builder.fcmp_ordered("<", size, endless))
        code.raise_if(wrong, ValueError, "math domain error, or a result too large for a float")
        return answer

    return Plan(result, emit)


def bit_counting(method: str, given: Any) -> Plan:
    """`bit_count` or `bit_length`, which Numba lacks."""

    def emit(code: Code, value: Any) -> Any:
        size = _absolute(code, convert(code, value, given, WIDE))
        if method == "bit_count":
            return code.builder.trunc(code.builder.ctpop(size), _WORD)
        return code.builder.trunc(_bit_length(code.builder, size), _WORD)

    if not is_whole(given):
        refuse(f"only a whole number has a {method}")
    return Plan(types.int64, emit)


def _on(plan: Plan, kinds: Any, *wanted: Any, converting: Any = convert) -> Plan:
    def emit(code: Code, *values: Any) -> Any:
        return plan.emit(code, *map(partial(converting, code), values, kinds, wanted))

    return Plan(plan.result, emit)


def _exactly(code: Code, value: Any, given: Any, wanted: Any) -> Any:
    is_float = wanted == types.float64
    return exact_float(code, value, given) if is_float else convert(code, value, given, wanted)


def _comparing(function: Any, kinds: Any) -> Plan:
    kind = common_type(*kinds)
    sign = COMPARISONS.get(function, ">" if function is min else "<")

    def emit(code: Code, first: Any, second: Any) -> Any:
        builder = code.builder
        if sign in ("==", "!=") and (equal := _equal_as_stored(builder, first, second)):
            return equal if sign == "==" else builder.not_(equal)
        compare = builder.icmp_unsigned if kind == types.boolean else builder.icmp_signed
        if kind == types.float64:
            compare = builder.fcmp_unordered if sign == "!=" else builder.fcmp_ordered
        holds = compare(sign, first, second)
        return holds if function in COMPARISONS else builder.select(holds, second, first)

    plan = Plan(types.boolean if function in COMPARISONS else kind, emit)
    return _on(plan, kinds, kind, kind, converting=_exactly)


def _equal_as_stored(builder: Any, *pair: Any) -> Any:
    """Where one was just read from a small type, compare in that: a vector holds more of those."""
    for entry, other in (pair, pair[::-1]):
        if getattr(entry, "opname", "") in ("sext", "zext"):
            [stored] = entry.operands
            cut = builder.trunc(other, stored.type)
            fits = builder.icmp_signed("==", getattr(builder, entry.opname)(cut, other.type), other)
            return builder.and_(fits, builder.icmp_signed("==", cut, stored))
    return None


def _on_floats(function: Any, kinds: Any) -> Plan:
    floats = [types.float64] * len(kinds)
    if function is operator.pow:

        def emit(code: Code, *values: Any) -> Any:
            power = _float_function(code, "pow", *values)
            return within_domain(types.float64, *floats).emit(code, power, *values)

        return _on(Plan(types.float64, emit), kinds, *floats)
    if function in (*BITWISE, operator.lshift, operator.rshift, operator.invert):
        refuse("only whole numbers have bits")
    converting = _exactly if all(map(is_whole, kinds)) else convert
    return _on(numbas(function, *floats), kinds, *floats, converting=converting)


def _float_function(code: Code, name: str, *values: Any) -> Any:
    kind = ir.FunctionType(_FLOAT, [_FLOAT] * len(values))
    function = code.builder.module.declare_intrinsic(f"llvm.{name}", [_FLOAT], kind)
    return code.builder.call(function, values)


def _resized(builder: Any, value: Any, room: Any, is_signed: bool) -> Any:
    if value.type.width > room.width:
        return builder.trunc(value, room)
    return (builder.sext if is_signed else builder.zext)(value, room)


def _too_large_for(kind: Any) -> str:
    return holds_only(np.dtype(kind.name))


def _overflow(room: Any) -> str:
    return f"the result needs more than the {room.width} bits that compiled code has for it"


def _without_overflow(name: str, code: Code, first: Any, second: Any) -> Any:
    pair = getattr(code.builder, f"s{name}_with_overflow")(first, second)
    code.raise_if(code.builder.extract_value(pair, 1), OverflowError, _overflow(first.type))
    return code.builder.extract_value(pair, 0)


def _negative(code: Code, value: Any) -> Any:
    return _without_overflow("sub", code, value.type(0), value)


def _absolute(code: Code, value: Any) -> Any:
    is_negative = code.builder.icmp_signed("<", value, value.type(0))
    return code.builder.select(is_negative, _negative(code, value), value)


def _divided(part: int, code: Code, first: Any, second: Any) -> Any:
    """`divmod(first, second)[part]`."""
    builder, room = code.builder, first.type
    by_zero = builder.icmp_signed("==", second, room(0))
    code.raise_if(by_zero, ZeroDivisionError, "integer division or modulo by zero")
    is_least = builder.icmp_signed("==", first, room(-(2 ** (room.width - 1))))
    by_minus_one = builder.icmp_signed("==", second, room(-1))
    code.raise_if(builder.and_(is_least, by_minus_one), OverflowError, _overflow(room))
    quotient = _quotient(code, first, second)
    rest = builder.sub(first, builder.mul(quotient, second))
    rounded_up = builder.and_(
        builder.icmp_signed("!=", rest, room(0)),
        builder.icmp_signed("<", builder.xor(rest, second), room(0)),
    )
    if part == 0:
        return builder.sub(quotient, builder.zext(rounded_up, room))
    return builder.add(rest, builder.select(rounded_up, second, room(0)))


def _quotient(code: Code, first: Any, second: Any) -> Any:
    """Rounded down, or towards zero. For wide numbers, LLVM would call a library that is absent."""
    builder, room = code.builder, first.type
    if room == _WORD:
        return builder.sdiv(first, second)
    answers = []
    are_words = builder.icmp_unsigned("<", builder.or_(first, second), room(2**64))
    is_a_power_of_two = builder.and_(
        builder.icmp_signed(">", second, room(0)),
        builder.icmp_signed("==", builder.ctpop(second), room(1)),
    )
    with builder.if_else(builder.or_(are_words, is_a_power_of_two), likely=True) as (quick, slow):
        with quick:
            divisor = builder.select(is_a_power_of_two, _WORD(1), builder.trunc(second, _WORD))
            divided = builder.zext(builder.udiv(builder.trunc(first, _WORD), divisor), room)
            shifted = builder.ashr(first, builder.cttz(second, _NO))
            answers.append((builder.select(is_a_power_of_two, shifted, divided), builder.block))
        with slow:
            long_division = numbas(stand_ins.long_division, WIDE, WIDE)
            answers.append((long_division.emit(code, first, second), builder.block))
    quotient = builder.phi(room)
    for answer in answers:
        quotient.add_incoming(*answer)
    return quotient


def _bit_length(builder: Any, size: Any) -> Any:
    return builder.sub(size.type(WIDE_BITS), builder.ctlz(size, _NO))


def _wide_as_float(code: Code, value: Any) -> Any:
    """By way of its top 62 bits, and a last one for whether any is lost, so as to round rightly."""
    builder, room = code.builder, value.type
    length = _bit_length(builder, builder.or_(_absolute(code, value), room(2**61)))
    places = builder.sub(length, room(62))
    top = builder.ashr(value, places)
    is_cut = builder.icmp_signed("!=", builder.shl(top, places), value)
    word = builder.or_(builder.trunc(top, _WORD), builder.zext(is_cut, _WORD))
    exponent = builder.shl(builder.add(builder.trunc(places, _WORD), _WORD(1023)), _WORD(52))
    return builder.fmul(builder.sitofp(word, _FLOAT), builder.bitcast(exponent, _FLOAT))


def _places(code: Code, count: Any, room: Any) -> Any:
    """A shift's count, cut to the most that LLVM defines."""
    builder, most = code.builder, _WORD(room.width - 1)
    code.raise_if(builder.icmp_signed("<", count, _WORD(0)), ValueError, "negative shift count")
    return builder.zext(builder.select(builder.icmp_signed("<", count, most), count, most), room)


def _shifted_right(code: Code, value: Any, count: Any) -> Any:
    return code.builder.ashr(value, _places(code, count, value.type))


def _shifted_left(code: Code, value: Any, count: Any) -> Any:
    builder, places = code.builder, _places(code, count, value.type)
    shifted = builder.shl(value, places)
    is_lost = builder.or_(
        builder.icmp_signed("!=", builder.ashr(shifted, places), value),
        builder.icmp_signed("==", shifted, value.type(-(2 ** (value.type.width - 1)))),
    )
    code.raise_if(is_lost, OverflowError, _overflow(value.type))
    return shifted


_ON_WHOLE_NUMBERS: dict[Any, Callable[..., Any]] = {
    operator.add: partial(_without_overflow, "add"),
    operator.sub: partial(_without_overflow, "sub"),
    operator.mul: partial(_without_overflow, "mul"),
    operator.floordiv: partial(_divided, 0),
    operator.mod: partial(_divided, 1),
    operator.lshift: _shifted_left,
    operator.rshift: _shifted_right,
    operator.and_: lambda code, first, second: code.builder.and_(first, second),
    operator.or_: lambda code, first, second: code.builder.or_(first, second),
    operator.xor: lambda code, first, second: code.builder.xor(first, second),
    operator.invert: lambda code, value: code.builder.not_(value),
    operator.pos: lambda code, value: value,
    operator.neg: _negative,
    abs: _absolute,
}


# What Numba needs to know of WIDE, to keep it in lists and tuples and to compare those.


@register_model(Wide)
class _WideModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, ir.IntType(WIDE_BITS))


@box(Wide)  # type: ignore[untyped-decorator]
def _as_python(kind: Any, value: Any, boxing: Any) -> Any:
    builder, python = boxing.builder, boxing.pyapi
    words = [builder.ashr(value, value.type(first)) for first in range(0, WIDE_BITS, 64)]
    number = python.long_from_longlong(builder.trunc(words.pop(), _WORD))
    for word in reversed(words):
        width, low = (
            python.long_from_ulonglong(n) for n in (_WORD(64), builder.trunc(word, _WORD))
        )
        high = python.number_lshift(number, width)
        spent, number = (number, width, low, high), python.number_or(high, low)
        for each in spent:
            python.decref(each)
    return number


def _cast(context: Any, builder: Any, given: Any, wanted: Any, value: Any) -> Any:
    return _exactly(Code(context, builder), value, given, wanted)


def _truth(function: Any, kind: Any) -> Plan:
    sign = "!=" if function is bool else "=="
    return Plan(types.boolean, lambda code, n: code.builder.icmp_signed(sign, n, n.type(0)))


def _teach(function: Any, planner: Callable[..., Plan], *patterns: tuple[Any, ...]) -> None:
    def result(*kinds: Any) -> Any:
        return types.boolean if WIDE in kinds and all(map(number_type, kinds)) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return planner(function, *signature.args).emit(Code(context, builder), *values)

    typers = {1: lambda only: result(only), 2: lambda first, second: result(first, second)}
    type_callable(function)(lambda _: typers[len(patterns[0])])
    for pattern in patterns:
        lower_builtin(function, *pattern)(lower)


typeof_impl.register(WideConstant)(lambda value, _: WIDE)
lower_constant(Wide)(lambda context, builder, kind, value: ir.IntType(WIDE_BITS)(int(value)))
for _other in (types.Integer, types.IntegerLiteral, types.Float, types.Boolean):
    lower_cast(Wide, _other)(_cast)
    lower_cast(_other, Wide)(_cast)
for _function in COMPARISONS:
    _teach(_function, arithmetic, (Wide, types.Any), (types.Any, Wide), (Wide, Wide))
for _test in (bool, operator.not_):
    _teach(_test, _truth, (Wide,))
