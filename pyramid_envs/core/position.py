"""The part of a position that every game has, and the rules that every game shares.

A position is a NumPy record of fixed size, called `s` throughout. It holds the game's options too.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pyramid_envs.core.bits import has, only
from pyramid_envs.core.compiling import rule

CHANCE = -1
OVER = -2
NOBODY = -1
MAX_SEATS = 8
MAX_FEATURES = 24

Position: TypeAlias = Any
Array: TypeAlias = NDArray[Any]


def position_type(*fields: tuple[Any, ...]) -> np.dtype[Any]:
    """The record for a game with these fields of its own."""
    common = [
        ("returns", np.float64, MAX_SEATS),  # what each seat has been paid so far
        ("offsets", np.uint16, MAX_FEATURES),  # where each feature starts in an observation
        ("decisions", np.int32),
        ("max_decisions", np.int32),
        ("out", np.int16),  # the set of seats that have left, as losers or winners
        ("num_players", np.int8),
        ("seats_in", np.int8),
        ("turn", np.int8),  # the seat whose turn it is
        ("player", np.int8),  # who moves next: a seat (not always `turn`), CHANCE or OVER
        ("winner", np.int8),  # the seat in first place, or NOBODY
        ("ranked", np.bool_),  # whether play goes on after a win, and pays by place
        ("truncated", np.bool_),
    ]
    return np.dtype((np.record, np.dtype([*common, *fields], align=True)), align=True)


@rule
def is_in(s: Position, seat: int) -> bool:
    return not has(s.out, seat)


@rule
def seat_after(s: Position, seat: int, steps: int) -> int:
    """The seat that many places clockwise (fewer than a full round), in or out."""
    seat += steps
    return seat - s.num_players if seat >= s.num_players else seat


@rule
def steps_to(s: Position, seat: int, other: int) -> int:
    """How many places clockwise of `seat` the seat `other` is: its number as `seat` sees it."""
    steps = other - seat
    return steps + s.num_players if steps < 0 else steps


@rule
def next_seat_in(s: Position, seat: int) -> int:
    seat = seat_after(s, seat, 1)
    while not is_in(s, seat):
        seat = seat_after(s, seat, 1)
    return seat


@rule
def lowest_return(s: Position) -> float:
    return -1.0 if s.ranked else -1.0 / (s.num_players - 1)


@rule
def leave(s: Position, seat: int, payment: float) -> None:
    s.returns[seat] = payment
    s.out |= only(seat)
    s.seats_in -= 1


@rule
def win(s: Position, winner: int) -> None:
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
def eliminate(s: Position, seat: int) -> None:
    """`seat` loses. The last seat in wins."""
    leave(s, seat, lowest_return(s))
    if s.seats_in == 1:
        win(s, next_seat_in(s, seat))


@rule
def equal_share(s: Position) -> float:
    """What each seat still in must get for the returns to sum to zero."""
    paid = 0.0
    for seat in range(s.num_players):
        if not is_in(s, seat):
            paid += s.returns[seat]
    return (0.0 - paid) / s.seats_in


@rule
def stop_early(s: Position) -> None:
    share = equal_share(s)
    for seat in range(s.num_players):
        if is_in(s, seat):
            s.returns[seat] = share
    s.player = OVER


@rule
def truncate(s: Position) -> None:
    stop_early(s)
    s.truncated = True


def forfeit(s: Position, offender: int) -> None:
    leave(s, offender, lowest_return(s))
    stop_early(s)


@rule
def mark(s: Position, view: Array, feature: int, index: int, value: int) -> None:
    """Set one entry of an observation: `index` counts within `feature`, flattened."""
    view[np.uint64(s.offsets[feature] + index)] = value  # unsigned: no test for negative indices


@rule
def offer(moves: Array, count: int, move: int) -> int:
    """Add a move to a list of `count`, and give the new count."""
    moves[np.uint64(count)] = move
    return count + 1
