"""What a value network is told about each seat of Snowman Meltdown.

The board is shuffled, so no input names a cell: they say who can reach whom, now and a move later.
A strike under way is first carried out, as an attack on the shortest snowman there.
"""

import numpy as np

from pyramid_envs.kit import Array, is_in, rule, steps_to
from pyramid_envs.kit.inputs import Blocks, Inputs, tick, weigh
from pyramid_envs.kit.machine import copy_of, count_of, scratch
from pyramid_envs.kit.sets import has, only, pop

from .board import suit_of
from .by_slot import SLOTS, in_every_slot
from .forecast import next_reach
from .heuristic import next_mover, standing
from .moves import MOST_MOVES, REFUSE, strike_parts
from .position import (
    ANSWERING,
    FULL_HEIGHT,
    GONE,
    NONE,
    SHIELDING,
    STRIKING,
    Position,
    cell_of,
    height_of,
    of_opponents,
    pieces,
)
from .rules import apply_action, barred_cells, offer_strikes, shielded

OUT_OF_REACH, PAID, FREE, SHIELDED = range(4)
MOVES_NEXT, MAY_SHIELD, WAITS = range(TEMPOS := 3)
KNOCKED_OUT = -30.0  # the standing of a seat that the strike under way puts out

BLOCKS = Blocks()
STRIKE = BLOCKS(2, 2, 2, 3, 2)  # is a holdup; I strike; I am struck; the height; it has a coin
ORDER = BLOCKS(4, TEMPOS)  # seats before mine
AMOUNTS = BLOCKS(3)  # pieces, coins, free reach
FORCE = BLOCKS(SLOTS + 1, 13)  # snowmen, pieces
PURSE = BLOCKS(TEMPOS, 13)
MEANS = BLOCKS(5, 7)  # coins, pieces
CLOCK = BLOCKS(TEMPOS, 4, 3)  # the clock, my best way to strike
EXPOSURE = BLOCKS(TEMPOS, 3, 3, 3)  # my cells open for free; at all; to the seat that moves next
OPTIONS = BLOCKS(TEMPOS, 4, 3, 3)  # free moves: to safety; with a threat; with two
SNOWMAN = BLOCKS(TEMPOS, 3, 4, 3)  # height, how it is open, how it strikes
TILE = BLOCKS(4, 2, 2)  # its tile's value; of my suit; another of mine is there too
# how it is open; safe free moves; safe paid ones; one threatens
ESCAPE = BLOCKS(TEMPOS, 4, 3, 3, 2)
TARGET = BLOCKS(TEMPOS, 2, 2, 2, 3)  # the strike is free; on a head; by a head; how it is then open

Reach = tuple[int, int]  # the cells reached for free, and at all


@rule
def way_to(reach: Reach, cells: int) -> int:
    """OUT_OF_REACH, PAID or FREE."""
    return (reach[0] & cells != 0) + (reach[1] & cells != 0)


@rule
def describe_snowman(
    s: Position, x: Inputs, seat: int, slot: int, tempo: int, danger: Reach, targets: int
) -> tuple[int, int, int]:
    """Gives the numbers of its free moves that OPTIONS asks for."""
    cell, height = cell_of(s.snowmen[seat, slot]), height_of(s.snowmen[seat, slot])
    open_cells = ~barred_cells(s, seat) if tempo == MOVES_NEXT else -1
    free = s.free_reach[seat, cell] & open_cells
    paid = free | (s.paid_reach[cell] & open_cells if s.coins[seat] else 0)
    exposure = SHIELDED if has(shielded(s, seat), cell) else way_to(danger, only(cell))
    tick(x, SNOWMAN, (tempo, height - 1, exposure, way_to((free, paid), targets)))
    company = count_of(s.spots[seat] & in_every_slot(only(cell)))
    tick(x, TILE, (s.tile[cell] % 4, suit_of(s.tile[cell]) == s.suit[seat], company - 1))

    safe, threats, forks = free & ~danger[0], 0, 0
    cells = safe
    while cells:
        landing, cells = pop(cells)
        threatened = count_of(s.free_reach[seat, landing] & targets & ~only(landing))
        threats += threatened > 0
        forks += threatened > 1
    tick(x, ESCAPE, (tempo, exposure, count_of(safe), count_of(paid & ~free & ~danger[0]), threats))

    heads, cells = of_opponents(s, s.heads, seat), paid & targets
    for _ in range(min(count_of(cells), 4)):
        landing, cells = pop(cells)
        answer = way_to(danger, only(landing))
        tick(x, TARGET, (tempo, has(free, landing), has(heads, landing), height == 1, answer))
    return count_of(safe), threats, forks


