"""Many games, each with one seat for the caller: the engine of the vector environments."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from gymnasium.error import ResetNeeded

from pyramid_envs.bots.base import Bot
from pyramid_envs.bots.scripted import RandomBot
from pyramid_envs.bots.seated_games import SeatedGames
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import are_in, records_of
from pyramid_envs.engine.positions import Positions, are_legal
from pyramid_envs.engine.state import State, illegal_action
from pyramid_envs.engine.stepper import tries
from pyramid_envs.engine.streams import Seed, new_streams, sequence
from pyramid_envs.engine.truncation import next_decisions, views
from pyramid_envs.envs.common import checked_on_illegal, checked_seat, in_env, warn_of_forfeit
from pyramid_envs.envs.opponents import draw_seating
from pyramid_envs.envs.starts import open_seats
from pyramid_envs.io.checks import flag
from pyramid_envs.kit.position import Array
from pyramid_envs.kit.seats import forfeit


class Outcome(NamedTuple):
    """For each row stepped."""

    returns: Array  # as the game pays them, with any share of a truncated game
    terminated: Array
    truncated: Array
    illegal: Array  # whether its action was, and so was forfeit or replaced

    @property
    def rewards(self) -> Array:
        """A truncated step pays nothing, since a learner bootstraps there."""
        return np.where(self.terminated, self.returns, 0.0)


class SeatBatch:
    """Each game draws the caller's seat, unless `seat` is fixed, and a bot for each other seat.

    `bots` and `chances` are those of a `Pool`. Changing `seated.bots` between calls changes the
    players in mid-game, which `set_opponents` does not.
    """

    def __init__(
        self,
        game: Game,
        count: int,
        bots: Sequence[Bot],
        chances: Array | None,
        *,
        seat: int | None = None,
        on_illegal: str = "raise",
        skip_forced: bool = False,
        keep_moves: bool = False,
    ) -> None:
        self.game, self.chances = game, chances
        skip_forced = flag("skip_forced", skip_forced)
        self.seated = SeatedGames(game, count, bots, skip_forced=skip_forced, keep_moves=keep_moves)
        self.rows = self.seated.rows
        self.seats = self.seated.followed
        self.rng = np.random.default_rng()
        self._own_rngs: dict[int, np.random.Generator] = {}  # of rows that were seeded singly
        self._fixed_seat = checked_seat(seat, game)
        self._on_illegal = checked_on_illegal(on_illegal)
        self._stand_in = RandomBot(game)
        self._past_decisions, self._has_warned = 0, False

    @property
    def decisions(self) -> int:
        """Of all seats, forced ones included: in the games in progress, and all before them."""
        return self._past_decisions + self._decisions_in(self.rows)

    def reseed(self, seed: Seed) -> None:
        root = sequence(seed)
        self.seated.reseed(root)
        self.rng, self._own_rngs = np.random.default_rng(sequence(root, 2)), {}

    def reseed_row(self, row: int, seed: Seed) -> None:
        """From now on this row plays as a batch of one with this seed would."""
        root, only = sequence(seed), slice(row, row + 1)
        self.seated.dice[only], self.seated.bot_streams[only] = (
            new_streams(root, 1),
            new_streams(root, 1, 1),
        )
        self._own_rngs[row] = np.random.default_rng(sequence(root, 2))

    def set_opponents(self, bots: Sequence[Bot], chances: Array | None) -> None:
        """For each row's next game."""
        self.seated.replace_bots(bots)
        self.chances = chances

    def open_seats(self, start: State | None) -> Array:
        return open_seats(self.game, self._fixed_seat, start)

    def restart(self, rows: Array, start: State | None = None) -> None:
        """Begin new games, and play them to the caller's first decision."""
        seats = self.open_seats(start)
        for _ in tries():
            if not len(rows):
                return
            own = [row for row in rows.tolist() if row in self._own_rngs]
            self._seat(np.setdiff1d(rows, own) if own else rows, seats, self.rng)
            for row in own:
                self._seat(np.array([row]), seats, self._own_rngs[row])
            self._past_decisions += self._decisions_in(rows)
            self.seated.restart(rows, start)
            rows = rows[~self.seated.advance(rows)]

    def step(self, rows: Array, actions: Array) -> Outcome:
        """Make int64 actions, and play on to the caller's next decision or its ending."""
        before, seats = self.seated.positions[rows], self.seats[rows]
        if (idle := before.current_player != seats).any():
            raise ResetNeeded(f"env {rows[idle][0]} has no game in progress: call reset()")
        legal = are_legal(before, actions)
        if not legal.all():
            self._answer_illegal(rows[~legal], actions[~legal])
        self.seated.decide(rows[legal], actions[legal])
        ended = ~self.seated.advance(rows)
        positions, mine = self.seated.positions[rows], (np.arange(len(rows)), seats)
        truncated = positions.is_truncated & are_in(positions)[mine]
        return Outcome(positions.returns()[mine], ended & ~truncated, truncated, ~legal)

    def view(self, rows: Array) -> tuple[Array, Array]:
        """The caller's int8 observations and masks. No mask is empty."""
        return views(self.faced(rows), self.seats[rows])

    def seen(self, row: int) -> State:
        """One game, as the caller's seat sees it."""
        return self.seated.state(row).seen_by(int(self.seats[row]))

    def faced(self, rows: Array) -> Positions:
        """What the caller faces: in a truncated game, the decision that would have come next."""
        positions, seats = self.seated.positions[rows], self.seats[rows]
        if (cut := positions.is_truncated).any():
            positions[cut] = next_decisions(positions[cut], seats[cut], self.seated.skip_forced)
        return positions

    def _decisions_in(self, rows: Array) -> int:
        return int(records_of(self.seated.positions)["decisions"][rows].sum())

    def _seat(self, rows: Array, seats: Array, rng: np.random.Generator) -> None:
        self.seats[rows] = drawn = seats[rng.integers(len(seats), size=len(rows))]
        self.seated.seating[rows] = draw_seating(self.chances, drawn, self.game.num_players, rng)

    def _answer_illegal(self, rows: Array, actions: Array) -> None:
        out_of_range = (actions < 0) | (actions >= self.game.num_actions)
        if out_of_range.any() or self._on_illegal == "raise":
            i = int(out_of_range.argmax())
            error = illegal_action(self.seated.state(rows[i]), int(actions[i]))
            raise in_env(rows[i], error, advise=not out_of_range.any())
        if self._on_illegal == "random":
            self.seated.decide(rows, self.seated.choices_of(self._stand_in, rows))
            return
        if not self._has_warned:
            warn_of_forfeit()
            self._has_warned = True
        for row in rows:
            forfeit(records_of(self.seated.positions)[row], int(self.seats[row]))
