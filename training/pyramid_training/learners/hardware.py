"""The device and the threads that training uses."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from threadpoolctl import threadpool_limits


def checked_device(name: str) -> str:
    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    device = torch.device(name)
    if device.type != "cpu" and (device.index or 0) >= getattr(torch, device.type).device_count():
        raise ValueError(
            f"device: this machine has no {name} that torch can use; choose auto or cpu"
        )
    return name


@contextmanager
def cpu_settings(threads: int) -> Iterator[None]:
    """NumPy gets one thread, so that it does not fight torch. Denormals, which are slow, are 0."""
    before = torch.get_num_threads()
    was_flushing = not (torch.tensor(1e-30, dtype=torch.float32) * 1e-10).item()
    with threadpool_limits(1, "blas"):
        torch.set_num_threads(threads)
        torch.set_flush_denormal(True)
        try:
            yield
        finally:
            torch.set_flush_denormal(was_flushing)
            torch.set_num_threads(before)
