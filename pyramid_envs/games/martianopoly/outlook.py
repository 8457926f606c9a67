"""What a player sees at a glance: what a square would cost, and whether a sum can come out even."""

import numpy as np

from pyramid_envs.core.bits import has
from pyramid_envs.core.compiling import rule
from pyramid_envs.core.machine import count_of, scratch
from pyramid_envs.core.position import Position
from pyramid_envs.games.martianopoly.board import HIGHEST_TOTAL
from pyramid_envs.games.martianopoly.pieces import RENT, can_add_to_tree, lead, piece_of
from pyramid_envs.games.martianopoly.rules import COLLECT, PAY

MOST_WASTE = 2
_ENOUGH = (8, 4, 2)  # more 1s, 2s or 3s than these make no new total up to HIGHEST_TOTAL


def _totals_table(yields: list[list[int]]) -> np.ndarray:
    """[1s, 2s, 3s]: the set of totals that they can make, given what each one can yield."""
    table = np.zeros([enough + 1 for enough in _ENOUGH], np.int64)
    for counts in np.ndindex(table.shape):
        totals = 1
        for amounts, count in zip(yields, counts, strict=True):
            for _ in range(count):
                before = totals
                for amount in amounts:
                    totals |= before << amount
        table[counts] = totals
    return table


FROM_PIECES = _totals_table([[1], [2], [3]])
FROM_NESTS = _totals_table([[1], [2, 3], [3, 5, 6]])
ONES, TWOS, THREES = _ENOUGH
assert ONES == HIGHEST_TOTAL


@rule
def totals_after(s: Position, points: int) -> int:
    """The set of totals that the source can still make once it has given a piece of this size."""
    counts = scratch(np.int64, 4)
    source = s.turn if s.phase == PAY else s.partner
    for size in range(1, 4):
        counts[size] = 0
        if s.phase == COLLECT:
            counts[size] = count_of(s.nests[size]) + (size == points - 1)
        else:
            for colour in range(s.colours):
                counts[size] += s.hand[source, piece_of(colour, size)]
    counts[points] = max(counts[points] - 1, 0)
    table = FROM_NESTS if s.phase == COLLECT else FROM_PIECES
    return table[min(counts[1], ONES), min(counts[2], TWOS), min(counts[3], THREES)]


@rule
def waste(s: Position, points: int) -> int:
    """The least overpayment or lost allowance, if the next piece moved has this many points."""
    totals, left = totals_after(s, points), s.amount - points
    for wasted in range(MOST_WASTE):
        total = left + wasted if s.phase == PAY else left - wasted
        if total >= 0 and has(totals, total):
            return wasted
    return MOST_WASTE


@rule
def rent_due(s: Position, seat: int, lot: int) -> int:
    """What the seat would owe next to a lot."""
    if not s.tree[lot] or can_add_to_tree(s, seat, lot) or lead(s, seat, s.colour[lot]) > 0:
        return 0
    return RENT[s.tree[lot]]
