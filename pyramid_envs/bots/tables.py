"""Many games at once, with any mix of bots in their seats."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from pyramid_envs.bots.base import Bot, BuiltInBot, ask, prepare
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.inside import bytes_of, door_of, starts
from pyramid_envs.engine.loops import seated
from pyramid_envs.engine.loops.scripted import FROM_PYTHON, HEURISTIC, NO_HEURISTIC
from pyramid_envs.engine.loops.seated import CALLER, FINISHED, LOG_FULL
from pyramid_envs.engine.positions import state_at
from pyramid_envs.engine.state import State
from pyramid_envs.engine.streams import Seed, draw_lots, new_streams, sequence
from pyramid_envs.kit.position import NOBODY, Array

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
        self.positions = starts(game, count)
        self.seating = np.full((count, game.num_players), CALLER, np.int32)
        self.followed = np.full(count, NOBODY, np.int8)  # a row stops when this seat is out
        # Give this a zero for each row to add up the followed seat's luck with the dice.
        self.luck = np.zeros(0)
        self.reseed(seed)
        # Users' own bots get whole States, so their games are logged.
        keep_moves = keep_moves or not all(isinstance(bot, BuiltInBot) for bot in bots)
        self._logs = np.zeros((count, _FIRST_LOG_SIZE * keep_moves), np.int32)
        self._copies: dict[tuple[int, int], Bot] = {}

    def reseed(self, seed: Seed) -> None:
        root = sequence(seed)
        self.dice = new_streams(root, len(self.rows))
        self.whims = new_streams(root, len(self.rows), 1)  # the bots' own choices

    def restart(self, rows: Array) -> None:
        self.positions[rows] = starts(self.game, 1)
        self._logs[rows, :1] = 0
        for index, bot in enumerate(self.bots):
            if not isinstance(bot, BuiltInBot):
                theirs = rows[(self.seating[rows] == index).any(axis=1)]
                with self._whims_of(theirs) as whims:
                    seeds = draw_lots(whims)
                for row, seed in zip(theirs.tolist(), seeds, strict=True):
                    prepare(self._users_bot(index, row), self.game, int(seed * 2**32))

    def advance(self, rows: Array) -> Array:
        """Play chance and the bots. Gives, for each row, whether the caller is now to decide."""
        scripts = [b.script if isinstance(b, BuiltInBot) else FROM_PYTHON for b in self.bots]
        waiting = np.empty(len(rows), np.int64)
        busy = np.arange(len(rows))
        while len(busy):
            waiting[busy] = self._run_compiled(rows[busy], [*scripts, FROM_PYTHON])
            busy = busy[(waiting[busy] != CALLER) & (waiting[busy] != FINISHED)]
            for index in np.unique(waiting[busy]).tolist():
                if index == LOG_FULL:
                    self._logs = np.pad(self._logs, ((0, 0), (0, self._logs.shape[1])))
                else:
                    theirs = rows[busy[waiting[busy] == index]]
                    self.decide(theirs, self._choose(index, theirs))
        return waiting == CALLER

    def decide(self, rows: Array, actions: Array) -> None:
        """Make int64 actions that are known to be legal."""
        rules = door_of(self.game).rules
        seated.decide_rows(rules, bytes_of(self.positions), rows, actions, self._logs)

    def moves_made(self, rows: Array) -> Array:
        """How many, where moves are kept."""
        return self._logs[rows, 0]

    def state(self, row: int) -> State:
        """A copy of one game; it has a history only where moves are kept."""
        log = self._logs[row]
        return state_at(self.positions, row, log[1 : log[0] + 1].tolist() if len(log) else ())

    def _run_compiled(self, rows: Array, scripts: list[int]) -> Array:
        door, waiting = door_of(self.game), np.empty(len(rows), np.int64)
        judged = HEURISTIC in scripts or len(self.luck)
        games = bytes_of(self.positions), self.dice, self.whims
        seats = self.seating, np.array(scripts, np.int8), self.followed
        tables = (*games, *seats, self.skip_forced, self._logs)
        heuristic = door.heuristic if judged else NO_HEURISTIC
        seated.advance(door.rules, heuristic, tables, rows, self.luck, waiting)
        return waiting

    @contextmanager
    def _whims_of(self, rows: Array) -> Iterator[Array]:
        whims = self.whims[rows]
        yield whims
        self.whims[rows] = whims

    def _choose(self, index: int, rows: Array) -> Array:
        bot = self.bots[index]
        if isinstance(bot, BuiltInBot):
            with self._whims_of(rows) as whims:
                return bot.choose(self.positions[rows], whims)
        return np.array([ask(self._users_bot(index, r), self.state(r)) for r in rows.tolist()])

    def _users_bot(self, index: int, row: int) -> Bot:
        """A bot with `reset` may remember its game, so each table gets a copy of its own."""
        bot = self.bots[index]
        if len(self.rows) == 1 or not hasattr(bot, "reset"):
            return bot
        if (index, row) not in self._copies:
            self._copies[index, row] = copy.deepcopy(bot)
        return self._copies[index, row]
