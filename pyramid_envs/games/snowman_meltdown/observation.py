"""What a seat sees of Snowman Meltdown: the position, itself first, and what its moves lead to.

Reach on a shuffled, wrapping board is hard for a network to work out, so it is given here, slot by
slot and move by move, in the order of the actions.
"""

import numpy as np

from pyramid_envs.core.bits import has, only, pop
from pyramid_envs.core.compiling import rule
from pyramid_envs.core.machine import count_of
from pyramid_envs.core.position import Array, Position, mark, seat_after, steps_to
from pyramid_envs.core.spec import Feature, Options
from pyramid_envs.games.snowman_meltdown.board import CELLS, WAYS, WIDTH
from pyramid_envs.games.snowman_meltdown.reach import (
    cells_without,
    free_reach,
    next_reach,
    pieces,
)
from pyramid_envs.games.snowman_meltdown.rules import (
    CLOCK_LIMIT,
    FULL_HEIGHT,
    GONE,
    MOVING,
    NONE,
    SET_UP,
    SHIELDING,
    SLOTS,
    STARTING_COINS,
    affordable_ways,
    barred_cells,
    cell_of,
    destination,
    height_of,
    is_distinct,
    is_free,
    opposing_cells,
    slot_of,
    snowman_at,
    suit_of,
)

TILE_SUITS, TILE_VALUES, SNOWMEN, SUIT, PIECES, COINS, HAS_COINS, CLOCK = range(8)
TURN, PHASE, HELD_UP, EXPOSED, SLOT_FACTS, SHELTERS, MOVE_FACTS = range(8, 15)
FACTS_A_SLOT = 9
MOVE_FACT_HIGHS = (1, 1, 1, 1, 1, 1, 1, 1, 1, 4, 4, 12)
FACTS_A_MOVE = len(MOVE_FACT_HIGHS)


def features(options: Options) -> list[Feature]:
    n = options["num_players"]
    board = (WIDTH, WIDTH)
    return [
        Feature("tile_suits", (4, *board), 1, "Tiles by suit, rank and file."),
        Feature("tile_values", (4, *board), 1, "Tiles by value (0, 1, 2, 5), rank and file."),
        Feature("snowmen", (n, FULL_HEIGHT, *board), SLOTS, "How many, by seat, height and cell."),
        Feature("suit", (n, 4), 1, "Each seat's suit."),
        Feature("pieces", (n,), SLOTS * FULL_HEIGHT, "Each seat's heights, added up."),
        Feature("coins", (n,), STARTING_COINS * n, "Each seat's coins."),
        Feature("has_coins", (n, 4), 1, "Whether a seat has at least 1, 2, 3, 4 coins."),
        Feature("clock", (n, CLOCK_LIMIT), 1, "Whether a seat's clock has reached 1, 2, 3."),
        Feature("turn", (n,), 1, "Whose turn it is."),
        Feature("phase", (4,), 1, "Move or melt; attack or holdup; pay or refuse; field or end."),
        Feature("held_up", (n, FULL_HEIGHT), 1, "The snowman held up, by seat and height."),
        Feature("exposed", (n, 2), 1, "Whether a seat is open to a free strike, and to any."),
        Feature(
            "slots",
            (n, SLOTS, FACTS_A_SLOT),
            1,
            "By seat and slot: at least 1, 2, 3 high; under its own field; on the cell of the "
            "strike; open to a free strike; open to any; has a free way to an opponent; trapped.",
        ),
        Feature(
            "shelters",
            (SLOTS, 2),
            1,
            "For each of my `field` actions: it stops the last free strike; the last of any kind.",
        ),
        Feature(
            "moves",
            (SLOTS, WAYS, FACTS_A_MOVE),
            MOVE_FACT_HIGHS,
            "For each of my legal `move` actions: it is free; lands on an opponent; on one of "
            "height 1; on a snowman of mine; in an opponent's free reach; leaves me open to no "
            "free strike; to no strike at all; only to free strikes that I can return for free; "
            "gives this snowman a free way to an opponent; how many free ways lead on; how "
            "many opposing cells I then reach for free (up to 4); how many cells in all.",
        ),
    ]


@rule
def mark_row(s: Position, view: Array, feature: int, row: int, facts: tuple[int, ...]) -> None:
    start = np.uint64(s.offsets[feature] + row * len(facts))
    for i in range(len(facts)):
        view[start + np.uint64(i)] = facts[i]


@rule
def opposition(s: Position, me: int, struck: int) -> tuple[int, int, int]:
    """The opponents' cells, free reach and whole reach, less one head melted on `struck`."""
    all_cells = all_free = all_paid = 0
    for seat in range(s.num_players):
        if seat != me:
            cells = np.int64(s.occupied[seat])
            head = NONE if struck == NONE else slot_of(s, seat, snowman_at(struck, 1))
            if head != NONE:
                cells, struck = cells_without(s, seat, head), NONE
            free, paid = next_reach(s, seat, cells)
            all_cells, all_free, all_paid = all_cells | cells, all_free | free, all_paid | paid
    return all_cells, all_free, all_paid


