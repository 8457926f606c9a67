"""Every game as a compiled Gymnasium vector environment: one seat against bots, many times."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import DTypeLike

from pyramid_envs.bots.factory import BotSpec
from pyramid_envs.engine.game import Game, as_game
from pyramid_envs.engine.positions import as_actions
from pyramid_envs.envs import common
from pyramid_envs.envs.rendering import METADATA, Renderer
from pyramid_envs.envs.seat_batch import SeatBatch
from pyramid_envs.kit.position import Array
from pyramid_envs.support.checks import number_type, one_of

_MODES = {mode.value: mode for mode in (AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP)}


class GameVectorEnv(VectorEnv[Any, Any, Any]):
    """What `gymnasium.make_vec` makes."""

    def __init__(
        self,
        game: Game | str,
        num_envs: int = 1,
        *,
        opponents: BotSpec = "heuristic",
        seat: int | None = None,
        render_mode: str | None = None,
        dtype: DTypeLike = np.int8,
        on_illegal: str = "forfeit",
        skip_forced: bool = False,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        self.game = game = as_game(game, **options)
        self._dtype = number_type(dtype)
        self.num_envs = common.checked_num_envs(num_envs, game, self._dtype)
        self._forfeits = common.forfeits(on_illegal)
        mode = one_of("autoreset_mode", getattr(autoreset_mode, "value", autoreset_mode), _MODES)
        self.metadata = {**METADATA, "autoreset_mode": _MODES[mode]}
        self.render_mode = render_mode
        self._renderer = Renderer(render_mode)
        self._batch = SeatBatch(
            game,
            self.num_envs,
            *common.opponent_pool(opponents, game),
            seat=seat,
            skip_forced=skip_forced,
            keep_moves=render_mode is not None,
        )
        self.single_observation_space = common.observation_box(game, self._dtype)
        self.single_action_space = spaces.Discrete(game.num_actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._ended: Array | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        if seed is not None:
            self._batch.reseed(seed)
            super().reset(seed=int(seed))
        self._ended = None
        self._batch.restart(self._batch.rows)
        self._ended = np.zeros(self.num_envs, np.bool_)
        return self._observe()

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        ended, batch = self._started(), self._batch
        actions = as_actions(actions, self.num_envs)
        outcome = batch.step(batch.rows[~ended], actions[~ended], self._forfeits)
        rewards, terminated, truncated, forfeited = (_spread(part, ~ended) for part in outcome)

        extras = {}
        if forfeited.any():
            extras = {"illegal_action": actions * forfeited, "_illegal_action": forfeited}
        if self.metadata["autoreset_mode"] == AutoresetMode.NEXT_STEP:
            self._ended = terminated | truncated
        elif (ended := terminated | truncated).any():
            extras |= self._last_views(ended)
        batch.restart(batch.rows[ended])
        observations, info = self._observe()
        return observations, rewards, terminated, truncated, info | extras

    def action_masks(self) -> Array:
        self._started()
        return self._batch.view(self._batch.rows)[1]

    def render(self) -> Any:
        """A frame for each env; a window shows the first."""
        self._started()
        if self.render_mode in (None, "human"):
            return self._renderer.render(self._batch.tables.state(0))
        states = map(self._batch.tables.state, range(self.num_envs))
        return tuple(map(self._renderer.render, states))

    def close_extras(self, **kwargs: Any) -> None:
        self._renderer.close()

    def _started(self) -> Array:
        if self._ended is None:
            raise ResetNeeded("no game has begun: call reset()")
        return self._ended

    def _observe(self) -> tuple[Array, dict[str, Any]]:
        observations, masks = self._batch.view(self._batch.rows)
        if self.render_mode == "human":
            self.render()
        return observations.astype(self._dtype, copy=False), self._info(masks)

    def _info(self, masks: Array, present: Any = True) -> dict[str, Any]:
        info = {"action_mask": masks, "seat": self._batch.seats.astype(np.int64)}
        return info | {f"_{key}": np.full(self.num_envs, present) for key in info}

    def _last_views(self, ended: Array) -> dict[str, Any]:
        rows = self._batch.rows[ended]
        observations, masks = self._batch.view(rows)
        final = np.full(self.num_envs, None, object)
        for row, observation in zip(rows, observations.astype(self._dtype), strict=True):
            final[row] = observation
        info = {"final_obs": final, "final_info": self._info(_spread(masks, ended), ended)}
        return info | {f"_{key}": ended.copy() for key in info}


def _spread(values: Array, where: Array) -> Array:
    """`values` in the rows `where`, and zeros in the others."""
    spread = np.zeros((len(where), *values.shape[1:]), values.dtype)
    spread[where] = values
    return spread
