"""A game of simultaneous moves as a PettingZoo parallel environment."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import DTypeLike
from pettingzoo import ParallelEnv

from pyramid_envs.engine.game import Game, as_game
from pyramid_envs.engine.internals import definition_of
from pyramid_envs.engine.positions import Positions, state_at
from pyramid_envs.engine.state import IllegalMoveError, State, illegal_action
from pyramid_envs.envs.aec import GameEnv
from pyramid_envs.io.checks import as_integer
from pyramid_envs.kit.position import Array


class ParallelGameEnv(ParallelEnv):  # type: ignore[misc]
    """A game with secrets as a PettingZoo parallel environment, for its simultaneous moves.

    Make one with `pyramid_envs.parallel_env(game)`, or `pettingzoo.make("parallel", id)`. A step
    takes the actions of all the seats that choose without seeing each other's moves. Any other
    seat has a mask of zeros, and its action is ignored. All agents end together.

    Args:
        game: A game's name, or a `Game`.
        render_mode: As for `pyramid_envs.env`.
        dtype: The type of the observations.
        on_illegal: `"forfeit"`, `"random"` or `"raise"`, as for `pyramid_envs.env`.
        max_cycles: Lowers `max_decisions` to this many decisions for each seat.
        **options: With a game's name, its options, such as `num_players`.
    """

    def __init__(
        self,
        game: Game | str,
        *,
        render_mode: str | None = None,
        dtype: DTypeLike = np.float32,
        on_illegal: str = "forfeit",
        max_cycles: int | None = None,
        **options: Any,
    ) -> None:
        self._env = env = GameEnv(
            as_game(game, **options),
            render_mode=render_mode,
            dtype=dtype,
            on_illegal=on_illegal,
            max_cycles=max_cycles,
        )
        if not env.game.has_secrets:
            raise ValueError(
                f"{definition_of(env.game).title} conceals nothing, so it has no simultaneous "
                "moves: use pyramid_envs.env"
            )
        self.game, self.render_mode, self._raises = env.game, render_mode, on_illegal == "raise"
        self.metadata = env.metadata | {"is_parallelizable": True}
        self.possible_agents, self.agents = env.possible_agents, list[str]()
        self.observation_space, self.action_space = env.observation_space, env.action_space
        self.observation_spaces, self.action_spaces = env.observation_spaces, env.action_spaces
        self.state_space, self.state = env.state_space, env.state
        self.render, self.close = env.render, env.close
        self._decisions: dict[str, State] = {}

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """Begin a new game, as `pyramid_envs.env` does.

        Returns:
            Each agent's observation, and its `info`.
        """
        self._env.reset(seed, options)
        self.agents = list(self._env.agents)
        return self._observations(), dict(self._env.infos)

    def step(self, actions: Mapping[str, Any]) -> tuple[dict[str, Any], ...]:
        """Make the moves of all the agents whose masks are not zero.

        Args:
            actions: An action for each of those agents, by name.

        Returns:
            By agent: observations, rewards, terminations, truncations and infos.
        """
        env = self._env
        if not self.agents:
            raise ResetNeeded("no game is in progress: call reset()")
        for agent, faced in self._decisions.items():  # so that an error leaves no move half made
            if agent not in actions:
                raise IllegalMoveError(f"{agent} has a move to make, and was given no action")
            allowed = faced.legal_actions() if self._raises else range(self.game.num_actions)
            if as_integer(actions[agent]) not in allowed:
                raise illegal_action(faced, actions[agent])
        for agent in self._decisions:
            if not env.game_state.is_over:
                env.step(actions[agent])
        results = [{**each} for each in (env.rewards, env.terminations, env.truncations, env.infos)]
        self.agents = [] if env.game_state.is_over else self.agents
        return self._observations(), *results

    def _observations(self) -> dict[str, dict[str, Array]]:
        seen = {agent: self._env.observe(agent) for agent in self.possible_agents}
        faced = _simultaneous_decisions(self._env.game_state)
        self._decisions = {self.possible_agents[seat]: state for seat, state in faced.items()}
        for agent, state in self._decisions.items():
            seen[agent]["observation"][:] = state.observation()
            seen[agent]["action_mask"][:] = state.action_mask()
        return seen


def _simultaneous_decisions(state: State) -> dict[int, State]:
    """What the seat to move faces, and each next one that will see the same whatever is chosen."""
    faced: dict[int, State] = {}
    while state.legal_actions() and (seat := state.current_player or 0) not in faced:
        faced[seat] = state.seen_by(seat)
        after = Positions([state]).children().positions
        if len(np.unique(after.seen_by().hashes())) > 1:
            break
        state = state_at(after, 0)
    return faced
