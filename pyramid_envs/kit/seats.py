"""The rules that every game shares: the order of seats, leaving, and payment."""

import math
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from pyramid_envs.jit.decorators import CHECKING, large_rule, rule
from pyramid_envs.jit.rule_errors import BrokenPromise
from pyramid_envs.kit.limits import MAX_WEIGHT
from pyramid_envs.kit.machine import scratch
from pyramid_envs.kit.position import MAX_SEATS, NOBODY, OVER, Array, Header
from pyramid_envs.kit.sets import has, only

BySeat: TypeAlias = Array | Sequence[float]

# [seat, set of seats]: the next of them clockwise. Looking it up leaves no loop's end to guess.
_CLOCKWISE = (np.arange(MAX_SEATS)[:, None] + np.arange(1, MAX_SEATS + 1)) % MAX_SEATS
_NEXT_OF = np.array(
    [seats[(np.arange(2**MAX_SEATS)[:, None] >> seats & 1).argmax(axis=1)] for seats in _CLOCKWISE],
    np.int8,
)
_EQUAL = (1,) * MAX_SEATS
_BAD_WEIGHT = "the weight of p{} must be a finite number of at least 0, not {}"


@rule
def _check_seat(s: Header, seat: int) -> None:
    if CHECKING and not 0 <= seat < s.num_players:
        raise BrokenPromise("the seat {} is not one from 0 to {}", seat, s.num_players - 1)


@rule
def _check_open(s: Header) -> None:
    if CHECKING and s.seats_in < 2:
        raise BrokenPromise(
            "the game has already ended: return when it does, and share a win with finish or divide"
        )


@rule
def _check_can_leave(s: Header, seat: int) -> None:
    _check_open(s)
    _check_seat(s, seat)
    if CHECKING and not is_in(s, seat):
        raise BrokenPromise("p{} is already out", seat)


@rule
def _check_by_seat(s: Header, numbers: BySeat) -> None:
    _check_open(s)
    if CHECKING and len(numbers) < s.num_players:
        raise BrokenPromise("{} seats need as many numbers, not {}", s.num_players, len(numbers))


@rule
def is_in(s: Header, seat: int) -> bool:
    """Tell whether a seat is still in the game.

    Args:
        s: The position.
        seat: The seat.

    Returns:
        False once the seat has gone out.
    """
    if CHECKING and seat >= s.num_players:  # an array by seat may have room for more
        return False
    _check_seat(s, seat)
    return not has(s.out, seat)


@rule
def seat_after(s: Header, seat: int, steps: int) -> int:
    """Count seats clockwise, including those that are out.

    Args:
        s: The position.
        seat: The seat to count from.
        steps: How many places to go. In a game of your own this may be any whole number, and a
            negative one goes anticlockwise. The built-in games must go less than a full round.

    Returns:
        The seat that is reached.
    """
    _check_seat(s, seat)
    if CHECKING and not 0 <= steps < s.num_players:
        steps %= s.num_players
    seat += steps
    return seat - s.num_players if seat >= s.num_players else seat


@rule
def steps_to(s: Header, seat: int, other: int) -> int:
    """How many places clockwise of `seat` the seat `other` is: its number as `seat` sees it."""
    _check_seat(s, seat)
    _check_seat(s, other)
    steps = other - seat
    return steps + s.num_players if steps < 0 else steps


@rule
def next_seat_in(s: Header, seat: int) -> int:
    """Find the next seat clockwise that is still in the game.

    Args:
        s: The position.
        seat: The seat to count from.

    Returns:
        The first seat after it that has not gone out.
    """
    _check_seat(s, seat)
    return int(_NEXT_OF[seat, only(int(s.num_players)) - 1 - s.out])


@rule
def lowest_return(s: Header) -> float:
    return -1.0 if s.ranked else -1.0 / (s.num_players - 1)


@rule
def leave(s: Header, seat: int, payment: float) -> None:
    s.returns[seat] = payment
    s.out |= only(seat)
    s.seats_in -= 1


@rule
def win(s: Header, seat: int) -> None:
    """End the game with one winner. Write `return win(s, seat)`.

    In a built-in game that plays on for places, the seat takes the best place left, and goes out.

    Args:
        s: The position.
        seat: The winner, which must still be in.
    """
    _check_can_leave(s, seat)
    _crown(s, seat)


