"""What a user has registered in this process, kept so that its workers can do the same."""

import pickle
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

from pyramid_envs.parallel.pickling import pickled_as_it_is

Result = TypeVar("Result")

_shared: dict[str, Callable[[], object]] = {}
_packed: dict[str, bytes] = {}
_adopted: dict[str, bytes] = {}


def share(key: str, redo: Callable[[], object]) -> None:
    """Have each worker call `redo` before its jobs. It replaces an earlier one with this key."""
    _shared[key] = redo
    _packed.pop(key, None)


class Registrations:
    """Send a worker `run` with its job. Unpickling this, which comes first, redoes what is new."""

    def __init__(self, packed: dict[str, bytes]) -> None:
        self._packed = packed

    def run(self, job: Callable[..., Result], *arguments: Any) -> Result:
        return job(*arguments)

    def __reduce__(self) -> tuple[Any, ...]:
        return _adopt, (self._packed,)


def _adopt(packed: dict[str, bytes]) -> Registrations:
    for key, content in packed.items():
        if content not in (_adopted.get(key), _packed.get(key)):
            _adopted[key] = content
            try:
                pickle.loads(content)()
            except Exception as error:  # the job may not need this one
                warnings.warn(f"a worker cannot load {key}: {error}", stacklevel=1)
    return Registrations(packed)


def registrations() -> Registrations:
    for key in [key for key in _shared if key not in _packed]:
        try:
            _packed[key] = pickled_as_it_is(_shared[key])
        except (pickle.PicklingError, TypeError) as error:
            warnings.warn(f"{key} cannot be sent to a worker: {error}", stacklevel=1)
    return Registrations({key: _packed[key] for key in _shared if key in _packed})
