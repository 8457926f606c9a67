"""Errors, and the checks on arguments that raise them."""

import difflib
import importlib
import operator
import reprlib
from collections.abc import Iterable
from types import ModuleType
from typing import Any


class IllegalMoveError(ValueError):
    """A move or action that the position does not allow. Nothing has changed."""


class MissingExtraError(ImportError):
    """An optional dependency is not installed."""


def require(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional module, or say in one line what to install."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{purpose} needs the '{extra}' extra ({error.name} is missing): "
            f'in the project\'s folder, run pip install ".[{extra}]"'
        ) from None


def shown(value: object) -> str:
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


def whole_number(name: str, value: object, low: int, high: int | None = None) -> int:
    number = as_integer(value)
    if number is None or number < low or (high is not None and number > high):
        span = f"of at least {low:,}" if high is None else f"from {low:,} to {high:,}"
        raise ValueError(f"{name} must be a whole number {span}, not {shown(value)}")
    return number


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f"{name} must be true or false, not {shown(value)}")
    return value


def one_of(name: str, value: object, choices: Iterable[str]) -> str:
    """`value` if it is among `choices`; otherwise an error that suggests the nearest."""
    known = list(choices)
    if isinstance(value, str) and value in known:
        return value
    nearest = difflib.get_close_matches(value[:100], known, 1) if isinstance(value, str) else []
    hint = f" (did you mean {nearest[0]!r}?)" if nearest else ""
    raise ValueError(f"unknown {name} {shown(value)}{hint}; choose from {', '.join(known)}")


def check_format_version(found: object, newest: int) -> None:
    if whole_number("format_version", found, 1) > newest:
        raise ValueError(
            f"format_version is {shown(found)}, and this release reads up to {newest}; "
            "a newer pyramid-envs may read it"
        )
