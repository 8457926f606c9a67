"""Many games at once, with every seat played by the caller."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, DTypeLike

from pyramid_envs.core.errors import flag, whole_number
from pyramid_envs.core.game import Game, as_game
from pyramid_envs.core.position import Array
from pyramid_envs.core.seating import never_decides
from pyramid_envs.core.streams import new_streams, sequence
from pyramid_envs.envs.common import as_actions, checked_num_envs, in_env, observation_dtype

MAX_THREADS = 256


@dataclass(frozen=True)
class BatchStep:
    """The next decision in each env, in a new game after an ending, and the step just taken."""

    observation: Array  # [env, feature], for the seat to move
    action_mask: Array  # [env, action]
    current_player: Array  # [env]
    rewards: Array  # [env, seat]
    done: Array  # [env, seat]: the seat went out, or its game ended, in this step
    terminated: Array  # [env]
    truncated: Array  # [env]
    final_observations: dict[int, Array]  # for each truncated env, [seat, feature]


def batch_env(
    game: Game | str,
    num_envs: int = 1024,
    *,
    seed: int | None = None,
    threads: int = 1,
    dtype: DTypeLike = np.int8,
    skip_forced: bool = False,
    **options: Any,
) -> "BatchEnv":
    """`num_envs` games of `game`, which is a name with `options`, or a `Game`."""
    return BatchEnv(as_game(game, **options), num_envs, seed, threads, dtype, skip_forced)


class BatchEnv:
    def __init__(
        self,
        game: Game,
        num_envs: int,
        seed: int | None,
        threads: int,
        dtype: DTypeLike,
        skip_forced: bool,
    ) -> None:
        self.game = game
        self._dtype = observation_dtype(dtype)
        self.num_envs = count = checked_num_envs(num_envs, game, self._dtype)
        threads = min(whole_number("threads", threads, 1, MAX_THREADS), count)
        self._shares = list(pairwise(count * thread // threads for thread in range(threads + 1)))
        self._skip_forced = flag("skip_forced", skip_forced)
        self._positions = np.zeros(count, game._start.dtype)
        self._endings = np.zeros(count, game._start.dtype)  # where games stood when truncated
        self._legal = np.zeros((count, self._loops.LIST_SIZE), np.int16)
        self._counts = np.zeros(count, np.int16)
        self._paid = np.zeros(count, np.int16)  # the set of seats that have had their return
        self._started = False
        self._reseed(seed)

    def reset(self, seed: int | None = None) -> BatchStep:
        """Begin a new game in every env."""
        if seed is not None:
            self._reseed(seed)
        return self._run(np.empty(0, np.int64))

    def step(self, actions: ArrayLike) -> BatchStep:
        """Make one action in each env. If any is illegal, none is made."""
        self._check_started()
        actions = as_actions(actions, self.num_envs)
        row = self._loops.first_illegal(self._legal, self._counts, actions)
        if row >= 0:
            state = self.game._state_at(self._positions, row)
            raise in_env(row, state._illegal_action(int(actions[row])))
        return self._run(actions)

    def random_actions(self) -> Array:
        """For each env, one of its legal actions, all equally likely."""
        self._check_started()
        actions = np.empty(self.num_envs, np.int64)
        self._loops.random_actions(self._legal, self._counts, self._whims, actions)
        return actions

    @property
    def _loops(self) -> Any:
        return self.game._compiled("pyramid_envs.core.loops.batch")

    def _check_started(self) -> None:
        if not self._started:
            raise ResetNeeded("no game has begun: call reset()")

    def _reseed(self, seed: int | None) -> None:
        root = sequence(seed)
        self._dice = new_streams(root, self.num_envs)
        self._whims = new_streams(root, 1, 1)

    def _run(self, actions: Array) -> BatchStep:
        game, count = self.game, self.num_envs
        observations = np.empty((count, game.observation_size), np.int8)
        truncated = np.zeros(count, np.bool_)
        out = (
            observations,
            np.empty((count, game.num_actions), np.int8),
            np.empty(count, np.int64),
            np.zeros((count, game.num_players), np.float32),
            np.zeros((count, game.num_players), np.bool_),
            np.zeros(count, np.bool_),
            truncated,
        )
        kept = (self._positions, self._dice, self._legal, self._counts, self._paid, self._endings)
        step, shares = self._loops.step, np.array(self._shares, np.int64)
        arguments = (shares, game._start, self._skip_forced, actions, kept, out)

        self._started = False  # stays so if the step is cut short
        helpers = [_pool(os.getpid()).submit(step, i, *arguments) for i in range(1, len(shares))]
        if not all([step(0, *arguments), *(helper.result() for helper in helpers)]):
            raise never_decides()
        self._started = True

        finals = {row: self._last_views(row) for row in truncated.nonzero()[0].tolist()}
        return BatchStep(observations.astype(self._dtype, copy=False), *out[1:], finals)

    def _last_views(self, row: int) -> Array:
        seats = np.arange(self.game.num_players)
        observations, _ = self.game._views(self._endings, np.full_like(seats, row), seats)
        return observations.astype(self._dtype, copy=False)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process id, since threads do not survive a fork."""
    return ThreadPoolExecutor(MAX_THREADS, "pyramid-envs")
