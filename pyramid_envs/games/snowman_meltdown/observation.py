"""What a seat sees of Snowman Meltdown: the position, itself first, and what its moves lead to.

Reach on a shuffled, wrapping board is hard for a network to work out, so it is given here, slot by
slot and move by move, in the order of the actions.
"""

import numpy as np

from pyramid_envs.core.bits import has, only, pop
from pyramid_envs.core.compiling import rule
from pyramid_envs.core.machine import copy_of, count_of
from pyramid_envs.core.position import Array, Position, mark, seat_after, steps_to
from pyramid_envs.core.spec import Feature, Options
from pyramid_envs.games.snowman_meltdown.board import CELLS, WAYS, WIDTH
from pyramid_envs.games.snowman_meltdown.reach import next_reach, pieces
from pyramid_envs.games.snowman_meltdown.rules import (
    CLOCK_LIMIT,
    FULL_HEIGHT,
    GONE,
    MOVING,
    SEATS,
    SET_UP,
    SHIELDING,
    SLOTS,
    STARTING_COINS,
    affordable_moves,
    barred_cells,
    cell_of,
    footprint,
    height_of,
    is_free,
    of_opponents,
    replace,
    route,
    shielded,
    slot_of,
    snowman_at,
    when,
    wide,
)

TILES, SNOWMEN, SUIT, PIECES, COINS, HAS_COINS, CLOCK, TURN = range(8)
PHASE, HELD_UP, EXPOSED, SLOT_FACTS, SHELTERS, MOVE_FACTS = range(8, 14)

