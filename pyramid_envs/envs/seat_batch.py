"""Many games, each with one seat for the caller: the engine of the vector environments."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyramid_envs.bots.base import Bot
from pyramid_envs.bots.tables import Tables
from pyramid_envs.core.errors import IllegalMoveError, flag
from pyramid_envs.core.game import Game
from pyramid_envs.core.position import Array, forfeit
from pyramid_envs.core.seating import CALLER, MAX_TRIES, never_decides
from pyramid_envs.core.streams import Seed, sequence
from pyramid_envs.envs.common import checked_seat, in_env, warn_of_forfeit


class NoDecisionError(RuntimeError, ValueError):
    """Also a ValueError, since an option is at fault: the commands explain those."""


class Outcome(NamedTuple):
    """For each row stepped."""

    rewards: Array
    terminated: Array
    truncated: Array
    forfeited: Array


class SeatBatch:
    """Each game draws the caller's seat, unless `seat` is fixed, and a bot for each other seat.

    `tables.bots` and `chances` may be changed between calls.
    """

    def __init__(
        self,
        game: Game,
        count: int,
        bots: Sequence[Bot],
        chances: Array,
        *,
        seat: int | None = None,
        skip_forced: bool = False,
        keep_moves: bool = False,
    ) -> None:
        self.game, self.chances = game, chances
        skip_forced = flag("skip_forced", skip_forced)
        self.tables = Tables(game, count, bots, skip_forced=skip_forced, keep_moves=keep_moves)
        self.rows = self.tables.rows
        self.seats = self.tables.followed
        self.rng = np.random.default_rng()
        self._fixed_seat = checked_seat(seat, game)

    def reseed(self, seed: Seed) -> None:
        root = sequence(seed)
        self.tables.reseed(root)
        self.rng = np.random.default_rng(sequence(root, 2))

    def restart(self, rows: Array) -> None:
        """Begin new games, and play them to the caller's first decision."""
        seats = self.game.num_players
        for _ in range(MAX_TRIES):
            if not len(rows):
                return
            fixed = self._fixed_seat
            self.seats[rows] = self.rng.integers(seats, size=len(rows)) if fixed is None else fixed
            bots = self.rng.choice(len(self.chances), (len(rows), seats), p=self.chances)
            self.tables.seating[rows] = bots
            self.tables.seating[rows, self.seats[rows]] = CALLER
            self.tables.restart(rows)
            rows = rows[~self.tables.advance(rows)]
        if len(rows):
            raise NoDecisionError(never_decides())

    def step(self, rows: Array, actions: Array, forfeits: bool = False) -> Outcome:
        """Make int64 actions, and play on to the caller's next decision or its ending."""
        legal = self.tables.are_legal(rows, actions)
        if not legal.all():
            self._refuse(rows[~legal], actions[~legal], forfeits)
        self.tables.decide(rows[legal], actions[legal])
        ended = ~self.tables.advance(rows)
        positions, seats = self.tables.positions, self.seats[rows]
        still_in = (positions["out"][rows] >> seats) & 1 == 0
        truncated = positions["truncated"][rows] & still_in
        return Outcome(positions["returns"][rows, seats], ended & ~truncated, truncated, ~legal)

    def view(self, rows: Array) -> tuple[Array, Array]:
        """The caller's int8 observations and masks."""
        return self.game._views(self.tables.positions, rows, self.seats[rows])

    def _refuse(self, rows: Array, actions: Array, forfeits: bool) -> None:
        def error(i: int) -> IllegalMoveError:
            return in_env(rows[i], self.tables.state(rows[i])._illegal_action(int(actions[i])))

        out_of_range = (actions < 0) | (actions >= self.game.num_actions)
        if out_of_range.any() or not forfeits:
            raise error(int(out_of_range.argmax()))
        warn_of_forfeit(error(0))
        for row in rows:
            forfeit(self.tables.positions[row], int(self.seats[row]))
