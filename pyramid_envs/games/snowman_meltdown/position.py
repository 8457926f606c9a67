"""A position of Snowman Meltdown.

A snowman is the number 16 * height + cell. Each seat keeps its snowmen in four *slots*, highest
number first, so that the tallest lead and equal positions number their actions alike.
"""

import numpy as np

from pyramid_envs.kit import Array, Header, rule, stored
from pyramid_envs.kit.sets import only, when

from .board import AT_HOME, CELLS, FOREIGN, PAID, REACH, VALUES, suit_of
from .by_slot import ALL_CELLS, SLOTS, in_slot, of_any_slot

NONE = -1
GONE = 0  # an empty slot
SEATS = 4  # at most
FULL_HEIGHT = 3
STARTING_COINS = 6
CLOCK_LIMIT = 3

SET_UP, MOVING, STRIKING, ANSWERING, SHIELDING = range(5)  # the phases
SORTING_NETWORK = ((0, 1), (2, 3), (0, 2), (1, 3), (1, 2))  # sorts four slots without a branch


class DerivedFields(Header):
    """Sets of cells that follow from the tiles and the snowmen. They are kept for speed."""

    suit_cells: int = stored(np.int64)  # the tiles of each suit, as the members 16 * suit + cell
    value_cells: int = stored(np.int64)  # and likewise those of each value
    spots: Array = stored(np.int64, SEATS)  # by seat, and then by slot: where its snowmen stand
    free_ways: Array = stored(np.int64, SEATS)  # where they go for free
    paid_ways: Array = stored(np.int64, SEATS)  # and with a coin
    repeats: Array = stored(np.int64, SEATS)  # every cell, for a slot that is not `is_distinct`
    occupied: Array = stored(np.uint16, SEATS)  # by seat: where any of its snowmen stands
    heads: Array = stored(np.uint16, SEATS)  # and any of height 1
    free_reach: Array = stored(np.uint16, SEATS, CELLS)  # by seat and cell: where free moves lead
    paid_reach: Array = stored(np.uint16, CELLS)  # by cell: where a coin can lead


class Position(DerivedFields):
    unlaid: int = stored(np.uint16)  # the set of tiles still to be laid
    tile: Array = stored(np.int8, CELLS)  # a tile, or NONE
    snowmen: Array = stored(np.int8, SEATS, SLOTS)  # by seat and slot: a snowman, or GONE
    suit: Array = stored(np.int8, SEATS)
    coins: Array = stored(np.int8, SEATS)
    clock: Array = stored(np.int8, SEATS)
    field: Array = stored(np.int8, SEATS)  # the cell under each seat's force field, or NONE
    laid: int = stored(np.int8)  # how many tiles are down
    phase: int = stored(np.int8)
    landing: int = stored(np.int8)  # while STRIKING or ANSWERING, the cell moved to; otherwise NONE
    victim: int = stored(np.int8)  # while ANSWERING, the seat held up; otherwise NONE
    victim_height: int = stored(np.int8)  # and its snowman's height; otherwise 0


def forget(positions: Array) -> None:
    """The coins and the clock of a seat that is out."""
    for name in ("coins", "clock"):
        positions[name] *= positions["occupied"] != 0


@rule
def snowman_at(cell: int, height: int) -> int:
    return height * CELLS + cell


@rule
def cell_of(snowman: int) -> int:
    return snowman & (CELLS - 1)


@rule
def height_of(snowman: int) -> int:
    return snowman >> 4


@rule
def set_at(cell: int) -> int:
    """The set of just this cell, or the empty set for NONE."""
    return only(int(cell) + 1) >> 1


@rule
def is_distinct(s: Position, seat: int, slot: int) -> bool:
    """Whether a slot holds a snowman. Of two alike on one cell, the first acts for both."""
    snowman = s.snowmen[seat, slot]
    return (snowman != GONE) & ((slot == 0) | (snowman != s.snowmen[seat, max(slot - 1, 0)]))


@rule
def slot_of(s: Position, seat: int, snowman: int) -> int:
    """The first slot that holds such a snowman, of which there must be one."""
    before = 0
    for slot in range(SLOTS):
        before += s.snowmen[seat, slot] > snowman
    return before


@rule
def pieces(s: Position, seat: int) -> int:
    total = 0
    for slot in range(SLOTS):
        total += height_of(s.snowmen[seat, slot])
    return total


# Changing the tiles and the snowmen, with the slots kept in order and the derived fields kept true.


@rule
def lay_tile(s: Position, cell: int, tile: int) -> None:
    s.tile[cell] = tile
    s.suit_cells |= only(suit_of(tile) * CELLS + cell)
    s.value_cells |= only(tile % len(VALUES) * CELLS + cell)
    s.paid_reach[cell] = REACH[tile, PAID, cell]
    for seat in range(s.num_players):
        fare = AT_HOME if s.suit[seat] == suit_of(tile) else FOREIGN
        s.free_reach[seat, cell] = REACH[tile, fare, cell]


@rule
def replace(s: Position, seat: int, slot: int, snowman: int) -> None:
    """Change one of a seat's snowmen."""
    s.snowmen[seat, slot] = snowman
    for first, second in SORTING_NETWORK:
        one, other = s.snowmen[seat, first], s.snowmen[seat, second]
        s.snowmen[seat, first], s.snowmen[seat, second] = max(one, other), min(one, other)
    update_derived_fields(s, seat)


@rule
def update_derived_fields(s: Position, seat: int) -> None:
    filled = repeats = spots = free = paid = heads = 0
    for slot in range(SLOTS):
        snowman = s.snowmen[seat, slot]
        cell = cell_of(int(snowman))
        filled |= when(snowman != GONE, in_slot(ALL_CELLS, slot))
        repeats |= when(not is_distinct(s, seat, slot), in_slot(ALL_CELLS, slot))
        spots |= in_slot(only(cell), slot)
        free |= in_slot(s.free_reach[seat, cell], slot)
        paid |= in_slot(s.paid_reach[cell], slot)
        heads |= int(height_of(snowman) == 1) << cell
    s.spots[seat], s.occupied[seat] = spots & filled, of_any_slot(spots & filled)
    s.free_ways[seat], s.paid_ways[seat] = free & filled, paid & filled
    s.repeats[seat], s.heads[seat] = repeats, heads


@rule
def of_opponents(s: Position, cells_by_seat: Array, seat: int) -> int:
    cells = 0
    for other in range(SEATS):  # a loop of fixed length is quicker
        cells |= when((other != seat) & (other < s.num_players), cells_by_seat[other])
    return cells
