"""Many positions of one game, moved together at compiled speed."""

from collections.abc import Iterable
from dataclasses import dataclass
from operator import length_hint
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.loops import rows as loops
from pyramid_envs.engine.state import (
    IllegalMoveError,
    State,
    check_generator,
    illegal_action,
    restore_state,
)
from pyramid_envs.engine.streams import STREAM
from pyramid_envs.io.checks import as_array, number_type, short_repr
from pyramid_envs.kit.position import OVER, Array
from pyramid_envs.parallel.hardware import check_memory
from pyramid_envs.parallel.large_arrays import converted, reused_empty


class RowError(IndexError, ValueError):
    """Rows that are not there."""


@dataclass(frozen=True, eq=False)
class Children:
    """In the order of their parents, and then of their moves."""

    positions: "Positions"
    parent: Array  # the row that each came from
    move: Array  # an action, or a chance outcome
    probability: Array  # 1 for a decision


class Positions:
    """Copies of states of one game, without their histories, each in a row."""

    def __init__(self, states: Iterable[State]) -> None:
        listed = list(states) if isinstance(states, Iterable) else []
        if listed and isinstance(listed[0], State):
            check_memory("that many positions", len(listed) * listed[0]._bytes.size)
        if not listed or not all(isinstance(state, State) for state in listed):
            raise ValueError(
                f"Positions needs a list of one or more states, not {short_repr(states)}"
            )
        self._game = listed[0].game
        for state in listed:
            check_same_game(self._game, state.game)
        self._bytes = np.concatenate([state._bytes for state in listed])

    @property
    def game(self) -> Game:
        return self._game

    def __len__(self) -> int:
        return len(self._bytes)

    def __getitem__(self, rows: Any) -> "Positions":
        return from_bytes(self._game, self._bytes.take(self._numbers(rows), axis=0))

    def __setitem__(self, rows: Any, other: "Positions") -> None:
        """`other` has a position for each of the rows, or one for them all."""
        if not isinstance(other, Positions):
            raise ValueError(f"rows can be set only to Positions, not to {short_repr(other)}")
        check_same_game(self._game, other._game)
        numbers = self._numbers(rows)
        if len(other) not in (1, len(numbers)):
            raise ValueError(f"cannot put {len(other):,} positions into {len(numbers):,} rows")
        self._bytes[numbers] = other._bytes

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Own the rows: `copy.copy` would share them, and Ray would lend them read-only."""
        self._game, self._bytes = state["_game"], state["_bytes"].copy()

    def __repr__(self) -> str:
        return f"<{len(self):,} Positions of {self._game.name}>"

    @property
    def current_player(self) -> Array:
        """For each row, a seat, `CHANCE` or `OVER`."""
        return self._records["player"].astype(np.int64)

    @property
    def is_over(self) -> Array:
        return self._records["player"] == OVER

    @property
    def is_truncated(self) -> Array:
        return self._records["truncated"].copy()

    def returns(self) -> Array:
        """What each seat has been paid so far, as [row, seat]."""
        return self._records["returns"][:, : self._game.num_players].copy()

    def observation(self, seats: ArrayLike | None = None, dtype: DTypeLike = np.int8) -> Array:
        """As one seat sees each row, or a seat for each; by default the mover, or else seat 0."""
        game, kind = self._game, number_type(dtype)
        viewers = np.empty(0, np.int64) if seats is None else self._seats(seats)
        entries = len(self) * game.observation_size
        check_memory("that many observations", entries * (kind.itemsize + (kind != np.int8)))
        seen = reused_empty((len(self), game.observation_size), np.int8)
        loops.observations(game._compiled.observer, self._bytes, viewers, seen)
        return converted(seen, kind)

    def action_mask(self) -> Array:
        """[row, action]; all zero where no seat is to move."""
        check_memory("that many masks", len(self) * self._game.num_actions)
        masks = reused_empty((len(self), self._game.num_actions), np.int8)
        loops.action_masks(self._game._compiled.rules, self._bytes, masks)
        return masks

    def hashes(self) -> Array:
        """Equal where play goes on alike, however reached. The decision count is left out."""
        compiled, hashed, digests = self._game._compiled, self, np.empty(len(self), np.uint64)
        if compiled.definition.forget:
            hashed = self[:]
            compiled.definition.forget(hashed._records)
        loops.hashes(hashed._bytes.view(np.uint64), compiled.hashed_bits, digests)
        return digests

    def apply(self, actions: ArrayLike) -> None:
        """Make one action in each row. If any is illegal, none is made."""
        numbers = as_actions(actions, len(self), "row")
        if not (legal := are_legal(self, numbers)).all():
            row = int(legal.argmin())
            error = illegal_action(state_at(self, row), as_array(actions)[row].item())
            raise IllegalMoveError(f"row {row}: {error}")
        loops.apply(self._game._compiled.rules, self._bytes, numbers)

    def sample_chance(self, rng: np.random.Generator) -> None:
        """Make chance moves in each row, until a seat is to move or the game is over."""
        dice = check_generator(rng).integers(2**64, size=len(self), dtype=np.uint64)
        loops.sample_chance(self._game._compiled.rules, self._bytes, dice.view(STREAM))

    def children(self) -> Children:
        """Every position that is one move on, by a seat or by chance."""
        rules, size = self._game._compiled.rules, self._bytes.shape[1]

        def room_for(count: int) -> tuple[Array, ...]:
            check_memory(f"making {count:,} children", count * (size + 24))
            numbers = (reused_empty((count,), kind) for kind in (np.int64, np.int64, np.float64))
            return reused_empty((count, size), np.uint8), *numbers

        made, *facts = room_for(loops.children(rules, self._bytes, *room_for(0)))
        loops.children(rules, self._bytes, made, *facts)
        return Children(from_bytes(self._game, made), *facts)

    @property
    def _records(self) -> Array:
        return self._bytes.view(self._game._compiled.layout)[:, 0]

    def _numbers(self, rows: Any) -> Array:
        count = len(self)
        if isinstance(rows, slice):
            return np.arange(*rows.indices(count))
        check_memory("that many positions", length_hint(rows) * self._bytes.shape[1])
        index = np.atleast_1d(as_array(rows))
        if index.dtype == np.bool_ and np.shape(rows) == (count,):
            return index.nonzero()[0]
        if index.shape == (0,) and index.dtype != np.bool_:
            return np.empty(0, np.int64)
        if index.ndim > 1 or index.dtype.kind not in "iu" or isinstance(rows, tuple):
            raise RowError(
                f"rows must be integers, a slice or a mask of {count:,} booleans, "
                f"not {short_repr(rows)}"
            )
        for row in (int(index.min()), int(index.max())):
            if not -count <= row < count:
                raise RowError(f"there is no row {row:,} in {count:,} positions")
        return index.astype(np.int64, copy=False)

    def _seats(self, seats: ArrayLike) -> Array:
        array, last = as_array(seats), self._game.num_players - 1
        fits = (array.dtype.kind in "iu" or not array.size) and array.shape in ((), (len(self),))
        if not fits or ((array < 0) | (array > last)).any():
            raise ValueError(
                f"seats must be one seat or {len(self):,}, from 0 to {last}, "
                f"not {short_repr(seats)}"
            )
        return np.full(len(self), array, np.int64)


def from_bytes(game: Game, content: Array) -> Positions:
    """Positions that own `content`: contiguous bytes, as [row, byte], made by this same code."""
    positions = Positions.__new__(Positions)
    positions._game, positions._bytes = game, content
    return positions


def state_at(positions: Positions, row: int, moves: Iterable[int] = ()) -> State:
    """A copy of one row, with these moves as its history."""
    return restore_state(positions.game, positions._bytes[row].tobytes(), moves)


def are_legal(positions: Positions, actions: Array) -> Array:
    """`actions` comes from `as_actions`."""
    legal = np.empty(len(positions), np.bool_)
    loops.check(positions.game._compiled.rules, positions._bytes, actions, legal)
    return legal


def as_actions(actions: ArrayLike, count: int, unit: str = "env") -> Array:
    """A private int64 copy of one action for each of `count`."""
    array = as_array(actions)
    if (array.dtype.kind not in "iu" and count) or array.shape != (count,):
        raise IllegalMoveError(
            f"actions must be {count} integers, one for each {unit}, "
            f"not an array of {array.dtype} with shape {array.shape}"
        )
    return array.astype(np.int64)


def check_same_game(game: Game, other: Game) -> None:
    if other is not game and other != game:
        raise ValueError(f"expected positions of {game!r}, not of {other!r}")
