"""What this machine can hold."""

import math
import os
from functools import cache


def check_memory(what: str, needed: int) -> None:
    """Refuse what could not fit in memory, before any of it is allocated."""
    if needed > _memory():
        raise ValueError(
            f"{what} needs about {needed / 2**30:,.1f} GiB, "
            f"and this machine has {_memory() / 2**30:,.1f} GiB"
        )


@cache
def _memory() -> float:
    if not hasattr(os, "sysconf"):
        return math.inf
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
