"""A pool of threads that works from any thread, at any time."""

import threading
import weakref
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeAlias, TypeVar

Result = TypeVar("Result")
_Tasks: TypeAlias = SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None]


class ThreadPool:
    """`ThreadPoolExecutor` refuses work once the main thread has ended, and holds up the exit.

    These threads are daemons, and end once the pool is dropped. Each first calls `prepare`.
    """

    def __init__(self, threads: int, prepare: Callable[[], object] = lambda: None) -> None:
        self._tasks: _Tasks = SimpleQueue()
        for _ in range(threads):
            work = partial(_work, self._tasks, prepare)
            threading.Thread(target=work, name="pyramid-envs", daemon=True).start()
            weakref.finalize(self, self._tasks.put, None)

    def submit(self, function: Callable[..., Result], *arguments: Any) -> Future[Result]:
        future: Future[Result] = Future()
        self._tasks.put((future, partial(function, *arguments)))
        return future


def _work(tasks: _Tasks, prepare: Callable[[], object]) -> None:
    prepare()
    while task := tasks.get():
        _run(*task)
        del task  # or its arguments would live until the next one


def _run(future: Future[Result], function: Callable[[], Result]) -> None:
    if future.set_running_or_notify_cancel():
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)
