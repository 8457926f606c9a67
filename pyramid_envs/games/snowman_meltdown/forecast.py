"""Who can land where, and for the observation, what each `move` would lead to.

For a slot that can move, every cell is worked out, legal or not, and in 16 bits. The compiler can
then do them all at once with vector instructions, which is quicker than visiting the legal ones.
"""

from typing import Any

import numpy as np

from pyramid_envs.kit import Array, rule, seat_after
from pyramid_envs.kit.machine import count_of, lowest, scratch
from pyramid_envs.kit.marks import mark_pairs
from pyramid_envs.kit.sets import has, only, pop, when
from pyramid_envs.kit.vectors import fill

from .board import CELLS
from .by_slot import ALL_CELLS, in_slot, of_any_slot, of_other_slots, of_slot
from .moves import move_parts
from .position import CLOCK_LIMIT, Position, slot_of, snowman_at
from .rules import affordable_moves, free_moves, legal_moves

MOST_THREATS = 4
MOVE_FACT_HIGHS = (1, 1, 1, 1, MOST_THREATS, 12)
FACTS_A_MOVE = len(MOVE_FACT_HIGHS)
FACTS_OF_ALL_CELLS = CELLS * FACTS_A_MOVE
PAIRS_OF_ALL_CELLS = FACTS_OF_ALL_CELLS // 2

narrow: Any = np.uint16
SET_OF = np.array([only(cell) for cell in range(CELLS)], narrow)

Rivals = tuple[int, int, int]  # the cells that my opponents hold, reach for free, and reach at all


@rule
def next_reach(s: Position, seat: int) -> tuple[int, int]:
    """The cells that a seat's next move reaches for free, and those that it reaches at all.

    Force fields are left to the caller.
    """
    return of_any_slot(free_moves(s, seat)), of_any_slot(affordable_moves(s, seat))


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
def pair(first: int, second: int) -> int:
    """Two entries of an observation side by side, so that they too take 16 bits."""
    return first | second << 8


@rule
def forecast(s: Position, me: int, rivals: Rivals, heads: int, view: Array, feature: int) -> None:
    """`heads` are the cells with an opposing snowman of height 1."""
    actions = legal_moves(s, me)
    targets, free_danger = scratch(narrow, CELLS), scratch(narrow, CELLS)  # by the cell reached
    danger, rows = scratch(narrow, CELLS), scratch(narrow, PAIRS_OF_ALL_CELLS)
    fill(targets, 0, CELLS, rivals[0])
    fill(free_danger, 0, CELLS, rivals[1])
    fill(danger, 0, CELLS, rivals[2])
    struck = heads & of_any_slot(actions)
    while struck:
        to, struck = pop(struck)
        targets[to], free_danger[to], danger[to] = opposition_after_strike(s, me, to)

    held, reached = of_other_slots(s.spots[me]), of_other_slots(s.free_ways[me])
    in_time = narrow(rivals[0] | when(s.clock[me] + 1 < CLOCK_LIMIT, ALL_CELLS))  # no forced melt
    left = actions
    while left:
        slot, _ = move_parts(lowest(left))
        left &= ~in_slot(ALL_CELLS, slot)
        legal, free = narrow(of_slot(actions, slot)), narrow(of_slot(s.free_ways[me], slot))
        others, others_reach = narrow(of_slot(held, slot)), narrow(of_slot(reached, slot))
        for to in range(CELLS):
            mine, landing = others | SET_OF[to], legal & SET_OF[to]
            reach = narrow(when(landing & in_time != 0, others_reach | s.free_reach[me, to]))
            at_risk, is_legal = mine & free_danger[to], landing != 0
            safe, covered = mine & danger[to] == 0, at_risk & ~reach == 0
            threats = min(count_of(reach & targets[to]), MOST_THREATS)
            rows[3 * to] = pair(landing & free != 0, is_legal & (at_risk == 0))
            rows[3 * to + 1] = pair(is_legal & safe, is_legal & covered)
            rows[3 * to + 2] = pair(threats, count_of(reach))
        mark_pairs(s, view, feature, slot * FACTS_OF_ALL_CELLS, rows, FACTS_OF_ALL_CELLS)
