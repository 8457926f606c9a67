"""Many games against bots, as one stable-baselines3 VecEnv."""

import secrets
from collections.abc import Sequence
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import DTypeLike
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

from pyramid_envs.bots.factory import BotSpec
from pyramid_envs.bots.own_game import game_for
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import bytes_of, layout_text, stored_positions
from pyramid_envs.engine.loops.seated import CALLER
from pyramid_envs.engine.positions import Positions, as_actions
from pyramid_envs.engine.state import State
from pyramid_envs.engine.truncation import views
from pyramid_envs.envs import common
from pyramid_envs.envs.opponents import opponent_pool
from pyramid_envs.envs.rendering import Renderer, metadata
from pyramid_envs.envs.seat_batch import Outcome, SeatBatch
from pyramid_envs.envs.starts import given_state
from pyramid_envs.io.checks import number_type, short_repr, whole_number
from pyramid_envs.kit.position import Array
from pyramid_envs.parallel.forks import cached_property


class Endings(NamedTuple):
    """The games that the last step ended for the learner."""

    rows: Array
    returns: Array  # as the game pays them: no shaping, and with any truncation share
    lengths: Array
    truncated: Array
    seats: Array  # the learner's
    seating: Array  # [game, seat]: an index into the bots, or CALLER
    faced: Positions  # at the end; or where truncated, the decision that would have come next
    luck: Array  # in that step, where it is measured


def make_vec_env(
    game: Game | str,
    num_envs: int = 256,
    *,
    opponents: BotSpec = "heuristic",
    lineup: Sequence[BotSpec] | None = None,
    seed: int | None = None,
    seat: int | None = None,
    skip_forced: bool = True,
    dtype: DTypeLike = np.float32,
    on_illegal: str = "raise",
    render_mode: str | None = None,
    **options: Any,
) -> "GameVecEnv":
    """Make a stable-baselines3 `VecEnv`, in which the learner plays one seat against bots.

    Args:
        game: A game's name, or a `Game`.
        num_envs: How many games are played at once.
        opponents: One bot, a list of bots, or a mapping from bots to weights. For each game,
            each other seat is drawn from these. A bot is anything that `make_bot` takes.
        lineup: Instead of `opponents`, one bot for each other seat, in playing order after the
            learner's.
        seed: Fixes the seats, the opponents' moves and the chance moves. None draws a fresh seed.
        seat: The learner's seat. None draws one for each game.
        skip_forced: Whether the env makes each decision that has only one legal action.
        dtype: The type of the observations: any NumPy integer or float type.
        on_illegal: What an action that the mask forbids does: `"raise"`, `"random"` or
            `"forfeit"`, as in `pyramid_envs.env`. An algorithm without masks needs `"random"`.
        render_mode: `"ansi"` for text. With the `render` extra, also `"rgb_array"` for pixels
            and `"human"` for a window.
        **options: With a game's name, its `version` and its options, such as `num_players`.

    Returns:
        The env. sb3-contrib's `MaskablePPO` takes it without any wrapper.

    Examples:
        >>> model = MaskablePPO("MlpPolicy", make_vec_env("freeze_tag", 64), n_steps=32)
        >>> model = model.learn(10_000)
    """
    game, kind = game_for(game, [opponents, lineup], **options), number_type(dtype)
    batch = SeatBatch(
        game,
        common.checked_num_envs(num_envs, game, kind),
        *opponent_pool(opponents, game, lineup),
        seat=seat,
        on_illegal=on_illegal,
        skip_forced=skip_forced,
        keep_moves=render_mode is not None,
    )
    batch.reseed(seed)
    return GameVecEnv(batch, kind, render_mode)


