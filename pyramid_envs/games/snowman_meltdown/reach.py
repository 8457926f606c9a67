"""Who can land where: what a player sees at a glance. Force fields are left to the caller."""

from pyramid_envs.core.compiling import rule
from pyramid_envs.core.position import Position
from pyramid_envs.games.snowman_meltdown.rules import (
    CLOCK_LIMIT,
    SLOTS,
    height_of,
    when,
)


@rule
def next_reach(s: Position, seat: int) -> tuple[int, int]:
    """The cells that a seat's next move reaches for free, and those that it reaches at all."""
    may_move = s.clock[seat] < CLOCK_LIMIT
    free = when(may_move, s.in_free_reach[seat])
    return free, free | when(may_move & (s.coins[seat] > 0), s.in_paid_reach[seat])


@rule
def pieces(s: Position, seat: int) -> int:
    total = 0
    for slot in range(SLOTS):
        total += height_of(s.snowmen[seat, slot])
    return total
