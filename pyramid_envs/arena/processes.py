"""Worker processes on this machine. Any of them may die, and none outlives its parent."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing import Pipe, resource_tracker
from multiprocessing.connection import Connection
from typing import Any

from loky import ProcessPoolExecutor
from loky.backend.context import LokyContext

_SECONDS_TO_SAVE = 30
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "VECLIB_MAXIMUM_THREADS": "1"}  # unless the user says
_MAY_GROW = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"}  # or loky takes importing torch for a leak


class _WithMainModule(LokyContext):  # type: ignore[misc]
    """Workers import the user's script, so that a bot of its own may use any of its globals."""

    Process = partial(LokyContext.Process, init_main_module=True)


class Processes:
    """Each worker has an executor to itself, since one death breaks a whole executor."""

    def __init__(self) -> None:
        self._lifeline, self._our_end = Pipe(duplex=False)
        self._latest: dict[ProcessPoolExecutor, Future[Any]] = {}

    def submit(self, function: Callable[[bytes], Any], argument: bytes) -> Future[Any]:
        for worker, job in self._latest.items():
            if job.done():
                with suppress(BrokenExecutor):
                    self._latest[worker] = worker.submit(function, argument)
                    return self._latest[worker]
        variables = _ONE_THREAD | dict(os.environ) | _MAY_GROW
        start = {"initializer": _become_worker, "initargs": (self._lifeline,)}
        worker = ProcessPoolExecutor(1, context=_WithMainModule(), env=variables, **start)
        with _ctrl_c_held():
            self._latest[worker] = worker.submit(function, argument)
        return self._latest[worker]

    def close(self) -> None:
        """Let the idle workers go, and stop those that are busy."""
        for worker, job in self._latest.items():
            if job.done():
                worker.shutdown()
            else:  # or loky would wait for ever for the rest of an answer that is cut short
                worker._result_queue._writer.close()  # noqa: SLF001
        self._our_end.close()
        for worker in self._latest:
            worker.shutdown()
        self._lifeline.close()


@contextmanager
def _ctrl_c_held() -> Iterator[None]:
    """Ctrl-C is the parent's to deal with: a process started meanwhile never hears it."""
    if os.name == "nt":  # it has no signal masks
        yield
        return
    resource_tracker.ensure_running()  # now, since starting it lifts the mask
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _become_worker(lifeline: Connection) -> None:
    threading.Thread(target=_stop_when_cut, args=(lifeline,), daemon=True).start()


def _stop_when_cut(lifeline: Connection) -> None:
    with suppress(EOFError, OSError):
        lifeline.recv()
    os.kill(os.getpid(), signal.SIGTERM)  # a training run saves first
    time.sleep(_SECONDS_TO_SAVE)
    os._exit(1)
