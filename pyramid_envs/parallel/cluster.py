"""Workers on a Ray cluster that is already running. Nothing here starts one."""

import logging
import os
import re
import socket
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from functools import partial
from typing import Any

from pyramid_envs.io.checks import short_repr
from pyramid_envs.io.extras import require

_SECONDS_TO_ANSWER = 10

# For this process only. Without the second, Ray learns its own address by opening a socket towards
# a public DNS server, and puts that address in place of 127.0.0.1.
_RAY_SETTINGS = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


class Cluster:
    """Like `ProcessPool`, its futures raise `BrokenExecutor` if a worker or its node dies."""

    def __init__(self, address: str, cores_each: int) -> None:
        for name, value in _RAY_SETTINGS.items():
            os.environ.setdefault(name, value)
        self._ray: Any = require("ray", "ray", "Running on Ray")
        self._connected_here = not self._ray.is_initialized()
        if self._connected_here:
            self._connect(address)
        cores = [int(n["Resources"].get("CPU", 0)) for n in self._ray.nodes() if n["Alive"]]
        self.capacity = 2 * sum(cores) + 8  # some jobs wait in Ray's queue, so no node idles
        cores_each = min(cores_each, max(1, *cores))  # more would wait for ever
        remote = self._ray.remote(num_cpus=cores_each, max_retries=0)
        self._call = remote(lambda job: job())  # Ray takes no partial
        self._running: dict[Future[Any], Any] = {}

    def submit(self, job: Callable[[], Any]) -> Future[Any]:
        ours: Future[Any] = Future()
        task = self._running[ours] = self._call.remote(job)
        task.future().add_done_callback(partial(self._pass_on, ours))
        return ours

    def close(self) -> None:
        for task in self._running.copy().values():
            self._ray.cancel(task, force=True)
        if self._connected_here:
            self._ray.shutdown()

    def _connect(self, address: str) -> None:
        if address != "auto":
            _check_address(address)
        try:
            self._ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
        except (RuntimeError, ConnectionError) as error:
            raise ConnectionError(f"cannot join the Ray cluster at {address}: {error}") from None

    def _pass_on(self, ours: Future[Any], theirs: Future[Any]) -> None:
        del self._running[ours]
        errors, error = self._ray.exceptions, theirs.exception()
        deaths = errors.WorkerCrashedError, errors.NodeDiedError, errors.OutOfMemoryError
        if error is None:
            ours.set_result(theirs.result())
        elif isinstance(error, errors.RayTaskError):
            ours.set_exception(error.cause)
        elif isinstance(error, (*deaths, errors.LocalRayletDiedError, errors.ObjectLostError)):
            ours.set_exception(BrokenExecutor(error))
        else:
            ours.set_exception(ConnectionError(f"Ray could not run a job: {error}"))


def _check_address(address: str) -> None:
    """Find a mistaken address at once, where Ray would go on trying it for minutes."""
    parts = re.fullmatch(r"\[?([\w.:-]+?)\]?:(\d{1,5})", address)
    if not parts or int(parts[2]) > 65535:
        raise ValueError(f"a Ray address is HOST:PORT or auto, not {short_repr(address)}")
    try:
        socket.create_connection((parts[1], int(parts[2])), _SECONDS_TO_ANSWER).close()
    except OSError as error:
        raise ConnectionError(f"no Ray cluster answers at {address}: {error}") from None
