"""How two things are timed against each other."""

import argparse
import os
import resource
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias

import numpy as np

Work: TypeAlias = Callable[[], float]  # does a small piece of work, and says how many units

CORES = sorted(os.sched_getaffinity(0))
CPU_TIME = "BENCHMARKS_CPU_TIME"  # a variable, so that it reaches other processes
ROUNDS, SECONDS = 15, 0.05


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


def now() -> float:
    if CPU_TIME not in os.environ:
        return time.perf_counter()
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def rate(work: Work, seconds: float = SECONDS) -> float:
    units, start = 0.0, now()
    while (elapsed := now() - start) < seconds:
        units += work()
    return units / elapsed


def compare(ours: Work, theirs: Work, rounds: int = ROUNDS, seconds: float = SECONDS) -> Comparison:
    """Warm both up, then time them in turn."""
    ours()
    theirs()
    return summarise([(rate(ours, seconds), rate(theirs, seconds)) for _ in range(rounds)])


def show(label: str, c: Comparison) -> None:
    rates = f"{c.ours:,.0f} a second against {c.theirs:,.0f}"
    print(f"{label}: {rates}, {c.ratio:.2f}x ({c.low:.2f}-{c.high:.2f})", flush=True)


def summarise(rates: list[tuple[float, float]]) -> Comparison:
    low, ratio, high = np.quantile([a / b for a, b in rates], (0.25, 0.5, 0.75))
    our_rate, their_rate = np.median(rates, axis=0)
    return Comparison(our_rate, their_rate, ratio, low, high)


def start_command(name: str, about: str | None) -> None:
    """For a benchmark whose only argument is `--cpu-time`: read that, and keep to one core."""
    parser = argparse.ArgumentParser(f"python -m benchmarks.{name}", description=about)
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine; one thread")
    if parser.parse_args().cpu_time:
        os.environ[CPU_TIME] = "1"
    pin(1)
