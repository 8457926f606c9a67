"""One seat of an AEC environment, against bots, as a Gymnasium environment."""

import inspect
import traceback
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from pyramid_envs.bots.base import ask, prepare
from pyramid_envs.bots.factory import BotSpec
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.state import State
from pyramid_envs.engine.stepper import tries, view
from pyramid_envs.envs.aec import GameEnv
from pyramid_envs.envs.common import checked_seat, refuse_setting, settings_of
from pyramid_envs.envs.opponents import draw_seating, opponent_pool
from pyramid_envs.envs.rendering import metadata
from pyramid_envs.envs.starts import given_state, open_seats
from pyramid_envs.io.checks import short_repr
from pyramid_envs.kit.position import Array

_LIBRARIES = "gymnasium.", "stable_baselines3.", "sb3_contrib."
_MOST_WRAPPERS = 32
_OF_WRAPPERS_TOO = {"dtype", "render_mode"}


def make(
    game: Game | str,
    opponents: BotSpec = "heuristic",
    seat: int | None = None,
    lineup: Sequence[BotSpec] | None = None,
    **settings: Any,
) -> "SingleSeatEnv":
    """What `gymnasium.make` calls. The episode ends as soon as the seat goes out."""
    settings.setdefault("end_together", False)
    return SingleSeatEnv(GameEnv(game, **settings), opponents, seat, lineup=lineup)


make.metadata = metadata()  # type: ignore[attr-defined]


