"""The rules of Snowman Meltdown.

A snowman is the number 16 * height + cell. Each seat keeps its snowmen in four *slots*, highest
number first, so that the tallest lead and equal positions number their actions alike.
"""

import numpy as np

from pyramid_envs.games.snowman_meltdown.board import AT_HOME, CELLS, FOREIGN, PAID, REACH, SUITS
from pyramid_envs.games.snowman_meltdown.sets import (
    ALL_CELLS,
    SLOTS,
    in_every_slot,
    in_slot,
    of_any_slot,
    when,
)
from pyramid_envs.kit import (
    OVER,
    Array,
    Header,
    Options,
    count_of,
    eliminate,
    has,
    is_in,
    next_seat_in,
    offer,
    only,
    pop,
    rule,
    seat_after,
    set_of,
    stored,
    wide,
)

NONE = -1
GONE = 0  # an empty slot
SEATS = 4  # at most
FULL_HEIGHT = 3
STARTING_COINS = 6
CLOCK_LIMIT = 3

SET_UP, MOVING, STRIKING, ANSWERING, SHIELDING = range(5)  # the phases

# The `move` actions come first, as 16 * slot + cell. The other kinds start at these numbers.
MELT = SLOTS * CELLS  # by slot
FIELD = MELT + SLOTS  # by slot
END, PAY, REFUSE, STRIKE = range(FIELD + SLOTS, FIELD + SLOTS + 4)  # see `strike_action`
MOST_MOVES = SLOTS * 11  # for each: 8 neighbours, two cells on, all the way round, and a melt

# Every move or none. Unlike `when`, a table cannot be compiled back into a branch.
BY_CLOCK = np.where(np.arange(CLOCK_LIMIT + 1) < CLOCK_LIMIT, -1, 0)
BY_COINS = np.where(np.arange(SEATS * STARTING_COINS + 1) > 0, -1, 0)


class Position(Header):
    # Sets of cells, which follow from the tiles and the snowmen and are kept for speed.
    suit_cells: int = stored(np.int64)  # the tiles of each suit, as the members 16 * suit + cell
    value_cells: int = stored(np.int64)  # and likewise those of each value
    spots: Array = stored(np.int64, SEATS)  # by seat, and then by slot: where its snowmen stand
    free_ways: Array = stored(np.int64, SEATS)  # where they go for free
    paid_ways: Array = stored(np.int64, SEATS)  # and with a coin
    repeats: Array = stored(np.int64, SEATS)  # every cell, for a slot that is not `is_distinct`
    occupied: Array = stored(np.uint16, SEATS)  # by seat: where any of its snowmen stands
    heads: Array = stored(np.uint16, SEATS)  # and any of height 1
    # by seat and cell: where a snowman goes for free
    free_reach: Array = stored(np.uint16, SEATS, CELLS)
    paid_reach: Array = stored(np.uint16, CELLS)  # by cell: where it can go with a coin
    # The position itself.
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


def set_up(s: Position, options: Options) -> None:
    s.unlaid = set_of(range(CELLS))
    s.tile[:] = s.field[:] = s.landing = s.victim = NONE
    for seat, suit in enumerate(options["suits"]):
        s.suit[seat] = SUITS.index(suit)
        s.coins[seat] = STARTING_COINS


@rule
def suit_of(tile: int) -> int:
    return tile >> 2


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
def replace(s: Position, seat: int, slot: int, snowman: int) -> None:
    """Change one of a seat's snowmen, and put its slots back in order."""
    s.snowmen[seat, slot] = snowman
    for first, second in ((0, 1), (2, 3), (0, 2), (1, 3), (1, 2)):  # a sorting network
        one, other = s.snowmen[seat, first], s.snowmen[seat, second]
        s.snowmen[seat, first], s.snowmen[seat, second] = max(one, other), min(one, other)
    survey(s, seat)


@rule
def survey(s: Position, seat: int) -> None:
    """Bring a seat's sets of cells up to date."""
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
    cells, other = 0, seat_after(s, seat, 1)
    while other != seat:
        cells |= cells_by_seat[other]
        other = seat_after(s, other, 1)
    return cells


