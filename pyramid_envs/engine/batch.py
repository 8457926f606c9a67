"""Many games that restart by themselves, stepped and observed in one compiled call."""

import os
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import starts
from pyramid_envs.engine.loops import batch as loops
from pyramid_envs.engine.loops.play import EVERY_SEAT
from pyramid_envs.engine.positions import Positions
from pyramid_envs.engine.stepper import tries
from pyramid_envs.engine.streams import Seed, new_streams, sequence
from pyramid_envs.engine.truncation import last_views
from pyramid_envs.kit.position import Array
from pyramid_envs.parallel.threads import ThreadPool

MAX_THREADS = 256
_NO_ACTIONS = np.empty(0, np.int64)


@dataclass
class BatchStep:
    """What a batch environment's `reset` and `step` return.

    The first three fields describe each env's next decision. If its game has just ended, that
    decision is in a new game. The other fields describe the step that was just taken.

    Attributes:
        observation: What the seat to move sees, with shape `[env, entry]`.
        action_mask: 1 at each legal action, with shape `[env, action]`.
        current_player: The seat to move in each env.
        rewards: What the step paid to each seat, with shape `[env, seat]`.
        done: Whether the seat went out or its game ended in this step, with shape `[env, seat]`.
            It is true exactly once in each game for each seat.
        terminated: For each env, whether its game ended by the rules.
        truncated: For each env, whether its game was stopped at `max_decisions`.
        final_observations: For each env that was just truncated, the observations that its
            seats should bootstrap from, with shape `[seat, entry]`.
        final_masks: The masks that go with those observations, with shape `[seat, action]`.
    """

    observation: Array
    action_mask: Array
    current_player: Array
    rewards: Array
    done: Array
    terminated: Array
    truncated: Array
    final_observations: dict[int, Array]
    final_masks: dict[int, Array]


class Batch:
    """Keeps each row's legal actions from one step to the next."""

    def __init__(
        self, game: Game, count: int, threads: int, skip_forced: bool, dtype: DTypeLike = np.int8
    ) -> None:
        self.is_ready, self._dtype = False, dtype
        self.positions = starts(game, count)
        self.endings = starts(game, count)  # where games stood when truncated
        self._ranges = np.array([*pairwise(count * i // threads for i in range(threads + 1))])
        self._steps_begun = np.zeros(1, np.int64)
        self._skipped = EVERY_SEAT * skip_forced
        padded = game._compiled.definition.most_moves + loops.TWO_BLOCKS
        self._legal = np.zeros((count, padded), np.int16)
        self._counts = np.zeros(count, np.int16)
        self._paid = np.zeros(count, np.int16)  # the set of seats that have had their return

    def reseed(self, seed: Seed) -> None:
        root = sequence(seed)
        self._dice = new_streams(root, len(self.positions))
        self._bot_stream = new_streams(root, 1, 1)

    def start(self, positions: Positions) -> BatchStep:
        """Begin at these positions: one for each row, or one for all."""
        self.positions[:] = positions
        self._paid[:] = self.positions._records["out"]
        return self.step(_NO_ACTIONS, positions)

    def first_illegal(self, actions: Array) -> int:
        """The row, or -1."""
        return loops.first_illegal(self._legal, self._counts, actions)

    def random_actions(self) -> Array:
        actions = np.empty(len(self._counts), np.int64)
        loops.random_actions(self._legal, self._counts, self._bot_stream, actions)
        return actions

    def step(self, actions: Array, again: Positions | None = None) -> BatchStep:
        """Make int64 actions that are known to be legal. Games that end may begin `again`."""
        game, count = self.positions.game, len(self._counts)
        results = loops.Results(
            np.empty((count, game.observation_size), np.int8),
            np.empty((count, game.num_actions), np.int8),
            np.empty(count, np.int64),
            np.zeros((count, game.num_players), np.float32),
            np.zeros((count, game.num_players), np.bool_),
            np.zeros(count, np.bool_),
            np.zeros(count, np.bool_),
        )
        out: Any = tuple(results)
        compiled, rows = game._compiled, self.positions._bytes
        fixed = (
            compiled.plain_rules,
            compiled.observer,
            game._start if again is None else again._bytes,
            self._skipped,
        )
        envs = (rows, self._dice, self._legal, self._counts, self._paid, self.endings._bytes)
        self.is_ready = False  # stays so if the step is cut short
        finals: tuple[dict[int, Array], ...] = {}, {}
        if self._run(fixed, actions, envs, out):
            if not self._counts.all():
                any(not self._run(fixed, _NO_ACTIONS, envs, out) for _ in tries())
            if results.truncated.any():
                finals = self._last_views(results.truncated.nonzero()[0].tolist())
        self.is_ready = True
        return BatchStep(results.observations.astype(self._dtype, copy=False), *out[1:], *finals)

    def _run(self, *work: Any) -> int:
        """Gives what `loops.step` does. A helper that is late finds no work."""
        if len(self._ranges) == 1:
            return loops.step(*work)
        progress, others = np.zeros(2, np.int64), range(1, len(self._ranges))
        shared = (
            self._ranges.copy(),
            progress,
            self._steps_begun,
            self._steps_begun.item() + 2,
        )  # the next step's
        pool = _pool(os.getpid(), len(others))
        helpers = [pool.submit(loops.step_in_thread, i, shared, *work) for i in others]
        if not loops.step_in_thread(0, shared, *work):
            for helper in helpers:
                helper.result()
        return progress[loops.UNUSUAL]

    def _last_views(self, rows: list[int]) -> tuple[dict[int, Array], ...]:
        observations, masks = last_views(self.endings[rows], bool(self._skipped))
        return tuple(
            dict(zip(rows, each, strict=True)) for each in (observations.astype(self._dtype), masks)
        )


@cache
def _pool(process: int, threads: int) -> ThreadPool:
    """Each process id has its own, since threads do not survive a fork."""
    return ThreadPool(threads)
