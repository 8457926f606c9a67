"""The rules of Snowman Meltdown. A set of `move` actions is a set of cells by slot."""

from pyramid_envs.kit import (
    CHANCE,
    OVER,
    Array,
    Options,
    eliminate,
    is_in,
    next_seat_in,
    rule,
    seat_after,
)
from pyramid_envs.kit.offers import offer, offer_if, offer_many
from pyramid_envs.kit.sets import has, only, pop, set_of, when

from .board import CELLS, SUITS, suit_of
from .by_slot import SLOTS, in_every_slot, slots_with
from .moves import END, FIELD, MELT, PAY, REFUSE, STRIKE, move_parts, strike_action, strike_parts
from .position import (
    ANSWERING,
    CLOCK_LIMIT,
    FULL_HEIGHT,
    GONE,
    MOVING,
    NONE,
    SEATS,
    SHIELDING,
    STARTING_COINS,
    STRIKING,
    Position,
    cell_of,
    height_of,
    is_distinct,
    lay_tile,
    of_opponents,
    replace,
    set_at,
    slot_of,
    snowman_at,
)


def set_up(s: Position, options: Options) -> None:
    s.player = CHANCE
    s.unlaid = set_of(range(CELLS))
    s.tile[:] = s.field[:] = s.landing = s.victim = NONE
    for seat, suit in enumerate(options["suits"]):
        s.suit[seat] = SUITS.index(suit)
        s.coins[seat] = STARTING_COINS


# Set-up


@rule
def chance_outcomes(s: Position, outcomes: Array) -> int:
    return offer_many(outcomes, 0, 0, s.unlaid, CELLS)


@rule
def apply_chance(s: Position, tile: int) -> None:
    """Lay a tile. The seat that plays its suit puts a snowman on it."""
    cell = s.laid
    lay_tile(s, cell, tile)
    s.unlaid &= ~only(tile)
    s.laid += 1
    for seat in range(s.num_players):
        if s.suit[seat] == suit_of(tile):
            replace(s, seat, SLOTS - 1, snowman_at(cell, FULL_HEIGHT))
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
    return set_at(s.field[seat])


@rule
def barred_cells(s: Position, seat: int) -> int:
    """The cells under opponents' force fields."""
    cells = 0
    for other in range(SEATS):
        cells |= when(other != seat, shielded(s, other))
    return cells


@rule
def free_moves(s: Position, seat: int) -> int:
    """The set of `move` actions that the clock allows and that cost nothing."""
    return when(s.clock[seat] < CLOCK_LIMIT, s.free_ways[seat])


@rule
def affordable_moves(s: Position, seat: int) -> int:
    paid = when(s.coins[seat] > 0, s.paid_ways[seat])
    return when(s.clock[seat] < CLOCK_LIMIT, s.free_ways[seat] | paid)


@rule
def legal_moves(s: Position, seat: int) -> int:
    return affordable_moves(s, seat) & ~in_every_slot(barred_cells(s, seat)) & ~s.repeats[seat]


@rule
def offer_moves(s: Position, legal: Array) -> int:
    count = offer_many(legal, 0, 0, legal_moves(s, s.turn), MELT)
    for slot in range(SLOTS):
        count = offer_if(legal, count, MELT + slot, is_distinct(s, s.turn, slot))
    return count


@rule
def move(s: Position, action: int) -> None:
    seat = s.turn
    slot, landing = move_parts(action)
    s.coins[seat] -= 0 if has(s.free_ways[seat], action) else 1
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
    seat = s.turn
    s.clock[seat] = 0 if s.clock[seat] == CLOCK_LIMIT else s.clock[seat] + 1
    melt(s, seat, slot)
    wind_up_turn(s)


# Step 3: attack or hold up.


@rule
def targets(s: Position) -> int:
    """The set of snowmen where the mover has landed, as SLOTS * opponent + slot."""
    found = 0
    for opponent in range(1, min(s.num_players, SEATS)):  # the compiler sees that it is short
        seat = seat_after(s, s.turn, opponent)
        found |= slots_with(s.spots[seat] & ~s.repeats[seat], s.landing) << SLOTS * opponent
    return found


@rule
def offer_strikes(s: Position, legal: Array) -> int:
    """Any of them may be attacked, and held up if its owner has a coin."""
    count, left = 0, targets(s)
    while left:
        target, left = pop(left)
        opponent, slot = divmod(target, SLOTS)
        seat = seat_after(s, s.turn, opponent)
        attack = strike_action(opponent, height_of(s.snowmen[seat, slot]), 0)
        count = offer_if(legal, offer(legal, count, attack), attack + 1, s.coins[seat] > 0)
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
    if answer == PAY:
        s.coins[s.victim] -= 1
        s.coins[s.turn] += 1
    else:
        melt(s, s.victim, slot_of(s, s.victim, snowman_at(s.landing, s.victim_height)))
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
    seat = s.turn
    count, cells = offer(legal, 0, END), s.occupied[seat]
    for slot in range(SLOTS):
        cell = cell_of(s.snowmen[seat, slot])
        count = offer_if(legal, count, FIELD + slot, has(cells, cell))
        cells &= ~only(cell)
    return count


@rule
def end_turn(s: Position, action: int) -> None:
    cell = cell_of(s.snowmen[s.turn, (action - FIELD) % SLOTS])
    s.field[s.turn] = NONE if action == END else cell
    s.coins[s.turn] -= action != END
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
