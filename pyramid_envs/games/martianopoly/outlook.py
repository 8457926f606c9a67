"""What a player sees at a glance: what a square would cost, and whether a sum can come out even."""

import numpy as np

from pyramid_envs.core.bits import has
from pyramid_envs.core.compiling import rule
from pyramid_envs.core.machine import count_of
from pyramid_envs.core.position import Array, Position
from pyramid_envs.games.martianopoly.board import LOT_BESIDE, SQUARES
from pyramid_envs.games.martianopoly.pieces import RENT, can_add_to_tree, copies_of_size, lead
from pyramid_envs.games.martianopoly.rules import COLLECT, PAY

MOST_WASTE = 2
ENOUGH = ONES, TWOS, THREES = 8, 4, 2  # more pieces or nests than these make no new total up to 8


def _totals_table(yields: list[list[int]]) -> Array:
    """[1s, 2s, 3s]: the set of totals that they can make, given what each one can yield."""
    table = np.zeros([enough + 1 for enough in ENOUGH], np.int64)
    for counts in np.ndindex(table.shape):
        totals = 1
        for size, count in enumerate(counts):
            for _ in range(count):
                before = totals
                for amount in yields[size]:
                    totals |= before << amount
        table[counts] = totals
    return table


FROM_PIECES = _totals_table([[1], [2], [3]])
FROM_NESTS = _totals_table([[1], [2, 3], [3, 5, 6]])


@rule
def on_offer(s: Position) -> tuple[int, int, int]:
    """The 1s, 2s and 3s on top of the nests, or in the hand that must pay or is being robbed."""
    if s.phase == COLLECT:
        return count_of(s.nests[1]), count_of(s.nests[2]), count_of(s.nests[3])
    giver = s.turn if s.phase == PAY else s.partner
    return copies_of_size(s, giver, 1), copies_of_size(s, giver, 2), copies_of_size(s, giver, 3)


@rule
def waste(s: Position, offered: tuple[int, int, int], points: int) -> int:
    """The least overpayment or lost allowance after a piece of this size, if one is legal."""
    if offered[points - 1] == 0 or (points > s.amount and s.phase != PAY):
        return 0
    uncovered = points - 1 if s.phase == COLLECT else 0
    ones = min(offered[0] - (points == 1) + (uncovered == 1), ONES)
    twos = min(offered[1] - (points == 2) + (uncovered == 2), TWOS)
    threes = min(offered[2] - (points == 3), THREES)
    totals = (
        FROM_NESTS[ones, twos, threes] if s.phase == COLLECT else FROM_PIECES[ones, twos, threes]
    )
    for wasted in range(MOST_WASTE):
        total = s.amount - points + (wasted if s.phase == PAY else -wasted)
        if total >= 0 and has(totals, total):
            return wasted
    return MOST_WASTE


@rule
def lot_ahead(s: Position, seat: int, steps: int) -> int:
    """The lot next to the square that many steps ahead of a token, or NONE."""
    return LOT_BESIDE[(s.square[seat] + steps) % SQUARES]


@rule
def rent_due(s: Position, seat: int, lot: int) -> int:
    """What the seat would owe next to a lot."""
    if not s.tree[lot] or can_add_to_tree(s, seat, lot) or lead(s, seat, s.colour[lot]) > 0:
        return 0
    return RENT[s.tree[lot]]
