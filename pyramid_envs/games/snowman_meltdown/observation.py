"""What a seat sees of Snowman Meltdown: the position, itself first, and what its moves lead to.

Reach on a shuffled, wrapping board is hard for a network to work out, so it is given here, cell by
cell and move by move, in the order of the actions.
"""

import numpy as np

from pyramid_envs.kit import (
    Array,
    Feature,
    Options,
    count_of,
    has,
    mark,
    mark_row,
    mark_set,
    only,
    pop,
    rule,
    seat_after,
    when,
)

from .board import CELLS, WIDTH
from .by_slot import ALL_CELLS, SLOTS, in_slot, of_any_slot, of_other_slots, of_slot
from .moves import move_parts
from .position import (
    CLOCK_LIMIT,
    FULL_HEIGHT,
    GONE,
    MOVING,
    NONE,
    STARTING_COINS,
    Position,
    cell_of,
    height_of,
    slot_of,
    snowman_at,
)
from .reach import next_reach, pieces
from .rules import affordable_moves, barred_cells, free_moves, legal_moves, shielded
from .survey import of_opponents

TILE_SUITS, TILE_VALUES, SNOWMEN, FIELDS, PIECES, COINS, SEAT_FACTS = range(7)
PHASE, EXPOSED, CELL_FACTS, SLOT_FACTS, MOVE_FACTS = range(7, 12)

TWO_PLANES, FOUR_PLANES = 2 * CELLS, 4 * CELLS
FACTS_A_SEAT = 16
FACTS_A_SLOT = 7
MOST_THREATS = 4
MOVE_FACT_HIGHS = (1, 1, 1, 1, MOST_THREATS, 12)

Rivals = tuple[int, int, int]  # the cells that my opponents hold, reach for free, and reach at all


def features(options: Options) -> list[Feature]:
    n = options["num_players"]
    board = (WIDTH, WIDTH)
    return [
        Feature("tile_suits", (4, *board), 1, "Where the tiles of each suit lie."),
        Feature("tile_values", (4, *board), 1, "Where the tiles of each value lie."),
        Feature("snowmen", (n, FULL_HEIGHT, *board), SLOTS, "How many, by seat, height and cell."),
        Feature("fields", (n, *board), 1, "Each seat's force field."),
        Feature("pieces", (n,), SLOTS * FULL_HEIGHT, "Each seat's heights, added up."),
        Feature("coins", (n,), STARTING_COINS * n, "Each seat's coins."),
        Feature(
            "seats",
            (n, FACTS_A_SEAT),
            1,
            "By seat: its suit, one-hot; its clock has reached 1, 2, 3; its snowman of height 1, "
            "2, 3 is held up; it is its turn; it has at least 1, 2, 3, 4, 5 coins.",
        ),
        Feature("phase", (4,), 1, "Move or melt; attack or holdup; pay or refuse; field or end."),
        Feature(
            "exposed",
            (6,),
            1,
            "I am open to a free strike; on two cells or more; to any strike; on two cells or "
            "more; an opponent is open to a free strike of mine; to any.",
        ),
        Feature(
            "cells",
            (6, *board),
            1,
            "The cell of the strike; those with an opponent; with one of height 1; in an "
            "opponent's free reach; in its reach at all; in my free reach.",
        ),
        Feature(
            "slots",
            (SLOTS, FACTS_A_SLOT),
            1,
            "For each of my slots: at least 1, 2, 3 high; open to a free strike; to any; has a "
            "free way to an opponent; has any free way.",
        ),
        Feature(
            "moves",
            (SLOTS, *board, len(MOVE_FACT_HIGHS)),
            MOVE_FACT_HIGHS,
            "For each of my legal `move` actions: it is free; leaves me open to no free strike; "
            "to no strike at all; only to free strikes that I can return for free; how many "
            f"opposing cells I then reach for free (up to {MOST_THREATS}); how many cells in all.",
        ),
    ]


@rule
def opposition(s: Position, me: int, victim: int, lost: int) -> Rivals:
    """The cells by slot in `lost` do not count for `victim`."""
    held = free = paid = 0
    seat = seat_after(s, me, 1)
    while seat != me:
        left = ~when(seat == victim, lost)
        held |= s.spots[seat] & left
        free |= free_moves(s, seat) & left
        paid |= affordable_moves(s, seat) & left
        seat = seat_after(s, seat, 1)
    return of_any_slot(held), of_any_slot(free), of_any_slot(paid)


