"""How two things are timed against each other."""

import os
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias

Work: TypeAlias = Callable[[], float]  # does a small piece of work, and says how many units

CORES = sorted(os.sched_getaffinity(0))


class Comparison(NamedTuple):
    """Medians over the rounds, with the quartiles of the ratio."""

    ours: float
    theirs: float
    ratio: float
    low: float
    high: float


def pin(cores: int) -> None:
    """Hold every thread of this process, and those started later, to that many cores."""
    for thread in os.scandir("/proc/self/task"):
        os.sched_setaffinity(int(thread.name), CORES[-cores:])


@contextmanager
def on_cores(cores: int) -> Iterator[None]:
    pin(cores)
    try:
        yield
    finally:
        pin(1)


def rate(work: Work, seconds: float) -> float:
    units, start = 0.0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds:
        units += work()
    return units / elapsed


def compare(ours: Work, theirs: Work, rounds: int = 21, seconds: float = 0.05) -> Comparison:
    """Warm both up, then time them in turn."""
    ours()
    theirs()
    return summarise([(rate(ours, seconds), rate(theirs, seconds)) for _ in range(rounds)])


def summarise(rates: list[tuple[float, float]]) -> Comparison:
    low, ratio, high = statistics.quantiles([a / b for a, b in rates], method="inclusive")
    our_rate, their_rate = map(statistics.median, zip(*rates, strict=True))
    return Comparison(our_rate, their_rate, ratio, low, high)
