"""Who can land where: what a player sees at a glance. Force fields are left to the caller."""

import numpy as np

from pyramid_envs.core.bits import only, pop
from pyramid_envs.core.compiling import rule
from pyramid_envs.core.position import Position
from pyramid_envs.games.snowman_meltdown.board import PAID, REACH
from pyramid_envs.games.snowman_meltdown.rules import (
    CLOCK_LIMIT,
    GONE,
    SLOTS,
    cell_of,
    free_fare,
    height_of,
)


@rule
def free_reach(s: Position, seat: int, cell: int) -> int:
    """The cells that a snowman of `seat` on `cell` reaches without a coin."""
    return np.int64(REACH[s.tile[cell], free_fare(s, seat, cell), cell])


@rule
def paid_reach(s: Position, cell: int) -> int:
    """The cells that a snowman on `cell` reaches if it has a coin, the free ones included."""
    return np.int64(REACH[s.tile[cell], PAID, cell])


@rule
def next_reach(s: Position, seat: int, cells: int) -> tuple[int, int]:
    """Where the seat's snowmen on `cells` could go on its next move: for free, and at all."""
    free = paid = 0
    if s.clock[seat] < CLOCK_LIMIT:
        while cells:
            cell, cells = pop(cells)
            free |= free_reach(s, seat, cell)
            paid |= paid_reach(s, cell)
    return free, paid if s.coins[seat] else free


@rule
def cells_without(s: Position, seat: int, absent: int) -> int:
    """The cells that the seat holds without the snowman in slot `absent`, if that is one."""
    cells = 0
    for slot in range(SLOTS):
        if slot != absent and s.snowmen[seat, slot] != GONE:
            cells |= only(cell_of(s.snowmen[seat, slot]))
    return cells


@rule
def pieces(s: Position, seat: int) -> int:
    total = 0
    for slot in range(SLOTS):
        total += height_of(s.snowmen[seat, slot])
    return total
