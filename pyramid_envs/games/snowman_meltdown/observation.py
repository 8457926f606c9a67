"""What a seat sees of Snowman Meltdown: the position, itself first, and what its moves lead to.

Reach on a shuffled, wrapping board is hard for a network to work out, so it is given here, cell by
cell and move by move, in the order of the actions.
"""

from collections.abc import Iterator

from pyramid_envs.kit import Array, Feature, Options, rule, seat_after
from pyramid_envs.kit.machine import count_of
from pyramid_envs.kit.marks import mark, mark_row, mark_set
from pyramid_envs.kit.sets import only, when

from .board import CELLS, WIDTH
from .by_slot import SLOTS, in_slot, of_slot
from .forecast import (
    FACTS_A_MOVE,
    MOST_THREATS,
    MOVE_FACT_HIGHS,
    Rivals,
    forecast,
    next_reach,
    opposition,
)
from .position import (
    FULL_HEIGHT,
    GONE,
    MOVING,
    NONE,
    STARTING_COINS,
    Position,
    height_of,
    of_opponents,
    pieces,
    set_at,
)
from .rules import barred_cells, shielded

TILE_SUITS, TILE_VALUES, SNOWMEN, FIELDS, PIECES, COINS, SEAT_FACTS = range(7)
PHASE, EXPOSED, CELL_FACTS, SLOT_FACTS, MOVE_FACTS = range(7, 12)

TWO_PLANES, FOUR_PLANES = 2 * CELLS, 4 * CELLS
FACTS_A_SEAT = 16
FACTS_A_SLOT = 7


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
            (SLOTS, *board, FACTS_A_MOVE),
            MOVE_FACT_HIGHS,
            "For each of my legal `move` actions: it is free; leaves me open to no free strike; "
            "to no strike at all; only to free strikes that I can return for free; how many "
            f"opposing cells I then reach for free (up to {MOST_THREATS}); how many cells in all.",
        ),
    ]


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
    mark(s, view, FIELDS, row * CELLS + max(s.field[seat], 0), s.field[seat] != NONE)
    mark(s, view, PIECES, row, pieces(s, seat))
    mark(s, view, COINS, row, s.coins[seat])
    for slot in range(SLOTS):
        snowman = s.snowmen[seat, slot]
        place = s.offsets[SNOWMEN] + row * FULL_HEIGHT * CELLS + snowman - CELLS
        view[place] += snowman != GONE  # an empty slot adds nothing, to an entry just before these


@rule
def observe_reach(s: Position, me: int, view: Array, rivals: Rivals, heads: int) -> None:
    targets, free_danger, danger = rivals
    my_free, my_paid = next_reach(s, me)
    mine, theirs = s.occupied[me] & ~shielded(s, me), targets & ~barred_cells(s, me)
    open_free, open_any = mine & free_danger, mine & danger

    planes = set_at(s.landing) | in_slot(targets, 1) | in_slot(heads, 2) | in_slot(free_danger, 3)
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
        forecast(s, me, rivals, heads, view, MOVE_FACTS)
    observe_reach(s, me, view, rivals, heads)
    mark_set(s, view, TILE_SUITS, 0, s.suit_cells, FOUR_PLANES)
    mark_set(s, view, TILE_VALUES, 0, s.value_cells, FOUR_PLANES)
    mark_set(s, view, PHASE, 0, only(s.phase) >> MOVING, 4)
    for row in range(s.num_players):
        observe_seat(s, seat_after(s, me, row), row, view)


def action_facts(entries: dict[str, Array]) -> Iterator[dict[str, Array]]:
    """Which entries of an observation are about which action: see `nn.policy.action_facts`."""
    for slot in range(SLOTS):
        for cell in range(CELLS):
            rank, file = divmod(cell, WIDTH)
            yield {
                "move": entries["moves"][slot, rank, file],
                "mover": entries["slots"][slot],
                **{n: entries[n][..., rank, file] for n in ("cells", "snowmen", "tile_values")},
            }
    for action in ("melt", "field"):
        for slot in range(SLOTS):
            yield {action: entries["slots"][slot]}
