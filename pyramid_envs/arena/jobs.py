"""Independent jobs, run in this process, in local processes, or on a Ray cluster."""

import os
import pickle
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from typing import Any, Protocol, TypeVar

from pyramid_envs.arena.processes import Processes
from pyramid_envs.arena.progress import progress_bar
from pyramid_envs.core.errors import whole_number

Result = TypeVar("Result")

MAX_WORKERS = 1024
MAX_ATTEMPTS = 4


class Pool(Protocol):
    deaths: tuple[type[BaseException], ...]  # how a future says that its worker is gone

    def submit(self, function: Callable[[bytes], Any], argument: bytes) -> Future[Any]: ...

    def close(self) -> None:
        """Stop whatever is still running."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_jobs(
    jobs: Sequence[Callable[[], Result]], workers: int, *, title: str | None = None
) -> Iterator[tuple[int, Result]]:
    """Yield each job's index and result as it finishes."""
    workers = whole_number("workers", workers, 1, MAX_WORKERS)
    finished: Iterator[tuple[int, Result]]
    if min(workers, len(jobs)) <= 1:
        finished = ((index, job()) for index, job in enumerate(jobs))
    else:
        finished = _spread(jobs, Processes(), workers)
    with progress_bar(title, len(jobs)) as show:
        for count, result in enumerate(finished, 1):
            yield result
            show(count)


def _spread(
    jobs: Sequence[Callable[[], Result]], pool: Pool, at_once: int
) -> Iterator[tuple[int, Result]]:
    waiting, attempts = deque(range(len(jobs))), Counter[int]()
    running: dict[Future[Any], int] = {}
    with closing(pool):
        while waiting or running:
            while waiting and len(running) < at_once:
                index = waiting.popleft()
                attempts[index] += 1
                running[pool.submit(_unpack_and_run, _pack(jobs[index]))] = index
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                index = running.pop(future)
                if not isinstance(future.exception(), pool.deaths):
                    yield index, future.result()
                elif attempts[index] < MAX_ATTEMPTS:
                    waiting.appendleft(index)
                else:
                    raise ChildProcessError(f"one job's worker died {MAX_ATTEMPTS} times")


def _pack(job: Callable[[], Any]) -> bytes:
    return pickle.dumps(job)


def _unpack_and_run(packed: bytes) -> Any:
    return pickle.loads(packed)()
