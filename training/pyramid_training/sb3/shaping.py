"""Rewards that come earlier, and with less noise, from the game's own estimate of the return."""

from typing import Any

import numpy as np
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper

from pyramid_envs.engine.internals import estimates
from pyramid_envs.engine.positions import Positions
from pyramid_envs.io.checks import flag, short_repr
from pyramid_envs.kit.position import Array
from pyramid_training.sb3.vec_env import GameVecEnv


class VecShaping(VecEnvWrapper):
    """A wrapper for potential-based reward shaping, which leaves the best policy unchanged.

    The potential is the game's own estimate of the learner's return, which comes from its
    standing. Each step also pays `shaping * (gamma * after - before)`, where `before` and `after`
    are that estimate on either side of the step. `info["episode"]` keeps the game's own return.

    Args:
        env: An env from `make_vec_env`.
        shaping: The weight of the extra reward. At 1, the potential is the estimated return.
        gamma: The learner's discount.
        cancel_luck: Whether to subtract the luck of the dice from each reward. A roll's luck is
            the estimate after it, minus the mean estimate over all possible rolls.

    Examples:
        >>> env = VecShaping(make_vec_env("snowman"), gamma=0.99, cancel_luck=True)
    """

    def __init__(
        self, env: VecEnv, shaping: float = 1.0, *, gamma: float = 0.99, cancel_luck: bool = False
    ) -> None:
        if not isinstance(games := getattr(env, "unwrapped", None), GameVecEnv):
            raise ValueError(f"VecShaping wraps an env from make_vec_env, not {short_repr(env)}")
        super().__init__(env)
        self.shaping, self._gamma, self._games = float(shaping), float(gamma), games
        self._before: Array | None = None
        self._luck = np.zeros(self.num_envs)
        games.batch.seated.luck = self._luck if flag("cancel_luck", cancel_luck) else None

    def reset(self) -> Any:
        self._before = None
        return self.venv.reset()

    def step_async(self, actions: Array) -> None:
        if self._before is None:
            self._before = self._potentials_now()
        self._luck[:] = 0
        self.venv.step_async(actions)

    def step_wait(self) -> Any:
        observations, rewards, dones, infos = self.venv.step_wait()
        assert self._before is not None
        before, self._before = self._before, self._potentials_now()
        ended, after = self._games.endings, np.where(dones, 0, self._before)
        if ended.truncated.any():
            at_the_cut = self._potentials(
                ended.faced[ended.truncated], ended.seats[ended.truncated]
            )
            after[ended.rows[ended.truncated]] = at_the_cut
        luck = self._luck.copy()
        luck[ended.rows] = ended.luck  # and not that of the next game's first rolls
        rewards = rewards + self._gamma * after - before - luck
        return observations, rewards.astype(np.float32), dones, infos

    def _potentials_now(self) -> Array:
        return self._potentials(self._games.batch.seated.positions, self._games.batch.seats)

    def _potentials(self, positions: Positions, seats: Array) -> Array:
        if not self.shaping:
            return np.zeros(len(seats))
        return self.shaping * estimates(positions)[np.arange(len(seats)), seats]
