"""Changing the tiles and the snowmen, with the slots kept in order and the `Survey` kept true."""

from pyramid_envs.kit import Array, only, rule, when

from .board import AT_HOME, CELLS, FOREIGN, PAID, REACH, VALUES, suit_of
from .by_slot import ALL_CELLS, SLOTS, in_slot, of_any_slot
from .position import GONE, SEATS, Position, cell_of, height_of, is_distinct

SORTING_NETWORK = ((0, 1), (2, 3), (0, 2), (1, 3), (1, 2))  # sorts four slots without a branch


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
    survey(s, seat)


@rule
def survey(s: Position, seat: int) -> None:
    standing = repeats = spots = free = paid = heads = 0
    for slot in range(SLOTS):
        snowman = s.snowmen[seat, slot]
        cell = cell_of(int(snowman))
        standing |= when(snowman != GONE, in_slot(ALL_CELLS, slot))
        repeats |= when(not is_distinct(s, seat, slot), in_slot(ALL_CELLS, slot))
        spots |= in_slot(only(cell), slot)
        free |= in_slot(s.free_reach[seat, cell], slot)
        paid |= in_slot(s.paid_reach[cell], slot)
        heads |= int(height_of(snowman) == 1) << cell
    s.spots[seat], s.occupied[seat] = spots & standing, of_any_slot(spots & standing)
    s.free_ways[seat], s.paid_ways[seat] = free & standing, paid & standing
    s.repeats[seat], s.heads[seat] = repeats, heads


@rule
def of_opponents(s: Position, cells_by_seat: Array, seat: int) -> int:
    cells = 0
    for other in range(SEATS):  # a loop of fixed length is quicker
        cells |= when((other != seat) & (other < s.num_players), cells_by_seat[other])
    return cells
