"""Errors that say where in a user's game they arose."""

import linecache
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

_OUR_PACKAGES = ("pyramid_envs.", "pyramid_training.")


class RuleError(ValueError):
    """A mistake in a game's own code. The commands explain a ValueError without a traceback."""


class BrokenPromise(RuleError):
    """Compiled code formats no text, so it raises this with a template and what fills it."""

    def __str__(self) -> str:
        template, *values = self.args
        return template.format(*values)


class Place(NamedTuple):
    function: str
    file: str
    line: int

    @classmethod
    def of(cls, function: Callable[..., Any]) -> "Place":
        code = function.__code__
        return cls(function.__name__, code.co_filename, code.co_firstlineno)

    def __str__(self) -> str:
        return f"{self.function} ({Path(self.file).name}, line {self.line})"

    def saying(self, problem: str) -> str:
        source = linecache.getline(self.file, self.line).strip()
        return f"{self}: {problem}" + (f"\n    {source}" if source else "")


def is_users(function: Callable[..., Any]) -> bool:
    return not str(getattr(function, "__module__", None)).startswith(_OUR_PACKAGES)


def file_of(function: Any) -> str:
    """Empty, unless it is a function of a user's."""
    is_own = is_users(function) and hasattr(function, "__code__")
    return function.__code__.co_filename if is_own else ""


@cache
def located(kind: type[BaseException], place: Place) -> type[BaseException]:
    """A subclass of `kind`, and of RuleError, whose message begins with the place."""

    def message(error: BaseException) -> str:
        said = kind.__str__(error)
        if issubclass(kind, RuleError):
            return place.saying(said)
        return place.saying(f"{kind.__name__}: {said}" if said else kind.__name__)

    def pickled(error: BaseException) -> tuple[Any, ...]:
        return _located_error, (kind, place, error.args)

    bases = (RuleError,) if issubclass(RuleError, kind) else (kind, RuleError)
    members = {"__str__": message, "__reduce__": pickled, "__module__": kind.__module__}
    return type(kind.__name__, bases, members | {"kind": kind, "place": place})


def _located_error(kind: Any, place: Place, args: tuple[Any, ...]) -> BaseException:
    return located(kind, place)(*args)


@contextmanager
def blaming(file: str) -> Iterator[None]:
    """Give an error that passes through this file of a user's the last line that it ran there."""
    try:
        yield
    except Exception as error:
        if isinstance(error, RuleError) and type(error) is not BrokenPromise:  # it has a place
            raise
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == file]
        if not frames:
            raise
        place = Place(frames[-1].name, file, frames[-1].lineno or 0)
        try:
            blamed = _located_error(type(error), place, error.args)
        except TypeError:  # its class takes other arguments than it keeps
            blamed = RuleError(place.saying(f"{type(error).__name__}: {error}"))
        raise blamed.with_traceback(error.__traceback__) from None
