"""Sharing a machine's GPUs among the runs of a sweep."""

import itertools
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from pyramid_envs.io.extras import require


@contextmanager
def own_gpu(device: str, sweep_folder: Path) -> Iterator[None]:
    """Make `cuda` mean the GPU whose turn it is, unless the config names one."""
    cuda = require("torch", "train", "a sweep").cuda
    if device not in ("auto", "cuda") or cuda.device_count() < 2:
        yield
        return
    with _first_free_place(sweep_folder) as place, cuda.device(place % cuda.device_count()):
        yield


@contextmanager
def _first_free_place(folder: Path) -> Iterator[int]:
    """Among the runs on this machine. Each is a lock, so a worker that dies gives its place up."""
    for place in itertools.count():
        try:
            held = FileLock(folder / f".gpu-{platform.node()}-{place}.lock").acquire(blocking=False)
        except Timeout:
            continue
        with held:
            yield place
            return
