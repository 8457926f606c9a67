"""How Python becomes machine code. Nothing is compiled until it is needed."""

import sys
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, TypeVar

from pyramid_envs.io.files import cache_folder
from pyramid_envs.jit import numba_internals
from pyramid_envs.jit.cache import cached
from pyramid_envs.jit.checked import pipeline

Function = TypeVar("Function", bound=Callable[..., Any])

# `if CHECKING and ...` tests an argument of a user's. Our own games' machine code leaves it out.
CHECKING = True


def rule(function: Function) -> Function:
    """Mark a helper function that compiled rules call. Use it as the decorator `@rule`.

    Compiled code inlines the helper. Called from Python, it stays plain Python.

    Args:
        function: The helper, written in the Python that Numba compiles.

    Returns:
        The same function.
    """
    return _as_rule(function, {"forceinline": True})


def large_rule(function: Function) -> Function:
    """A `rule` that stays one function, where a copy for each caller would slow compiling."""
    return _as_rule(function, {})


def as_a_rule_like(function: Function, original: Any) -> Function:
    """Make a copy of a function the same kind of rule, if that is one."""
    marked = vars(original).get("as_rule")
    return _as_rule(function, marked.flags) if marked and marked.function is original else function


def entry(function: Function) -> Function:
    """Compile `function` for calls from Python, cached on disk and free of the GIL."""
    return numba_internals.Entry(function, _machine_code)


def address_of(
    function: Callable[..., Any], signature: Any, title: str, checked: bool = False
) -> int:
    """Compile a rule by itself, for `machine.caller`. `title` is what a person is waiting for.

    An empty title announces nothing. The rule's arguments must not overlap in memory. `checked` is
    for a user's game: see `checked/`.
    """
    result = signature.return_type
    return numba_internals.address(_machine_code(function, signature.args, result, title, checked))


class _Rule(NamedTuple):
    """Kept on the function, so that a worker that is sent the function makes it a rule too."""

    function: Callable[..., Any]
    flags: numba_internals.Settings

    def __reduce__(self) -> tuple[Any, ...]:
        return _declared, tuple(self)


def _declared(function: Callable[..., Any], flags: numba_internals.Settings) -> _Rule:
    numba_internals.make_callable(function, flags)
    return _Rule(function, flags)


def _as_rule(function: Function, flags: numba_internals.Settings) -> Function:
    marks = vars(function)
    if "as_rule" not in marks or marks["as_rule"].function is not function:  # `wraps` copies it
        marks["as_rule"] = _declared(function, flags)
    return function


@cache  # which also keeps the code in memory
def _machine_code(
    function: Callable[..., Any],
    arguments: Any,
    result: Any = None,
    title: str | None = None,
    checked: bool = False,
) -> Any:
    def compile_now() -> Any:
        if title:
            _announce(title)
        for_python = {"no_cpython_wrapper": False, "release_gil": True}
        flags = for_python if title is None else {"noalias": True}
        steps = pipeline.Pipeline if checked else None
        return numba_internals.compile_whole(function, arguments, result, steps, **flags)

    with numba_internals.LOCK:
        return cached(function, (*arguments, result, checked and pipeline.sources()), compile_now)


@cache
def _announce(title: str) -> None:
    kept = "later runs reuse it" if cache_folder() else "no cache folder is writable"
    print(f"pyramid-envs: compiling {title} ({kept})", file=sys.stderr)
