"""What this machine, or this container or job on it, has to offer."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

_OWN_GROUPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")


def check_memory(what: str, needed: int) -> None:
    """Refuse what could not fit in memory, before any of it is allocated."""
    if needed > total_memory():
        raise ValueError(
            f"{what} needs about {needed / 2**30:,.1f} GiB, "
            f"and this machine or container has {total_memory() / 2**30:,.1f} GiB"
        )


@cache
def total_memory() -> float:
    if not hasattr(os, "sysconf"):
        return math.inf
    limits = _of_groups("memory.max", "memory.limit_in_bytes")
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([installed, *(numbers[0] for numbers in limits)])


def cpu_count() -> int:
    """The cores that this process may use, within any quota of CPU time."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quotas = _of_groups("cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    return min([cores or 1, *(math.ceil(quota / period) for quota, period in quotas if quota > 0)])


def _of_groups(file: str, *files_of_version_1: str) -> Iterator[list[int]]:
    """The numbers in these files, for each of Linux's control groups from ours to the root."""
    lines = _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else []
    for _, controllers, own in (line.split(":", 2) for line in lines):
        names = files_of_version_1 if controllers else [file]
        for group in (Path(f".{own}"), *Path(f".{own}").parents):
            with suppress(OSError, ValueError):  # none here, or "max"
                texts = ((_GROUPS / controllers / group / name).read_text() for name in names)
                yield [int(word) for text in texts for word in text.split()]
