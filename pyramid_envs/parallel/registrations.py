"""A job packed for a worker, with all that the user has registered in this process."""

import pickle
import warnings
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from functools import partial
from typing import Any

from pyramid_envs.parallel.pickling import pickled_as_it_is

_shared: dict[str, Callable[[], object]] = {}
_packed: dict[str, bytes] = {}
_adopted: dict[str, bytes] = {}


def share(key: str, redo: Callable[[], object]) -> None:
    """Have each worker call `redo` before its jobs. It replaces an earlier one with this key."""
    _shared[key] = redo
    _packed.pop(key, None)


def for_a_worker(job: Callable[[], Any]) -> Callable[[], Any]:
    """The same job, for `pickle` to send. It first redoes the registrations that are new there."""
    for key in [key for key in _shared if key not in _packed]:
        try:
            _packed[key] = pickled_as_it_is(_shared[key])
        except (pickle.PicklingError, TypeError) as error:
            warnings.warn(f"{key} cannot be sent to a worker: {error}", stacklevel=1)
    registrations = {key: _packed[key] for key in _shared if key in _packed}
    try:
        return partial(_run, registrations, pickled_as_it_is(job))
    except (pickle.PicklingError, TypeError, AttributeError, RuntimeError) as error:
        raise ValueError(
            f"a bot, or a global that it reads, cannot be sent to a worker ({error}); "
            "use one worker"
        ) from None


def _run(registrations: dict[str, bytes], packed_job: bytes) -> Any:
    for key, content in registrations.items():
        if content not in (_adopted.get(key), _packed.get(key)):
            _adopted[key] = content
            try:
                pickle.loads(content)()
            except Exception as error:  # the job may not need this one
                warnings.warn(f"a worker cannot load {key}: {error}", stacklevel=1)
    try:
        job = pickle.loads(packed_job)
    except (ImportError, AttributeError) as error:
        raise ValueError(f"a worker cannot import what it needs: {error}") from None
    try:
        return job()
    except KeyboardInterrupt:  # this worker was told to stop, so its job must go to another
        raise BrokenExecutor from None
