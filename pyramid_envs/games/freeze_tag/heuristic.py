"""Freeze Tag by rule of thumb: shorten your own race and lengthen everyone else's.

That one measure makes the bot advance, freeze the pieces that matter, and drop captives far back.
"""

import numpy as np

from pyramid_envs.kit import Array, copy_of, pop, rule, scratch

from .board import SEEN, WIDTH
from .rules import NONE, PIECES_TO_WIN, Position, apply_action, owner, piece_of

STEPS_LEFT = WIDTH - SEEN // WIDTH  # [side, cell], the step off the board included
FROZEN_COST = 2.0  # steps that a piece under an opponent is expected to lose
RESERVE_WEIGHT = 0.25  # how much the pieces behind the leaders count
WON = 1000.0


@rule
def race_length(s: Position, seat: int) -> float:
    """The steps that the seat's best pieces still need, and a little for the others."""
    steps = scratch(np.float64, 6)
    count = 0
    steps_left = STEPS_LEFT[s.side[seat]]
    for size in range(3):
        cells = s.uncovered[piece_of(seat, size)]
        while cells:
            cell, cells = pop(cells)
            steps[count] = steps_left[cell]
            count += 1
    cells = s.stacks
    while cells:
        cell, cells = pop(cells)
        if owner(s.frozen[cell]) == seat:
            steps[count] = steps_left[cell] + (0.0 if owner(s.top[cell]) == seat else FROZEN_COST)
            count += 1
    if s.lifted != NONE and owner(s.lifted) == seat:
        steps[count] = 1 if seat == s.turn else WIDTH  # the mover will drop it where it suits
        count += 1

    length = 0.0
    for i in range(count):
        ahead = 0
        for j in range(count):
            ahead += (steps[j] < steps[i]) | ((steps[j] == steps[i]) & (j < i))
        length += steps[i] * (1.0 if ahead + s.escaped[seat] < PIECES_TO_WIN else RESERVE_WEIGHT)
    return length


@rule
def rate_actions(s: Position, legal: Array, count: int, ratings: Array) -> None:
    for i in range(count):
        after = copy_of(s)
        apply_action(after, legal[i])
        nearest_rival = WON
        for seat in range(s.num_players):
            if seat != s.turn:
                nearest_rival = min(nearest_rival, race_length(after, seat))
        lead = nearest_rival - race_length(after, s.turn)
        ratings[i] = WON if after.winner == s.turn else lead


@rule
def standing(s: Position, seat: int) -> float:
    return -0.3 * race_length(s, seat)
