"""Counting the steps that this process and its children take, for the benchmark's budget.

A step is one decision by any seat, in a game or in a branch of one, or a chance outcome that is
branched to. The counts lie in a small file that each of the processes maps into its memory. A child
finds it through the environment. While nothing is counted, a decision costs one more comparison.
"""

import atexit
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from pathlib import Path

import numpy as np

from pyramid_envs.jit.decorators import entry
from pyramid_envs.kit.machine import count_at

_VARIABLE = "PYRAMID_ENVS_METER"


class Count(IntEnum):
    """After the steps come the uses of what only some of the benchmark's tracks allow."""

    STEPS = 0
    BRANCHING = 1
    BOTS = 2
    CRAFTED_INPUTS = 3
    STANDINGS = 4


class _Meter:
    def __init__(self) -> None:
        self._target = np.zeros(1, np.int64)  # the address of the count of steps, or 0
        self.switch: int = self._target.ctypes.data  # what compiled loops are given
        self._counts = np.zeros(len(Count), np.int64)
        self._owner: int | None = None
        self._is_on = False
        with suppress(KeyError, OSError, ValueError):  # no benchmark started this process
            self._map(os.environ[_VARIABLE])
            self._turn(True)

    def add_steps(self, steps: int) -> None:
        """For those that no compiled loop counts."""
        if self._is_on:
            add_steps_at(self.switch, steps)

    def note(self, use: Count) -> None:
        if self._is_on:
            self._counts[use] += 1

    def read(self) -> list[int]:
        """By `Count`. They only ever grow, so take differences."""
        return self._counts.tolist()

    @contextmanager
    def turned(self, on: bool) -> Iterator[None]:
        """Count in this process, or do not. Children that it starts from now on always do."""
        if on and self._owner != os.getpid():
            self._make_file()
        before = self._is_on
        self._turn(on)
        try:
            yield
        finally:
            self._turn(before)

    def _turn(self, on: bool) -> None:
        self._is_on, self._target[0] = on, self._counts.ctypes.data * on

    def _map(self, path: str) -> None:
        self._turn(False)
        self._counts = np.asarray(np.memmap(path, np.int64, "r+", shape=len(Count)))

    def _make_file(self) -> None:
        """It lasts as long as the process, since a pool of children may serve many runs."""
        handle, path = tempfile.mkstemp(prefix="pyramid-envs-meter-")
        with os.fdopen(handle, "wb") as file:
            file.write(bytes(self._counts.nbytes))
        self._map(path)
        os.environ[_VARIABLE], self._owner = path, os.getpid()
        atexit.register(_remove, path, self._owner)


@entry
def add_steps_at(switch: int, steps: int) -> None:
    count_at(switch, steps)


def _remove(path: str, owner: int) -> None:
    if owner == os.getpid():
        with suppress(OSError):  # Windows keeps a file that is mapped
            Path(path).unlink()


METER = _Meter()