@rule
def opposition_after_strike(s: Position, me: int, cell: int) -> Rivals:
    """What is left when an opposing snowman of height 1 on `cell` has melted away."""
    victim = seat_after(s, me, 1)
    while not has(s.heads[victim], cell):
        victim = seat_after(s, victim, 1)
    return opposition(s, me, victim, in_slot(ALL_CELLS, slot_of(s, victim, snowman_at(cell, 1))))


@rule
def observe_moves(s: Position, me: int, view: Array, rivals: Rivals, heads: int) -> None:
    held, reached = of_other_slots(s.spots[me]), of_other_slots(s.free_ways[me])
    in_time = rivals[0] | when(s.clock[me] + 1 < CLOCK_LIMIT, ALL_CELLS)  # no forced melt follows
    free, actions = s.free_ways[me], legal_moves(s, me)
    while actions:
        action, actions = pop(actions)
        slot, to = move_parts(action)
        left = opposition_after_strike(s, me, to) if has(heads, to) else rivals
        targets, free_danger, danger = left
        mine = of_slot(held, slot) | only(to)
        reach = when(has(in_time, to), of_slot(reached, slot) | s.free_reach[me, to])
        facts = (
            int(has(free, action)),
            int(mine & free_danger == 0),
            int(mine & danger == 0),
            int(mine & free_danger & ~reach == 0),
            min(count_of(reach & targets), MOST_THREATS),
            count_of(reach),
        )
        mark_row(s, view, MOVE_FACTS, action, facts)


@rule
def observe_seat(s: Position, seat: int, row: int, view: Array) -> None:
    facts = (
        only(s.suit[seat])
        | only(s.clock[seat]) - 1 << 4
        | when(seat == s.victim, only(s.victim_height)) << 6
        | (seat == s.turn) << 10
        | only(s.coins[seat]) - 1 << 11
    )
    mark_set(s, view, SEAT_FACTS, row * FACTS_A_SEAT, facts, FACTS_A_SEAT)
    mark_set(s, view, FIELDS, row * CELLS, shielded(s, seat), CELLS)
    mark(s, view, PIECES, row, pieces(s, seat))
    mark(s, view, COINS, row, s.coins[seat])
    planes = s.offsets[SNOWMEN] + row * FULL_HEIGHT * CELLS
    for slot in range(SLOTS):
        snowman = s.snowmen[seat, slot]
        view[np.uint64(planes + max(snowman - CELLS, 0))] += snowman != GONE


@rule
def observe_reach(s: Position, me: int, view: Array, rivals: Rivals, heads: int) -> None:
    targets, free_danger, danger = rivals
    my_free, my_paid = next_reach(s, me)
    mine, theirs = s.occupied[me] & ~shielded(s, me), targets & ~barred_cells(s, me)
    open_free, open_any = mine & free_danger, mine & danger

    landing = when(s.landing != NONE, only(cell_of(s.landing)))
    planes = landing | in_slot(targets, 1) | in_slot(heads, 2) | in_slot(free_danger, 3)
    mark_set(s, view, CELL_FACTS, 0, planes, FOUR_PLANES)
    mark_set(s, view, CELL_FACTS, FOUR_PLANES, danger | in_slot(my_free, 1), TWO_PLANES)

    exposed = (
        open_free != 0,
        count_of(open_free) > 1,
        open_any != 0,
        count_of(open_any) > 1,
        theirs & my_free != 0,
        theirs & my_paid != 0,
    )
    mark_row(s, view, EXPOSED, 0, exposed)

    for slot in range(SLOTS):
        height, reach = height_of(s.snowmen[me, slot]), of_slot(s.free_ways[me], slot)
        cell, heights = of_slot(s.spots[me], slot), (height > 0, height > 1, height > 2)
        facts = (cell & open_free != 0, cell & open_any != 0, reach & targets != 0, reach != 0)
        mark_row(s, view, SLOT_FACTS, slot, heights + facts)


@rule
def observe(s: Position, me: int, view: Array) -> None:
    rivals, heads = opposition(s, me, NONE, 0), of_opponents(s, s.heads, me)
    if me == s.player and s.phase == MOVING:
        observe_moves(s, me, view, rivals, heads)
    observe_reach(s, me, view, rivals, heads)
    mark_set(s, view, TILE_SUITS, 0, s.suit_cells, FOUR_PLANES)
    mark_set(s, view, TILE_VALUES, 0, s.value_cells, FOUR_PLANES)
    mark_set(s, view, PHASE, 0, only(s.phase) >> MOVING, 4)
    for row in range(s.num_players):
        observe_seat(s, seat_after(s, me, row), row, view)
