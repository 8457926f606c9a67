"""A position of Snowball Fight!, and moving pyramids with its sets and its tally kept true."""

import numpy as np

from pyramid_envs.kit import MAX_SEATS, Array, Header, rule, stored
from pyramid_envs.kit.sets import has, only, set_of, when
from pyramid_envs.kit.vectors import places_at_least

from .pieces import (
    ALL_COLOURS,
    COLOUR_SETS,
    COLOURS,
    FOES,
    GENERAL,
    KINDS,
    NONE,
    PILES,
    SIZES,
    pyramid_of,
)
from .prospects import TALLY

HALF = 48  # there are too many piles for the bits of one integer, so a set of them has two halves


class Position(Header):
    piles: Array = stored(np.int64, 2)  # the set of piles in the melee, in two halves
    tally: int = stored(np.int64)  # what the melee offers, kept for the bots and observations
    held: Array = stored(np.int16, MAX_SEATS)  # the set of pyramids in each seat's hand
    hand: Array = stored(np.int8, MAX_SEATS, KINDS)  # how many of each
    melee: Array = stored(np.int8, len(PILES))  # how many of each pile
    undealt: Array = stored(np.int8, KINDS)
    dealt: int = stored(np.int8)
    sent: int = stored(np.int8)  # the pile sent in this turn, or NONE
    budget: int = stored(np.int8)  # the strength that a single fighter may still capture
    generals_due: int = stored(np.int8)  # the generals that a tree must still capture


def forget(positions: Array) -> None:
    """Of the pile that was sent, only the colours that it may capture still matter."""
    positions["sent"] = np.where(positions["sent"] == NONE, NONE, FOES[positions["sent"]])


@rule
def add_to_hand(s: Position, seat: int, pyramid: int) -> None:
    s.hand[seat, pyramid] += 1
    s.held[seat] |= only(pyramid)


@rule
def remove_from_hand(s: Position, seat: int, pyramid: int) -> None:
    s.hand[seat, pyramid] -= 1
    s.held[seat] ^= when(s.hand[seat, pyramid] == 0, only(pyramid))


@rule
def add_to_melee(s: Position, pile: int) -> None:
    s.melee[pile] += 1
    s.tally += TALLY[pile]
    s.piles[pile // HALF] |= only(pile % HALF)


@rule
def remove_from_melee(s: Position, pile: int) -> None:
    s.melee[pile] -= 1
    s.tally -= TALLY[pile]
    s.piles[pile // HALF] ^= when(s.melee[pile] == 0, only(pile % HALF))


@rule
def colours_held(s: Position, seat: int, size: int) -> int:
    return (s.held[seat] >> pyramid_of(size, 0)) & ALL_COLOURS


@rule
def loose_generals(s: Position, at_least: int) -> int:
    """The set of colours with that many loose generals in the melee."""
    return places_at_least(s.melee, 0, 16, at_least) >> pyramid_of(GENERAL, 0) & ALL_COLOURS


def piles_showing(size: int, colours: int, depth: int = 0) -> list[int]:
    """The piles with a pyramid of this size and one of these colours, `depth` below the top."""
    wanted = {pyramid_of(size, colour) for colour in range(COLOURS) if has(colours, colour)}
    fits = [not wanted.isdisjoint(pile[depth : depth + 1]) for pile in PILES]
    return [set_of(np.flatnonzero(half)) for half in (fits[:HALF], fits[HALF:])]


# TOPPED_BY[size, colours, half] is the set of piles whose top has that size and one of the colours.
TOPPED_BY = np.array(
    [[piles_showing(size, colours) for colours in COLOUR_SETS] for size in range(SIZES)]
)


@rule
def topped_by(s: Position, size: int, colours: int, half: int) -> int:
    """Half of the set of piles in the melee whose top has this size and one of these colours."""
    return s.piles[half] & TOPPED_BY[size, colours, half]