class GameVecEnv(VecEnv):
    """The stable-baselines3 `VecEnv` that `make_vec_env` returns.

    A step runs from one decision of the learner to its next, or to the end of its game. The step
    that truncates a game pays nothing, since the learner bootstraps there.

    Attributes:
        game (Game): The game, with its options.
    """

    def __init__(self, batch: SeatBatch, dtype: DTypeLike, render_mode: str | None = None) -> None:
        self.game, self.batch, self._dtype = batch.game, batch, dtype
        self._renderer = Renderer(render_mode)
        self._lengths = np.zeros(len(batch.rows), np.int64)
        self._next_seed: int | None = None
        self._started = False
        self.render_mode = render_mode
        observations = common.observation_box(self.game, dtype)
        super().__init__(len(batch.rows), observations, spaces.Discrete(self.game.num_actions))
        self.metadata = metadata()

    def seed(self, seed: int | None = None) -> list[int | None]:
        """For the next `reset`. None draws a fresh one."""
        self._next_seed = secrets.randbits(32) if seed is None else whole_number("seed", seed, 0)
        return [self._next_seed] * self.num_envs

    def set_options(self, options: list[dict[str, Any]] | dict[str, Any] | None = None) -> None:
        """Set the options of the next `reset`.

        Args:
            options: One dict for all the envs, or a list with one for each. With
                `{"state": state}`, that env's game begins at a copy of the `State`. Other keys
                are ignored.
        """
        each = options if isinstance(options, list) else [options] * self.num_envs
        if len(each) != self.num_envs:
            raise ValueError(
                f"options must be one dict or {self.num_envs:,}, not {short_repr(options)}"
            )
        starts = [given_state(one, self.game) for one in each]
        for start in starts:
            self.batch.open_seats(start)  # refuses a state in which the learner's seat is out
        self._options = [{"state": start} if start else {} for start in starts]

    def reset(self) -> Array:
        if self._next_seed is not None:
            self.batch.reseed(self._next_seed)
            self._next_seed = None
        given = np.array([bool(options) for options in self._options])
        for row in self.batch.rows[given]:
            self.batch.restart(np.array([row]), self._options[row]["state"])
        self._reset_options()
        self.batch.restart(self.batch.rows[~given])
        self._begin(self.batch.rows)
        return self._observations.astype(self._dtype)

    def step_async(self, actions: Array) -> None:
        self._check_started()
        self._actions = as_actions(actions, self.num_envs)

    def step_wait(self) -> tuple[Array, Array, Array, list[dict[str, Any]]]:
        outcome = self.batch.step(self.batch.rows, self._actions)
        self._lengths += 1
        self.endings = self._endings(outcome)
        self.batch.restart(self.endings.rows)
        self._begin(self.endings.rows)
        infos = self._infos(self.endings)
        for row in np.flatnonzero(outcome.illegal):
            infos[row]["illegal_action"] = int(self._actions[row])
        if self.render_mode == "human":
            self.render()
        rewards = outcome.rewards.astype(np.float32)
        dones = outcome.terminated | outcome.truncated
        return self._observations.astype(self._dtype), rewards, dones, infos

    def action_masks(self) -> Array:
        """Get the legal actions of the learner's next decision in each game.

        Returns:
            An int8 array with shape `[env, action]`, with 1 at each legal action.
        """
        self._check_started()
        return self._masks.copy()

    def set_opponents(
        self, opponents: BotSpec = None, *, lineup: Sequence[BotSpec] | None = None
    ) -> None:
        """Change the bots from each env's next game on. Games in progress keep their bots.

        Args:
            opponents: One bot, a list of bots, or a mapping from bots to weights.
            lineup: Instead, one bot for each other seat, in playing order after the learner's.
        """
        self.batch.set_opponents(*opponent_pool(opponents, self.game, lineup))

    def render(self, mode: str | None = None) -> Any:
        """`rgb_array` tiles the games; a window shows the first; `ansi` gives all their texts."""
        if self.render_mode == "human" and mode in (None, "human"):
            return self._envs[0].render()
        if self.render_mode == "ansi" and mode in (None, "ansi"):
            return "\n\n".join(self.env_method("render"))
        return super().render(mode)

    def get_images(self) -> list[Array | None]:
        filmed = self.render_mode == "rgb_array"
        return self.env_method("render") if filmed else [None] * self.num_envs

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name == "action_masks" and indices is None:  # at every step, so not env by env
            return list(self.action_masks())
        rows = self._rows(indices)
        if method_name == "set_opponents":
            if len(set(rows)) < self.num_envs:
                raise ValueError("the envs of this VecEnv share their opponents: give no indices")
            self.set_opponents(*args, **kwargs)
            return [None] * len(rows)
        return [getattr(self._envs[row], method_name)(*args, **kwargs) for row in rows]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """An env's own value, or else the one that they all share."""
        envs = (self._envs[row] for row in self._rows(indices))
        return [getattr(env if hasattr(env, attr_name) else self, attr_name) for env in envs]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        common.refuse_setting(attr_name, self.game)
        if hasattr(self, attr_name) or hasattr(_OneEnv, attr_name):
            raise AttributeError(f"{attr_name!r} cannot be set on the games in this VecEnv")
        for row in self._rows(indices):
            setattr(self._envs[row], attr_name, value)

    def env_is_wrapped(
        self,
        wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]],
        indices: VecEnvIndices = None,
    ) -> list[bool]:
        """It does Monitor's job, and `evaluate_policy` reads `info["episode"]` only if told so."""
        return [wrapper_class is Monitor] * len(self._rows(indices))

    def state_dict(self) -> dict[str, Any]:
        """The games in progress and their generators."""
        return {
            **{name: array.copy() for name, array in self._arrays().items()},
            "positions": bytes_of(self.batch.seated.positions).flatten(),
            "layout": layout_text(self.game),
            "moves": self.batch.seated.move_logs(),
            "rng": self.batch.rng.bit_generator.state,
        }

    def load_state_dict(self, state: dict[str, Any]) -> Array:
        """In place of `reset`, and with the opponents that it had. Gives the observations."""
        for name, array in self._arrays().items():
            array[...] = state[name]
        seated = self.batch.seated
        seated.positions[:] = stored_positions(self.game, state["positions"], state["layout"])
        seated.carry_on(state.get("moves", np.empty((self.num_envs, 0), np.int32)))
        self.batch.rng.bit_generator.state = state["rng"]
        self._begin(rows=np.empty(0, np.int64))
        return self._observations.astype(self._dtype)

    def close(self) -> None:
        self._renderer.close()

    @cached_property
    def _envs(self) -> list["_OneEnv"]:
        return [_OneEnv(self.batch, row, self._renderer) for row in range(self.num_envs)]

    def _rows(self, indices: VecEnvIndices) -> list[int]:
        rows = self.batch.rows
        chosen = [indices] if isinstance(indices, int | np.integer) else indices
        return (rows if chosen is None else rows[list(chosen)]).tolist()

    def _check_started(self) -> None:
        if not self._started:
            raise ResetNeeded("no game has begun: call reset()")

    def _endings(self, outcome: Outcome) -> Endings:
        batch, rows = self.batch, np.flatnonzero(outcome.terminated | outcome.truncated)
        return Endings(
            rows,
            outcome.returns[rows],
            self._lengths[rows],
            outcome.truncated[rows],
            batch.seats[rows],
            batch.seated.seating[rows],
            batch.faced(rows),
            np.zeros(len(rows)) if batch.seated.luck is None else batch.seated.luck[rows],
        )

    def _arrays(self) -> dict[str, Array]:
        seated = self.batch.seated
        return {
            "dice": seated.dice.view(np.uint64),
            "whims": seated.bot_streams.view(np.uint64),  # their name in stored checkpoints
            "seating": seated.seating,
            "seats": self.batch.seats,
            "lengths": self._lengths,
        }

    def _begin(self, rows: Array) -> None:
        """Note that these rows have new games, and look at all."""
        self._lengths[rows], self._started = 0, True
        for row in rows.tolist():
            self.reset_infos[row] = {"seat": int(self.batch.seats[row])}
        self._observations, self._masks = self.batch.view(self.batch.rows)

    def _infos(self, endings: Endings) -> list[dict[str, Any]]:
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        observations, masks = views(endings.faced, endings.seats)
        for i, row in enumerate(endings.rows.tolist()):
            infos[row] = {
                "terminal_observation": observations[i].astype(self._dtype),
                "terminal_action_mask": masks[i],
                "TimeLimit.truncated": bool(endings.truncated[i]),
                "episode": {"r": float(endings.returns[i]), "l": int(endings.lengths[i])},
                "opponents": [bot for bot in endings.seating[i].tolist() if bot != CALLER],
            }
        return infos


class _OneEnv:
    """One game of the batch, for `get_attr`, `set_attr` and `env_method`."""

    def __init__(self, batch: SeatBatch, row: int, renderer: Renderer) -> None:
        self._batch, self._row, self._renderer = batch, row, renderer

    @property
    def game_state(self) -> State:
        return self._batch.seated.state(self._row)

    @property
    def seat(self) -> int:
        return int(self._batch.seats[self._row])

    def action_masks(self) -> Array:
        return self._batch.view(np.array([self._row]))[1][0]

    def render(self) -> Any:
        return self._renderer.render(self.game_state)
