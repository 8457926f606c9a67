"""Many games at once, with every seat played by the caller."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, DTypeLike

from pyramid_envs.engine.batch import MAX_THREADS, Batch, Step
from pyramid_envs.engine.game import Game, as_game
from pyramid_envs.engine.inside import illegal_action, starts
from pyramid_envs.engine.positions import as_actions, state_at
from pyramid_envs.envs.common import checked_num_envs, in_env
from pyramid_envs.kit.position import Array
from pyramid_envs.support.checks import flag, number_type, whole_number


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


class BatchEnv:
    """`num_envs` games of `game`, which is a name with `options`, or a `Game`."""

    def __init__(
        self,
        game: Game | str,
        num_envs: int = 1024,
        *,
        seed: int | None = None,
        threads: int = 1,
        dtype: DTypeLike = np.int8,
        skip_forced: bool = False,
        **options: Any,
    ) -> None:
        self.game = game = as_game(game, **options)
        self._dtype = number_type(dtype)
        self.num_envs = count = checked_num_envs(num_envs, game, self._dtype)
        threads = min(whole_number("threads", threads, 1, MAX_THREADS), count)
        self._batch = Batch(game, count, threads, flag("skip_forced", skip_forced))
        self._batch.reseed(seed)
        self._started = False

    def reset(self, seed: int | None = None) -> BatchStep:
        """Begin a new game in every env."""
        if seed is not None:
            self._batch.reseed(seed)
        self._started = False  # stays so if the step is cut short
        return self._finished(self._batch.start(starts(self.game, 1)))

    def step(self, actions: ArrayLike) -> BatchStep:
        """Make one action in each env. If any is illegal, none is made."""
        self._check_started()
        actions = as_actions(actions, self.num_envs)
        if (row := self._batch.first_illegal(actions)) >= 0:
            state = state_at(self._batch.positions, row)
            raise in_env(row, illegal_action(state, int(actions[row])))
        self._started = False
        return self._finished(self._batch.step(actions))

    def random_actions(self) -> Array:
        """For each env, one of its legal actions, all equally likely."""
        self._check_started()
        return self._batch.random_actions()

    def _check_started(self) -> None:
        if not self._started:
            raise ResetNeeded("no game has begun: call reset()")

    def _finished(self, step: Step) -> BatchStep:
        self._started = True
        finals = {row: self._last_views(row) for row in step.truncated.nonzero()[0].tolist()}
        return BatchStep(step.observation.astype(self._dtype, copy=False), *step[1:], finals)

    def _last_views(self, row: int) -> Array:
        seats = np.arange(self.game.num_players)
        return self._batch.endings[np.full_like(seats, row)].observation(seats, self._dtype)
