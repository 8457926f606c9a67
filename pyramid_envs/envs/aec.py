"""Every game as a PettingZoo AEC environment."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded
from numpy.typing import DTypeLike
from pettingzoo import AECEnv
from pettingzoo.utils.env import AECIterable

from pyramid_envs.bots.scripted import RandomBot
from pyramid_envs.engine.game import Game, as_game
from pyramid_envs.engine.internals import header_of, whole_views
from pyramid_envs.engine.positions import Positions
from pyramid_envs.engine.state import State, illegal_action
from pyramid_envs.engine.stepper import (
    LiveState,
    Stepper,
    float_view,
    forfeit,
    payment,
    tries,
    view,
)
from pyramid_envs.engine.truncation import last_views
from pyramid_envs.envs.common import (
    checked_limit,
    checked_on_illegal,
    observation_box,
    warn_of_forfeit,
)
from pyramid_envs.envs.rendering import Renderer, metadata
from pyramid_envs.envs.starts import given_state
from pyramid_envs.io.checks import as_integer, flag, number_type, one_of
from pyramid_envs.kit.position import OVER, Array
from pyramid_envs.kit.sets import has


class _Turns(AECIterable):  # type: ignore[misc]
    """A generator resumes sooner than PettingZoo's iterator is called."""

    def __iter__(self) -> Iterator[str]:
        env, left = self.env, self.max_iter
        while env.agents and left > 0:
            left -= 1
            yield env.agent_selection


