"""Many games at once, with any mix of bots in their seats."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from pyramid_envs.bots.base import (
    Bot,
    BotError,
    BuiltInBot,
    ask,
    ask_batch,
    prepare,
    remembers,
    takes_batches,
)
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import bytes_of, compiled_game, moves_of, starts
from pyramid_envs.engine.loops import seated as loops
from pyramid_envs.engine.loops.scripted import FROM_PYTHON, HEURISTIC, NO_HEURISTIC
from pyramid_envs.engine.loops.seated import CALLER, FINISHED, LOG_FULL
from pyramid_envs.engine.meter import METER, Count
from pyramid_envs.engine.positions import Positions, state_at
from pyramid_envs.engine.state import State
from pyramid_envs.engine.streams import Seed, draw_uniforms, new_streams, sequence
from pyramid_envs.kit.position import NOBODY, Array

_FIRST_LOG_SIZE = 256


class SeatedGames:
    """`count` games, each in a row. `rows` arguments are int64 arrays of distinct row numbers.

    Set `seating[row, seat]` to an index into `bots`, or to CALLER; `restart`; then alternate
    `advance` and `decide`. A row's play depends only on its own `dice` and `bot_streams`.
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
        self.game, self.skip_forced = game, skip_forced
        self.bots: list[Bot] = []
        self.rows = np.arange(count)
        self.positions = starts(game, count)
        self.seating = np.full((count, game.num_players), CALLER, np.int32)
        self.followed = np.full(count, NOBODY, np.int8)  # a row stops when this seat is out
        # Give this a zero for each row to add up the followed seat's luck with the dice.
        self.luck: Array | None = None
        self.reseed(seed)
        self._logs = np.zeros((count, _FIRST_LOG_SIZE * keep_moves), np.int32)
        self._copies: dict[tuple[int, int], Bot] = {}
        self.replace_bots(bots)

    def replace_bots(self, bots: Sequence[Bot]) -> None:
        """Number these from 0. Others that are still seated play on, under the numbers after."""
        taken = self.seating != CALLER
        seated_now, places = np.unique(self.seating[taken], return_inverse=True)
        new, moved = list(bots), {}
        for old in seated_now.tolist():
            numbers = [i for i, bot in enumerate(new) if bot is self.bots[old]]
            moved[old] = old if old in numbers else [*numbers, len(new)][0]
            new += [] if numbers else [self.bots[old]]
        self.bots, self.seating[taken] = new, np.array([*moved.values()], np.int32)[places]
        self._copies = {
            (moved[i], row): bot for (i, row), bot in self._copies.items() if i in moved
        }
        if not all(isinstance(bot, BuiltInBot) for bot in bots):
            self._lengthen_logs(_FIRST_LOG_SIZE)  # users' bots, and their errors, get whole States

    def reseed(self, seed: Seed) -> None:
        root = sequence(seed)
        self.dice = new_streams(root, len(self.rows))
        self.bot_streams = new_streams(root, len(self.rows), 1)  # the bots' own choices

    def restart(self, rows: Array, start: State | None = None) -> None:
        self.positions[rows] = starts(self.game, 1) if start is None else Positions([start])
        if self._logs.size:
            moves = [] if start is None else moves_of(start)
            self._lengthen_logs(len(moves) + 2)
            self._logs[rows, : len(moves) + 1] = [len(moves), *moves]
        self._prepare_bots(rows)

    def _prepare_bots(self, rows: Array) -> None:
        for index, bot in enumerate(self.bots):
            if not isinstance(bot, BuiltInBot):
                theirs = rows[(self.seating[rows] == index).any(axis=1)]
                with self._streams_of(theirs) as streams:
                    seeds = draw_uniforms(streams)
                told = theirs[:1] if takes_batches(bot) else theirs  # once for all its new games
                for row, seed in zip(told.tolist(), seeds, strict=False):
                    prepare(self._users_bot(index, row), self.game, int(seed * 2**32))

    def advance(self, rows: Array) -> Array:
        """Play chance and the bots. Gives, for each row, whether the caller is now to decide."""
        scripts = [b.script if isinstance(b, BuiltInBot) else FROM_PYTHON for b in self.bots]
        waiting = np.empty(len(rows), np.int64)
        busy = np.arange(len(rows))
        while len(busy):
            waiting[busy] = self._run_compiled(rows[busy], [FROM_PYTHON, *scripts])
            busy = busy[(waiting[busy] != CALLER) & (waiting[busy] != FINISHED)]
            for index in np.unique(waiting[busy]).tolist():
                if index == LOG_FULL:
                    self._lengthen_logs(2 * self._logs.shape[1])
                else:
                    theirs = rows[busy[waiting[busy] == index]]
                    self.decide(theirs, self._choose(index, theirs))
        return waiting == CALLER

    def decide(self, rows: Array, actions: Array) -> None:
        """Make int64 actions that are known to be legal."""
        rules = compiled_game(self.game).rules
        loops.decide_rows(rules, bytes_of(self.positions), rows, actions, self._logs)

    def choices_of(self, bot: BuiltInBot, rows: Array) -> Array:
        with self._streams_of(rows) as streams:
            return bot.choose(self.positions[rows], streams)

    def move_logs(self) -> Array:
        """For each row, a count and then that many moves. Empty where moves are not kept."""
        return self._logs.copy()

    def carry_on(self, move_logs: Array) -> None:
        """With positions that were set from outside: take their moves, and tell the users' bots."""
        self._lengthen_logs(move_logs.shape[1])
        self._logs[:, : move_logs.shape[1]] = move_logs
        streams = self.bot_streams.copy()
        self._prepare_bots(self.rows)
        self.bot_streams = streams

    def moves_made(self, rows: Array) -> Array:
        """How many, where moves are kept."""
        return self._logs[rows, 0]

    def state(self, row: int) -> State:
        """A copy of one game; it has a history only where moves are kept."""
        log = self._logs[row]
        return state_at(self.positions, row, log[1 : log[0] + 1].tolist() if len(log) else ())

    def _run_compiled(self, rows: Array, scripts: list[int]) -> Array:
        compiled, waiting = compiled_game(self.game), np.empty(len(rows), np.int64)
        needs_heuristic = HEURISTIC in scripts or self.luck is not None
        if needs_heuristic:
            METER.note(Count.BOTS if HEURISTIC in scripts else Count.STANDINGS)
        # A plain tuple, which Numba takes from Python sooner than a named one.
        games = bytes_of(self.positions), self.dice, self.bot_streams, self.seating
        games += np.array(scripts, np.int8), self.followed, self.skip_forced, self._logs  # type: ignore[assignment]
        heuristic = compiled.heuristic if needs_heuristic else NO_HEURISTIC
        loops.advance(compiled.rules, heuristic, games, rows, self.luck, waiting)
        return waiting

    def _lengthen_logs(self, size: int) -> None:
        if size > self._logs.shape[1]:
            self._logs = np.pad(self._logs, ((0, 0), (0, size - self._logs.shape[1])))

    @contextmanager
    def _streams_of(self, rows: Array) -> Iterator[Array]:
        streams = self.bot_streams[rows]
        yield streams
        self.bot_streams[rows] = streams

    def _choose(self, index: int, rows: Array) -> Array:
        bot = self.bots[index]
        if isinstance(bot, BuiltInBot):
            try:
                return self.choices_of(bot, rows)
            except Exception as error:
                if not bot.asks_users_code:
                    raise
                raise BotError(f"{bot.name} raised {error!r}", self.state(rows[0])) from error
        if takes_batches(bot):
            return ask_batch(bot, self.positions[rows], lambda i: self.state(rows[i]))
        return np.array([ask(self._users_bot(index, r), self.state(r)) for r in rows.tolist()])

    def _users_bot(self, index: int, row: int) -> Bot:
        """Each game has its own copy of a bot that remembers."""
        bot = self.bots[index]
        if len(self.rows) == 1 or not remembers(bot):
            return bot
        if (index, row) not in self._copies:
            self._copies[index, row] = copy.deepcopy(bot)
        return self._copies[index, row]
