"""Pieces, and moving them between nests, hands, trees and the centre with every tally kept right.

A piece is the number 3 * colour + points - 1. A *holder* is a seat, or CENTRE.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from pyramid_envs.games.martianopoly.board import HIGHEST_TOTAL, NONE
from pyramid_envs.kit import has, large_rule, only, pop, rule, set_of

if TYPE_CHECKING:
    from pyramid_envs.games.martianopoly.rules import Position

COLOUR_LETTERS = "rygbkwop"
MOST_COLOURS = len(COLOUR_LETTERS)
PIECES = 3 * MOST_COLOURS
CENTRE = 4
HOLDERS = CENTRE + 1

RENT = np.array([0, 3, 5, 6])  # by a tree's height

COLOUR_OF, POINTS_OF = np.array([(p // 3, p % 3 + 1) for p in range(PIECES)], np.uint8).T.copy()
THREES = set_of(range(2, PIECES, 3))

# FITTING[points] is the set of pieces that are worth no more.
FITTING = np.array(
    [set_of(p for p in range(PIECES) if p % 3 < points) for points in range(HIGHEST_TOTAL + 1)]
)


@rule
def whole(number: int) -> int:
    """A number from 0 to 255, in one type and known not to be negative, so quick as an index."""
    return int(np.int64(np.uint8(number)))


@rule
def piece_of(colour: int, points: int) -> int:
    return 3 * colour + points - 1


@rule
def colour_of(piece: int) -> int:
    return whole(COLOUR_OF[np.uint8(piece)])


@rule
def points_of(piece: int) -> int:
    return whole(POINTS_OF[np.uint8(piece)])


@rule
def add(s: Position, holder: int, piece: int, copies: int) -> None:
    """Change how many of a piece a holder has; `copies` may be negative."""
    s.hand[holder, piece] += copies
    s.points[holder, colour_of(piece)] += copies * points_of(piece)
    s.sizes[holder, points_of(piece) - 1] += copies
    s.wealth[holder] += copies * points_of(piece)
    s.held[holder] = s.held[holder] & ~only(piece) | only(piece) * (s.hand[holder, piece] > 0)


@rule
def hand_over(s: Position, giver: int, taker: int, piece: int, copies: int) -> None:
    add(s, giver, piece, -copies)
    add(s, taker, piece, copies)


@large_rule
def hand_over_everything(s: Position, giver: int, taker: int) -> None:
    pieces = s.held[giver]
    while pieces:
        piece, pieces = pop(pieces)
        hand_over(s, giver, taker, piece, whole(s.hand[giver, piece]))


@rule
def set_nest(s: Position, lot: int, colour: int, top: int) -> None:
    """Make a lot hold a nest whose top piece is worth `top`, or with 0 make it empty."""
    s.nests[whole(s.nest[lot])] &= ~only(lot)
    s.nests[top] |= only(lot)
    s.lots[colour] = s.lots[colour] & ~only(lot) | only(lot) * (top > 0)
    s.nest[lot] = top
    s.colour[lot] = colour if top else NONE


@rule
def take_from_nest(s: Position, seat: int, lot: int) -> None:
    colour, top = whole(s.colour[lot]), whole(s.nest[lot])
    add(s, seat, piece_of(colour, top), 1)
    set_nest(s, lot, colour, top - 1)


@rule
def add_to_tree(s: Position, seat: int, lot: int, colour: int) -> None:
    """Place a tree's next piece from a hand: its 3, then its 2, then its 1."""
    height = whole(s.tree[lot])
    add(s, seat, piece_of(colour, 3 - height), -1)
    s.trees[height] &= ~only(lot)
    s.trees[height + 1] |= only(lot)
    s.lots[colour] |= only(lot)
    s.tree[lot], s.colour[lot] = height + 1, colour
    s.rents[colour] += 3 - height


@rule
def can_add_to_tree(s: Position, seat: int, lot: int) -> bool:
    height = whole(s.tree[lot])
    return (height < 3) & has(s.held[seat], piece_of(whole(s.colour[lot]), max(3 - height, 1)))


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
