"""How a compiled loop gets at a game: by the addresses that a `CompiledGame` supplies.

So each rule is compiled once for its game, and each loop once for all games. To a loop, positions
are rows of bytes, of which it can read only the header.
"""

from typing import NamedTuple, NewType, TypeAlias

import numba
from numba import types

from pyramid_envs.jit.decorators import rule
from pyramid_envs.kit.inputs import INPUTS
from pyramid_envs.kit.machine import caller, clear, overwrite, reader
from pyramid_envs.kit.position import Array, Header, layout


class Rules(NamedTuple):
    size: int  # of a position, in bytes
    chance_outcomes: int
    apply_chance: int
    legal_actions: int
    apply_action: int
    weigh_outcomes: int  # 0 where the outcomes have no weights
    meter: int  # the switch of `engine.meter`, for `count_at`


class Heuristic(NamedTuple):
    rate_actions: int
    standing: int


PlainRules: TypeAlias = Array  # `Rules` as int64s, which Python passes a microsecond sooner
Observer = NewType("Observer", int)
Concealer = NewType("Concealer", int)
Encoder = NewType("Encoder", int)

_S = numba.from_dtype(layout(Header))
LISTING = types.int64(_S, types.int16[::1])
MOVING = types.none(_S, types.int64)
OBSERVING = types.none(_S, types.int64, types.int8[::1])
RATING = types.none(_S, types.int16[::1], types.int64, types.float64[::1])
STANDING = types.float64(_S, types.int64)
_list, _move, _observe, _rate, _standing = map(
    caller, (LISTING, MOVING, OBSERVING, RATING, STANDING)
)
ENCODING = types.none(_S, numba.from_dtype(INPUTS)[::1])
_encode = caller(ENCODING)
_header = reader(_S)


@rule
def rules_in(plain: PlainRules) -> Rules:
    return Rules(plain[0], plain[1], plain[2], plain[3], plain[4], plain[5], plain[6])


@rule
def at(positions: Array, row: int) -> Header:
    return _header(positions[row])


@rule
def copied(rules: Rules, s: Header, room: Array) -> Header:
    """A copy of a position in `room`, which is `scratch(np.uint8, MAX_POSITION_BYTES)` or a row."""
    copy = _header(room)
    overwrite(copy, s, rules.size)
    return copy


@rule
def chance_outcomes(rules: Rules, s: Header, outcomes: Array) -> int:
    return _list(rules.chance_outcomes, (s, outcomes))


@rule
def weigh_outcomes(rules: Rules, s: Header, outcomes: Array, count: int, weights: Array) -> None:
    """For a game that has weights."""
    _rate(rules.weigh_outcomes, (s, outcomes, count, weights))


@rule
def apply_chance(rules: Rules, s: Header, outcome: int) -> None:
    _move(rules.apply_chance, (s, outcome))


@rule
def legal_actions(rules: Rules, s: Header, legal: Array) -> int:
    return _list(rules.legal_actions, (s, legal))


@rule
def apply_action(rules: Rules, s: Header, action: int) -> None:
    _move(rules.apply_action, (s, action))


@rule
def observe(observer: Observer, s: Header, seat: int, view: Array) -> None:
    clear(view)
    observe_on_zeros(observer, s, seat, view)


@rule
def observe_on_zeros(observer: Observer, s: Header, seat: int, view: Array) -> None:
    _observe(observer, (s, seat, view))


@rule
def conceal(concealer: Concealer, s: Header, seat: int) -> None:
    _move(concealer, (s, seat))


@rule
def rate_actions(heuristic: Heuristic, s: Header, legal: Array, count: int, ratings: Array) -> None:
    _rate(heuristic.rate_actions, (s, legal, count, ratings))


@rule
def standing(heuristic: Heuristic, s: Header, seat: int) -> float:
    return _standing(heuristic.standing, (s, seat))


@rule
def encode(encoder: Encoder, s: Header, inputs: Array) -> None:
    for seat in range(s.num_players):
        inputs[seat].count = 0
    _encode(encoder, (s, inputs))
