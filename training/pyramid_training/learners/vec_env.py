"""Many games against bots, as one stable-baselines3 VecEnv."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import DTypeLike
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

from pyramid_envs.bots.base import Bot
from pyramid_envs.bots.factory import BotSpec
from pyramid_envs.engine.game import Game, as_game
from pyramid_envs.engine.inside import (
    as_if_play_went_on,
    bytes_of,
    estimates,
    layout_text,
    stored_positions,
)
from pyramid_envs.engine.positions import Positions, as_actions
from pyramid_envs.engine.streams import Seed
from pyramid_envs.envs import common
from pyramid_envs.envs.opponents import opponent_pool
from pyramid_envs.envs.seat_batch import SeatBatch
from pyramid_envs.kit.position import Array
from pyramid_envs.support.checks import number_type


class Endings(NamedTuple):
    """The games that have ended for the learner."""

    rows: Array
    returns: Array  # as the game pays them: no shaping, and with any truncation share
    lengths: Array
    truncated: Array
    seating: Array  # [game, seat]: an index into the bots, or CALLER
    last_observations: Array  # the learner's own


def make_vec_env(
    game: Game | str,
    num_envs: int = 256,
    *,
    opponents: BotSpec = "heuristic",
    seed: int | None = None,
    seat: int | None = None,
    skip_forced: bool = True,
    dtype: DTypeLike = np.int8,
    **options: Any,
) -> "GameVecEnv":
    """A VecEnv for MaskablePPO. `opponents` is a bot, a list of bots, or a mapping to weights."""
    game = as_game(game, **options)
    bots, chances = opponent_pool(opponents, game)
    return GameVecEnv(
        game, num_envs, bots, chances, seed=seed, seat=seat, skip_forced=skip_forced, dtype=dtype
    )


class GameVecEnv(VecEnv):
    """A step runs from one decision of the learner to its next, or to the end of its game.

    A truncated game pays nothing, since the learner bootstraps there. `shaping` needs the
    learner's `gamma`.
    """

    render_mode = None

    def __init__(
        self,
        game: Game,
        num_envs: int,
        bots: Sequence[Bot],
        chances: Array | None,
        *,
        seed: Seed = None,
        seat: int | None = None,
        skip_forced: bool = True,
        dtype: DTypeLike = np.int8,
        shaping: float = 0.0,
        gamma: float = 1.0,
        cancel_luck: bool = False,
    ) -> None:
        self.game, self._shaping, self._gamma = game, shaping, gamma
        self._dtype = number_type(dtype)
        self.num_envs = count = common.checked_num_envs(num_envs, game, self._dtype)
        self.batch = SeatBatch(game, count, bots, chances, seat=seat, skip_forced=skip_forced)
        self.batch.reseed(seed)
        self._luck = self.batch.tables.luck = np.zeros(count * cancel_luck)
        self._lengths = np.zeros(count, np.int64)
        self._next_seed: int | None = None
        self._started = False
        observations = common.observation_box(game, self._dtype)
        super().__init__(count, observations, spaces.Discrete(game.num_actions))

    def seed(self, seed: int | None = None) -> list[int | None]:
        self._next_seed = seed
        return [seed] * self.num_envs

    def reset(self) -> Array:
        if self._next_seed is not None:
            self.batch.reseed(self._next_seed)
            self._next_seed = None
        self._restart(self.batch.rows)
        self._started = True
        return self.observations.astype(self._dtype)

    def advance(self, actions: Array) -> tuple[Array, Endings]:
        """`step` without a dictionary for each env. It updates `observations` and `masks`."""
        batch, before = self.batch, self._potentials
        self._luck[:] = 0
        outcome = batch.step(batch.rows, actions)
        luck = self._luck.copy() if len(self._luck) else 0.0
        self._lengths += 1
        rows = np.flatnonzero(outcome.terminated | outcome.truncated)
        endings = Endings(
            rows,
            outcome.rewards[rows],
            self._lengths[rows],
            outcome.truncated[rows],
            batch.tables.seating[rows],
            batch.view(rows)[0],
        )
        cut_off = batch.rows[outcome.truncated]
        at_the_cut = self._potentials_if_play_went_on(cut_off)
        self._restart(rows)
        after = np.where(outcome.terminated, 0.0, self._potentials)
        after[cut_off] = at_the_cut
        rewards = outcome.rewards * outcome.terminated + self._gamma * after - before - luck
        return rewards.astype(np.float32), endings

    def step_async(self, actions: Array) -> None:
        self._check_started()
        self._actions = as_actions(actions, self.num_envs)

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        rewards, endings = self.advance(self._actions)
        dones = np.zeros(self.num_envs, np.bool_)
        dones[endings.rows] = True
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for row, paid, length, truncated, _, observation in zip(*endings, strict=True):
            infos[row] = {
                "terminal_observation": observation.astype(self._dtype),
                "TimeLimit.truncated": bool(truncated),
                "episode": {"r": float(paid), "l": int(length)},
            }
        return self.observations.astype(self._dtype), rewards, dones, infos

    def action_masks(self) -> Array:
        self._check_started()
        return self.masks.copy()

    def state_dict(self) -> dict[str, Any]:
        """The games in progress and their generators."""
        arrays = {name: array.copy() for name, array in self._arrays().items()}
        positions = bytes_of(self.batch.tables.positions).flatten()
        return {
            **arrays,
            "positions": positions,
            "layout": layout_text(self.game),
            "rng": self.batch.rng.bit_generator.state,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, array in self._arrays().items():
            array[...] = state[name]
        self.batch.tables.positions[:] = stored_positions(
            self.game, state["positions"], state["layout"]
        )
        self.batch.rng.bit_generator.state = state["rng"]
        self._observe()
        self._started = True

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> Any:
        if method_name != "action_masks":
            raise AttributeError(f"the games in this VecEnv have no method {method_name!r}")
        masks = self.action_masks()
        return masks if indices is None else masks[list(self._get_indices(indices))]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"the games in this VecEnv have no attribute {attr_name!r} to set")

    def env_is_wrapped(self, wrapper_class: Any, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        """There is nothing to release."""

    def _check_started(self) -> None:
        if not self._started:
            raise ResetNeeded("no game has begun: call reset()")

    def _restart(self, rows: Array) -> None:
        self.batch.restart(rows)
        self._lengths[rows] = 0
        self._observe()

    def _observe(self) -> None:
        self.observations, self.masks = self.batch.view(self.batch.rows)
        self._potentials = self._potentials_of(self.batch.tables.positions, self.batch.seats)

    def _potentials_of(self, positions: Positions, seats: Array) -> Array:
        if not self._shaping or not len(seats):
            return np.zeros(len(seats))
        return self._shaping * estimates(positions)[np.arange(len(seats)), seats]

    def _potentials_if_play_went_on(self, rows: Array) -> Array:
        """The estimate of a truncated game is its share, but the critic sees a game in play."""
        positions = as_if_play_went_on(self.batch.tables.positions[rows])
        return self._potentials_of(positions, self.batch.seats[rows])

    def _arrays(self) -> dict[str, Array]:
        tables = self.batch.tables
        return {
            "dice": tables.dice.view(np.uint64),
            "whims": tables.whims.view(np.uint64),
            "seating": tables.seating,
            "seats": self.batch.seats,
            "lengths": self._lengths,
        }
