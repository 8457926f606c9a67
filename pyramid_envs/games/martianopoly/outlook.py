"""What a player sees at a glance: which lots would cost rent, and which throws lead there."""

import numpy as np

from pyramid_envs.kit import has, rule, when

from .board import DICE, LOT_BESIDE, LOTS, NONE, SQUARES, THROWS
from .pieces import RENT, piece_of
from .position import Position, lead

# A roll leads to one of at most six lots in a row. The part of a set of lots that lies among them
# is a *window*, few enough in kind to look up: WAYS[square, window] throws lead into the set.
_WINDOWS = 2**6
_REACHED = LOT_BESIDE[np.add.outer(np.arange(SQUARES), DICE[THROWS].sum(axis=1)) % SQUARES]
FIRST_IN_REACH = np.array([lots[lots != NONE][0] for lots in _REACHED], np.uint8)
WAYS = np.array(
    [
        (np.arange(_WINDOWS)[:, None] >> (lots[lots != NONE] - first) % LOTS & 1).sum(axis=1)
        for lots, first in zip(_REACHED, FIRST_IN_REACH, strict=True)
    ],
    np.int8,
)


@rule
def throws_to(square: int, lots: int) -> int:
    """How many of the 16 throws from a square lead to a set of lots."""
    twice_round = lots << LOTS | lots
    return WAYS[square, (twice_round >> FIRST_IN_REACH[square]) & (_WINDOWS - 1)]


@rule
def lot_here(s: Position, seat: int) -> int:
    """The lot next to a seat's token, or NONE."""
    return LOT_BESIDE[s.square[seat]]


@rule
def costly_lots(s: Position, seat: int, colour: int) -> int:
    """The set of a colour's trees next to which the seat would owe rent."""
    cannot_add = s.trees[3]
    for height in (1, 2):
        cannot_add |= when(s.hand[seat, piece_of(colour, 3 - height)] == 0, s.trees[height])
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
