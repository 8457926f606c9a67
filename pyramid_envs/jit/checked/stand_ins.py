"""Rules of our own, for what Numba lacks or would let overflow. They get a rule's checks."""

from typing import Any

import numpy as np

from pyramid_envs.jit.numba_internals import make_callable


def _stand_in(function: Any) -> Any:
    make_callable(function, {})
    return function


@_stand_in
def power(base: int, exponent: int) -> int:
    if exponent < 0:
        raise ValueError("a negative power is a float: write 2.0 ** n for 2 ** n")
    result = 1
    while exponent:
        if exponent & 1:
            result *= base
        exponent >>= 1
        if exponent:
            base *= base
    return result


@_stand_in
def long_division(dividend: int, divisor: int) -> int:
    """Towards zero."""
    rest, size, quotient = abs(dividend), abs(divisor), 0
    for place in range(rest.bit_length() - size.bit_length(), -1, -1):
        if rest >> place >= size:
            rest, quotient = rest - (size << place), quotient | 1 << place
    return quotient if (dividend < 0) == (divisor < 0) else -quotient


@_stand_in
def total(values: Any, start: Any = 0) -> Any:
    for value in values:
        start = start + value
    return start


@_stand_in
def total_of_array(array: Any) -> Any:
    return total(array.flat)


@_stand_in
def product_of_array(array: Any) -> Any:
    product = 1
    for value in array.flat:
        product = product * value
    return product


@_stand_in
def any_of(values: Any) -> bool:
    for value in values:
        if value:
            return True
    return False


@_stand_in
def all_of(values: Any) -> bool:
    for value in values:
        if not value:
            return False
    return True


@_stand_in
def reversed_range(span: range) -> range:
    return range(span.start + (len(span) - 1) * span.step, span.start - span.step, -span.step)


@_stand_in
def reversed_sequence(values: Any) -> Any:
    return values[::-1]


@_stand_in
def array_of(values: Any, dtype: Any) -> Any:
    array = np.empty(len(values), dtype)
    for place, value in enumerate(values):
        array[place] = value
    return array


@_stand_in
def fetch_masked(array: Any, mask: Any) -> Any:
    """Numba's own masks have one axis."""
    return array.flatten()[mask.ravel()]


@_stand_in
def store_masked(array: Any, mask: Any, value: Any) -> None:
    entries = array.flatten()
    entries[mask.ravel()] = value
    array[...] = entries.reshape(array.shape)
