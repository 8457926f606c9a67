"""Many positions of one game, moved together at compiled speed."""

from collections.abc import Iterable
from dataclasses import dataclass
from operator import length_hint
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.loops import rows as loops
from pyramid_envs.engine.meter import METER, Count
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
    """The result of `Positions.children`, ordered by parent and then by move.

    Attributes:
        positions: The children, one in each row.
        parent: For each child, the row that it came from.
        move: For each child, the action that led to it. If chance moved, this is the
            outcome's number, which `Game.chance_name` names.
        probability: For each child, the probability of its chance move, or 1 after a decision.
    """

    positions: "Positions"
    parent: Array
    move: Array
    probability: Array


class Positions:
    """A batch of positions of one game, which are observed and moved in one compiled call.

    Each position is a row, and `len(positions)` counts them. Rows have no history. Every array
    that a method returns is yours to keep or change. A wrong row, action, seat, shape or game
    raises an error and changes nothing, and a result that would not fit in memory is refused.

    Args:
        states: One or more states of the same `Game`. They are copied.

    Examples:
        >>> positions = pe.Positions([pe.load("freeze_tag").new_state()] * 8)
        >>> positions.sample_chance(np.random.default_rng(0))
        >>> positions.observation().shape
        (8, 345)
        >>> positions.apply(positions.action_mask().argmax(axis=1))
    """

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
        """The `Game` that all the rows belong to."""
        return self._game

    def __len__(self) -> int:
        return len(self._bytes)

    def __getitem__(self, rows: Any) -> "Positions":
        """Copy some rows, as in `positions[rows]`.

        Args:
            rows: An integer, a list or array of integers (which may repeat), a slice, or a
                boolean mask.

        Returns:
            The copies. Even a single row comes as `Positions`.
        """
        return from_bytes(self._game, self._bytes.take(self._numbers(rows), axis=0))

    def __setitem__(self, rows: Any, other: "Positions") -> None:
        """Overwrite some rows, as in `positions[rows] = other`.

        Args:
            rows: An integer, a list or array of integers, a slice, or a boolean mask.
            other: One position for each of those rows, or a single one for them all.
        """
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
        """Who moves next in each row: a seat, `CHANCE`, or `OVER` if the game has ended."""
        return self._records["player"].astype(np.int64)

    @property
    def is_over(self) -> Array:
        """For each row, whether its game has ended. A truncated game is also over."""
        return self._records["player"] == OVER

    @property
    def is_truncated(self) -> Array:
        """For each row, whether its game was stopped at `max_decisions`."""
        return self._records["truncated"].copy()

    def returns(self) -> Array:
        """Get what each seat has been paid so far.

        Returns:
            A float array with shape `[row, seat]`.
        """
        return self._records["returns"][:, : self._game.num_players].copy()

    def observation(self, seats: ArrayLike | None = None, dtype: DTypeLike = np.int8) -> Array:
        """Get an observation of each row.

        Args:
            seats: Who observes: one seat for all rows, or a seat for each row. By default it is
                the seat to move, or seat 0 in a row where no seat is to move.
            dtype: Any NumPy integer or float type.

        Returns:
            An array with shape `[row, game.observation_size]`.
        """
        game, kind = self._game, number_type(dtype)
        viewers = np.empty(0, np.int64) if seats is None else self._seats(seats)
        entries = len(self) * game.observation_size
        check_memory("that many observations", entries * (kind.itemsize + (kind != np.int8)))
        seen = reused_empty((len(self), game.observation_size), np.int8)
        loops.observations(game._compiled.observer, self._bytes, viewers, seen)
        return converted(seen, kind)

    def seen_by(self, seats: ArrayLike | None = None) -> "Positions":
        """Copy the rows as seats see them. This is the `Positions` that a bot is given.

        Args:
            seats: Who looks, as for `observation`. By default, the seat to move.

        Returns:
            The copies. In a game with secrets they are concealed, and cannot be played on.
        """
        viewers = self.current_player.clip(0) if seats is None else self._seats(seats)
        seen = from_bytes(self._game, self._bytes.copy())
        if self._game.has_secrets:
            loops.conceal_rows(self._game._compiled.concealer, seen._bytes, viewers)
        return seen

    def action_mask(self) -> Array:
        """Get the legal actions in each row.

        Returns:
            An int8 array with shape `[row, action]`, with 1 at each legal action. A row is all
            zeros if no seat is to move in it.
        """
        check_memory("that many masks", len(self) * self._game.num_actions)
        masks = reused_empty((len(self), self._game.num_actions), np.int8)
        loops.action_masks(self._game._compiled.rules, self._bytes, masks)
        return masks

    def hashes(self) -> Array:
        """Hash each row, to find positions that were reached in more than one way.

        Rows from which play goes on in the same way have equal hashes, whatever moves led to
        them. The count of decisions is left out. Hashes may change between releases.

        Returns:
            A uint64 array with one hash for each row.
        """
        compiled, hashed, digests = self._game._compiled, self, np.empty(len(self), np.uint64)
        if compiled.definition.forget:
            hashed = self[:]
            compiled.definition.forget(hashed._records)
        loops.hashes(hashed._bytes.view(np.uint64), compiled.hashed_bits, digests)
        return digests

    def apply(self, actions: ArrayLike) -> None:
        """Make one action in each row, in place. A seat must be to move in every row.

        Args:
            actions: One integer for each row.

        Raises:
            IllegalMoveError: If any action is illegal. Then none is made.
        """
        numbers = as_actions(actions, len(self), "row")
        if not (legal := are_legal(self, numbers)).all():
            row = int(legal.argmin())
            error = illegal_action(state_at(self, row), as_array(actions)[row].item())
            raise IllegalMoveError(f"row {row}: {error}")
        loops.apply(self._game._compiled.rules, self._bytes, numbers)

    def sample_chance(self, rng: np.random.Generator) -> None:
        """Make chance moves in each row, in place, until a seat is to move or the game is over.

        Args:
            rng: The generator to draw with, from `numpy.random.default_rng`.
        """
        dice = check_generator(rng).integers(2**64, size=len(self), dtype=np.uint64)
        loops.sample_chance(self._game._compiled.rules, self._bytes, dice.view(STREAM))

    def children(self) -> Children:
        """Make every legal move of every row, on copies. Chance outcomes count as moves.

        Returns:
            The new positions, each with its parent row, its move and its probability. A row
            whose game is over has no children.
        """
        rules, size = self._game._compiled.rules, self._bytes.shape[1]

        def room_for(count: int) -> tuple[Array, ...]:
            check_memory(f"making {count:,} children", count * (size + 24))
            numbers = (reused_empty((count,), kind) for kind in (np.int64, np.int64, np.float64))
            return reused_empty((count, size), np.uint8), *numbers

        METER.note(Count.BRANCHING)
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
