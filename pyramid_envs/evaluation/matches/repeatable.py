"""Refusing a user's bot that would play other games in a worker than in its parent."""

import io
import pickle
import random
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import cloudpickle
import numpy as np

from pyramid_envs.bots.base import Bot
from pyramid_envs.parallel.pickling import GLOBAL_GENERATORS

_KINDS = random.Random, np.random.RandomState, np.random.BitGenerator


@contextmanager
def refusing_imports(parents_modules: Iterable[str]) -> Iterator[None]:
    """Raise if this worker imports one of them afresh. An import statement gets a copy instead."""
    not_sent = set(parents_modules) - sys.modules.keys()
    yield
    if imported := not_sent & sys.modules.keys():
        raise ValueError(
            f"a bot loads your module {min(imported)} while it plays, so a worker misses any "
            "changes to that module. Import it with an import statement, or use one worker"
        )


@contextmanager
def refusing_own_draws(bots: Iterable[Bot]) -> Iterator[None]:
    """Raise if a bot that has no `reset(seed)` draws on a generator that was copied with it."""
    owners = {each: bot for bot in bots if not hasattr(bot, "reset") for each in _generators(bot)}
    before = {generator: _state(generator) for generator in owners}
    yield
    for generator, bot in owners.items():
        if _state(generator) != before[generator]:
            raise ValueError(
                f"{type(bot).__name__} draws on a generator of its own, so each worker would "
                "repeat the same draws. Seed it in a reset(seed) method, or use one worker"
            )


def _generators(bot: Bot) -> list[Any]:
    found = []

    class Finder(cloudpickle.Pickler):  # type: ignore[misc]
        def persistent_id(self, value: object) -> int | None:
            is_torchs = (type(value).__module__, type(value).__name__) == ("torch._C", "Generator")
            if not (is_torchs or isinstance(value, _KINDS)):
                return None
            if value not in GLOBAL_GENERATORS and not isinstance(value, random.SystemRandom):
                found.append(value)
            return 0

    Finder(io.BytesIO()).dump(bot)
    return found


def _state(generator: Any) -> bytes:
    if type(generator).__module__ == "torch._C":
        return generator.get_state().numpy().tobytes()
    return pickle.dumps(generator)
