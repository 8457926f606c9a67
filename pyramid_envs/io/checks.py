"""Checks on arguments, with errors that name the cause."""

import difflib
import numbers
import operator
import os
import reprlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


def short_repr(value: object) -> str:
    """A user's value, short enough for a message."""
    if isinstance(value, int) and value.bit_length() > 128:
        return "a huge number"
    short = reprlib.Repr()
    short.maxstring = short.maxother = 60
    short.maxlist = short.maxtuple = 12
    return short.repr(value)


def as_integer(value: Any) -> int | None:
    """The value of a Python or NumPy integer; None for anything else, booleans included."""
    if isinstance(value, bool):
        return None
    try:
        return operator.index(value)
    except TypeError:
        return None


def as_array(values: Any) -> NDArray[Any]:
    """Any library's array in NumPy, even a torch tensor that is on a GPU or has a gradient."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = values.float() if "bfloat" in str(values.dtype) else values  # NumPy has none
    return np.asarray(values)


def whole_number(name: str, value: object, low: int, high: int | None = None) -> int:
    """Check that a value is an integer within bounds.

    Args:
        name: What the error message calls the value.
        value: The value to check.
        low: The least that is allowed.
        high: The most that is allowed, or None for no limit.

    Returns:
        The value, as a Python int.

    Raises:
        ValueError: If it is not an integer, or is out of bounds.
    """
    number = as_integer(value)
    if number is None or number < low or (high is not None and number > high):
        span = f"of at least {low:,}" if high is None else f"from {low:,} to {high:,}"
        raise ValueError(f"{name} must be a whole number {span}, not {short_repr(value)}")
    return number


def fraction(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not 0 <= float(value) <= 1:
        raise ValueError(f"{name} must be a number from 0 to 1, not {short_repr(value)}")
    return float(value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"{name} must be true or false, not {short_repr(value)}")
    return value


def as_path(value: Any) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise ValueError(f"a path must be text or a Path, not {short_repr(value)}")
    return Path(value)


def one_of(name: str, value: object, choices: Iterable[str]) -> str:
    """Check that a value is one of a few words.

    Args:
        name: What the error message calls the value.
        value: The value to check.
        choices: The words that are allowed.

    Returns:
        The value.

    Raises:
        ValueError: If it is none of them. The message suggests the nearest.
    """
    known = list(choices)
    if isinstance(value, str) and value in known:
        return value
    nearest = difflib.get_close_matches(value[:100], known, 1) if isinstance(value, str) else []
    hint = f" (did you mean {nearest[0]!r}?)" if nearest else ""
    raise ValueError(f"unknown {name} {short_repr(value)}{hint}; choose from {', '.join(known)}")


def check_format_version(found: object, newest: int) -> None:
    if whole_number("format_version", found, 1) > newest:
        raise ValueError(
            f"format_version is {short_repr(found)}, and this release reads up to {newest}; "
            "a newer pyramid-envs may read it"
        )


def number_type(dtype: DTypeLike) -> np.dtype[Any]:
    try:
        if dtype is not None and np.dtype(dtype).kind in "iuf":
            return np.dtype(dtype)
    except TypeError:
        pass
    raise ValueError(f"dtype must be a NumPy integer or float type, not {short_repr(dtype)}")
