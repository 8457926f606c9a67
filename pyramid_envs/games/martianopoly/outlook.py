"""What a player sees at a glance: which lots would cost rent, and which throws lead there."""

import numpy as np

from pyramid_envs.core.bits import has
from pyramid_envs.core.compiling import rule
from pyramid_envs.core.position import Position
from pyramid_envs.games.martianopoly.board import (
    DICE,
    LOT_BESIDE,
    LOTS,
    NONE,
    SIDE,
    SQUARES,
    THROWS,
    TOTALS,
)
from pyramid_envs.games.martianopoly.pieces import RENT, lead, piece_of

# A roll leads to one of at most six lots in a row. The part of a set of lots that lies among them
# is a *window*, few enough in kind to look up: HITS[window] tells which totals lead into the set,
# and WAYS[window] how many throws do. The board's four sides share their windows.
_IN_REACH = 6
_PATTERNS = 2**_IN_REACH
_REACHED = LOT_BESIDE[np.add.outer(np.arange(SQUARES), TOTALS) % SQUARES]  # [square, total]
FIRST_IN_REACH = np.where(_REACHED[:, 0] == NONE, _REACHED[:, 1], _REACHED[:, 0])
FIRST_WINDOW = (np.arange(SQUARES) % SIDE * _PATTERNS).astype(np.uint16)
HITS = np.array(
    [
        [lot != NONE and pattern >> (lot - first) & 1 for lot in reached]
        for reached, first in zip(_REACHED[:SIDE].tolist(), FIRST_IN_REACH.tolist(), strict=False)
        for pattern in range(_PATTERNS)
    ],
    np.int8,
)
WAYS = (HITS @ np.bincount(DICE[THROWS].sum(axis=1))[TOTALS]).astype(np.int8)


@rule
def window(square: int, lots: int) -> int:
    twice_round = lots << LOTS | lots
    pattern = (twice_round >> FIRST_IN_REACH[square]) & (_PATTERNS - 1)
    return FIRST_WINDOW[square] | pattern


@rule
def lot_here(s: Position, seat: int) -> int:
    """The lot next to a seat's token, or NONE."""
    return LOT_BESIDE[s.square[seat]]


@rule
def costly_lots(s: Position, seat: int, colour: int) -> int:
    """The set of a colour's trees next to which the seat would owe rent."""
    lacks_2, lacks_1 = (
        s.hand[seat, piece_of(colour, 2)] == 0,
        s.hand[seat, piece_of(colour, 1)] == 0,
    )
    cannot_add = s.trees[1] * lacks_2 | s.trees[2] * lacks_1 | s.trees[3]
    return (s.lots[colour] & cannot_add) * (lead(s, seat, colour) <= 0)


@rule
def rent_due(s: Position, seat: int, lot: int) -> int:
    """What the seat would owe next to a lot."""
    if s.tree[lot] and has(costly_lots(s, seat, int(np.int64(s.colour[lot]))), lot):
        return RENT[s.tree[lot]]
    return 0


@rule
def rent_ahead(s: Position, square: int, costly: int) -> int:
    """The rent that a set of lots would cost, summed over the 16 throws from a square."""
    rent = 0
    for height in range(1, 4):
        rent += RENT[height] * WAYS[window(square, costly & s.trees[height])]
    return rent
