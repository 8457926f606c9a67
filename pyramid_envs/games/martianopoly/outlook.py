"""What a player sees at a glance: which lots would cost rent, and which throws lead there."""

import numpy as np

from pyramid_envs.kit import rule
from pyramid_envs.kit.sets import has, only, when, wide

from .board import DICE, HIGHEST_TOTAL, LOT_BESIDE, LOTS, SQUARES, THROWS
from .pieces import RENT, piece_of
from .position import Position, lead

# WAYS[square, lot] throws lead to a lot. Those in reach lie among the SPAN from FIRST_IN_REACH, so
# a small table has the sum for every set of them.
_REACHED = LOT_BESIDE[np.add.outer(np.arange(SQUARES), DICE[THROWS].sum(axis=1)) % SQUARES]
WAYS = (_REACHED[:, :, None] == np.arange(LOTS)).sum(axis=1)
SPAN = HIGHEST_TOTAL - 1
FIRST_IN_REACH = ((WAYS > 0) & (np.roll(WAYS, 1, axis=1) == 0)).argmax(axis=1)
_MEMBERS = np.arange(2**SPAN)[:, None] >> np.arange(SPAN) & 1
_SPANS = np.take_along_axis(WAYS, (FIRST_IN_REACH[:, None] + np.arange(SPAN)) % LOTS, axis=1)
WAYS_TO_SET = (_SPANS @ _MEMBERS.T).astype(np.int8)


@rule
def in_reach_of(square: int, lots: int) -> int:
    """A set of lots, counted from the first that a throw from the square leads to."""
    return (lots | wide(lots) << LOTS) >> FIRST_IN_REACH[square] & only(SPAN) - 1


@rule
def throws_to(square: int, lots: int) -> int:
    """How many of the 16 throws from a square lead to a set of lots."""
    return WAYS_TO_SET[square, in_reach_of(square, lots)]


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
