"""Snowman by rule of thumb: the rearmost part sets the pace, and each separate unit wastes turns.

A move is judged by what the mover's next roll could do from there. That is how the bot comes to
keep clear of suns, to line up a hop over an opponent, and to stay a roll away from stacking.
"""

import math

import numpy as np

from pyramid_envs.kit import Array, is_in, large_rule, rule, steps_to
from pyramid_envs.kit.machine import copy_of
from pyramid_envs.kit.sets import pop

from .rules import (
    BELLY,
    BOTTOM,
    FACES,
    FINISHING_SQUARES,
    HEAD,
    Layout,
    Position,
    finish,
    movable_units,
    place,
    progress_after,
)

# Costs in turns, by variant (basic, piggyback) and by part (bottom, belly, head). In piggyback the
# parts can share the journey, so it is mostly the head's distance that counts.
CIRCUIT_SQUARE = np.array([[0.58, 0.58, 0.58], [0.07, 0.11, 0.6]])
FINISHING_SQUARE = np.array([[0.05, 0.2, 0.1], [0.0, 0.0, 0.1]])
UNIT = np.array([0.3, 1.05])
LAST_ROLL = 2.2  # waiting for the exact number

# A lead of one turn is worth STEADINESS / sqrt(turns to go + ENDGAME_LUCK) in log-odds.
STEADINESS = np.array([1.8, 1.0])
ENDGAME_LUCK = np.array([6.0, 0.5])
RATING_OF_A_TURN = 2.0


@rule
def turns_left(s: Position, layout: Layout) -> float:
    """A rough count of the turns needed by a seat whose parts have this progress."""
    variant, ahead, turns = int(s.piggyback), finish(s), 0.0
    for part, progress in enumerate(layout):
        distance = finish(s) - progress
        at_home = min(distance, FINISHING_SQUARES)
        turns += (distance - at_home) * CIRCUIT_SQUARE[variant, part]
        turns += at_home * FINISHING_SQUARE[variant, part] + (progress < ahead) * UNIT[variant]
        ahead = progress
    return turns + LAST_ROLL * (layout[HEAD] < finish(s))


@rule
def turns_left_now(s: Position, seat: int) -> float:
    return turns_left(
        s, (s.progress[seat, BOTTOM], s.progress[seat, BELLY], s.progress[seat, HEAD])
    )


@large_rule
def turns_left_after(s: Position, seat: int, roll: int) -> float:
    """What is left once the seat has made the best of a roll."""
    units = movable_units(s, seat, roll)
    fewest = math.inf if units else turns_left_now(s, seat)
    while units:
        unit, units = pop(units)
        fewest = min(fewest, turns_left(s, progress_after(s, seat, unit, roll)))
    return fewest


@rule
def rate_actions(s: Position, legal: Array, count: int, ratings: Array) -> None:
    for i in range(count):
        after = copy_of(s)
        place(after, s.turn, progress_after(s, s.turn, legal[i], s.roll))
        turns = 0.0
        for roll in range(1, FACES + 1):
            turns += turns_left_after(after, s.turn, roll) / FACES
        ratings[i] = -RATING_OF_A_TURN * turns


@rule
def rounds_to_go(s: Position, seat: int) -> float:
    """The seat's turns left, with the roll in hand and the wait for its turn."""
    if seat == s.turn and s.roll:
        return 1.0 + turns_left_after(s, seat, s.roll)
    return turns_left_now(s, seat) + steps_to(s, s.turn, seat) / s.num_players


@rule
def standing(s: Position, seat: int) -> float:
    shortest = math.inf
    for other in range(s.num_players):
        if is_in(s, other) or other == seat:
            shortest = min(shortest, turns_left_now(s, other))
    variant = int(s.piggyback)
    worth_of_a_turn = STEADINESS[variant] / math.sqrt(shortest + ENDGAME_LUCK[variant])
    return -worth_of_a_turn * rounds_to_go(s, seat)
