"""Worker processes on this machine. Any of them may die, and none outlives its parent."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any

_SECONDS_TO_SAVE = 30
_THREAD_LIMITS = ("OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


class Processes:
    """Each worker has an executor to itself, since one death breaks a whole executor."""

    def __init__(self) -> None:
        self._context = multiprocessing.get_context("spawn")  # forking is unsafe after threads
        self._lifeline, self._our_end = self._context.Pipe(duplex=False)
        self._latest: dict[ProcessPoolExecutor, Future[Any]] = {}

    def submit(self, function: Callable[[bytes], Any], argument: bytes) -> Future[Any]:
        for worker, job in self._latest.items():
            if job.done():
                with suppress(BrokenProcessPool):
                    self._latest[worker] = worker.submit(function, argument)
                    return self._latest[worker]
        worker = ProcessPoolExecutor(1, self._context, _become_worker, (self._lifeline,))
        with _one_thread_each(), _ctrl_c_held():
            self._latest[worker] = worker.submit(function, argument)
        return self._latest[worker]

    def close(self) -> None:
        """Let the idle workers go, and stop those that are busy."""
        for worker, job in self._latest.items():
            if job.done():
                worker.shutdown()
        self._our_end.close()
        for worker in self._latest:
            worker.shutdown()
        self._lifeline.close()


@contextmanager
def _one_thread_each() -> Iterator[None]:
    """Keep new processes from each starting a thread for every core, unless the user asks."""
    unset = [name for name in _THREAD_LIMITS if name not in os.environ]
    os.environ.update(dict.fromkeys(unset, "1"))
    try:
        yield
    finally:
        for name in unset:
            del os.environ[name]


@contextmanager
def _ctrl_c_held() -> Iterator[None]:
    """Ctrl-C is the parent's to deal with: a process started meanwhile never hears it."""
    mask = getattr(signal, "pthread_sigmask", None)  # Windows has none
    before = mask(signal.SIG_BLOCK, [signal.SIGINT]) if mask else None
    try:
        yield
    finally:
        if mask:
            mask(signal.SIG_SETMASK, before)


def _become_worker(lifeline: Connection) -> None:
    threading.Thread(target=_stop_when_cut, args=(lifeline,), daemon=True).start()


def _stop_when_cut(lifeline: Connection) -> None:
    with suppress(EOFError, OSError):
        lifeline.recv()
    os.kill(os.getpid(), signal.SIGTERM)  # a training run saves first
    time.sleep(_SECONDS_TO_SAVE)
    os._exit(1)
