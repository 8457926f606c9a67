"""A position of Martianopoly, and moving its pieces with every derived field kept right."""

import numpy as np

from pyramid_envs.kit import Array, Header, large_rule, rule, stored
from pyramid_envs.kit.sets import has, only, pop, when

from .board import LOTS, NONE
from .pieces import CENTRE, HOLDERS, MOST_COLOURS, PIECES, colour_of, piece_of, points_of

# The phases. The first five are decisions, each with its own run of action numbers.
COLLECT, ROB, TAKE, BUILD, PAY, ROLL, SET_UP = range(7)


class DerivedFields(Header):
    """What follows from the hands and the lots, kept for speed."""

    held: Array = stored(np.int32, HOLDERS)  # for each holder, the set of pieces that it has
    nests: Array = stored(np.int32, 4)  # for 1 to 3, the set of lots whose nest has that top piece
    trees: Array = stored(np.int32, 4)  # for 1 to 3, the set of lots whose tree is that high
    lots: Array = stored(np.int32, MOST_COLOURS)  # the set with a nest or tree of each colour
    points: Array = stored(np.int8, HOLDERS, MOST_COLOURS)
    sizes: Array = stored(np.int8, HOLDERS, 3)  # 1s, 2s and 3s of all colours
    wealth: Array = stored(np.int8, HOLDERS)  # points of all colours
    rents: Array = stored(np.int8, MOST_COLOURS)  # the points in all the trees of each colour


class Position(DerivedFields):
    choices: int = stored(np.int32)  # the set of lots, opponents, pieces or colours on offer
    hand: Array = stored(np.int8, HOLDERS, PIECES)  # copies of each piece
    colour: Array = stored(np.int8, LOTS)  # of the nest or tree on each lot, or NONE
    nest: Array = stored(np.int8, LOTS)  # its height, which is the points of its top piece; or 0
    tree: Array = stored(np.int8, LOTS)  # its height, or 0
    unlaid: Array = stored(np.int8, MOST_COLOURS)  # nests that the set-up has yet to place
    square: Array = stored(np.int8, 4)
    misses: Array = stored(np.int8, 4)  # turns that each seat has yet to miss
    roll: Array = stored(np.int8, 2)  # the latest, lower die first; zeros before the first
    first_action: Array = stored(np.int8, ROLL)  # of each kind of decision
    exact_points: bool = stored(np.bool_)
    colours: int = stored(np.int8)
    laid: int = stored(np.int8)  # nests placed so far
    phase: int = stored(np.int8)
    amount: int = stored(np.int8)  # what is left of the allowance or the debt
    partner: int = stored(np.int8)  # the holder being robbed or paid, or NONE


def forget(positions: Array) -> None:
    """The tokens of seats that are out, and the roll, but for doubles still being settled."""
    positions["square"] *= positions["out"][:, None] >> np.arange(4) & 1 == 0
    low, high = positions["roll"].T
    positions["roll"] = ((low == high) & (positions["phase"] < ROLL))[:, None]


@rule
def add(s: Position, holder: int, piece: int, copies: int) -> None:
    """Change how many of a piece a holder has; `copies` may be negative."""
    s.hand[holder, piece] += copies
    s.points[holder, colour_of(piece)] += copies * points_of(piece)
    s.sizes[holder, points_of(piece) - 1] += copies
    s.wealth[holder] += copies * points_of(piece)
    s.held[holder] = s.held[holder] & ~only(piece) | when(s.hand[holder, piece] > 0, only(piece))


@rule
def hand_over(s: Position, giver: int, taker: int, piece: int, copies: int) -> None:
    add(s, giver, piece, -copies)
    add(s, taker, piece, copies)


@large_rule
def hand_over_everything(s: Position, giver: int, taker: int) -> None:
    pieces = s.held[giver]
    while pieces:
        piece, pieces = pop(pieces)
        hand_over(s, giver, taker, piece, s.hand[giver, piece])


@rule
def set_nest(s: Position, lot: int, colour: int, top: int) -> None:
    """Make a lot hold a nest whose top piece is worth `top`, or with 0 make it empty."""
    s.nests[s.nest[lot]] &= ~only(lot)
    s.nests[top] |= only(lot)
    s.lots[colour] = s.lots[colour] & ~only(lot) | when(top > 0, only(lot))
    s.nest[lot] = top
    s.colour[lot] = colour if top else NONE


@rule
def take_from_nest(s: Position, seat: int, lot: int) -> None:
    colour, top = s.colour[lot], s.nest[lot]
    add(s, seat, piece_of(colour, top), 1)
    set_nest(s, lot, colour, top - 1)


@rule
def add_to_tree(s: Position, seat: int, lot: int, colour: int) -> None:
    """Place a tree's next piece from a hand: its 3, then its 2, then its 1."""
    height = s.tree[lot]
    add(s, seat, piece_of(colour, 3 - height), -1)
    s.trees[height] &= ~only(lot)
    s.trees[height + 1] |= only(lot)
    s.lots[colour] |= only(lot)
    s.tree[lot], s.colour[lot] = height + 1, colour
    s.rents[colour] += 3 - height


@rule
def can_add_to_tree(s: Position, seat: int, lot: int) -> bool:
    height = s.tree[lot]
    return (height < 3) & has(s.held[seat], piece_of(s.colour[lot], max(3 - height, 1)))


@rule
def best_rival_points(s: Position, seat: int, colour: int) -> int:
    """The most points of a colour in another seat's hand. Empty seats hold nothing."""
    a, b, c = seat ^ 1, seat ^ 2, seat ^ 3  # the other three of the four seats
    return max(s.points[a, colour], s.points[b, colour], s.points[c, colour])


@rule
def lead(s: Position, seat: int, colour: int) -> int:
    """Above 0 if the seat owns the colour's trees."""
    return s.points[seat, colour] - best_rival_points(s, seat, colour)


@rule
def owner(s: Position, colour: int) -> int:
    """The one seat with the most points of a colour, or CENTRE on a tie."""
    leader, most = CENTRE, 0
    for seat in range(CENTRE):
        points = s.points[seat, colour]
        leader = seat if points > most else CENTRE if points == most else leader
        most = max(most, points)
    return leader
