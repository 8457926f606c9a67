"""Many games at once, with every seat played by the caller."""

from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike, DTypeLike

from pyramid_envs.engine.batch import MAX_THREADS, Batch, BatchStep
from pyramid_envs.engine.game import Game, as_game
from pyramid_envs.engine.internals import starts
from pyramid_envs.engine.positions import Positions, as_actions, check_same_game, state_at
from pyramid_envs.engine.state import illegal_action
from pyramid_envs.envs.common import checked_num_envs, in_env
from pyramid_envs.io.checks import flag, number_type, short_repr, whole_number
from pyramid_envs.kit.position import Array


class BatchEnv:
    """Many games at once, in which you play every seat. This is the fastest environment.

    Make one with `pyramid_envs.batch_env(game)`. Each step makes one decision in every game, in
    one compiled call. A game that ends is replaced by a new one within the same step.

    Args:
        game: A game's name, or a `Game`.
        num_envs: How many games are played at once: at most 16,777,216, and no more than fit
            in memory.
        seed: Fixes the chance moves and `random_actions`. None draws a fresh seed.
        threads: How many threads share the games. The results are the same for any number.
        dtype: The type of the observations: any NumPy integer or float type.
        skip_forced: Whether the env makes each decision that has only one legal action. Those
            decisions still count towards `max_decisions`.
        **options: With a game's name, its `version` and its options, such as `num_players`.

    Attributes:
        game (Game): The game, with its options.
        num_envs (int): How many games are played at once.

    Examples:
        >>> batch = pe.batch_env("freeze_tag", num_envs=64, seed=0)
        >>> step = batch.reset()
        >>> step = batch.step(batch.random_actions())
        >>> step.observation.shape, step.rewards.shape
        ((64, 345), (64, 2))
    """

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
        self.num_envs = count = checked_num_envs(num_envs, game, number_type(dtype))
        threads = min(whole_number("threads", threads, 1, MAX_THREADS), count)
        self._batch = Batch(game, count, threads, flag("skip_forced", skip_forced), dtype)
        self._batch.reseed(seed)

    @property
    def positions(self) -> Positions:
        """A copy of the games as `Positions`, each at the decision that its env is waiting for."""
        self._check_started()
        return self._batch.positions[:]

    def reset(self, seed: int | None = None, *, positions: Positions | None = None) -> BatchStep:
        """Begin a new game in every env.

        Args:
            seed: If given, it replaces the batch's seed.
            positions: Where these games begin: one row for each env, or one row for them all.
                Later games begin at the usual start.

        Returns:
            The first decision of each game.
        """
        start = starts(self.game, 1) if positions is None else self._checked(positions)
        if seed is not None:
            self._batch.reseed(seed)
        return self._batch.start(start)

    def step(self, actions: ArrayLike) -> BatchStep:
        """Make one action in each env, for the seat that is to move there.

        Args:
            actions: One integer for each env.

        Returns:
            The next decision in each env, with the rewards and endings of this step.

        Raises:
            IllegalMoveError: If any action is illegal. Then none is made.
        """
        self._check_started()
        actions = as_actions(actions, self.num_envs)
        if (row := self._batch.first_illegal(actions)) >= 0:
            state = state_at(self._batch.positions, row)
            raise in_env(row, illegal_action(state, int(actions[row])))
        return self._batch.step(actions)

    def random_actions(self) -> Array:
        """Draw a legal action for each env, with all its legal actions equally likely.

        Returns:
            An int64 array that `step` accepts.
        """
        self._check_started()
        return self._batch.random_actions()

    def _checked(self, positions: Positions) -> Positions:
        if not isinstance(positions, Positions) or len(positions) not in (1, self.num_envs):
            raise ValueError(
                f"positions must be Positions with 1 row or {self.num_envs:,}, "
                f"not {short_repr(positions)}"
            )
        check_same_game(self.game, positions.game)
        if (over := positions.is_over).any():
            raise ValueError(f"cannot start from row {over.argmax()}: its game is over")
        return positions

    def _check_started(self) -> None:
        if not self._batch.is_ready:
            raise ResetNeeded("no game has begun: call reset()")
