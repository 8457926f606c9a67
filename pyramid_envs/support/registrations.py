"""What a user has registered in this process, kept so that its workers can do the same."""

import pickle
import sys
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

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


class Registrations(NamedTuple):
    """All that was shared, to be sent to a worker with its job."""

    packed: dict[str, bytes]

    def run(self, job: Callable[..., Result], *arguments: Any) -> Result:
        """In the worker: redo those that are new to it, and then do the job."""
        for key, content in self.packed.items():
            if _adopted.get(key) != content:
                _adopted[key] = content
                try:
                    pickle.loads(content)()
                except Exception as error:  # the job may not need this one
                    warnings.warn(f"a worker cannot load {key}: {error}", stacklevel=1)
        return job(*arguments)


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
