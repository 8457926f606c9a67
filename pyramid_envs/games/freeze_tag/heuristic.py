"""Freeze Tag by rule of thumb: shorten your own race and lengthen everyone else's.

That one measure makes the bot advance, freeze the pieces that matter, and drop captives far back.
"""

from pyramid_envs.kit import Array, rule
from pyramid_envs.kit.machine import copy_of
from pyramid_envs.kit.sets import pop

from .board import SEEN, WIDTH
from .rules import NONE, PIECES_TO_WIN, Position, apply_action, owner, piece_of

STEPS_LEFT = WIDTH - SEEN // WIDTH  # [side, cell], the step off the board included
FROZEN_COST = 2  # steps that a piece under an opponent is expected to lose
RESERVE_WEIGHT = 0.25  # how much the pieces behind the leaders count
WON = 1000.0
FAR = 2 * WIDTH

Race = tuple[int, int, int, int]  # the steps that all pieces need, and then the three best


@rule
def cells_of(s: Position, seat: int) -> int:
    """Where it is on top."""
    first = piece_of(seat, 0)
    return s.uncovered[first] | s.uncovered[first + 1] | s.uncovered[first + 2]


@rule
def entered(race: Race, steps: int) -> Race:
    total, first, second, third = race
    return (
        total + steps,
        min(first, steps),
        min(second, max(first, steps)),
        min(third, max(second, steps)),
    )


@rule
def race_length(s: Position, seat: int) -> float:
    """The steps that the seat's best pieces still need, and a little for the others."""
    race, steps_left = (0, FAR, FAR, FAR), STEPS_LEFT[s.side[seat]]
    cells = cells_of(s, seat)
    while cells:
        cell, cells = pop(cells)
        race = entered(race, steps_left[cell])
    cells = s.stacks
    while cells:
        cell, cells = pop(cells)
        if owner(s.frozen[cell]) == seat:
            race = entered(race, steps_left[cell] + FROZEN_COST * (owner(s.top[cell]) != seat))
    if s.lifted != NONE and owner(s.lifted) == seat:
        race = entered(race, 1 if seat == s.turn else WIDTH)  # the mover drops it where it suits
    total, first, second, third = race
    needed = PIECES_TO_WIN - s.escaped[seat]
    leaders = first * (needed > 0) + second * (needed > 1) + third * (needed > 2)
    return leaders + RESERVE_WEIGHT * (total - leaders)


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
