"""The seeds of a run, and torch's global generator, which networks draw on."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from pyramid_envs.parallel.generators import SEEDING, kept_torch

GAMES_SEED, LEARNER_SEED, EVALUATION_SEED = range(10, 13)  # the parts of a config's seed


@contextmanager
def seeded_torch(seed: int) -> Iterator[None]:
    """Torch's generators start from `seed`, and are then put back. Our threads take turns."""
    with SEEDING, kept_torch():
        torch.manual_seed(seed)
        yield
