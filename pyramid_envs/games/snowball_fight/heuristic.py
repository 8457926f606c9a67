"""Snowball Fight! by rule of thumb: end the turn with a rich hand, and leave little for the next seat.

That one measure makes the bot send trees, wait for full captures, and keep its colours varied.
"""

import numpy as np

from pyramid_envs.core.bits import has
from pyramid_envs.core.compiling import rule
from pyramid_envs.core.machine import copy_of, count_of, lowest
from pyramid_envs.core.position import Array, Position, is_in, next_seat_in
from pyramid_envs.games.snowball_fight.pieces import (
    CAPTAIN,
    COLOURS,
    FOES,
    GENERAL,
    HALF,
    INFANTRY,
    NONE,
    PILES,
    SIZES,
    TAKE,
    TOPPED_BY,
    pyramid_of,
)
from pyramid_envs.games.snowball_fight.prospects import full_capture, tally_melee
from pyramid_envs.games.snowball_fight.rules import (
    apply_action,
    colours_held,
    open_trees,
    prey,
    trees_in_hand,
)

WORTH = np.array([1.0, 3.0, 10.0])  # of a pyramid in hand, by size
VARIETY = np.array([0.2, 0.5, 1.0])  # more for the first of each colour
NEXT_SHARE = 0.7  # how much of its best turn counts for the seat that moves next
LATER_SHARE = 0.2  # and for the others
LOST = -1000.0


def _trees_over_captains(colours: int) -> list[int]:
    fits = np.array([len(pile) == SIZES and has(colours, pile[1] - COLOURS) for pile in PILES])
    return [sum(1 << int(i) for i in np.flatnonzero(half)) for half in np.split(fits, [HALF])]


OVER_CAPTAIN = np.array([_trees_over_captains(colours) for colours in range(32)])


@rule
def greedy_pick(s: Position) -> int:
    """Captains first, then the infantry that cover captains, then anything."""
    foes = FOES[s.sent]
    low, high = prey(s, 0), prey(s, 1)
    for table in (TOPPED_BY[CAPTAIN, foes], OVER_CAPTAIN[foes]):
        if low & table[0] or high & table[1]:
            low, high = low & table[0], high & table[1]
            break
    return lowest(low) if low else HALF + lowest(high)


@rule
def finish_turn(s: Position) -> None:
    while s.sent != NONE:
        apply_action(s, TAKE + greedy_pick(s))


@rule
def hand_worth(s: Position, seat: int) -> float:
    total = 0.0
    for size in range(SIZES):
        count = 0
        for colour in range(COLOURS):
            count += s.hand[seat, pyramid_of(size, colour)]
        total += WORTH[size] * count + VARIETY[size] * count_of(colours_held(s, seat, size))
    return total


@rule
def best_turn(s: Position, seat: int, tally: int) -> float:
    """The most that the seat could add to its hand's worth, were it to move now."""
    best = -WORTH[GENERAL]
    if trees_in_hand(s, seat) & open_trees(s):
        best = WORTH[GENERAL] - WORTH[CAPTAIN] - WORTH[INFANTRY]
    for size in range(SIZES):
        for colour in range(COLOURS):
            if has(s.held[seat], pyramid_of(size, colour)):
                infantry, captains = full_capture(tally, size, colour)
                gain = infantry * WORTH[INFANTRY] + captains * WORTH[CAPTAIN] - WORTH[size]
                best = max(best, gain)
    return best


@rule
def worth(s: Position, seat: int, tally: int) -> float:
    if not is_in(s, seat):
        return LOST
    share = NEXT_SHARE if seat == s.turn else LATER_SHARE
    return hand_worth(s, seat) + share * best_turn(s, seat, tally)


@rule
def rate_actions(s: Position, legal: Array, count: int, ratings: Array) -> None:
    me = np.int64(s.turn)
    rival = next_seat_in(s, me)
    for i in range(count):
        after = copy_of(s)
        apply_action(after, np.int64(legal[i]))
        finish_turn(after)
        tally = tally_melee(after)
        ratings[i] = worth(after, me, tally) - worth(after, rival, tally)


@rule
def standing(s: Position, seat: int) -> float:
    after = copy_of(s)
    finish_turn(after)
    return 0.03 * worth(after, seat, tally_melee(after))
