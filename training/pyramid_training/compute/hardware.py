"""The device and the threads that training uses."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from threadpoolctl import threadpool_limits

from pyramid_envs.parallel.forks import around_forks

_OMP_PAUSE_SOFT = 1


def checked_device(name: str, may_use_gpu: bool = False) -> str:
    """`auto` is the CPU, where our networks have their compiled update, unless `may_use_gpu`."""
    if name == "auto":
        return "cuda" if may_use_gpu and torch.cuda.is_available() else "cpu"
    device = torch.device(name)
    if device.type != "cpu" and (device.index or 0) >= getattr(torch, device.type).device_count():
        raise ValueError(
            f"device: this machine has no {name} that torch can use; choose auto or cpu"
        )
    return name


@contextmanager
def cpu_settings(threads: int) -> Iterator[None]:
    """NumPy gets one thread, so that it does not fight torch."""
    before = torch.get_num_threads()
    with threadpool_limits(1, "blas"), flushing_denormals():
        torch.set_num_threads(threads)
        try:
            yield
        finally:
            torch.set_num_threads(before)


@contextmanager
def flushing_denormals() -> Iterator[None]:
    """Count them as 0. They are slow, and Adam's moments decay into them."""
    was_flushing = not (torch.tensor(1e-30, dtype=torch.float32) * 1e-10).item()
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(was_flushing)


def end_torchs_threads() -> None:
    """They start again when they are needed."""
    if pause := getattr(ctypes.CDLL(None), "omp_pause_resource_all", None):
        pause(_OMP_PAUSE_SOFT)


# GNU OpenMP would wait for ever, in a forked child, for threads that only its parent has.
around_forks(before=end_torchs_threads)
