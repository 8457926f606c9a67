"""One seat of an AEC environment, against bots, as a Gymnasium environment."""

from collections.abc import Sequence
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
from pyramid_envs.envs.common import checked_seat, refuse_setting
from pyramid_envs.envs.opponents import draw_seating, opponent_pool
from pyramid_envs.envs.rendering import metadata
from pyramid_envs.envs.rounding import guarding
from pyramid_envs.envs.starts import given_state, open_seats
from pyramid_envs.kit.position import Array
from pyramid_envs.support.checks import shown


def make(
    game: Game | str,
    opponents: BotSpec = "heuristic",
    seat: int | None = None,
    lineup: Sequence[BotSpec] | None = None,
    **settings: Any,
) -> "SingleSeatEnv":
    """What `gymnasium.make` calls."""
    return SingleSeatEnv(GameEnv(game, **settings), opponents, seat, lineup=lineup)


make.metadata = metadata()  # type: ignore[attr-defined]


class SingleSeatEnv(gymnasium.Env[Any, Any]):
    """A Gymnasium view of one of our AEC envs, wrapped or not. None draws a seat each game."""

    def __init__(
        self,
        env: Any,
        opponents: BotSpec = "heuristic",
        seat: int | None = None,
        *,
        lineup: Sequence[BotSpec] | None = None,
    ) -> None:
        if not isinstance(getattr(env, "unwrapped", None), GameEnv):
            raise ValueError(f"single_seat needs an env made by pyramid_envs.env, not {shown(env)}")
        self._env = env
        self.game: Game = env.unwrapped.game
        self._fixed_seat = checked_seat(seat, self.game)
        self.set_opponents(opponents, lineup=lineup)
        self.metadata = metadata()
        self.render_mode = env.unwrapped.render_mode
        agent = env.possible_agents[0]
        self.action_space = env.action_space(agent)
        self.observation_space = _without_mask(env.observation_space(agent))
        self._seat, self._playing = 0, False

    @property
    def game_state(self) -> State:
        return self._env.unwrapped.game_state

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        seats = open_seats(self.game, self._fixed_seat, given_state(options, self.game))
        super().reset(seed=seed)
        rng, (self._bots, chances), self._playing = self.np_random, self._pool, False
        for _ in tries():
            self._seat = int(seats[rng.integers(len(seats))])
            (self._seating,) = draw_seating(
                chances, np.array([self._seat]), self.game.num_players, rng
            )
            for index in np.unique(np.delete(self._seating, self._seat)):
                prepare(self._bots[index], self.game, int(rng.integers(2**32)))
            self._env.reset(seed=int(rng.integers(2**63)), options=options)
            observation, _, _, _, info = self._play_opponents()
            if self._playing:
                break
        return observation, guarding(info)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self._playing:
            raise ResetNeeded("no game is in progress: call reset()")
        self._env.step(action)
        return self._play_opponents()

    def set_opponents(
        self, opponents: BotSpec = None, *, lineup: Sequence[BotSpec] | None = None
    ) -> None:
        """From the next game on."""
        self._pool = opponent_pool(opponents, self.game, lineup)

    def set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> bool:
        """Gymnasium's `set_attr` ends here too."""
        refuse_setting(name, self.game)
        return super().set_wrapper_attr(name, value, force=force)

    def action_masks(self) -> Array:
        return view(self.game_state, self._seat)[1]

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


def _without_mask(seen: Any) -> Any:
    """The tensor of an observation or its space, unless a wrapper has taken it out already."""
    is_pair = isinstance(seen, dict | spaces.Dict) and "observation" in seen.keys()
    return seen["observation"] if is_pair else seen
