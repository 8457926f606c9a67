"""Playing on between decisions, as an environment does."""

import struct
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from pyramid_envs.engine.loops import play
from pyramid_envs.engine.loops.calls import Observer, PlainRules, at, rules_in
from pyramid_envs.engine.state import IllegalMoveError, State
from pyramid_envs.engine.streams import Seed, new_streams
from pyramid_envs.jit.decorators import entry
from pyramid_envs.kit import seats
from pyramid_envs.kit.limits import MAX_ENTRIES
from pyramid_envs.kit.machine import scratch
from pyramid_envs.kit.position import MAX_SEATS, Array, Header, layout

MAX_TRIES = 1000
_NO_ACTION = -1
_LOG_SIZE = 64
_HEADER: Any = layout(Header).fields
_TRUNCATED, _FIRST_RETURN = _HEADER["truncated"][1], _HEADER["returns"][1]
_RETURNS = struct.Struct(f"{MAX_SEATS}d")
_FLOAT32, _INT8 = np.dtype(np.float32), np.dtype(np.int8)  # NumPy would look these up each time


class NoDecisionError(RuntimeError, ValueError):
    """Also a ValueError, since an option is at fault: the commands explain those."""


def tries() -> Iterator[int]:
    """For starting games until one reaches a decision: leave the loop then, or it raises."""
    return chain(range(MAX_TRIES), iter(_give_up, None))  # a generator is slow to leave


def _give_up() -> int:
    raise NoDecisionError(
        f"{MAX_TRIES:,} games in a row ended before your first decision; "
        "raise max_decisions, or start from an earlier position"
    )


class Stepper:
    """Holds the dice, and takes a `State` from one decision to the next in one compiled call."""

    def __init__(self, skip_forced: bool) -> None:
        self._skipped = play.EVERY_SEAT * skip_forced
        self._log = np.empty(_LOG_SIZE, np.int32)
        self.reseed(None)

    def reseed(self, seed: Seed) -> None:
        self._dice = new_streams(seed, 1)

    def play_on(self, state: State, action: int = _NO_ACTION) -> tuple[bool, int, int]:
        """Whether `action` was legal and so made, who decides next, and the set of seats out."""
        while True:
            stop, logged, player, out = play.step_one(
                state.game._compiled.plain_rules,
                state._bytes,
                action,
                self._dice,
                self._skipped,
                self._log,
            )
            state._moves += self._log[1 : logged + 1].tolist()
            if stop != play.PAUSED:
                return stop != play.ILLEGAL, player, out
            action = _NO_ACTION


class LiveState(State):
    """Follows another state as it is played, and cannot be played on. Its copies can."""

    def __init__(self, state: State) -> None:
        self.__dict__ = state.__dict__

    def _make(self, move: int) -> None:
        raise IllegalMoveError("game_state is read-only: play on game_state.copy()")


view = State._view  # a seat's observation and mask, unchecked


def float_view(state: State, seat: int) -> tuple[Array, Array]:
    """`view` in float32. An `astype` afterwards would slow a step by a tenth."""
    game, compiled = state.game, state.game._compiled
    observation, mask = np.empty(game.observation_size, _FLOAT32), np.empty(game.num_actions, _INT8)
    _view_as_floats(compiled.plain_rules, compiled.observer, state._bytes, seat, observation, mask)
    return observation, mask


@entry
def _view_as_floats(
    plain: PlainRules, observer: Observer, position: Array, seat: int, floats: Array, mask: Array
) -> None:
    seen = scratch(np.int8, MAX_ENTRIES)[: len(floats)]
    play.view_seat(rules_in(plain), observer, at(position, 0), seat, seen, mask)
    for i in range(len(floats)):
        floats[i] = seen[i]


def payment(state: State) -> tuple[bool, tuple[float, ...]]:
    """Whether it is truncated, and the returns: from its bytes, as a record's fields are slow."""
    return bool(state._bytes.item(_TRUNCATED)), _RETURNS.unpack_from(
        state._bytes.data, _FIRST_RETURN
    )


def forfeit(state: State, seat: int) -> int:
    """End the game against `seat`, and give the set of seats out."""
    seats.forfeit(state._position, seat)
    return int(state._position.out)