@rule
def opposing_heads(s: Position, me: int) -> int:
    """The cells with an opposing snowman of height 1."""
    cells = 0
    for seat in range(s.num_players):
        for slot in range(SLOTS):
            snowman = s.snowmen[seat, slot]
            cells |= ((seat != me) & (height_of(snowman) == 1)) << cell_of(snowman)
    return cells


@rule
def observe_moves(s: Position, me: int, view: Array, rivals: tuple[int, int, int]) -> None:
    barred, heads = barred_cells(s, me), opposing_heads(s, me)
    for slot in range(SLOTS):
        if not is_distinct(s, me, slot):
            continue
        cell = cell_of(s.snowmen[me, slot])
        others = cells_without(s, me, slot)
        others_reach = next_reach(s, me, others)[0]
        ways = affordable_ways(s, me, cell)
        while ways:
            way, ways = pop(ways)
            to = np.int64(destination(s, cell, way))
            if has(barred, to):
                continue
            targets, free_danger, danger = opposition(s, me, to) if has(heads, to) else rivals
            mine, onward = others | only(to), free_reach(s, me, to)
            hits = has(rivals[0], to)
            reach = others_reach | onward if hits or s.clock[me] + 1 < CLOCK_LIMIT else 0
            facts = (
                int(is_free(s, me, cell, way)),
                int(hits),
                int(has(heads, to)),
                int(has(others, to)),
                int(has(free_danger, to)),
                int(mine & free_danger == 0),
                int(mine & danger == 0),
                int(mine & free_danger & ~reach == 0),
                int(onward & targets != 0),
                count_of(onward),
                min(count_of(reach & targets), 4),
                count_of(reach),
            )
            mark_row(s, view, MOVE_FACTS, slot * WAYS + way, facts)


@rule
def observe_seat(s: Position, seat: int, row: int, view: Array, exposed: tuple[int, int]) -> None:
    coins, clock = s.coins[seat], s.clock[seat]
    mark(s, view, SUIT, row * 4 + s.suit[seat], 1)
    mark(s, view, PIECES, row, pieces(s, seat))
    mark(s, view, COINS, row, coins)
    mark_row(s, view, HAS_COINS, row, (coins > 0, coins > 1, coins > 2, coins > 3))
    mark_row(s, view, CLOCK, row, (clock > 0, clock > 1, clock > 2))
    mark_row(s, view, EXPOSED, row, (exposed[0] != 0, exposed[1] != 0))
    if seat == s.victim:
        mark(s, view, HELD_UP, row * FULL_HEIGHT + s.victim_height - 1, 1)
    targets = opposing_cells(s, seat)
    for slot in range(SLOTS):
        snowman = s.snowmen[seat, slot]
        if snowman == GONE:
            break
        cell, height = cell_of(snowman), height_of(snowman)
        view[np.uint64(s.offsets[SNOWMEN] + (row * FULL_HEIGHT + height - 1) * CELLS + cell)] += 1
        reach = free_reach(s, seat, cell)
        facts = (
            True,
            height > 1,
            height > 2,
            cell == s.field[seat],
            cell == s.landing,
            has(exposed[0], cell),
            has(exposed[1], cell),
            reach & targets != 0,
            reach == 0,
        )
        mark_row(s, view, SLOT_FACTS, row * SLOTS + slot, facts)


@rule
def observe_shelters(s: Position, me: int, view: Array, exposed: tuple[int, int]) -> None:
    for slot in range(SLOTS):
        if s.snowmen[me, slot] != GONE:
            cell = only(cell_of(s.snowmen[me, slot]))
            mark_row(s, view, SHELTERS, slot, (exposed[0] == cell, exposed[1] == cell))


@rule
def observe(s: Position, me: int, view: Array) -> None:
    for cell in range(s.laid):
        tile = s.tile[cell]
        mark(s, view, TILE_SUITS, suit_of(tile) * CELLS + cell, 1)
        mark(s, view, TILE_VALUES, (tile & 3) * CELLS + cell, 1)
    mark(s, view, TURN, steps_to(s, me, s.turn), 1)
    if s.phase != SET_UP:
        mark(s, view, PHASE, s.phase - MOVING, 1)
    for row in range(s.num_players):
        seat = seat_after(s, me, row)
        rivals = opposition(s, seat, np.int64(NONE))
        cells = np.int64(s.occupied[seat]) & ~(0 if s.field[seat] == NONE else only(s.field[seat]))
        exposed = cells & rivals[1], cells & rivals[2]
        observe_seat(s, seat, row, view, exposed)
        if seat == me == s.player and s.phase == MOVING:
            observe_moves(s, me, view, rivals)
        elif seat == me == s.player and s.phase == SHIELDING:
            observe_shelters(s, me, view, exposed)
