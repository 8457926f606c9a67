"""The steps and the CPU time that one run has spent, with those of the processes that it starts."""

import os
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from pyramid_envs.engine.meter import METER, Count
from pyramid_envs.jit.numba_internals import event
from pyramid_training.experiments.sweeps.curves import Budget

_PAUSE_BETWEEN_POLLS = 20  # times as long as it takes to ask the system about the children


class _Compiling(event.Listener):  # type: ignore[misc]
    """The CPU time of Numba's compiler and cache, which only the first of many runs would pay."""

    def __init__(self) -> None:
        self.seconds, self._began = 0.0, defaultdict[int, list[float]](list)  # by thread

    def on_start(self, _: object) -> None:
        self._began[threading.get_ident()].append(time.thread_time())

    def on_end(self, _: object) -> None:
        if len(began := self._began[threading.get_ident()]) == 1:
            self.seconds += time.thread_time() - began[0]
        del began[-1:]


_COMPILING = _Compiling()
event.register("numba:compiler_lock", _COMPILING)


class Spending:
    """It counts from when it is made, within `METER.turned(True)`.

    Stopping the clock stops it for this process. A child that works on meanwhile is still counted.
    """

    def __init__(self, budget: Budget) -> None:
        self.budget, self._counts_before = budget, METER.read()
        self._children_before = self._children = _seconds_of_children()
        self._next_poll, self._zero = 0.0, _own_seconds()
        self._stopped_at: float | None = None

    @property
    def steps(self) -> int:
        return METER.read()[Count.STEPS] - self._counts_before[Count.STEPS]

    @property
    def uses(self) -> list[Count]:
        """Of what some tracks do not allow."""
        now = METER.read()
        return [use for use in Count if use and now[use] > self._counts_before[use]]

    @property
    def is_stopped(self) -> bool:
        return self._stopped_at is not None

    @property
    def cpu_seconds(self) -> float:
        """With the children's as of the last `poll`."""
        own = (self._stopped_at or _own_seconds()) - self._zero
        return own + self._children - self._children_before

    @property
    def share(self) -> float:
        """Of the budget."""
        if self.budget.cpu_seconds and time.monotonic() >= self._next_poll:
            self.poll()
        return self.budget.share(self.steps, self.cpu_seconds)

    def poll(self) -> None:
        began = time.monotonic()
        with self.stopped():
            self._children = max(self._children, _seconds_of_children())
        self._next_poll = began + _PAUSE_BETWEEN_POLLS * (time.monotonic() - began)

    @contextmanager
    def stopped(self) -> Iterator[None]:
        if self.is_stopped:
            yield
            return
        self._stopped_at = stopped_at = _own_seconds()
        try:
            with METER.turned(False):
                yield
        finally:
            self._zero, self._stopped_at = self._zero + _own_seconds() - stopped_at, None


def _own_seconds() -> float:
    return time.process_time() - _COMPILING.seconds


def _seconds_of_children() -> float:
    """Of those that have ended, and of all living descendants with theirs."""
    own = os.times()
    total = own.children_user + own.children_system
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):  # it has just ended
            total += sum(child.cpu_times()[:4])
    return total