@rule
def offer_if(allowed: bool, legal: Array, count: int, action: int) -> int:
    """As with `when`, there is no branch: an action that is not counted gets written over."""
    offer(legal, count, action)
    return count + allowed


@rule
def offer_all(moves: Array, members: int) -> int:
    """Start a list with a set. Going by eights, past its end, is faster than stopping exactly."""
    count, first = count_of(members), 0
    while members:
        for i in range(8):
            member, members = pop(members)
            offer(moves, first + i, member)
        first += 8
    return count


# Set-up


@rule
def chance_outcomes(s: Position, outcomes: Array) -> int:
    return offer_all(outcomes, wide(s.unlaid))


@rule
def apply_chance(s: Position, tile: int) -> None:
    """Lay a tile. The seat that plays its suit puts a snowman on it."""
    cell = s.laid
    s.tile[cell] = tile
    s.unlaid ^= only(tile)
    s.laid += 1
    s.suit_cells |= only(suit_of(tile) * CELLS + cell)
    s.value_cells |= only((tile & 3) * CELLS + cell)
    s.paid_reach[cell] = REACH[tile, PAID, cell]
    for seat in range(s.num_players):
        at_home = s.suit[seat] == suit_of(tile)
        s.free_reach[seat, cell] = REACH[tile, AT_HOME if at_home else FOREIGN, cell]
        if at_home:
            replace(s, seat, wide(SLOTS - 1), snowman_at(cell, FULL_HEIGHT))
    if s.laid == CELLS:
        begin_turn(s, 0)


# Step 1: your force field disappears.


@rule
def begin_turn(s: Position, seat: int) -> None:
    s.field[seat] = NONE
    s.turn = s.player = seat
    s.phase = MOVING


# Step 2: move or melt.


@rule
def shielded(s: Position, seat: int) -> int:
    """The set of the one cell under a seat's force field, or the empty set."""
    return when(s.field[seat] != NONE, only(cell_of(s.field[seat])))


@rule
def barred_cells(s: Position, seat: int) -> int:
    """The cells under opponents' force fields."""
    cells, other = 0, seat_after(s, seat, 1)
    while other != seat:
        cells |= shielded(s, other)
        other = seat_after(s, other, 1)
    return cells


@rule
def free_moves(s: Position, seat: int) -> int:
    """The set of `move` actions that the clock allows and that cost nothing."""
    return s.free_ways[seat] & BY_CLOCK[np.uint8(s.clock[seat])]


@rule
def affordable_moves(s: Position, seat: int) -> int:
    paid = s.paid_ways[seat] & BY_COINS[np.uint8(s.coins[seat])]
    return (s.free_ways[seat] | paid) & BY_CLOCK[np.uint8(s.clock[seat])]


@rule
def legal_moves(s: Position, seat: int) -> int:
    return affordable_moves(s, seat) & ~in_every_slot(barred_cells(s, seat)) & ~s.repeats[seat]


@rule
def offer_moves(s: Position, legal: Array) -> int:
    seat = wide(s.turn)
    count = offer_all(legal, legal_moves(s, seat))
    for slot in range(SLOTS):
        count = offer_if(is_distinct(s, seat, slot), legal, count, MELT + slot)
    return count


@rule
def move_parts(action: int) -> tuple[int, int]:
    """A `move` action's slot, and the cell that it reaches."""
    return action >> 4, action & (CELLS - 1)


@rule
def move(s: Position, action: int) -> None:
    seat = wide(s.turn)
    slot, landing = move_parts(action)
    s.coins[seat] -= not has(s.free_ways[seat], action)
    replace(s, seat, slot, snowman_at(landing, height_of(s.snowmen[seat, slot])))
    if has(of_opponents(s, s.occupied, seat), landing):
        s.clock[seat] = 0
        s.phase, s.landing = STRIKING, landing
    else:
        s.clock[seat] += 1
        wind_up_turn(s)


