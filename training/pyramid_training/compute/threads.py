"""Running work that holds no GIL, such as compiled code or torch's, in several threads."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import wait
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import TypeVar

import torch

from pyramid_envs.parallel.threads import ThreadPool
from pyramid_training.compute.hardware import end_torchs_threads

Result = TypeVar("Result")


def in_threads(jobs: Sequence[Callable[[], Result]], threads: int) -> list[Result]:
    """This thread is one of them, and has the first job. An error is raised once all have ended."""
    pool = _pool(os.getpid(), threading.get_ident(), max(threads - 1, 1))
    others = {i: pool.submit(job) for i, job in enumerate(jobs) if i % threads}
    try:
        own = [job() for job in jobs[::threads]]
    finally:
        wait(others.values())
    return [others[i].result() if i % threads else own[i // threads] for i in range(len(jobs))]


@contextmanager
def torchs_threads_shared(callers: int) -> Iterator[None]:
    """Meanwhile, each thread of `in_threads(jobs, callers)` has an equal part of torch's own."""
    if callers == 1:
        yield
        return
    threads = torch.get_num_threads()

    def take_a_part() -> None:
        torch.get_num_threads()  # a thread's first use of torch would undo the next line
        torch.set_num_threads(max(threads // callers, 1))

    end_torchs_threads()  # idle ones spin for milliseconds, on the cores that the callers need
    try:
        in_threads([take_a_part] * callers, callers)
        yield
    finally:
        torch.set_num_threads(threads)


@lru_cache(64)
def _pool(process: int, owner: int, threads: int) -> ThreadPool:
    """Each run has its own, and threads do not survive a fork. Denormals, which are slow, are 0."""
    return ThreadPool(threads, partial(torch.set_flush_denormal, True))
