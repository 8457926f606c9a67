"""The global generators of Python, NumPy and torch, which all of a process's code shares."""

import random
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import Any

import numpy as np

from pyramid_envs.parallel.forks import hold_while_forking

SEEDING = threading.RLock()  # held by the thread whose seed they follow
hold_while_forking(SEEDING)


@contextmanager
def kept_generators() -> Iterator[None]:
    """Put them all back afterwards, so that the caller's draws go on."""
    pythons, numpys = random.getstate(), np.random.get_state()
    try:
        with kept_torch():
            yield
    finally:
        random.setstate(pythons)
        np.random.set_state(numpys)


def kept_torch() -> AbstractContextManager[Any]:
    """The same for torch's alone, on the CPU and on any GPUs in use. It does not import torch."""
    if not (torch := sys.modules.get("torch")):
        return nullcontext()
    return torch.random.fork_rng(range(torch.cuda.is_initialized() and torch.cuda.device_count()))


@contextmanager
def seeded_generators(seed: int) -> Iterator[None]:
    """They start from `seed`, and are then put back; unless another thread has seeded them."""
    with ExitStack() as undo:
        if SEEDING.acquire(blocking=False):  # waiting would let only one thread play at a time
            undo.callback(SEEDING.release)
            undo.enter_context(kept_generators())
            random.seed(seed)
            np.random.seed(divmod(seed, 2**32))
            if torch := sys.modules.get("torch"):
                torch.default_generator.manual_seed(seed)
        yield
