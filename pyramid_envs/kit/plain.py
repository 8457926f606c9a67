"""A position for a user's function that runs as plain Python.

Its numbers are Python's, which do not wrap round as NumPy's small integers do. So `s.score * 10`
is what it is in compiled code.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pyramid_envs.kit.position import Array, Header, fields


class PlainArray(np.ndarray[Any, Any]):
    def __getitem__(self, index: Any) -> Any:
        return plain(super().__getitem__(index))

    def __iter__(self) -> Iterator[Any]:
        return (self[index] for index in range(len(self)))

    def __setitem__(self, index: Any, value: Any) -> None:
        super().__setitem__(index, _fitting(value, self))

    def __repr__(self) -> str:
        return repr(np.asarray(self))


class PlainRecord:
    def __init__(self, record: Any) -> None:
        vars(self)["_record"] = record

    def __getattr__(self, name: str) -> Any:
        return plain(self._record[self._field(name)])

    def __setattr__(self, name: str, value: Any) -> None:
        self._record[name] = _fitting(value, self._record[self._field(name)])

    def __dir__(self) -> tuple[str, ...]:
        return self._record.dtype.names

    def __repr__(self) -> str:
        own = (name for name in self._record.dtype.names if name not in fields(Header))
        shown = (name for name in ("player", "turn", *own) if name in dir(self))
        return f"Position({', '.join(f'{n}={self._record[n].tolist()}' for n in shown)})"

    def _field(self, name: str) -> str:
        if name == "_record" or name not in self._record.dtype.names:
            raise AttributeError(f"the position has no field {name}")
        return name


def plain(value: Any) -> Any:
    """A record, an array or a number of NumPy's, over the same memory."""
    if isinstance(value, np.void):
        return PlainRecord(value)
    if isinstance(value, np.ndarray):
        return value.view(PlainArray)
    return value.item() if isinstance(value, np.generic) else value


def _fitting(value: Any, room: Array) -> Any:
    if room.dtype.kind in "iu" and not np.array_equal(np.asarray(value).astype(room.dtype), value):
        span = np.iinfo(room.dtype)
        raise OverflowError(
            f"{room.dtype} holds only whole numbers from {span.min:,} to {span.max:,}, not {value}"
        )
    return value
