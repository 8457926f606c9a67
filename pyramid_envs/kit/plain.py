"""Positions and arrays for a user's function that runs as plain Python.

Their numbers are Python's, which do not wrap round as NumPy's small integers do. So `s.score * 10`
is what it is in compiled code, and `jit.checked.library` rules NumPy's functions in both.
"""

import math
import operator
from collections.abc import Callable, Iterator
from functools import cache, partial
from types import ModuleType
from typing import Any

import numpy as np

from pyramid_envs.jit.checked import library
from pyramid_envs.kit.position import Array, Header, fields

_COMPARISONS = {np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal}
_WHOLE = {np.dtype(code).type for code in np.typecodes["AllInteger"]}
_FIELD = np.void.__getitem__  # a record's own is several times as slow
_GET, _SET = np.ndarray.__getitem__, np.ndarray.__setitem__


class PlainArray(np.ndarray[Any, Any]):
    def __getitem__(self, index: Any) -> Any:
        found = _GET(self, index if type(index) is int else _as_index(index))
        return int(found) if type(found) in _WHOLE else plain(found)

    def __setitem__(self, index: Any, value: Any) -> None:
        value = value if type(value) is bool else _fitted(value, self.dtype)
        _SET(self, index if type(index) is int else _as_index(index), value)

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def __contains__(self, value: Any) -> bool:
        return value in _raw(self)

    def __repr__(self) -> str:
        return repr(_raw(self))

    def __str__(self) -> str:
        return str(_raw(self))

    def __array_ufunc__(self, ufunc: Any, method: str, *given: Any, **named: Any) -> Any:
        if method != "__call__":
            return _call(getattr(ufunc, method), *given, **named)
        targets = named.pop("out", ())
        result = _call(ufunc, *given, **named)
        for target in targets:
            plain(target)[...] = result
        return targets[0] if targets else result

    def __array_function__(self, function: Any, _: Any, given: Any, named: Any) -> Any:
        return _call(function, *given, **named)

    @property
    def flat(self) -> Any:
        return _Flat(self)

    def fill(self, value: Any) -> None:
        self[...] = value

    def astype(self, dtype: Any, **named: Any) -> Any:  # type: ignore[override]
        return plain(np.array(_fitted(self, np.dtype(dtype), truncating=True), dtype))


def _as_method(function: Any) -> Callable[..., Any]:
    return lambda array, *given, **named: _call(function, array, *given, **named)


for _name in (*library.METHODS, "all", "any", "argmax", "argmin", "max", "min", "nonzero", "take"):
    setattr(PlainArray, _name, _as_method(getattr(np, _name)))


class _Flat:
    def __init__(self, array: PlainArray) -> None:
        self._array = _raw(array)

    def __len__(self) -> int:
        return self._array.size

    def __iter__(self) -> Iterator[Any]:
        return map(plain, self._array.flat)

    def __getitem__(self, index: Any) -> Any:
        return plain(self._array.flat[_as_index(index)])

    def __setitem__(self, index: Any, value: Any) -> None:
        self._array.flat[_as_index(index)] = _fitted(value, self._array.dtype)


class PlainRecord:
    def __init__(self, record: Any) -> None:
        vars(self).update(_record=record, _fields=record.dtype.fields)

    def __getattr__(self, name: str) -> Any:
        value = _FIELD(self._record, self._field(name))
        value = int(value) if type(value) in _WHOLE else plain(value)
        if type(value) is PlainArray:  # a view, which stays good
            vars(self)[name] = value
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        self._record[name] = _fitted(value, self._fields[self._field(name)][0].base)

    __getitem__, __setitem__ = __getattr__, __setattr__

    def __copy__(self) -> "PlainRecord":
        return PlainRecord(self._record.copy())

    def __dir__(self) -> tuple[str, ...]:
        return self._record.dtype.names

    def __repr__(self) -> str:
        own = (name for name in self._record.dtype.names if name not in fields(Header))
        shown = (name for name in ("player", "turn", *own) if name in dir(self))
        return f"Position({', '.join(f'{n}={self._record[n].tolist()}' for n in shown)})"

    def _field(self, name: str) -> str:
        if name not in vars(self).get("_fields", ()):
            raise AttributeError(f"the position has no field {name}")
        return name


def plain(value: Any) -> Any:
    """A record, an array or a number of NumPy's, over the same memory."""
    if isinstance(value, np.generic):
        return PlainRecord(value) if isinstance(value, np.void) else value.item()
    if isinstance(value, np.ndarray):
        return value.view(PlainArray)
    if type(value) in (tuple, list):
        return type(value)(map(plain, value))
    return map(plain, value) if isinstance(value, np.ndenumerate | np.nditer) else value


def plain_constant(value: Any) -> Any:
    """What a plain rule finds in place of a global: NumPy itself, too, makes plain arrays."""
    if isinstance(value, ModuleType):
        return _PlainModule(value) if value.__name__.partition(".")[0] == "numpy" else value
    if isinstance(value, type) and issubclass(value, np.integer | np.floating | np.bool_):
        return _NumberType(np.dtype(value))
    is_numpys = isinstance(value, np.ufunc) or getattr(value, "__module__", None) == "numpy"
    if is_numpys and callable(value) and (value is np.ndenumerate or not isinstance(value, type)):
        return partial(_call, value)
    if isinstance(value, np.ndarray):
        value = plain(value)
        value.flags.writeable = False
    return plain(value) if isinstance(value, np.generic) else value


