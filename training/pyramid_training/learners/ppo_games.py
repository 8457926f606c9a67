"""The games of a PPO run: shaped rewards, and a state for checkpoints."""

from typing import Any, NoReturn

import numpy as np

from pyramid_envs.engine.inside import (
    bytes_of,
    estimates,
    layout_text,
    stored_positions,
)
from pyramid_envs.engine.positions import Positions
from pyramid_envs.envs.seat_batch import SeatBatch
from pyramid_envs.kit.position import Array
from pyramid_training.learners.vec_env import Endings, GameVecEnv


class PpoGames(GameVecEnv):
    """`shaping` needs the learner's `gamma`."""

    def __init__(
        self, batch: SeatBatch, shaping: float = 0.0, gamma: float = 1.0, cancel_luck: bool = False
    ) -> None:
        super().__init__(batch, np.float32)
        self.batch, self._shaping, self._gamma = batch, shaping, gamma
        self._luck = np.zeros(self.num_envs)
        batch.tables.luck = self._luck if cancel_luck else None

    @property
    def view(self) -> tuple[Array, Array]:
        """The observations and the masks, not copied."""
        return self._observations, self._masks

    def advance(self, actions: Array) -> tuple[Array, Endings, list[dict[str, Any]]]:
        """Like `step`, with shaped rewards."""
        before = self._potentials
        self._luck[:] = 0
        outcome, endings = self._play(actions)
        luck = self._luck.copy()
        cut_off = self.batch.rows[outcome.truncated]
        at_the_cut = self._potentials_of(self.batch.faced(cut_off), self.batch.seats[cut_off])
        self._restart(endings.rows)
        after = np.where(outcome.terminated, 0.0, self._potentials)
        after[cut_off] = at_the_cut
        rewards = outcome.rewards + self._gamma * after - before - luck
        return rewards.astype(np.float32), endings, self._infos(endings)

    def set_opponents(self, *_: object, **__: object) -> NoReturn:
        raise ValueError("a run's opponents, its past selves included, are set in its config")

    def state_dict(self) -> dict[str, Any]:
        """The games in progress and their generators."""
        return {
            **{name: array.copy() for name, array in self._arrays().items()},
            "positions": bytes_of(self.batch.tables.positions).flatten(),
            "layout": layout_text(self.game),
            "rng": self.batch.rng.bit_generator.state,
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, array in self._arrays().items():
            array[...] = state[name]
        positions = stored_positions(self.game, state["positions"], state["layout"])
        self.batch.tables.positions[:] = positions
        self.batch.rng.bit_generator.state = state["rng"]
        self._begin(rows=np.empty(0, np.int64))

    def _begin(self, rows: Array) -> None:
        super()._begin(rows)
        self._potentials = self._potentials_of(self.batch.tables.positions, self.batch.seats)

    def _potentials_of(self, positions: Positions, seats: Array) -> Array:
        if not self._shaping or not len(seats):
            return np.zeros(len(seats))
        return self._shaping * estimates(positions)[np.arange(len(seats)), seats]

    def _arrays(self) -> dict[str, Array]:
        tables = self.batch.tables
        return {
            "dice": tables.dice.view(np.uint64),
            "whims": tables.bot_streams.view(np.uint64),  # their name in stored checkpoints
            "seating": tables.seating,
            "seats": self.batch.seats,
            "lengths": self._lengths,
        }
