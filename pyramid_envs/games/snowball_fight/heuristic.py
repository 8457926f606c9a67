"""Snowball Fight! by rule of thumb: keep a rich, varied hand, and leave the next seat little.

An action is judged by where the turn ends if it goes on to capture all that it can.
"""

from typing import NamedTuple

import numpy as np

from pyramid_envs.kit import Array, is_in, next_seat_in, rule
from pyramid_envs.kit.machine import copy_of, count_of, lowest
from pyramid_envs.kit.sets import has

from .pieces import (
    CAPTAIN,
    COLOUR_SETS,
    COLOURS,
    COPIES,
    FIRST_TREE,
    FOES,
    GENERAL,
    NONE,
    SIZES,
    TAKE,
)
from .position import HALF, TOPPED_BY, Position, colours_held, piles_showing
from .prospects import count_size, full_capture
from .rules import apply_action, prey
from .trees import open_trees, trees_in_hand


class Weights(NamedTuple):
    """What things are worth to a seat between turns. The triples go by size."""

    pyramid: tuple[float, float, float]  # each one in hand
    variety: tuple[float, float, float]  # each colour in hand
    scarcity: tuple[float, float, float]  # the root of their number: the last few matter most
    waiting_tree: float  # a tree that it could send, while another seat moves next
    # The rest count only for the seat that moves next.
    tempo: float
    tree: float
    best_profit: float  # of its best single fighter, if it has no tree to send
    general_profit: float  # of its best general
    stack: float  # each kind of stack in the melee
    loose_captain: float  # each one in the melee; this tempers the profits, which count them too


# Tuned to win against a pool of other weightings. The unit is one infantryman.
FOR_PLAY = Weights(
    pyramid=(1.0, 3.3, 4.3),
    variety=(0.5, 0.7, 0.0),
    scarcity=(3.2, 0.0, 9.5),
    waiting_tree=1.2,
    tempo=0.0,
    tree=1.6,
    best_profit=0.9,
    general_profit=0.35,
    stack=0.9,
    loose_captain=-0.6,
)
# Fitted to the results of this bot's games, with some random sends mixed in. In log-odds.
FOR_FORECAST = Weights(
    pyramid=(0.22, 0.33, 0.5),
    variety=(0.04, 0.07, 0.0),
    scarcity=(0.0, 0.0, 0.45),
    waiting_tree=0.07,
    tempo=0.05,
    tree=0.07,
    best_profit=0.05,
    general_profit=0.18,
    stack=-0.11,
    loose_captain=-0.16,
)
PRICE = (1.0, 2.5, 5.0)  # the rate of exchange by which a capture shows a profit
LOST = -100.0

ROOT = np.sqrt(np.arange(COLOURS * COPIES + 1))
# OVER_CAPTAIN[colours, half] is the set of trees whose captain has one of the colours.
OVER_CAPTAIN = np.array([piles_showing(CAPTAIN, colours, depth=1) for colours in COLOUR_SETS])


@rule
def greedy_capture(s: Position) -> int:
    """Captains first, then the infantry that cover them, then anything."""
    low, high = prey(s, 0), prey(s, 1)
    for wanted in (TOPPED_BY[CAPTAIN, FOES[s.sent]], OVER_CAPTAIN[FOES[s.sent]]):
        if low & wanted[0] or high & wanted[1]:
            low, high = low & wanted[0], high & wanted[1]
            break
    return TAKE + (lowest(low) if low else HALF + lowest(high))


@rule
def finish_turn(s: Position) -> None:
    while s.sent != NONE:
        apply_action(s, greedy_capture(s))


@rule
def hand_worth(s: Position, seat: int, weights: Weights) -> float:
    total = 0.0
    for size in range(SIZES):
        count = count_size(s.hand[seat], size)
        total += weights.pyramid[size] * count + weights.scarcity[size] * ROOT[count]
        total += weights.variety[size] * count_of(colours_held(s, seat, size))
    return total


@rule
def profit(s: Position, size: int) -> float:
    """How much better the mover's best fighter of this size does than a waiting infantryman."""
    colours, best = colours_held(s, s.turn, size), 0.0
    for colour in range(COLOURS):
        infantry, captains = full_capture(s.tally, size, colour)
        best = max(best, (infantry + captains * PRICE[CAPTAIN]) * has(colours, colour))
    return max(0.0, best + 1.0 - PRICE[size])


@rule
def move_worth(s: Position, has_tree: bool, weights: Weights) -> float:
    """What it is worth to move next."""
    by_general = profit(s, GENERAL)
    best = max(by_general, profit(s, CAPTAIN))
    stacks = count_of(s.piles[0] >> FIRST_TREE) + count_of(s.piles[1])
    return (
        weights.tempo
        + (weights.tree if has_tree else weights.best_profit * best)
        + weights.general_profit * by_general
        + weights.stack * stacks
        + weights.loose_captain * count_size(s.melee, CAPTAIN)
    )


@rule
def worth(s: Position, seat: int, weights: Weights) -> float:
    if not is_in(s, seat):
        return LOST
    has_tree = trees_in_hand(s, seat) & open_trees(s) != 0
    if seat == s.turn:
        return hand_worth(s, seat, weights) + move_worth(s, has_tree, weights)
    return hand_worth(s, seat, weights) + weights.waiting_tree * has_tree


@rule
def rate_actions(s: Position, legal: Array, count: int, ratings: Array) -> None:
    me = s.turn
    rival = next_seat_in(s, me)
    for i in range(count):
        after = copy_of(s)
        apply_action(after, legal[i])
        finish_turn(after)
        ratings[i] = worth(after, me, FOR_PLAY) - worth(after, rival, FOR_PLAY)


@rule
def standing(s: Position, seat: int) -> float:
    after = copy_of(s)
    finish_turn(after)
    return worth(after, seat, FOR_FORECAST)
