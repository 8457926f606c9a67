"""The rules that every game shares: the order of seats, leaving, and payment."""

import numpy as np

from pyramid_envs.kit.position import MAX_SEATS, NOBODY, OVER, Header
from pyramid_envs.kit.sets import has, only
from pyramid_envs.support.compiling import large_rule, rule

# [seat, set of seats]: the next of them clockwise. Looking it up leaves no loop's end to guess.
_CLOCKWISE = (np.arange(MAX_SEATS)[:, None] + np.arange(1, MAX_SEATS + 1)) % MAX_SEATS
_NEXT_OF = np.array(
    [seats[(np.arange(2**MAX_SEATS)[:, None] >> seats & 1).argmax(axis=1)] for seats in _CLOCKWISE],
    np.int8,
)


@rule
def is_in(s: Header, seat: int) -> bool:
    return not has(s.out, seat)


@rule
def seat_after(s: Header, seat: int, steps: int) -> int:
    """The seat that many places clockwise (fewer than a full round), in or out."""
    seat += steps
    return seat - s.num_players if seat >= s.num_players else seat


@rule
def steps_to(s: Header, seat: int, other: int) -> int:
    """How many places clockwise of `seat` the seat `other` is: its number as `seat` sees it."""
    steps = other - seat
    return steps + s.num_players if steps < 0 else steps


@rule
def next_seat_in(s: Header, seat: int) -> int:
    return _NEXT_OF[seat, only(int(s.num_players)) - 1 - s.out]


@rule
def lowest_return(s: Header) -> float:
    return -1.0 if s.ranked else -1.0 / (s.num_players - 1)


@rule
def leave(s: Header, seat: int, payment: float) -> None:
    s.returns[seat] = payment
    s.out |= only(seat)
    s.seats_in -= 1


@large_rule
def win(s: Header, winner: int) -> None:
    """`winner` takes first place. In a ranked game it takes the best place left, and leaves."""
    if s.winner == NOBODY:
        s.winner = winner
    if s.ranked:
        place = s.num_players - s.seats_in
        leave(s, winner, 1.0 - 2.0 * place / (s.num_players - 1))
        if s.seats_in > 1:
            return
    else:
        s.returns[winner] = 1.0
    for seat in range(s.num_players):
        if seat != winner and is_in(s, seat):
            leave(s, seat, lowest_return(s))
    s.player = OVER


@rule
def eliminate(s: Header, seat: int) -> None:
    """`seat` loses. The last seat in wins."""
    leave(s, seat, lowest_return(s))
    if s.seats_in == 1:
        win(s, next_seat_in(s, seat))


@rule
def equal_share(s: Header) -> float:
    """What each seat still in must get for the returns to sum to zero."""
    paid = 0.0
    for seat in range(s.num_players):
        if not is_in(s, seat):
            paid += s.returns[seat]
    return (0.0 - paid) / s.seats_in


@large_rule
def tie(s: Header) -> None:
    """The game ends, and the seats still in share what is left to win."""
    share = equal_share(s)
    for seat in range(s.num_players):
        if is_in(s, seat):
            leave(s, seat, share)
    s.player = OVER


@rule
def stop_early(s: Header) -> None:
    share = equal_share(s)
    for seat in range(s.num_players):
        if is_in(s, seat):
            s.returns[seat] = share
    s.player = OVER


@large_rule
def truncate(s: Header) -> None:
    s.max_decisions = s.player  # the limit has done its work, so its field keeps whom it cut off
    stop_early(s)
    s.truncated = True


@rule
def resume(s: Header, decisions: int) -> None:
    """Undo `truncate`, and allow that many more decisions."""
    s.player, s.max_decisions, s.truncated = s.max_decisions, s.decisions + decisions, False
    for seat in range(s.num_players):
        if is_in(s, seat):
            s.returns[seat] = 0


def forfeit(s: Header, offender: int) -> None:
    leave(s, offender, lowest_return(s))
    stop_early(s)
