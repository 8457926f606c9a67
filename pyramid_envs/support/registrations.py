"""What a user has registered in this process, kept so that its workers can do the same."""

import pickle
import sys
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

Result = TypeVar("Result")

_shared: dict[str, Callable[[], object]] = {}
_sent_whole: set[str] = set()
_packed: dict[str, bytes] = {}
_adopted: dict[str, bytes] = {}


def share(key: str, redo: Callable[[], object]) -> None:
    """Have each worker call `redo` before its jobs. It replaces an earlier one with this key."""
    _shared[key] = redo
    _packed.pop(key, None)


def send_whole(module: str) -> None:
    """Send this module's functions and classes as code, as a script's are, and not by name.

    A worker may be unable to import the module, or may find it edited since.
    """
    _sent_whole.add(module)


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
            _packed[key] = _pickled(_shared[key])
        except (pickle.PicklingError, TypeError) as error:
            warnings.warn(f"{key} cannot be sent to a worker: {error}", stacklevel=1)
    return Registrations({key: _packed[key] for key in _shared if key in _packed})


def _pickled(redo: Callable[[], object]) -> bytes:
    import cloudpickle

    names = (_sent_whole & sys.modules.keys()) - cloudpickle.list_registry_pickle_by_value()
    for name in names:
        cloudpickle.register_pickle_by_value(sys.modules[name])
    try:
        return cloudpickle.dumps(redo)
    finally:
        for name in names:
            cloudpickle.unregister_pickle_by_value(sys.modules[name])
