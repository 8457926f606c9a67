"""Many games at once, with any mix of bots in their seats."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from pyramid_envs.bots.base import Bot, BuiltInBot, ask, prepare
from pyramid_envs.core.game import Game
from pyramid_envs.core.position import NOBODY, Array
from pyramid_envs.core.seating import CALLER, FINISHED, FROM_PYTHON, LOG_FULL
from pyramid_envs.core.state import State
from pyramid_envs.core.streams import Seed, new_streams, sequence

_FIRST_LOG_SIZE = 256


class Tables:
    """`count` games, each in a row. `rows` arguments are int64 arrays of distinct row numbers.

    Set `seating[row, seat]` to an index into `bots`, or to CALLER; `restart`; then alternate
    `advance` and `decide`. A row's play depends only on its own `dice` and `whims` streams.
    """

    def __init__(
        self,
        game: Game,
        count: int,
        bots: Sequence[Bot],
        *,
        seed: Seed = None,
        skip_forced: bool = False,
        keep_moves: bool = False,
    ) -> None:
        self.game, self.bots, self.skip_forced = game, list(bots), skip_forced
        self.rows = np.arange(count)
        self.positions = game._positions(game._start.tobytes() * count)
        self.seating = np.full((count, game.num_players), CALLER, np.int32)
        self.followed = np.full(count, NOBODY, np.int8)  # a row stops when this seat is out
        # Give this a zero for each row to add up the followed seat's luck with the dice.
        self.luck = np.zeros(0)
        self.reseed(seed)
        # Users' own bots get whole States, so their games are logged.
        keep_moves = keep_moves or not all(isinstance(bot, BuiltInBot) for bot in bots)
        self._logs = np.zeros((count, _FIRST_LOG_SIZE * keep_moves), np.int16)
        self._logged = np.zeros(count, np.int64)
        self._copies: dict[tuple[int, int], Bot] = {}

    def reseed(self, seed: Seed) -> None:
        root = sequence(seed)
        self.dice = new_streams(root, len(self.rows))
        self.whims = new_streams(root, len(self.rows), 1)  # the bots' own choices

    def restart(self, rows: Array) -> None:
        self._loops.restart(self.positions, rows, self.game._start)
        self._logged[rows] = 0
        for index, bot in enumerate(self.bots):
            if not isinstance(bot, BuiltInBot):
                seated = rows[(self.seating[rows] == index).any(axis=1)]
                seeds = np.empty(len(seated))
                self.game._scripted.draw_uniform(self.whims, seated, seeds)
                for row, seed in zip(seated.tolist(), seeds, strict=True):
                    prepare(self._users_bot(index, row), self.game, int(seed * 2**32))

    def advance(self, rows: Array) -> Array:
        """Play chance and the bots. Gives, for each row, whether the caller is now to decide."""
        scripts = [b._script if isinstance(b, BuiltInBot) else FROM_PYTHON for b in self.bots]
        waiting = np.empty(len(rows), np.int64)
        busy = np.arange(len(rows))
        while len(busy):
            waiting[busy] = self._run_compiled(rows[busy], np.array(scripts, np.int8))
            busy = busy[(waiting[busy] != CALLER) & (waiting[busy] != FINISHED)]
            for index in np.unique(waiting[busy]).tolist():
                if index == LOG_FULL:
                    self._logs = np.pad(self._logs, ((0, 0), (0, self._logs.shape[1])))
                else:
                    theirs = rows[busy[waiting[busy] == index]]
                    self.decide(theirs, self._choose(index, theirs))
        return waiting == CALLER

    def are_legal(self, rows: Array, actions: Array) -> Array:
        legal = np.empty(len(rows), np.bool_)
        self._loops.check(self.positions, rows, actions, legal)
        return legal

    def decide(self, rows: Array, actions: Array) -> None:
        """Make int64 actions that are known to be legal."""
        self._loops.decide(self.positions, rows, actions, self._logs, self._logged)

    def state(self, row: int) -> State:
        """A copy of one game; it has a history only where moves are kept."""
        moves = self._logs[row, : self._logged[row]].tolist()
        return self.game._state_at(self.positions, row, moves)

    @property
    def _loops(self) -> Any:
        return self.game._compiled("pyramid_envs.core.loops.tables")

    def _run_compiled(self, rows: Array, scripts: Array) -> Array:
        waiting = np.empty(len(rows), np.int64)
        self._loops.advance(
            *(self.positions, rows, self.dice, self.whims, self.seating, scripts, self.followed),
            *(self.skip_forced, self._logs, self._logged, self.luck, waiting),
        )
        return waiting

    def _choose(self, index: int, rows: Array) -> Array:
        bot = self.bots[index]
        if isinstance(bot, BuiltInBot):
            return bot._choose(self.positions, rows, self.whims)
        return np.array([ask(self._users_bot(index, r), self.state(r)) for r in rows.tolist()])

    def _users_bot(self, index: int, row: int) -> Bot:
        """A bot with `reset` may remember its game, so each table gets a copy of its own."""
        bot = self.bots[index]
        if len(self.rows) == 1 or not hasattr(bot, "reset"):
            return bot
        if (index, row) not in self._copies:
            self._copies[index, row] = copy.deepcopy(bot)
        return self._copies[index, row]