# By tile, its suit and its value, one-hot, as the eight bytes of one number.
TILE_FACTS = np.array([1 << 8 * (tile // 4) | 1 << 8 * (4 + tile % 4) for tile in range(CELLS)])
FACTS_A_SLOT = 9
MOVE_FACT_HIGHS = (1, 1, 1, 1, 1, 1, 1, 1, 1, 4, 4, 12)
FACTS_A_MOVE = len(MOVE_FACT_HIGHS)


def features(options: Options) -> list[Feature]:
    n = options["num_players"]
    board = (WIDTH, WIDTH)
    return [
        Feature("tiles", (*board, 8), 1, "By rank and file: the suit, then the value, one-hot."),
        Feature("snowmen", (*board, n, FULL_HEIGHT), SLOTS, "How many, by cell, seat and height."),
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
def mark_row(view: Array, start: int, row: int, facts: tuple[int, ...]) -> None:
    """Fill a row of the feature at `start`, which loops look up only once, for speed."""
    for i in range(len(facts)):
        view[np.uint64(start + row * len(facts) + i)] = facts[i]


@rule
def opposition(s: Position, me: int) -> tuple[int, int, int]:
    """The cells that my opponents hold, reach for free, and reach at all."""
    all_free = all_paid = 0
    for seat in range(SEATS):
        free, paid = next_reach(s, seat)
        all_free |= when(seat != me, free)
        all_paid |= when(seat != me, paid)
    return of_opponents(s.occupied, me), all_free, all_paid


@rule
def opposition_after_strike(s: Position, me: int, cell: int) -> tuple[int, int, int]:
    """What is left when an opposing snowman of height 1 on `cell` has melted away."""
    victim = seat_after(s, me, 1)
    while not has(s.heads[victim], cell):
        victim = seat_after(s, victim, 1)
    after = copy_of(s)
    replace(after, victim, slot_of(s, victim, snowman_at(cell, 1)), wide(GONE))
    return opposition(after, me)


@rule
def cover(s: Position, me: int) -> tuple[int, int, int, int]:
    """The cells that I hold, hold twice over, reach for free, and reach twice over."""
    held = held_twice = reached = reached_twice = 0
    for slot in range(SLOTS):
        snowman = s.snowmen[me, slot]
        cell, reach = footprint(snowman), when(snowman != GONE, s.free_reach[me, cell_of(snowman)])
        held, held_twice = held | cell, held_twice | held & cell
        reached, reached_twice = reached | reach, reached_twice | reached & reach
    return held, held_twice, reached, reached_twice


@rule
def observe_moves(s: Position, me: int, view: Array, rivals: tuple[int, int, int]) -> None:
    held, held_twice, reached, reached_twice = cover(s, me)
    barred, heads = barred_cells(s, me), of_opponents(s.heads, me)
    in_time = s.clock[me] + 1 < CLOCK_LIMIT
    start, actions = s.offsets[MOVE_FACTS], affordable_moves(s, me)
    while actions:
        action, actions = pop(actions)
        _, cell, to = route(s, me, action)
        if not has(barred, to):
            left = opposition_after_strike(s, me, to) if has(heads, to) else rivals
            targets, free_danger, danger = left
            others, hits = held & ~only(cell) | held_twice, has(rivals[0], to)
            reached_by_others = reached & ~wide(s.free_reach[me, cell]) | reached_twice
            mine, onward = others | only(to), wide(s.free_reach[me, to])
            reach = when(hits | in_time, reached_by_others | onward)
            facts = (
                int(is_free(s, me, cell, to)),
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
            mark_row(view, start, action, facts)


@rule
def observe_seat(s: Position, seat: int, row: int, view: Array, exposed: tuple[int, int]) -> None:
    coins, clock = s.coins[seat], s.clock[seat]
    mark(s, view, SUIT, row * 4 + s.suit[seat], 1)
    mark(s, view, PIECES, row, pieces(s, seat))
    mark(s, view, COINS, row, coins)
    mark_row(view, s.offsets[HAS_COINS], row, (coins > 0, coins > 1, coins > 2, coins > 3))
    mark_row(view, s.offsets[CLOCK], row, (clock > 0, clock > 1, clock > 2))
    mark_row(view, s.offsets[EXPOSED], row, (exposed[0] != 0, exposed[1] != 0))
    if seat == s.victim:
        mark(s, view, HELD_UP, row * FULL_HEIGHT + s.victim_height - 1, 1)
    start, targets = s.offsets[SLOT_FACTS], of_opponents(s.occupied, seat)
    counts, stride = s.offsets[SNOWMEN] + row * FULL_HEIGHT, s.num_players * FULL_HEIGHT
    for slot in range(SLOTS):
        snowman = s.snowmen[seat, slot]
        if snowman == GONE:
            break
        cell, height = cell_of(snowman), height_of(snowman)
        view[np.uint64(counts + cell * stride + height - 1)] += 1
        reach = s.free_reach[seat, cell]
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
        mark_row(view, start, row * SLOTS + slot, facts)


@rule
def observe_shelters(s: Position, me: int, view: Array, exposed: tuple[int, int]) -> None:
    for slot in range(SLOTS):
        cell = footprint(s.snowmen[me, slot])
        if cell:
            mark_row(view, s.offsets[SHELTERS], slot, (exposed[0] == cell, exposed[1] == cell))


@rule
def observe_tiles(s: Position, view: Array) -> None:
    start = s.offsets[TILES]
    for cell in range(s.laid):
        facts = TILE_FACTS[np.uint8(s.tile[cell])]
        for i in range(8):
            view[np.uint64(start + cell * 8 + i)] = facts >> 8 * i & 255


@rule
def observe(s: Position, me: int, view: Array) -> None:
    observe_tiles(s, view)
    mark(s, view, TURN, steps_to(s, me, s.turn), 1)
    if s.phase != SET_UP:
        mark(s, view, PHASE, s.phase - MOVING, 1)
    for row in range(s.num_players):
        seat = seat_after(s, me, row)
        rivals = opposition(s, seat)
        cells = s.occupied[seat] & ~shielded(s, seat)
        exposed = cells & rivals[1], cells & rivals[2]
        observe_seat(s, seat, row, view, exposed)
        if seat == me == s.player and s.phase == MOVING:
            observe_moves(s, me, view, rivals)
        elif seat == me == s.player and s.phase == SHIELDING:
            observe_shelters(s, me, view, exposed)
