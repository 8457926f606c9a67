"""A user's rule as plain Python, called back from our loops: for `print` and a debugger."""

import ctypes
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types

from pyramid_envs.io.checks import short_repr
from pyramid_envs.jit.rule_errors import Place, RuleError, blaming
from pyramid_envs.kit.inputs import INPUTS
from pyramid_envs.kit.machine import python_caller
from pyramid_envs.kit.plain import plain


def uncompiled(function: Callable[..., Any], signature: Any, layout: np.dtype[Any]) -> Any:
    """What compiled code can call in place of `function`."""
    place, result = Place.of(function), signature.return_type

    def call(position: int, *numbers: int) -> float:
        given, arguments = iter(numbers), [_at(position, 1, layout)[0]]
        for kind in signature.args[1:]:
            if isinstance(kind, types.Array):
                entry = (
                    INPUTS if isinstance(kind.dtype, types.Record) else np.dtype(kind.dtype.name)
                )
                arguments.append(_at(next(given), next(given), entry))
            else:
                arguments.append(next(given))
        with blaming(place.file):
            answer = plain(function(*arguments))
        if result == types.none:
            return 0
        if not isinstance(answer, int) and not (result == types.float64 and type(answer) is float):
            raise RuleError(f"{place} must return a number, not {short_repr(answer)}")
        return answer + 0  # True counts as 1

    return python_caller(call, types.int64 if result == types.none else result)


def _at(address: int, count: int, kind: np.dtype[Any]) -> Any:
    memory = (ctypes.c_char * (count * kind.itemsize)).from_address(address)
    return plain(np.frombuffer(memoryview(memory), kind))
