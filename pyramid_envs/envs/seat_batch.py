"""Many games, each with one seat for the caller: the engine of the vector environments."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pyramid_envs.bots.base import Bot
from pyramid_envs.bots.tables import Tables
from pyramid_envs.engine.dealer import tries
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.inside import are_in, forfeit, illegal_action
from pyramid_envs.engine.loops.seated import CALLER
from pyramid_envs.engine.positions import are_legal
from pyramid_envs.engine.state import IllegalMoveError
from pyramid_envs.engine.streams import Seed, sequence
from pyramid_envs.envs.common import checked_seat, in_env, warn_of_forfeit
from pyramid_envs.kit.position import Array
from pyramid_envs.support.checks import flag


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
        for _ in tries():
            if not len(rows):
                return
            fixed = self._fixed_seat
            self.seats[rows] = self.rng.integers(seats, size=len(rows)) if fixed is None else fixed
            bots = self.rng.choice(len(self.chances), (len(rows), seats), p=self.chances)
            self.tables.seating[rows] = bots
            self.tables.seating[rows, self.seats[rows]] = CALLER
            self.tables.restart(rows)
            rows = rows[~self.tables.advance(rows)]

    def step(self, rows: Array, actions: Array, forfeits: bool = False) -> Outcome:
        """Make int64 actions, and play on to the caller's next decision or its ending."""
        legal = are_legal(self.tables.positions[rows], actions)
        if not legal.all():
            self._refuse(rows[~legal], actions[~legal], forfeits)
        self.tables.decide(rows[legal], actions[legal])
        ended = ~self.tables.advance(rows)
        positions, mine = self.tables.positions[rows], (np.arange(len(rows)), self.seats[rows])
        truncated = positions.is_truncated & are_in(positions)[mine]
        return Outcome(positions.returns()[mine], ended & ~truncated, truncated, ~legal)

    def view(self, rows: Array) -> tuple[Array, Array]:
        """The caller's int8 observations and masks."""
        positions, seats = self.tables.positions[rows], self.seats[rows]
        masks = positions.action_mask()
        masks[positions.current_player != seats] = 0
        return positions.observation(seats), masks

    def _refuse(self, rows: Array, actions: Array, forfeits: bool) -> None:
        def error(i: int) -> IllegalMoveError:
            return in_env(rows[i], illegal_action(self.tables.state(rows[i]), int(actions[i])))

        out_of_range = (actions < 0) | (actions >= self.game.num_actions)
        if out_of_range.any() or not forfeits:
            raise error(int(out_of_range.argmax()))
        warn_of_forfeit(error(0))
        for row in rows:
            forfeit(self.tables.positions, row, int(self.seats[row]))
