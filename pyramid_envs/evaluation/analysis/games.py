"""Games between copies of one bot, each on dice of its own, and a close look at some of them."""

from collections.abc import Callable

import numpy as np

from pyramid_envs.bots.base import Bot
from pyramid_envs.bots.seated_games import SeatedGames
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import definition_of, records_of, starts
from pyramid_envs.engine.positions import Positions, state_at
from pyramid_envs.engine.state import State
from pyramid_envs.engine.streams import new_streams
from pyramid_envs.evaluation.matches.match import games_in_a_batch
from pyramid_envs.evaluation.matches.replaying import decisions_in
from pyramid_envs.evaluation.matches.results import digest_of
from pyramid_envs.kit.position import NOBODY, Array

TIE, TRUNCATED = -1, -2  # the results that are not a winner's seat
CUTS = (0.0, 0.25, 0.5, 0.75, 0.9)  # shares of a game's decisions, after which it is played again
STUDIED = 1000  # the first so many games are looked at decision by decision

_DICE, _BOTS = 0xA7A1, 0xA7A2


class GameStudy:
    """`play` fills in the arrays."""

    def __init__(self, game: Game, bot: Bot, games: int, seed: int) -> None:
        self._game, self._bot, self._games = game, bot, games
        sizes = [group.size for group in definition_of(game).action_groups(game.options)]
        self._kind_of = np.repeat(np.arange(len(sizes)), sizes)  # for each action
        self._studied = studied = min(games, STUDIED)
        self._streams = [  # the dice and the bots' own: for the games, and then for each cut
            [new_streams(seed, studied if again else games, part, again) for part in (_DICE, _BOTS)]
            for again in range(1 + len(CUTS))
        ]
        self.results = np.zeros(games, np.int64)  # the winner, TIE or TRUNCATED
        self.lengths = np.zeros(games, np.int64)  # in decisions
        self.returns = np.zeros((games, game.num_players))
        self.digests = np.zeros(games, np.uint64)  # of each game's moves

        # For the studied games:
        self.choices = np.zeros(studied, np.int64)  # decisions with more than one legal action
        # [game, kind]: the choices that had an action of this kind on offer,
        self.offered = np.zeros((studied, len(sizes)), np.int64)
        self.taken = np.zeros_like(self.offered)  # and those in which one was taken
        # [game, cut]: whether it ended alike when it was played again
        self.same_result = np.zeros((studied, len(CUTS)), bool)
        self.names: dict[int, str] = {}  # of each action that was on offer, where it first was
        self.used: set[int] = set()

    def play(self, show: Callable[[float], None]) -> None:
        """`show` is told the share of the games that is done."""
        size = games_in_a_batch([self._bot])
        for first in range(0, self._games, size):
            numbers = np.arange(first, min(first + size, self._games))
            studied = numbers[numbers < self._studied]
            seated = self._played(numbers, starts(self._game, 1), keep_moves=True)
            ends = list(map(seated.state, range(len(numbers))))
            self.digests[numbers] = list(map(digest_of, ends))
            self.returns[numbers] = seated.positions.returns()
            self.results[numbers] = _results(seated.positions)
            self.lengths[numbers] = records_of(seated.positions)["decisions"]
            if len(studied):
                self._study(studied, ends[: len(studied)], seated)
            show((numbers[-1] + 1) / self._games)

    def _played(
        self, numbers: Array, start: Positions, keep_moves: bool = False, again: int = 0
    ) -> SeatedGames:
        """These games to their ends. Each value of `again` gives them other dice."""
        seated = SeatedGames(self._game, len(numbers), [self._bot], keep_moves=keep_moves)
        seated.dice, seated.bot_streams = (streams[numbers] for streams in self._streams[again])
        seated.seating[:] = 0
        seated.restart(seated.rows)
        seated.positions[:] = start
        seated.advance(seated.rows)
        return seated

    def _study(self, numbers: Array, ends: list[State], seated: SeatedGames) -> None:
        cut_at = np.outer(CUTS, self.lengths[numbers]).astype(int)
        cut = [seated.positions[: len(numbers)] for _ in CUTS]
        dice, _ = self._streams[0]
        replay = decisions_in(ends, dice[numbers], skip_forced=False)
        for decision, (rows, positions, actions) in enumerate(replay):
            self._count(numbers[rows], positions, actions)
            for kept, due in zip(cut, cut_at[:, rows] == decision, strict=True):
                if due.any():
                    kept[rows[due]] = positions[due]
        for index, start in enumerate(cut):
            again = self._played(numbers, start, again=1 + index).positions
            same_way = _results(again) == self.results[numbers]
            same_lead = _leaders(again.returns()) == _leaders(self.returns[numbers])
            alike = same_way & (same_lead.all(axis=1) | again.is_truncated)
            self.same_result[numbers, index] = alike

    def _count(self, numbers: Array, positions: Positions, actions: Array) -> None:
        masks = positions.action_mask()
        real = np.flatnonzero(masks.sum(axis=1) > 1)
        numbers, masks, actions = numbers[real], masks[real], actions[real]
        rows, legal = masks.nonzero()
        self.choices[numbers] += 1
        self.offered[numbers[rows], self._kind_of[legal]] += 1  # once, however often it is indexed
        self.taken[numbers, self._kind_of[actions]] += 1
        self.used.update(actions.tolist())
        for action in {*np.flatnonzero(masks.any(axis=0)).tolist()} - self.names.keys():
            state = state_at(positions, real[masks[:, action].argmax()])
            self.names[action] = state.action_name(action)


def _results(ends: Positions) -> Array:
    winner = records_of(ends)["winner"]
    return np.where(winner == NOBODY, np.where(ends.is_truncated, TRUNCATED, TIE), winner)


def _leaders(returns: Array) -> Array:
    return returns == returns.max(axis=1, keepdims=True)
