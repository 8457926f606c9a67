"""Worker processes on this machine. Any of them may die, and none outlives its parent.

`multiprocessing` would run the user's script again in each, and the executors of
`concurrent.futures` and loky refuse work once the main thread has ended.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from typing import IO, Any, NoReturn

import cloudpickle

from pyramid_envs.parallel.threads import ThreadPool

_SECONDS_TO_SAVE = 30
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "VECLIB_MAXIMUM_THREADS": "1"}  # unless the user says
# Jobs and answers take the standard pipes, so whatever a worker prints goes to standard error.
_PROGRAM = f"""
import os, pickle, sys
jobs, answers = open(os.dup(0), "rb"), open(os.dup(1), "wb")
os.dup2(os.open(os.devnull, os.O_RDONLY), 0), os.dup2(2, 1)
sys.path[:], sys.argv[:] = pickle.load(jobs)
from {__name__} import serve
serve(jobs, answers)
"""


class ProcessPool:
    """Starts a worker if none is free. A future raises `BrokenExecutor` if its worker dies."""

    def __init__(self) -> None:
        self._workers: list[_Worker] = []

    def submit(self, job: Callable[[], Any]) -> Future[Any]:
        worker = next((worker for worker in self._workers if worker.is_free), None)
        if worker is None:
            with _ctrl_c_held():
                self._workers.append(worker := _Worker())
        return worker.submit(pickle.dumps(job))

    def close(self) -> None:
        """Stop the workers. One that is training has time to save."""
        for worker in self._workers:
            worker.stop()
        for worker in self._workers:
            worker.join()


class _Worker:
    def __init__(self) -> None:
        self._process = process = subprocess.Popen(
            [sys.executable, "-P", "-c", _PROGRAM],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=_ONE_THREAD | dict(os.environ),
        )
        assert process.stdin and process.stdout
        self._jobs, self._answers, self._thread = process.stdin, process.stdout, ThreadPool(1)
        self._latest: Future[Any] = self._thread.submit(_send, self._jobs, (sys.path, sys.argv))

    @property
    def is_free(self) -> bool:
        is_broken = self._latest.done() and isinstance(self._latest.exception(), BrokenExecutor)
        return self._latest.done() and not is_broken and self._process.poll() is None

    def submit(self, job: bytes) -> Future[Any]:
        self._latest = self._thread.submit(self._ask, job)
        return self._latest

    def stop(self) -> None:
        self._process.terminate()

    def join(self) -> None:
        wait([self._latest], _SECONDS_TO_SAVE)
        self._process.kill()
        self._process.wait()
        for pipe in (self._jobs, self._answers):
            with suppress(OSError):
                pipe.close()

    def _ask(self, job: bytes) -> Any:
        try:
            _send(self._jobs, job)
            answer, trace = pickle.load(self._answers)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise BrokenExecutor("the worker has died") from None
        if trace:
            raise pickle.loads(answer) from RuntimeError(f"in a worker:\n{trace}")
        return pickle.loads(answer)


def serve(jobs: IO[bytes], answers: IO[bytes]) -> NoReturn:
    """A worker's life. An answer is a pickled result, or a pickled error with its traceback."""
    waiting = SimpleQueue[bytes]()
    threading.Thread(target=_listen, args=(jobs, waiting), daemon=True).start()
    with suppress(OSError):  # the parent has gone
        while job := waiting.get():
            try:
                answer = cloudpickle.dumps(pickle.loads(job)()), ""
            except Exception as error:
                answer = cloudpickle.dumps(error), traceback.format_exc()
            sys.stdout.flush()
            _send(answers, answer)
    os._exit(0)


def _listen(jobs: IO[bytes], waiting: SimpleQueue[bytes]) -> None:
    """The pipe ends when the parent does, however that dies."""
    with suppress(OSError, EOFError, pickle.UnpicklingError):
        while True:
            waiting.put(pickle.load(jobs))
    waiting.put(b"")
    os.kill(os.getpid(), signal.SIGTERM)  # a training run saves first
    time.sleep(_SECONDS_TO_SAVE)
    os._exit(1)


def _send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


@contextmanager
def _ctrl_c_held() -> Iterator[None]:
    """Ctrl-C is the parent's to deal with: a process started meanwhile never hears it."""
    if os.name == "nt":  # it has no signal masks
        yield
        return
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
