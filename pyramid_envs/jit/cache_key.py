"""A name for machine code, from everything that it is made from."""

import dis
import hashlib
import sys
from collections.abc import Iterable, Iterator
from enum import Enum
from functools import cache
from pathlib import Path
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np

from pyramid_envs.jit import numba_internals
from pyramid_envs.jit.rule_errors import is_users

_LIBRARIES = {"numba", "llvmlite", "numpy", *sys.stdlib_module_names}
_WHOLE_IN_REPR = {type(None), type(...), bool, int, float, complex, str, bytes, range}


class _Inexact(Exception):
    """There is a value whose changes the key could miss."""


def with_inner(code: CodeType) -> Iterator[CodeType]:
    """It, and the code of the functions that it defines."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from with_inner(constant)


def names_in(code: CodeType) -> tuple[str, ...]:
    """The globals and attributes that it mentions, in its inner functions too."""
    return tuple(sorted({name for each in with_inner(code) for name in each.co_names}))


def _reads_global(code: CodeType, name: str) -> bool:
    """And does not merely mention an attribute that is called the same."""
    steps = (step for each in with_inner(code) for step in dis.get_instructions(each))
    return any((step.opname, step.argval) == ("LOAD_GLOBAL", name) for step in steps)


def key_of(function: Any, kinds: tuple[Any, ...]) -> str | None:
    """None if the function reaches a value that cannot be described exactly."""
    digest = hashlib.sha256(_tools() + numba_internals.configuration().encode())
    walk = _Walk(function)
    try:
        for part in walk.each((kinds, function), ()):
            digest.update(part if isinstance(part, bytes) else part.encode())
            digest.update(b"\0")
    except _Inexact:
        return None
    return digest.hexdigest()[:24]


@cache
def _tools() -> bytes:
    versions = numba.__version__, llvmlite.__version__, np.__version__, sys.version
    ours = (
        Path(__file__).with_name(name).read_bytes()
        for name in ("numba_internals.py", "decorators.py")
    )
    return b"".join([repr((versions, numba_internals.processor())).encode(), *ours])


def _is_a_library(module: str | None) -> bool:
    return str(module).partition(".")[0] in _LIBRARIES


class _Walk:
    """Describes values. `names` are those that the function which reached one mentions."""

    def __init__(self, function: Any) -> None:
        self._top = function
        self._seen: dict[Any, int] = {}

    def each(self, values: Iterable[Any], names: tuple[str, ...]) -> Iterator[str | bytes]:
        for value in values:
            if type(value) in _WHOLE_IN_REPR:
                yield repr(value)
            else:
                yield "("
                yield from self._parts(numba_internals.source_of(value), names)
                yield ")"

    def _parts(self, value: Any, names: tuple[str, ...]) -> Iterator[str | bytes]:
        if isinstance(value, FunctionType | ModuleType):
            yield from self._scope(value, names)
        elif isinstance(value, CodeType):
            yield value.co_code + value.co_exceptiontable + repr(value.co_names).encode()
            yield from self.each(value.co_consts, names)
        elif isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            yield f"{type(value)} {value.dtype!r} {value.shape} {value.strides}"
            yield value.tobytes()
        elif isinstance(value, Enum):
            yield from self.each((type(value), value.name), names)
        elif isinstance(value, tuple | list):
            yield from self.each((type(value), *value), names)
        elif isinstance(value, set | frozenset) and {*map(type, value)} <= _WHOLE_IN_REPR:
            yield repr(sorted(map(repr, value)))
        elif isinstance(value, slice):  # a constant of the code, from Python 3.14
            yield from self.each((slice, value.start, value.stop, value.step), names)
        elif isinstance(value, dict):
            yield from self.each(value.items(), names)
        elif isinstance(value, type):
            yield from self._class(value)
        elif isinstance(value, numba.types.Type):
            members = getattr(value, "types", ())
            yield from self.each((str(value), getattr(value, "instance_class", 0), *members), ())
        elif isinstance(value, BuiltinFunctionType | np.ufunc) or _is_a_library_function(value):
            yield f"{getattr(value, '__module__', None)} {value.__name__}"
        elif isinstance(value, np.dtype) or type(value).__module__.startswith(_COMPILERS_OWN):
            yield repr(value) if isinstance(value, np.dtype) else str(value)
        else:
            raise _Inexact

    def _scope(self, value: FunctionType | ModuleType, names: tuple[str, ...]) -> Iterator[Any]:
        """A function or a module, and what it has under the names that are mentioned."""
        home = value.__name__ if isinstance(value, ModuleType) else value.__module__
        is_rule = "as_rule" in vars(value)
        if _is_a_library(home) and not is_rule:
            yield f"{home} {value.__name__}"
            return
        if isinstance(value, FunctionType):
            names = names_in(value.__code__)
        if (value, names) in self._seen:
            yield f"as number {self._seen[value, names]}"
            return
        self._seen[value, names] = len(self._seen)
        scope = vars(value)
        if isinstance(value, FunctionType):
            scope, code = value.__globals__, value.__code__
            if not is_users(value):
                yield f"{home} {value.__name__}"
            elif is_rule or value is self._top:  # its errors name their lines
                yield repr((value.__name__, code.co_filename, list(code.co_lines())))
            else:  # taught to Numba in some way of its own
                raise _Inexact
            held = [cell.cell_contents for cell in value.__closure__ or ()]
            how = vars(value)["as_rule"][1:] if is_rule else None
            parameters = code.co_varnames[: code.co_argcount], value.__defaults__
            yield from self.each((code, how, parameters, value.__kwdefaults__, *held), names)
        for name in names:
            try:
                yield from self.each((name, scope[name]) if name in scope else (), names)
            except _Inexact:
                if isinstance(value, ModuleType) or _reads_global(value.__code__, name):
                    raise

    def _class(self, kind: Any) -> Iterator[str | bytes]:
        yield f"{kind.__module__} {kind.__qualname__}"
        if issubclass(kind, Enum):
            members = {name: member.value for name, member in kind.__members__.items()}
            yield from self.each((issubclass(kind, int), members), ())
        elif issubclass(kind, tuple) and hasattr(kind, "_fields"):
            yield from self.each((kind._fields, kind._field_defaults), ())
        elif is_users(kind) and not _is_a_library(kind.__module__):
            raise _Inexact


_COMPILERS_OWN = ("llvmlite.ir", "numba.core.typing")  # types and signatures, whole in `str`


def _is_a_library_function(value: Any) -> bool:
    """Such as `np.sum`, which is an object of a class of NumPy's."""
    home = getattr(value, "__module__", None)
    name = str(getattr(value, "__name__", ""))
    return _is_a_library(home) and getattr(sys.modules.get(str(home)), name, 0) is value
