"""Running work that holds no GIL, such as compiled code or torch's, in several threads."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import wait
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


def sharing_torchs_threads(jobs: Sequence[Callable[[], Result]]) -> list[Result]:
    """`in_threads`, with a thread for each job, and an equal part of torch's own for each."""
    if len(jobs) == 1:
        return [jobs[0]()]
    threads = torch.get_num_threads()

    def with_its_part(job: Callable[[], Result]) -> Result:
        torch.get_num_threads()  # a thread's first use of torch would undo the next line
        torch.set_num_threads(max(threads // len(jobs), 1))
        return job()

    end_torchs_threads()  # idle ones spin for milliseconds, on the cores that the jobs need
    try:
        return in_threads([partial(with_its_part, job) for job in jobs], len(jobs))
    finally:
        torch.set_num_threads(threads)


@lru_cache(64)
def _pool(process: int, owner: int, threads: int) -> ThreadPool:
    """Each run has its own, and threads do not survive a fork. Denormals, which are slow, are 0."""
    return ThreadPool(threads, partial(torch.set_flush_denormal, True))
