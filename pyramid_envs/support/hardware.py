"""What this machine can hold."""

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
    return min([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), *_limits()])


def _limits() -> Iterator[int]:
    """Those of a container or a cluster's job: Linux's control groups, from ours to the root."""
    lines = _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else []
    for _, controllers, own in (line.split(":", 2) for line in lines):
        name = "memory.limit_in_bytes" if controllers else "memory.max"  # version 1 or 2
        for group in (Path(f".{own}"), *Path(f".{own}").parents):
            with suppress(OSError, ValueError):  # none here, or "max"
                yield int((_GROUPS / controllers / group / name).read_text())