class GameEnv(AECEnv):  # type: ignore[misc]
    """A game as a PettingZoo AEC environment, in which you play every seat.

    Make one with `pyramid_envs.env(game)`, or with `pettingzoo.make("aec", id)`, which takes the
    same keywords. An id is `pyramid/GAME-vVERSION`, such as `pyramid/freeze_tag-v0`.

    The agents are `player_0`, `player_1` and so on, and the env makes the chance moves. It checks
    the order of calls itself, so it needs none of PettingZoo's slower wrappers.

    Args:
        game: A game's name, or a `Game`.
        render_mode: `"ansi"` for text. With the `render` extra, also `"rgb_array"` for pixels
            and `"human"` for a window.
        dtype: The type of the observations: any NumPy integer or float type.
        on_illegal: What an action that the mask forbids does. `"forfeit"` ends the game as a
            loss for that seat, `"random"` plays a random legal action instead, and `"raise"`
            raises `IllegalMoveError`.
        skip_forced: Whether the env makes each decision that has only one legal action. Those
            decisions still appear in the history, and count towards `max_decisions`.
        end_together: If True, a seat that goes out simply gets no more turns, and all seats are
            paid and done when the game ends. If False, a seat is paid and done as it goes out.
        max_cycles: Lowers `max_decisions` to this many decisions for each seat.
        **options: With a game's name, its `version` and its options, such as `num_players`.

    Attributes:
        game (Game): The game, with its options.
        state_space (gymnasium.spaces.Box): The space of `state()`.

    Examples:
        >>> env = pe.env("freeze_tag", num_players=3)
        >>> env.reset(seed=0)
        >>> for agent in env.agent_iter():
        ...     seen, reward, terminated, truncated, info = env.last()
        ...     done = terminated or truncated
        ...     env.step(None if done else env.action_space(agent).sample(seen["action_mask"]))
    """

    def __init__(
        self,
        game: Game | str,
        *,
        render_mode: str | None = None,
        dtype: DTypeLike = np.float32,
        on_illegal: str = "forfeit",
        skip_forced: bool = False,
        end_together: bool = True,
        max_cycles: int | None = None,
        **options: Any,
    ) -> None:
        super().__init__()
        self.game = game = _limited(as_game(game, **options), max_cycles)
        self.render_mode = render_mode
        name = f"{game.name}_v{game.version}"
        self.metadata = metadata(name=name, is_parallelizable=False)
        self._renderer = Renderer(render_mode)
        self._dtype = number_type(dtype)
        self._view = float_view if self._dtype == np.float32 else view
        self._converts = self._dtype not in (np.float32, np.int8)  # an idle `astype` is slow too
        self._on_illegal = checked_on_illegal(on_illegal)
        self._stand_in = RandomBot(game) if on_illegal == "random" else None
        self._has_warned = False
        self._skip_forced = flag("skip_forced", skip_forced)
        self._stepper = Stepper(skip_forced)
        self._end_together = flag("end_together", end_together)

        self.possible_agents = [f"player_{seat}" for seat in range(game.num_players)]
        self.agents: list[str] = []
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self.action_spaces: dict[str, spaces.Discrete[Any]] = {
            agent: spaces.Discrete(game.num_actions) for agent in self.possible_agents
        }
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=observation_box(game, self._dtype),
                action_mask=spaces.Box(0, 1, (game.num_actions,), np.int8),
            )
            for agent in self.possible_agents
        }
        self.state_space = observation_box(
            game, self._dtype, game.num_players if game.has_secrets else 1
        )
        self.viewer: int | None = None  # the seat whose view is rendered, in place of the whole
        self._state: State | None = None
        self._last_views: dict[str, tuple[Array, Array]] = {}  # of the agents that are truncated

    @property
    def game_state(self) -> State:
        """The game as a `State`, which follows the env until its next `reset`.

        It is read-only. To try moves, play them on its `copy()`.
        """
        return LiveState(self._begun())

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> "spaces.Discrete[Any]":
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Begin a new game.

        Args:
            seed: Fixes the chance moves of this game and of those that follow.
            options: With `{"state": state}`, this one game begins at a copy of that `State`.
                Other keys are ignored.
        """
        start = given_state(options, self.game) if options else None
        if seed is not None:
            self._stepper.reseed(seed)
            if self._stand_in:
                self._stand_in.reset(seed)
        for _ in tries():
            state = start.copy() if start else self.game.new_state()
            _, player, out = self._stepper.play_on(state)
            if player != OVER:
                break
        self._state, self._last_views = state, {}
        # The set of seats that have had their return.
        self._paid = int(header_of(start).out) if start and not self._end_together else 0
        self.agents = self.possible_agents.copy()
        if self._paid:
            self.agents = [x for x, seat in self._seats.items() if not has(self._paid, seat)]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = self.rewards.copy()
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = self.terminations.copy()
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self.agent_selection = self.possible_agents[player]
        self._skip_agent_selection = None
        if out != self._paid and not self._end_together:
            self._pay_leavers(state, out, False)
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> dict[str, Array]:
        """Get what an agent sees.

        Args:
            agent: The agent's name, such as `"player_0"`.

        Returns:
            A dict with the flat `"observation"` and the int8 `"action_mask"`. The mask is all
            zeros if the agent is not to move.
        """
        if (seat := self._seats.get(agent)) is None:
            seat = self._seats[one_of("agent", agent, self._seats)]
        if agent in self._last_views:
            observation, mask = self._last_views[agent]
            return {"observation": observation.astype(self._dtype), "action_mask": mask.copy()}
        observation, mask = self._view(self._state or self._begun(), seat)
        if self._converts:
            observation = observation.astype(self._dtype)
        return {"observation": observation, "action_mask": mask}

    def state(self) -> Array:
        """Get the whole position from one fixed side, as a centralised critic needs it.

        Returns:
            Seat 0's observation, whoever is to move. In a game with secrets, each seat's
            observation in turn, made with nothing concealed.
        """
        state = self._begun()
        whole = whole_views(state) if self.game.has_secrets else state.observation(0)
        return whole.astype(self._dtype)

    def agent_iter(self, max_iter: int = 2**63) -> Any:
        self._begun()
        return _Turns(self, max_iter)

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        if not self.agents:
            raise self._needs_reset()
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def step(self, action: Any) -> None:
        """Make the move of the agent `agent_selection`.

        Args:
            action: An action's number, or None if the agent is terminated or truncated.

        Raises:
            IllegalMoveError: If the action is out of range, or is masked and `on_illegal` is
                `"raise"`.
            gymnasium.error.ResetNeeded: If no game is in progress.
        """
        if not (self.agents and (state := self._state)):
            raise self._needs_reset()
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            return self._retire(agent, action)

        number = as_integer(action)
        if number is None or not 0 <= number < self.game.num_actions:
            raise illegal_action(state, action)
        legal, player, out = self._stepper.play_on(state, number)
        if not legal:
            player, out = self._answer_illegal(state, agent, number)
        elif self._stand_in and "illegal_action" in self.infos[agent]:
            self.infos[agent] = {}

        # A seat is paid once, as it leaves, so between departures every reward stays zero.
        if player != OVER:
            self.agent_selection = self.possible_agents[player]
        if player == OVER or (out != self._paid and not self._end_together):
            self._pay_leavers(state, out, player == OVER)
        if self.render_mode == "human":
            self.render()

    def render(self) -> Any:
        state = self._begun()
        return self._renderer.render(state if self.viewer is None else state.seen_by(self.viewer))

    def close(self) -> None:
        self._renderer.close()

    def _retire(self, agent: str, action: Any) -> None:
        """PettingZoo's `_was_dead_step`, without its searches where all agents end together."""
        if action is not None or not self._end_together:
            return self._was_dead_step(action)
        del self.terminations[agent], self.truncations[agent], self.infos[agent]
        del self.rewards[agent], self._cumulative_rewards[agent]
        self.agents.remove(agent)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self.agent_selection = self.agents[0] if self.agents else agent

    def _answer_illegal(self, state: State, agent: str, action: int) -> tuple[int, int]:
        """Gives who decides next, and the set of seats out."""
        if self._on_illegal == "raise":
            raise illegal_action(state, action)
        if self._on_illegal == "forfeit" and not self._has_warned:
            warn_of_forfeit()
            self._has_warned = True
        self.infos[agent] = {"illegal_action": action}
        if self._stand_in:
            return self._stepper.play_on(state, self._stand_in.act(state))[1:]
        return OVER, forfeit(state, self._seats[agent])

    def _pay_leavers(self, state: State, out: int, over: bool) -> None:
        truncated, returns = payment(state)
        if truncated:
            (observations,), (masks,) = last_views(Positions([state]), self._skip_forced)
        for agent in self.agents:
            seat = self._seats[agent]
            if truncated and not has(out, seat):
                self.truncations[agent] = True
                self._last_views[agent] = observations[seat], masks[seat]
            elif over or has(out, seat):
                self.rewards[agent] = self._cumulative_rewards[agent] = returns[seat]
                self.terminations[agent] = True
        self._paid = out
        if over:
            self.agent_selection = self.agents[0]
        else:
            self._deads_step_first()

    def _begun(self) -> State:
        if self._state is None:
            raise self._needs_reset()
        return self._state

    def _needs_reset(self) -> ResetNeeded:
        when = "no game has begun" if self._state is None else "the game is over"
        return ResetNeeded(f"{when}: call reset()")


def _limited(game: Game, max_cycles: int | None) -> Game:
    """In PettingZoo, a cycle is as many decisions as there are seats."""
    if not (cycles := checked_limit("max_cycles", max_cycles)):
        return game
    decisions = min(cycles * game.num_players, game.options["max_decisions"])
    return Game(game.name, game.version, game.options | {"max_decisions": decisions})
