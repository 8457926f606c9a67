"""Every game as a compiled Gymnasium vector environment: one seat against bots, many times."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from numpy.typing import DTypeLike

from pyramid_envs.bots.factory import BotSpec
from pyramid_envs.bots.own_game import game_for
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.positions import as_actions
from pyramid_envs.envs import common
from pyramid_envs.envs.opponents import opponent_pool
from pyramid_envs.envs.rendering import Renderer, metadata
from pyramid_envs.envs.seat_batch import SeatBatch
from pyramid_envs.envs.starts import given_state
from pyramid_envs.io.checks import as_array, number_type, one_of, short_repr, whole_number
from pyramid_envs.kit.position import Array

_MODES = {mode.value: mode for mode in AutoresetMode}


class GameVectorEnv(VectorEnv[Any, Any, Any]):
    """A Gymnasium vector environment: in each of many games, you play one seat against bots.

    Make one with `gymnasium.make_vec(id, num_envs, ...)`, where an id is `pyramid/GAME-vVERSION`.
    All the games are stepped together in compiled code, in this process.

    Args:
        game: A game's name, or a `Game`. The id supplies it.
        num_envs: How many games are played at once.
        opponents: One bot, a list of bots, or a mapping from bots to weights. For each game,
            each other seat is drawn from these. A bot is anything that `make_bot` takes.
        lineup: Instead of `opponents`, one bot for each other seat, in playing order after yours.
        seat: Your seat. None draws one for each game.
        render_mode: `"ansi"` for text. With the `render` extra, also `"rgb_array"` for pixels
            and `"human"` for a window.
        dtype: The type of the observations: any NumPy integer or float type.
        on_illegal: What an action that the mask forbids does: `"forfeit"`, `"random"` or
            `"raise"`, as in `pyramid_envs.env`.
        skip_forced: Whether the env makes each decision that has only one legal action.
        autoreset_mode: Any of Gymnasium's three modes.
        max_episode_steps: Truncates an episode after this many of your own steps.
        **options: The game's options, such as `num_players`.

    Attributes:
        game (Game): The game, with its options.

    Examples:
        >>> envs = gymnasium.make_vec("pyramid/freeze_tag-v0", 64, opponents="random")
        >>> observations, infos = envs.reset(seed=0)
        >>> actions = envs.action_masks().argmax(axis=1)
        >>> observations, rewards, terminated, truncated, infos = envs.step(actions)
    """

    def __init__(
        self,
        game: Game | str,
        num_envs: int = 1,
        *,
        opponents: BotSpec = "heuristic",
        lineup: Sequence[BotSpec] | None = None,
        seat: int | None = None,
        render_mode: str | None = None,
        dtype: DTypeLike = np.float32,
        on_illegal: str = "forfeit",
        skip_forced: bool = False,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        self.game = game = game_for(game, [opponents, lineup], **options)
        self._dtype = number_type(dtype)
        self.num_envs = common.checked_num_envs(num_envs, game, self._dtype)
        mode = one_of("autoreset_mode", getattr(autoreset_mode, "value", autoreset_mode), _MODES)
        self._mode = _MODES[mode]
        self.metadata = metadata(autoreset_mode=self._mode)
        self.render_mode = render_mode
        self._renderer = Renderer(render_mode)
        self._batch = SeatBatch(
            game,
            self.num_envs,
            *opponent_pool(opponents, game, lineup),
            seat=seat,
            on_illegal=on_illegal,
            skip_forced=skip_forced,
            keep_moves=render_mode is not None,
        )
        self.single_observation_space = common.observation_box(game, self._dtype)
        self.single_action_space = spaces.Discrete(game.num_actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._ended: Array | None = None
        self._steps = np.zeros(self.num_envs, np.int64)
        self._max_steps = common.checked_limit("max_episode_steps", max_episode_steps)

    @property
    def np_random(self) -> np.random.Generator:
        return super().np_random

    @np_random.setter
    def np_random(self, rng: np.random.Generator) -> None:
        """The games have streams of their own, which are seeded from it."""
        self._batch.reseed(int(rng.integers(2**63)))
        self._np_random, self._np_random_seed = rng, -1

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Array, dict[str, Any]]:
        """Begin new games, and let the bots play up to your first decision in each.

        Args:
            seed: One seed for all the envs, or a list with a seed for each.
            options: With `"state"`, these games begin at copies of that `State`. With
                `"reset_mask"`, a boolean for each env, only the marked envs are reset. Other
                keys are ignored.

        Returns:
            The observations, and an `info` dict with each env's `"action_mask"` and `"seat"`.
        """
        chosen, start = self._reset_mask(options), given_state(options, self.game)
        self._batch.open_seats(start)  # refuses a state in which the caller's seat is out
        ended = ~chosen if chosen.all() else self._started() & ~chosen
        if seed is not None:
            self._reseed(seed, chosen)
        self._batch.restart(self._batch.rows[chosen], start)
        self._ended, self._steps[chosen] = ended, 0
        return self._observe()

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        """Make your move in each game, and let the bots play up to your next decision.

        Args:
            actions: One integer for each env.

        Returns:
            Gymnasium's observations, rewards, terminations, truncations and `info`.
        """
        ended, batch = self._started(), self._batch
        actions = as_actions(actions, self.num_envs)
        outcome = batch.step(batch.rows[~ended], actions[~ended])
        parts = outcome.rewards, outcome.terminated, outcome.truncated, outcome.illegal
        rewards, terminated, truncated, illegal = (_spread(part, ~ended) for part in parts)
        self._steps += 1
        if self._max_steps:
            truncated |= (self._steps >= self._max_steps) & ~ended

        finals = {}
        if self._mode == AutoresetMode.NEXT_STEP:
            self._ended = terminated | truncated
        elif self._mode == AutoresetMode.SAME_STEP and (ended := terminated | truncated).any():
            finals = self._last_views(ended, _illegal_actions(actions, illegal & ended))
            illegal &= ~ended
        batch.restart(batch.rows[ended])
        self._steps[ended] = 0
        observations, info = self._observe()
        info |= finals | _illegal_actions(actions, illegal)
        return observations, rewards, terminated, truncated, info

    def set_opponents(
        self, opponents: BotSpec = None, *, lineup: Sequence[BotSpec] | None = None
    ) -> None:
        """Change the bots from each env's next game on. Games in progress keep their bots.

        Args:
            opponents: One bot, a list of bots, or a mapping from bots to weights.
            lineup: Instead, one bot for each other seat, in playing order after yours.
        """
        self._batch.set_opponents(*opponent_pool(opponents, self.game, lineup))

    def action_masks(self) -> Array:
        """Get the legal actions of your next decision in each game.

        Returns:
            An int8 array with shape `[env, action]`, with 1 at each legal action.
        """
        self._started()
        return self._batch.view(self._batch.rows)[1]

    def render(self) -> Any:
        """A frame for each env; a window shows the first."""
        self._started()
        if self.render_mode in (None, "human"):
            return self._renderer.render(self._batch.seen(0))
        states = map(self._batch.seen, range(self.num_envs))
        return tuple(map(self._renderer.render, states))

    def close_extras(self, **kwargs: Any) -> None:
        self._renderer.close()

    def _started(self) -> Array:
        if self._ended is None:
            raise ResetNeeded("no game has begun: call reset()")
        return self._ended

    def _reset_mask(self, options: object) -> Array:
        given = options.get("reset_mask") if isinstance(options, Mapping) else None
        mask = np.ones(self.num_envs, np.bool_) if given is None else as_array(given)
        if mask.dtype != np.bool_ or mask.shape != (self.num_envs,):
            raise ValueError(
                f"reset_mask must be {self.num_envs:,} booleans, not {short_repr(given)}"
            )
        return mask

    def _reseed(self, seed: Any, chosen: Array) -> None:
        """The envs that are not chosen keep their dice."""
        if not np.ndim(seed):
            first = whole_number("seed", seed, 0)
            if chosen.all():
                super().reset(seed=first)
                return self._batch.reseed(first)
            seed = range(first, first + self.num_envs)
        if len(seed) != self.num_envs:
            raise ValueError(
                f"seed must be one number or {self.num_envs:,}, not {short_repr(seed)}"
            )
        seeds = [None if one is None else whole_number("seed", one, 0) for one in seed]
        for row in np.flatnonzero(chosen).tolist():
            if seeds[row] is not None:
                self._batch.reseed_row(row, seeds[row])

    def _observe(self) -> tuple[Array, dict[str, Any]]:
        observations, masks = self._batch.view(self._batch.rows)
        if self.render_mode == "human":
            self.render()
        return observations.astype(self._dtype, copy=False), self._info(masks)

    def _info(self, masks: Array, present: Any = True) -> dict[str, Any]:
        info = {"action_mask": masks, "seat": self._batch.seats.astype(np.int64)}
        return info | {f"_{key}": np.full(self.num_envs, present) for key in info}

    def _last_views(self, ended: Array, more: dict[str, Array]) -> dict[str, Any]:
        rows = self._batch.rows[ended]
        observations, masks = self._batch.view(rows)
        final = np.full(self.num_envs, None, object)
        for row, observation in zip(rows, observations.astype(self._dtype), strict=True):
            final[row] = observation
        info = {"final_obs": final, "final_info": self._info(_spread(masks, ended), ended) | more}
        return info | {f"_{key}": ended.copy() for key in info}


def _illegal_actions(actions: Array, illegal: Array) -> dict[str, Array]:
    info = {"illegal_action": actions * illegal, "_illegal_action": illegal}
    return info if illegal.any() else {}


def _spread(values: Array, where: Array) -> Array:
    """`values` in the rows `where`, and zeros in the others."""
    spread = np.zeros((len(where), *values.shape[1:]), values.dtype)
    spread[where] = values
    return spread
