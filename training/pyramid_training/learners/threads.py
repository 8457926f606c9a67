"""Running compiled work, which holds no GIL, in several threads."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import lru_cache

import torch


def in_threads(jobs: Sequence[Callable[[], object]]) -> None:
    """All at once, with the first in this thread. An error is raised once all have ended."""
    pool = _pool(os.getpid(), threading.get_ident(), max(len(jobs) - 1, 1))
    others = [pool.submit(job) for job in jobs[1:]]
    try:
        jobs[0]()
    finally:
        wait(others)
    for other in others:
        other.result()


@lru_cache(64)
def _pool(process: int, owner: int, threads: int) -> ThreadPoolExecutor:
    """Each run has its own, and threads do not survive a fork. Denormals, which are slow, are 0."""
    return ThreadPoolExecutor(threads, "pyramid-envs", torch.set_flush_denormal, (True,))
