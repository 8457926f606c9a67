"""The global generators, which stable-baselines3 and users' networks draw on."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from pyramid_envs.parallel.forks import hold_while_forking

GAMES_SEED, LEARNER_SEED, EVALUATION_SEED = range(10, 13)  # the parts of a config's seed
_TORCH = threading.RLock()
hold_while_forking(_TORCH)


@contextmanager
def seeded_torch(seed: int) -> Iterator[None]:
    """Torch's generators start from `seed`, and are then put back. Our threads take turns."""
    with _TORCH, _forked_torch():
        torch.manual_seed(seed)
        yield


@contextmanager
def kept_generators() -> Iterator[None]:
    """Put Python's, NumPy's and torch's back afterwards, so that the caller's draws go on."""
    pythons, numpys = random.getstate(), np.random.get_state()
    try:
        with _forked_torch():
            yield
    finally:
        random.setstate(pythons)
        np.random.set_state(numpys)


@contextmanager
def _forked_torch() -> Iterator[None]:
    in_use = range(torch.cuda.device_count()) if torch.cuda.is_initialized() else ()  # type: ignore[no-untyped-call]
    with torch.random.fork_rng(in_use):
        yield
