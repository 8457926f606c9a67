"""Snowman Meltdown by rule of thumb: strike when it is cheap, and end the turn out of reach.

Everything is valued in pieces. The bot looks no further than the end of its own strike.
"""

import numpy as np

from pyramid_envs.core.compiling import rule
from pyramid_envs.core.machine import copy_of, count_of
from pyramid_envs.core.position import Array, Position, is_in, next_seat_in
from pyramid_envs.games.snowman_meltdown.reach import next_reach, pieces
from pyramid_envs.games.snowman_meltdown.rules import (
    ANSWERING,
    MOVING,
    REFUSE,
    STRIKING,
    apply_action,
    barred_cells,
    settle,
)

COIN = 0.7
SNOWMAN = 0.3
MOBILITY = 0.05
TICK = 0.15
NEXT_FREE = 0.8
NEXT_PAID = 0.3
LATER_FREE = 0.3
LATER_PAID = 0.1
FORK = 0.1
LAST_PIECE = 3.0
HOLDUP = 0.01
OUT = -100.0


@rule
def exposure(s: Position, seat: int, rival: int, moves_next: bool) -> float:
    """What `seat` stands to lose to the rival's next move."""
    free, paid = next_reach(s, rival, np.int64(s.occupied[rival]))
    cells = np.int64(s.occupied[seat])
    if moves_next:
        cells &= ~barred_cells(s, rival)
        if cells & paid and pieces(s, seat) == 1:
            return LAST_PIECE
        return NEXT_FREE if cells & free else NEXT_PAID if cells & paid else 0.0
    if cells & free:
        return LATER_FREE + FORK * (count_of(cells & free) - 1)
    return LATER_PAID if cells & paid else 0.0


@rule
def worth(s: Position, seat: int) -> float:
    total = pieces(s, seat) + COIN * s.coins[seat] - TICK * s.clock[seat] ** 2
    next_mover = s.turn if s.phase <= MOVING else next_seat_in(s, s.turn)
    for rival in range(s.num_players):
        if rival != seat:
            total -= exposure(s, seat, rival, rival == next_mover)
    return total


@rule
def lead(s: Position, me: int) -> float:
    if not is_in(s, me):
        return OUT
    total = 0.0
    for seat in range(s.num_players):
        if seat != me:
            total += worth(s, seat) if is_in(s, seat) else OUT
    return worth(s, me) - total / (s.num_players - 1)


@rule
def rate_actions(s: Position, legal: Array, count: int, ratings: Array) -> None:
    for i in range(count):
        after = copy_of(s)
        apply_action(after, np.int64(legal[i]))
        ratings[i] = lead(after, np.int64(s.player)) + (after.phase == STRIKING)
        if after.phase == ANSWERING and s.phase == STRIKING:
            settle(after, REFUSE)
            ratings[i] = lead(after, np.int64(s.player)) + HOLDUP


@rule
def standing(s: Position, seat: int) -> float:
    return 0.6 * worth(s, seat)
