"""The solver's compiled loops, which play every move with the game's own rules.

`table[seat, mine, theirs]` is the winning chance of a seat about to roll, by the numbers of the two
layouts. On a board that looks the same from both seats, one plane of the table serves both.
"""

import math

import numpy as np

from pyramid_envs.kit import CHANCE, Array, entry, rule
from pyramid_envs.kit.machine import copy_of, scratch

from . import rules
from .rules import BELLY, BOTTOM, FACES, HEAD, MOST_MOVES, PARTS, Position

TOLERANCE = 1e-12
ROLLS = 2 * FACES  # of both seats


@rule
def layout_number(s: Position, seat: int, numbers: Array) -> int:
    return numbers[s.progress[seat, BOTTOM], s.progress[seat, BELLY], s.progress[seat, HEAD]]


@rule
def layout_after(s: Position, action: int, numbers: Array) -> int:
    after = copy_of(s)
    rules.apply_action(after, action)
    return layout_number(after, s.turn, numbers)


@rule
def plane_of(seat: int, table: Array) -> int:
    return min(seat, len(table) - 1)


@rule
def chance_after_moving(seat: int, mine: int, theirs: int, table: Array) -> float:
    return 1.0 - table[plane_of(1 - seat, table), theirs, mine]


@rule
def prospects(
    s: Position, seat: int, face: int, numbers: Array, table: Array
) -> tuple[float, bool]:
    """For one roll: the best that a move forward gives, and whether the seat can stay as it is."""
    rolled = copy_of(s)
    rolled.turn = seat
    rules.apply_chance(rolled, face)
    best, can_stay = -math.inf, rolled.player == CHANCE
    mine, theirs = layout_number(s, seat, numbers), layout_number(s, 1 - seat, numbers)
    legal = scratch(np.int16, MOST_MOVES)
    for i in range(rules.legal_actions(rolled, legal)):
        reached = layout_after(rolled, legal[i], numbers)
        if reached == mine:
            can_stay = True
        else:
            best = max(best, chance_after_moving(seat, reached, theirs, table))
    return best, can_stay


@rule
def mean_over_rolls(seat: int, best: Array, can_stay: Array, staying: float) -> float:
    total = 0.0
    for roll in range(seat * FACES, (seat + 1) * FACES):
        total += max(best[roll], staying) if can_stay[roll] else best[roll]
    return total / FACES


@rule
def solve_position(s: Position, numbers: Array, table: Array) -> tuple[float, float]:
    """Each seat's winning chance if it is to roll, once every later position is solved.

    The two depend on each other through passes and moves that end where they began. Starting
    them at one half makes a game that never ends count as a draw.
    """
    best, can_stay = scratch(np.float64, ROLLS), scratch(np.int8, ROLLS)
    for roll in range(ROLLS):
        best[roll], can_stay[roll] = prospects(s, roll // FACES, roll % FACES, numbers, table)
    second, change = 0.5, 1.0
    while change > TOLERANCE:
        first = mean_over_rolls(0, best, can_stay, 1.0 - second)
        before, second = second, mean_over_rolls(1, best, can_stay, 1.0 - first)
        change = abs(second - before)
    return first, second


@rule
def try_to_place(s: Position, seat: int, layout: Array) -> bool:
    for part in range(PARTS):
        if rules.has_opponent(s, seat, layout[part]):
            return False
    rules.place(s, seat, (layout[BOTTOM], layout[BELLY], layout[HEAD]))
    return True


@entry
def solve_layout(start: Array, first: int, layouts: Array, numbers: Array, table: Array) -> None:
    """Solve the positions with this layout of the first seat; its later layouts must be done.

    The last layout is a finished snowman, against which the table's zeros are already right.
    """
    s = copy_of(start[0])
    try_to_place(s, 0, layouts[first])
    least = first if len(table) == 1 else 0  # the others are mirror images of positions to come
    for second in range(len(layouts) - 2, least - 1, -1):
        if try_to_place(s, 1, layouts[second]):
            chances = solve_position(s, numbers, table)
            table[0, first, second], table[plane_of(1, table), second, first] = chances


@entry
def value_actions(positions: Array, numbers: Array, table: Array, out: Array) -> None:
    legal = scratch(np.int16, MOST_MOVES)
    for row, s in enumerate(positions):
        theirs = layout_number(s, 1 - s.turn, numbers)
        for action in legal[: rules.legal_actions(s, legal)]:
            reached = layout_after(s, action, numbers)
            out[row, action] = chance_after_moving(s.turn, reached, theirs, table)