class SingleSeatEnv(gymnasium.Env[Any, Any]):
    """A Gymnasium environment in which you play one seat, and bots play the others.

    Make one with `gymnasium.make(id)`, where an id is `pyramid/GAME-vVERSION`. That takes the
    keywords below and those of `pyramid_envs.env`, but `end_together` is False by default, so that
    your episode ends as soon as your seat goes out. To put PettingZoo wrappers of your own
    underneath, call `pyramid_envs.single_seat(env)` instead.

    Args:
        env: An env from `pyramid_envs.env`. It may be wrapped, if its action numbers are kept.
        opponents: One bot, a list of bots, or a mapping from bots to weights. For each game,
            each other seat is drawn from these. A bot is anything that `make_bot` takes.
        seat: Your seat. None draws one for each game.
        lineup: Instead of `opponents`, one bot for each other seat, in playing order after yours.

    Attributes:
        game (Game): The game, with its options.

    Examples:
        >>> env = gymnasium.make("pyramid/freeze_tag-v0", opponents="random")
        >>> observation, info = env.reset(seed=0)
        >>> action = info["action_mask"].argmax()
        >>> observation, reward, terminated, truncated, info = env.step(action)
    """

    def __init__(
        self,
        env: Any,
        opponents: BotSpec = "heuristic",
        seat: int | None = None,
        *,
        lineup: Sequence[BotSpec] | None = None,
    ) -> None:
        if not isinstance(getattr(env, "unwrapped", None), GameEnv):
            raise ValueError(
                f"single_seat needs an env made by pyramid_envs.env, not {short_repr(env)}"
            )
        self._env = env
        self.render_mode = env.unwrapped.render_mode
        self.game: Game = env.unwrapped.game  # from here on, `__setattr__` guards the settings
        self._fixed_seat = checked_seat(seat, self.game)
        self.set_opponents(opponents, lineup=lineup)
        self.metadata = metadata()
        agent = env.possible_agents[0]
        self.action_space = env.action_space(agent)
        self.observation_space = _without_mask(env.observation_space(agent))
        self._seat, self._playing = 0, False

    @property
    def game_state(self) -> State:
        """The game as a `State`, which follows the env until its next `reset`.

        It is read-only. To try moves, play them on its `copy()`.
        """
        return self._env.unwrapped.game_state

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Begin a new game, and let the bots play up to your first decision.

        Args:
            seed: Fixes your seat, the opponents' moves and the chance moves, from this game on.
            options: With `{"state": state}`, this one game begins at a copy of that `State`.
                Other keys are ignored.

        Returns:
            Your observation, and an `info` dict with your `"action_mask"` and your `"seat"`.
        """
        for wrapper in _wrappers_calling():
            for name in vars(wrapper).keys() & settings_of(self.game) - _OF_WRAPPERS_TOO:
                setattr(self, name, vars(wrapper).pop(name))
        seats = open_seats(self.game, self._fixed_seat, given_state(options, self.game))
        super().reset(seed=seed)
        rng, (self._bots, chances), self._playing = self.np_random, self._pool, False
        for _ in tries():
            self._seat = self._env.unwrapped.viewer = int(seats[rng.integers(len(seats))])
            (self._seating,) = draw_seating(
                chances, np.array([self._seat]), self.game.num_players, rng
            )
            for index in np.unique(np.delete(self._seating, self._seat)):
                prepare(self._bots[index], self.game, int(rng.integers(2**32)))
            self._env.reset(seed=int(rng.integers(2**63)), options=options)
            observation, _, _, _, info = self._play_opponents()
            if self._playing:
                break
        return observation, info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Make your move, and let the bots play up to your next decision.

        Args:
            action: An action's number.

        Returns:
            Gymnasium's observation, reward, terminated, truncated and `info`, which has your
            `"action_mask"` and your `"seat"`.
        """
        if not self._playing:
            raise ResetNeeded("no game is in progress: call reset()")
        self._env.step(action)
        return self._play_opponents()

    def set_opponents(
        self, opponents: BotSpec = None, *, lineup: Sequence[BotSpec] | None = None
    ) -> None:
        """Change the bots from the next game on. A game in progress keeps those that it has.

        Args:
            opponents: One bot, a list of bots, or a mapping from bots to weights.
            lineup: Instead, one bot for each other seat, in playing order after yours.
        """
        self._pool = opponent_pool(opponents, self.game, lineup)

    def __setattr__(self, name: str, value: Any) -> None:
        """stable-baselines3's `set_attr` ends here, or on a wrapper, where `reset` finds it."""
        if name in ("opponents", "lineup"):
            self.set_opponents(**{name: value})
        elif name == "seat":
            self._fixed_seat = checked_seat(value, self.game)
        elif not name.startswith("_") and "game" in vars(self):
            refuse_setting(name, self.game)
        super().__setattr__(name, value)

    def set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> bool:
        """Gymnasium's `set_attr` ends here too."""
        refuse_setting(name, self.game)
        return super().set_wrapper_attr(name, value, force=force)

    def action_masks(self) -> Array:
        """Get the legal actions of your next decision. sb3-contrib's MaskablePPO calls this.

        Returns:
            An int8 array with 1 at each legal action. Where no decision follows it is all ones,
            since a vector env will still ask for an action.
        """
        aec = self._env.unwrapped
        if self._playing:
            return view(aec.game_state, self._seat)[1]
        mask = aec.observe(aec.possible_agents[self._seat])["action_mask"]
        return mask if mask.any() else np.ones_like(mask)

    def render(self) -> Any:
        return self._env.render()

    def close(self) -> None:
        self._env.close()

    def _play_opponents(self) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        env = self._env
        self._playing = False  # stays so if a bot fails
        while (agent := env.agent_selection) != env.possible_agents[self._seat]:
            if env.terminations[agent] or env.truncations[agent]:
                env.step(None)
            else:
                bot = self._bots[self._seating[env.possible_agents.index(agent)]]
                env.step(ask(bot, self.game_state))
        seen, reward, terminated, truncated, info = env.last()
        self._playing = not (terminated or truncated)
        info = {**info, "action_mask": self.action_masks(), "seat": self._seat}
        return _without_mask(seen), float(reward), terminated, truncated, info


def _wrappers_calling() -> Iterator[gymnasium.Wrapper[Any, Any, Any, Any]]:
    """The libraries' wrappers around the env that calls this. It knows them only as its callers.

    A user's wrapper is left out, since its attributes may mean anything.
    """
    for frame, _ in islice(traceback.walk_stack(inspect.currentframe()), _MOST_WRAPPERS):
        if frame.f_code.co_name == "reset" and isinstance(
            caller := frame.f_locals.get("self"), gymnasium.Wrapper
        ):
            if type(caller).__module__.startswith(_LIBRARIES):
                yield caller


def _without_mask(seen: Any) -> Any:
    """The tensor of an observation or its space, unless a wrapper has taken it out already."""
    is_pair = isinstance(seen, dict | spaces.Dict) and "observation" in seen.keys()
    return seen["observation"] if is_pair else seen
