"""Running compiled work, which holds no GIL, in several threads."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import wait
from functools import lru_cache, partial
from typing import TypeVar

import torch

from pyramid_envs.parallel.threads import ThreadPool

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


@lru_cache(64)
def _pool(process: int, owner: int, threads: int) -> ThreadPool:
    """Each run has its own, and threads do not survive a fork. Denormals, which are slow, are 0."""
    return ThreadPool(threads, partial(torch.set_flush_denormal, True))