@rule
def describe_seat(s: Position, x: Inputs, seat: int, free: Array, paid: Array) -> None:
    """`free` and `paid` are each seat's reach."""
    mover, coins, height = next_mover(s), s.coins[seat], pieces(s, seat)
    may_shield = s.phase == SHIELDING and seat == s.turn
    tempo = MOVES_NEXT if seat == mover else MAY_SHIELD if may_shield else WAITS
    danger = of_opponents(s, free, seat), of_opponents(s, paid, seat)
    targets, mine = of_opponents(s, s.occupied, seat), s.occupied[seat] & ~shielded(s, seat)

    snowmen = safe = threats = forks = 0
    for slot in range(SLOTS):
        if s.snowmen[seat, slot] != GONE:
            moves = describe_snowman(s, x, seat, slot, tempo, danger, targets)
            safe, threats, forks = safe + moves[0], threats + moves[1], forks + moves[2]
            snowmen += 1
    tick(x, OPTIONS, (tempo, (safe + 1) // 2, threats, forks))
    tick(x, ORDER, (steps_to(s, mover, seat), tempo))
    tick(x, FORCE, (snowmen, height))
    tick(x, PURSE, (tempo, coins))
    tick(x, MEANS, (coins, height))
    weigh(x, AMOUNTS, (0,), height / 4)
    weigh(x, AMOUNTS, (1,), coins / 4)
    weigh(x, AMOUNTS, (2,), count_of(free[seat]) / 4)
    reach = free[seat], paid[seat]
    tick(x, CLOCK, (tempo, s.clock[seat], way_to(reach, targets & ~barred_cells(s, seat))))
    at_once = way_to((free[mover], paid[mover]), mine * (seat != mover))
    tick(x, EXPOSURE, (tempo, count_of(mine & danger[0]), count_of(mine & danger[1]), at_once))


@rule
def finish_strike(s: Position, inputs: Array) -> None:
    action, victim, height = REFUSE, s.victim, s.victim_height
    if s.phase == STRIKING:
        strikes, height = scratch(np.int16, MOST_MOVES), FULL_HEIGHT + 1
        for i in range(offer_strikes(s, strikes)):
            opponent, its_height, holdup = strike_parts(strikes[i])
            if not holdup and its_height < height:
                action, victim, height = strikes[i], (s.turn + opponent) % s.num_players, its_height
    for seat in range(s.num_players):
        roles = s.phase == ANSWERING, seat == s.turn, seat == victim
        tick(inputs[seat], STRIKE, (*roles, height - 1, s.coins[victim]))
    apply_action(s, action)


@rule
def encode(given: Position, inputs: Array) -> None:
    s = copy_of(given)
    if s.landing != NONE:
        finish_strike(s, inputs)
    free, paid = scratch(np.int64, 4), scratch(np.int64, 4)
    for seat in range(s.num_players):
        free[seat], paid[seat] = next_reach(s, seat)
    for seat in range(s.num_players):
        inputs[seat].standing = standing(s, seat) if is_in(s, seat) else KNOCKED_OUT
        if is_in(s, seat):
            describe_seat(s, inputs[seat], seat, free, paid)
