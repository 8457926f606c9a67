"""Who can land where: what a player sees at a glance. Force fields are left to the caller."""

from pyramid_envs.kit import rule

from .by_slot import SLOTS, of_any_slot
from .position import Position, height_of
from .rules import affordable_moves, free_moves


@rule
def next_reach(s: Position, seat: int) -> tuple[int, int]:
    """The cells that a seat's next move reaches for free, and those that it reaches at all."""
    return of_any_slot(free_moves(s, seat)), of_any_slot(affordable_moves(s, seat))


@rule
def pieces(s: Position, seat: int) -> int:
    total = 0
    for slot in range(SLOTS):
        total += height_of(s.snowmen[seat, slot])
    return total