@large_rule
def _crown(s: Header, winner: int) -> None:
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
    """Put one seat out of the game, as a loser.

    If that leaves only one seat, that seat has won and the game is over. `s.seats_in` is then 1,
    and your rule must return.

    Args:
        s: The position.
        seat: The seat that goes out.
    """
    _check_can_leave(s, seat)
    leave(s, seat, lowest_return(s))
    if s.seats_in == 1:
        _crown(s, next_seat_in(s, seat))


@rule
def payment_for(s: Header, part: float, whole: float) -> float:
    """The return of a seat that has `part` in `whole` of the win."""
    seats = s.num_players
    return (seats * part - whole) / ((seats - 1) * whole) if part else lowest_return(s)


@rule
def tie(s: Header) -> None:
    """End the game, and let the seats that are still in share the win equally.

    Args:
        s: The position.
    """
    divide(s, _EQUAL)


@large_rule
def finish(s: Header, scores: BySeat) -> None:
    """End the game by score. Of the seats still in, the highest wins, and equal ones share.

    Args:
        s: The position.
        scores: An array, list or tuple with a number for each seat. Give partners the same score.
    """
    _check_by_seat(s, scores)
    best, leads = scores[next_seat_in(s, 0)], scratch(np.int64, MAX_SEATS)
    for seat in range(s.num_players):
        if is_in(s, seat):
            if CHECKING and math.isnan(scores[seat]):
                raise BrokenPromise("the score of p{} is not a number", seat)
            best = max(best, scores[seat])
    for seat in range(s.num_players):
        leads[seat] = scores[seat] == best
    divide(s, leads)


@large_rule
def divide(s: Header, weights: BySeat) -> None:
    """End the game, and divide the win among the seats still in, in proportion to their weights.

    With `n` seats, a share `w` of the win pays the return `(n * w - 1) / (n - 1)`.

    Args:
        s: The position.
        weights: An array, list or tuple with a number for each seat, such as its chips. Each is
            at least 0, and that of some seat still in must be above 0.
    """
    _check_by_seat(s, weights)
    total, sharers, last = 0.0, 0, NOBODY
    for seat in range(s.num_players):
        if is_in(s, seat) and weights[seat] != 0:
            if CHECKING and not 0 < weights[seat] < MAX_WEIGHT:
                raise BrokenPromise(_BAD_WEIGHT, seat, weights[seat])
            total, sharers, last = total + weights[seat], sharers + 1, seat
    if CHECKING and sharers == 0:
        raise BrokenPromise("no seat that is still in has a weight above 0")
    if sharers == 1:
        return _crown(s, last)
    for seat in range(s.num_players):
        if is_in(s, seat):
            leave(s, seat, payment_for(s, weights[seat] + 0.0, total))
    s.player = OVER


@rule
def equal_share(s: Header) -> float:
    """What each seat still in must get for the returns to sum to zero."""
    paid = 0.0
    for seat in range(s.num_players):
        if not is_in(s, seat):
            paid += s.returns[seat]
    return (0.0 - paid) / s.seats_in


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


def sharers(s: Header) -> list[int]:
    """The seats that have a part of the win. Nobody has, unless the game was played out."""
    if s.winner != NOBODY:
        return [int(s.winner)]
    played_out = s.player == OVER and not s.seats_in
    return [seat for seat in range(s.num_players) if played_out and share_of(s, seat) > 0]


def share_of(s: Header, seat: int) -> float:
    """A seat's part of the win, from 0 to 1, by what it has been paid."""
    lowest = lowest_return(s)
    return float((s.returns[seat] - lowest) / (1 - lowest))


def result_of(s: Header) -> str:
    """Who won a game that is over, such as "p0 and p2 share the win"; or nothing."""
    names = [f"p{seat}" for seat in sharers(s)]
    if len(names) < 2:
        return "".join(f"{name} wins" for name in names)
    if len(names) == s.num_players:
        returns = s.returns[: s.num_players]
        leaders = [f"p{seat}" for seat in np.flatnonzero(returns == returns.max())]
        if len(leaders) == s.num_players:
            return "It is a tie"
        return f"{' and '.join(leaders)} {'win' if leaders[1:] else 'wins'} the most"
    return f"{', '.join(names[:-1])} and {names[-1]} share the win"
