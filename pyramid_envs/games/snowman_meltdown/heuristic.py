"""Snowman Meltdown by rule of thumb: strike when it is cheap, and end the turn out of reach.

Everything is valued in pieces. The bot looks no further than the end of its own strike.
"""

import numpy as np

from pyramid_envs.kit import Array, is_in, large_rule, next_seat_in, rule
from pyramid_envs.kit.machine import copy_of, count_of, scratch

from .forecast import next_reach
from .moves import MOST_MOVES, PAY, REFUSE, strike_parts
from .position import ANSWERING, MOVING, NONE, STRIKING, Position, pieces
from .rules import apply_action, barred_cells, offer_strikes

# Weights, tuned by self-play at two players.
COIN = 1.5
MOBILITY = 0.25  # for each cell within free reach
CLOCK = 0.3  # times the square of the clock
NEXT_FREE, NEXT_PAID = 1.9, 0.9  # being open to a strike by the seat that moves next
LATER_FREE, LATER_PAID = 0.7, 0.4  # and by a seat that moves later
FORK = 0.4  # for each further cell open to that later seat, since only one snowman can flee
LAST_PIECE = 3.0  # being open to the next seat with one piece left
KNOCKED_OUT = -4.0  # the worth of an opponent that is out
HOLDUP = 0.01  # a holdup gives its victim the chance to answer badly
WON = 100.0


@rule
def next_mover(s: Position) -> int:
    """The seat that next moves or melts."""
    return s.turn if s.phase <= MOVING else next_seat_in(s, s.turn)


@rule
def exposure(s: Position, seat: int, rival: int, moves_next: bool) -> float:
    """What `seat` stands to lose to the rival's next move."""
    free, paid = next_reach(s, rival)
    cells = s.occupied[seat]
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
    total = pieces(s, seat) + COIN * s.coins[seat] - CLOCK * s.clock[seat] ** 2
    total += MOBILITY * count_of(next_reach(s, seat)[0])
    mover = next_mover(s)
    for rival in range(s.num_players):
        if rival != seat:
            total -= exposure(s, seat, rival, rival == mover)
    return total


@rule
def lead(s: Position, me: int) -> float:
    """My worth over that of the average opponent."""
    if s.winner == me:
        return WON
    if not is_in(s, me):
        return -WON
    total = 0.0
    for seat in range(s.num_players):
        if seat != me:
            total += worth(s, seat) if is_in(s, seat) else KNOCKED_OUT
    return worth(s, me) - total / (s.num_players - 1)


@large_rule
def lead_after(s: Position, action: int, me: int) -> float:
    after = copy_of(s)
    apply_action(after, action)
    return lead(after, me)


@rule
def best_attack(s: Position, me: int) -> float:
    strikes = scratch(np.int16, MOST_MOVES)
    best = -WON
    for i in range(offer_strikes(s, strikes)):
        if not strike_parts(strikes[i])[2]:
            best = max(best, lead_after(s, strikes[i], me))
    return best


@rule
def rate_actions(s: Position, legal: Array, count: int, ratings: Array) -> None:
    me = s.player
    for i in range(count):
        after = copy_of(s)
        apply_action(after, legal[i])
        if after.phase == STRIKING and after.player == me:
            ratings[i] = best_attack(after, me)
        elif after.phase == ANSWERING and after.player >= 0:
            ratings[i] = HOLDUP + min(lead_after(after, PAY, me), lead_after(after, REFUSE, me))
        else:
            ratings[i] = lead(after, me)


@rule
def standing(s: Position, seat: int) -> float:
    """Fitted to the outcomes of the bot's games against itself."""
    striking = seat == s.turn and s.landing != NONE
    to_move = seat == next_mover(s)
    return 0.48 * worth(s, seat) + 0.26 * pieces(s, seat) + 0.74 * striking - 0.15 * to_move