@rule
def melt(s: Position, seat: int, slot: int) -> None:
    """A snowman loses a piece. A seat without snowmen is out."""
    snowman = s.snowmen[seat, slot]
    height = height_of(snowman) - 1
    replace(s, seat, slot, snowman_at(cell_of(snowman), height) if height else GONE)
    if not s.occupied[seat]:
        eliminate(s, seat)


@rule
def melt_own(s: Position, slot: int) -> None:
    seat = wide(s.turn)
    s.clock[seat] = 0 if s.clock[seat] == CLOCK_LIMIT else s.clock[seat] + 1
    melt(s, seat, slot)
    wind_up_turn(s)


# Step 3: attack or hold up.


@rule
def strike_action(opponent: int, height: int, holdup: int) -> int:
    """`opponent` counts clockwise from the mover, from 1; `holdup` is 0 for an attack."""
    return STRIKE + ((opponent - 1) * FULL_HEIGHT + height - 1) * 2 + holdup


@rule
def strike_parts(action: int) -> tuple[int, int, int]:
    """The arguments of `strike_action`."""
    target, holdup = divmod(action - STRIKE, 2)
    return target // FULL_HEIGHT + 1, target % FULL_HEIGHT + 1, holdup


@rule
def offer_strikes(s: Position, legal: Array) -> int:
    count = 0
    for opponent in range(1, s.num_players):
        seat = seat_after(s, s.turn, opponent)
        for slot in range(SLOTS):
            snowman = s.snowmen[seat, slot]
            attack = strike_action(opponent, height_of(snowman), 0)
            is_there = (cell_of(snowman) == s.landing) & is_distinct(s, seat, slot)
            count = offer_if(is_there, legal, count, attack)
            count = offer_if(is_there & (s.coins[seat] > 0), legal, count, attack + 1)
    return count


@rule
def strike(s: Position, action: int) -> None:
    opponent, s.victim_height, holdup = strike_parts(action)
    s.victim = seat_after(s, s.turn, opponent)
    if holdup:
        s.phase, s.player = ANSWERING, s.victim
    else:
        settle(s, REFUSE)


@rule
def settle(s: Position, answer: int) -> None:
    """The victim pays a coin or melts."""
    victim = wide(s.victim)
    if answer == PAY:
        s.coins[victim] -= 1
        s.coins[s.turn] += 1
    else:
        melt(s, victim, slot_of(s, victim, snowman_at(s.landing, s.victim_height)))
    s.landing, s.victim, s.victim_height = NONE, NONE, 0
    wind_up_turn(s)


# Step 4: a force field, for those who can pay.


@rule
def wind_up_turn(s: Position) -> None:
    if s.player == OVER:
        return
    if s.coins[s.turn] and is_in(s, s.turn):
        s.phase, s.player = SHIELDING, s.turn
    else:
        begin_turn(s, next_seat_in(s, s.turn))


@rule
def offer_fields(s: Position, legal: Array) -> int:
    """A cell goes by the first slot that stands on it."""
    seat = wide(s.turn)
    count, cells = offer(legal, 0, END), wide(s.occupied[seat])
    for slot in range(SLOTS):
        cell = cell_of(s.snowmen[seat, slot])
        count = offer_if(has(cells, cell), legal, count, FIELD + slot)
        cells &= ~only(cell)
    return count


@rule
def end_turn(s: Position, action: int) -> None:
    if action != END:
        s.coins[s.turn] -= 1
        s.field[s.turn] = cell_of(s.snowmen[s.turn, action - FIELD])
    begin_turn(s, next_seat_in(s, s.turn))


@rule
def legal_actions(s: Position, legal: Array) -> int:
    if s.phase == MOVING:
        return offer_moves(s, legal)
    if s.phase == STRIKING:
        return offer_strikes(s, legal)
    if s.phase == ANSWERING:
        return offer(legal, offer(legal, 0, PAY), REFUSE)
    return offer_fields(s, legal)


@rule
def apply_action(s: Position, action: int) -> None:
    if action < MELT:
        move(s, action)
    elif action < FIELD:
        melt_own(s, action - MELT)
    elif action <= END:
        end_turn(s, action)
    elif action < STRIKE:
        settle(s, action)
    else:
        strike(s, action)
