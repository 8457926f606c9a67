"""Small sets of cells, seats or sizes, held as the bits of an integer.

Walk one with `while cells: cell, cells = pop(cells)`.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from pyramid_envs.jit.decorators import rule
from pyramid_envs.kit.machine import lowest

wide: Any = np.int64  # gives a variable room for any set, whatever small field it starts from


def set_of(members: Iterable[int]) -> int:
    """For building tables in Python."""
    return sum(1 << int(member) for member in set(members))


@rule
def only(member: int) -> int:
    return 1 << member


@rule
def has(members: int, member: int) -> bool:
    return (members >> member) & 1 == 1


@rule
def when(condition: bool, members: int) -> int:
    """A set, or the empty set. Unlike an `if`, it leaves the processor no branch to guess wrong."""
    return -wide(condition) & members


@rule
def pop(members: int) -> tuple[int, int]:
    """The least member, and the rest."""
    return lowest(members), members & (members - 1)
