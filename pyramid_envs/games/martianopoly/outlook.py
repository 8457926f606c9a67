"""What a player sees at a glance: which lots would cost rent, and which throws lead there."""

import numpy as np

from pyramid_envs.kit import count_of, has, rule, set_of, when

from .board import DICE, LOT_BESIDE, LOTS, SQUARES, THROWS
from .pieces import RENT, piece_of
from .position import Position, lead

# WAYS[square, lot] throws lead to a lot. BY_WAYS[square, bit] is the set of lots for which that
# number has the bit, so that three counts add up the ways for any set of lots.
_REACHED = LOT_BESIDE[np.add.outer(np.arange(SQUARES), DICE[THROWS].sum(axis=1)) % SQUARES]
WAYS = (_REACHED[:, :, None] == np.arange(LOTS)).sum(axis=1)
BY_WAYS = np.array(
    [[set_of(np.flatnonzero(ways >> bit & 1)) for bit in range(3)] for ways in WAYS], np.uint32
)


@rule
def throws_to(square: int, lots: int) -> int:
    """How many of the 16 throws from a square lead to a set of lots."""
    ways = 0
    for bit in range(3):
        ways += count_of(lots & BY_WAYS[square, bit]) << bit
    return ways


@rule
def lot_here(s: Position, seat: int) -> int:
    """The lot next to a seat's token, or NONE."""
    return LOT_BESIDE[s.square[seat]]


@rule
def costly_lots(s: Position, seat: int, colour: int) -> int:
    """The set of a colour's trees next to which the seat would owe rent."""
    cannot_add = s.trees[3]
    for height in (1, 2):
        cannot_add |= when(not has(s.held[seat], piece_of(colour, 3 - height)), s.trees[height])
    return when(lead(s, seat, colour) <= 0, s.lots[colour] & cannot_add)


@rule
def rent_due(s: Position, seat: int, lot: int) -> int:
    """What the seat would owe next to a lot."""
    if s.tree[lot] and has(costly_lots(s, seat, s.colour[lot]), lot):
        return RENT[s.tree[lot]]
    return 0


@rule
def rent_ahead(s: Position, square: int, costly: int) -> int:
    """The rent that a set of lots would cost, summed over the 16 throws from a square."""
    rent = 0
    for height in range(1, 4):
        rent += RENT[height] * throws_to(square, costly & s.trees[height])
    return rent