class _PlainModule:
    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        found = vars(self)[name] = plain_constant(getattr(self._module, name))
        return found


class _NumberType:
    """Such as `np.int8`. NumPy takes what has a `dtype` for one."""

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self.dtype = dtype

    def __call__(self, value: Any = 0) -> Any:
        return plain(self.dtype.type(_fitted(value, self.dtype, truncating=True)))


def _call(function: Any, *given: Any, **named: Any) -> Any:
    """One of NumPy's functions."""
    if function in library.OPERATORS and len(given) == function.nin and not named:
        return plain(_operate(function, *map(_raw, given)))
    name, dtype = function.__name__, None
    if len(given) == library.DTYPE_PLACES.get(name, -2) + 1:
        given, dtype = given[:-1], given[-1]
    elif library.converts_its_result(name):
        dtype = named.pop("dtype", None)
    if dtype is None:
        return _without_dtype(function, name, given, named)
    result = given[0] if name in ("array", "asarray") else _call(function, *given, **named)
    if name == "array" or getattr(result, "dtype", None) != np.dtype(dtype):
        result = np.array(_fitted(result, np.dtype(dtype), truncating=True), dtype)
    return plain(result[()])


def _without_dtype(function: Any, name: str, given: Any, named: dict[str, Any]) -> Any:
    if name in ("sum", "prod") and len(given) == 1 and not named:
        return (sum if name == "sum" else math.prod)(np.ravel(_raw(given[0])).tolist())
    if name == "argsort":
        named["kind"] = "stable"
    prepare = _raw if name in library.AS_THEY_ARE else partial(_widened, name)
    handed = [prepare(value) for value in given]
    named = {key: _raw(value) if key == "out" else prepare(value) for key, value in named.items()}
    result = library.UNSET_ENTRIES.get(function, function)(*handed, **named)
    if name in library.WRITERS:
        plain(given[0])[...] = handed[0]
    return plain(result)


def _operate(ufunc: Any, *operands: Any) -> Any:
    function = library.OPERATORS[ufunc]
    if all(isinstance(operand, int | float) for operand in operands):
        return function(*operands)
    kinds = [np.asarray(operand).dtype for operand in operands]
    letters = {kind.kind for kind in kinds}  # "O" is for a whole number past 64 bits
    if letters == {"b"} and function is operator.add:
        raise TypeError(library.TWO_MASKS_ADDED)
    if not letters <= {*"biuO"}:
        return ufunc(*(_widened("", value) if _is_float(value) else value for value in operands))
    if ufunc in _COMPARISONS or (letters == {"b"} and function in library.LOGICAL):
        return ufunc(*operands)
    is_unsigned = any(getattr(operand, "dtype", None) == np.uint64 for operand in operands)
    room = np.dtype(np.uint64 if is_unsigned else np.int64)
    exact = ufunc(*(np.array(operand, object) for operand in operands))
    return np.array(_fitted(exact, room), room)


def _is_float(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind == "f"


def _widened(name: str, value: Any) -> Any:
    if type(value) in (tuple, list):
        return type(value)(_widened(name, member) for member in value)
    value = _raw(value)
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "iuf":
        return value
    if value.dtype.kind == "f":
        return value.astype(np.float64, copy=False)
    largest = library.LARGEST_ENTRY.get(name)
    if largest and ((value > largest) | (value < -largest)).any():
        raise OverflowError(library.could_overflow(name))
    return np.asarray(_fitted(value, np.dtype(np.int64)), np.int64)


def _raw(value: Any) -> Any:
    if type(value) in (tuple, list):
        return type(value)(map(_raw, value))
    if isinstance(value, _NumberType):
        return value.dtype.type
    return value.view(np.ndarray) if isinstance(value, PlainArray) else value


def _as_index(index: Any) -> Any:
    """True is 1, as in a list. NumPy would take it for a mask."""
    if type(index) is tuple and bool in map(type, index):
        return tuple(int(part) if type(part) is bool else part for part in index)
    return int(index) if type(index) is bool else index


@cache
def _span(kind: np.dtype[Any]) -> range | None:
    return range(np.iinfo(kind).min, np.iinfo(kind).max + 1) if kind.kind in "iu" else None


def _fitted(value: Any, kind: np.dtype[Any], truncating: bool = False) -> Any:
    """What NumPy can store as this type with nothing lost, but for a fraction if `truncating`."""
    span = _span(kind)
    if isinstance(value, int) and (span is None or span.start <= value < span.stop):
        return value
    if span is None or (isinstance(value, np.ndarray) and np.can_cast(value.dtype, kind)):
        return _raw(value)
    entries: Array = np.array(_raw(value), object)
    for entry in entries.flat:
        is_number = isinstance(entry, int) or math.isfinite(entry)
        if not (is_number and int(entry) in span and (truncating or entry == int(entry))):
            raise OverflowError(f"{library.holds_only(kind)}, not {entry}")
    return entries.astype(kind)
