"""One player against an opponent or a lineup in the other seats, on paired seeds.

Games come in *seed groups*. A group has one game for each seat that the player can take, and all
of them draw on the same dice.
"""

import os
import secrets
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from pyramid_envs.bots.base import Bot, BuiltInBot, remembers, takes_batches
from pyramid_envs.bots.lineups import seating
from pyramid_envs.bots.search import Search
from pyramid_envs.bots.seated_games import SeatedGames
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import header_of
from pyramid_envs.engine.record_format import save_record
from pyramid_envs.engine.state import State
from pyramid_envs.engine.streams import STREAM, sequence
from pyramid_envs.evaluation.matches import repeatable
from pyramid_envs.evaluation.matches.luck import luck_in
from pyramid_envs.evaluation.matches.results import digest_of
from pyramid_envs.io.checks import whole_number
from pyramid_envs.kit.position import Array
from pyramid_envs.parallel.generators import seeded_generators
from pyramid_envs.parallel.pickling import users_modules

MAX_GAMES = 10_000_000

# What is kept of each game. Arrays of these are indexed [group, the player's seat].
OUTCOME = np.dtype(
    [
        ("winner", "i1"),
        ("truncated", "?"),
        ("decisions", "<i4"),
        ("returned", "<f8"),  # to the player
        ("digest", "<u8"),  # of the moves, to count distinct games
        ("choices", "<i4"),  # the player's unforced decisions, where they are audited,
        ("given_away", "<f8"),  # and the winning chance that they cost in all
    ]
)
_OUTCOME_WITH_LUCK = np.dtype([*OUTCOME.descr, ("luck", "<f8")])  # the player's

_MATCH_SEEDS = 0xE7A1  # keeps these dice apart from those of an env with the same seed
_GAMES_IN_A_BATCH = 512
_GAMES_IN_A_SLOW_BATCH = 8


def group_count(game: Game, games: int) -> int:
    """How many seed groups hold at least `games` games."""
    return -(-whole_number("games", games, 1, MAX_GAMES) // game.num_players)


def fixed_seed(seed: int | None) -> int:
    """A number that every worker can share: `seed`, or a fresh one."""
    return secrets.randbits(64) if seed is None else whole_number("seed", seed, 0)


def games_in_a_batch(bots: Sequence[Bot]) -> int:
    slow = any(not takes_batches(bot) or getattr(bot, "is_slow", False) for bot in bots)
    return _GAMES_IN_A_SLOW_BATCH if slow else _GAMES_IN_A_BATCH


@dataclass(frozen=True)
class Match:
    game: Game
    bots: tuple[Bot, ...]  # the player, and then one opponent or a lineup
    names: tuple[str, ...]
    groups: int
    seed: int
    audited: bool = False  # whether to compare the player's moves with perfect play
    records: Path | None = None  # a folder for every game's record
    evaluator: Search | None = None  # who measures the player's luck
    process: int = field(default_factory=os.getpid)  # that made it; any other is a worker
    modules: tuple[str, ...] = field(default_factory=lambda: (*users_modules(),))  # in that one

    def batches(self) -> list[range]:
        """The groups, cut up in a way that does not depend on who is to play them.

        A network's last digits vary with the size of its batch, and could turn a game.
        """
        size = games_in_a_batch(self.bots) // self.game.num_players
        return [range(i, min(i + size, self.groups)) for i in range(0, self.groups, size)]

    def play(self, groups: range) -> Array:
        """The outcomes of these groups' games."""
        seats = np.tile(np.arange(self.game.num_players), len(groups))
        dice, streams = self._streams(groups)
        alone = any(map(remembers, self.bots))  # such a bot is shown one game at a time
        parts = np.split(np.arange(len(seats)), len(seats) if alone else 1)
        with ExitStack() as guards:
            if any(not isinstance(bot, BuiltInBot) or bot.asks_users_code for bot in self.bots):
                guards.enter_context(seeded_generators(streams[:1].view(np.uint64).item()))
            if os.getpid() != self.process:
                guards.enter_context(repeatable.refusing_own_draws(self.bots))
                guards.enter_context(repeatable.refusing_imports(self.modules))
            ends = [end for p in parts for end in self._play_out(seats[p], dice[p], streams[p])]
        outcomes = np.array(list(map(_outcome, ends, seats)), OUTCOME)
        if self.audited:
            from pyramid_envs.evaluation.matches.audit import audit

            outcomes["choices"], outcomes["given_away"] = audit(ends, seats, dice)
        if self.evaluator:
            luck = luck_in(ends, self.evaluator)[np.arange(len(seats)), seats]
            with_luck = [(*row, own) for row, own in zip(outcomes.tolist(), luck, strict=True)]
            outcomes = np.array(with_luck, _OUTCOME_WITH_LUCK)
        if self.records:
            self._save(ends, groups, self.records)
        return outcomes.reshape(len(groups), -1)

    def _streams(self, groups: range) -> tuple[Array, Array]:
        """For each game, its group's dice, and a stream of its own for the bots' choices."""
        seats = self.game.num_players
        source = np.random.PCG64(sequence(self.seed, _MATCH_SEEDS))
        source.advance(groups.start * (1 + seats))
        starts = source.random_raw((len(groups), 1 + seats))
        return starts[:, 0].repeat(seats).view(STREAM), starts[:, 1:].flatten().view(STREAM)

    def _play_out(self, seats: Array, dice: Array, streams: Array) -> list[State]:
        batched = all(map(takes_batches, self.bots))
        seated = SeatedGames(self.game, len(seats), self.bots, skip_forced=batched, keep_moves=True)
        seated.dice, seated.bot_streams = dice, streams
        seated.seating[:] = seating(len(self.bots), self.game.num_players)[seats]
        seated.restart(seated.rows)
        seated.advance(seated.rows)
        return [seated.state(row) for row in range(len(seats))]

    def _save(self, ends: list[State], groups: range, folder: Path) -> None:
        seats = self.game.num_players
        for number, end in enumerate(ends, groups.start * seats):
            group, seat = divmod(number, seats)
            names = [self.names[index] for index in seating(len(self.names), seats)[seat]]
            save_record(folder / f"{group:06}-p{seat}.json", end, names)


def play_matches(matches: Sequence[Match], workers: int, title: str | None) -> list[Array]:
    """The outcomes of each. `title` asks for a progress bar."""
    from pyramid_envs.parallel.jobs import run_jobs

    jobs = [partial(match.play, batch) for match in matches for batch in match.batches()]
    played: dict[int, Array] = {}
    run_jobs(jobs, played.__setitem__, workers=workers, title=title)
    in_order = map(played.pop, range(len(jobs)))
    return [np.concatenate([next(in_order) for _ in match.batches()]) for match in matches]


def _outcome(end: State, seat: int) -> tuple[float, ...]:
    s = header_of(end)
    return s.winner, s.truncated, s.decisions, s.returns[seat], digest_of(end), 0, 0
