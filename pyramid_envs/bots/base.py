"""What a bot is, and how one is asked for a move."""

import inspect
import json
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import check_fit
from pyramid_envs.engine.loops.scripted import FROM_PYTHON
from pyramid_envs.engine.positions import Positions, are_legal, as_actions, state_at
from pyramid_envs.engine.record_format import record_of
from pyramid_envs.engine.state import State, illegal_action, status
from pyramid_envs.engine.streams import new_streams, split
from pyramid_envs.io.checks import as_integer, flag, short_repr
from pyramid_envs.kit.position import Array

WITHOUT_SEARCH = "Use heuristic, or a policy that was trained with PPO"  # in a game with secrets


class Bot(Protocol):
    """What a bot is: any object that chooses moves. You need not inherit from this class.

    A bot of your own needs one of two methods, and every built-in bot has both:

    - `act(state)` takes a `State`, and returns a legal action.
    - `act_batch(positions)` takes `Positions`, and returns a legal action for each row. It is
      the one that is called if a bot has both.

    A bot may also have `reset(seed)`, which is called as games begin. In a game with secrets, it is
    given only what the seat to move can see, as from `seen_by`.

    Examples:
        >>> class FirstAction:
        ...     def act(self, state):
        ...         return state.legal_actions()[0]
        >>> pe.evaluate(FirstAction(), "freeze_tag", against="random", games=10).games
        10
    """

    def act(self, state: State) -> int:
        """Choose a move.

        Args:
            state: A game in which a seat is to move.

        Returns:
            A legal action for that seat.
        """


class BotError(RuntimeError):
    """A bot raised an exception, moved illegally, or answered in the wrong shape.

    Attributes:
        state (State): The game up to the decision at fault. If no single row of a batch was at
            fault, it is the batch's first game.
    """

    def __init__(self, problem: str, state: State) -> None:
        super().__init__(problem, state)
        self._problem, self.state = problem, state

    def __str__(self) -> str:
        return f"{self._problem}\nThe game's record: {json.dumps(record_of(self.state))}"


class BuiltInBot(ABC):
    """A bot that needs only positions, and so can answer for many games at once."""

    name: str  # of a bot that is fixed, as `make_bot` knows it
    script = FROM_PYTHON  # or the name under which the compiled loops play it themselves
    is_slow = False  # whether its games are worth sharing out in small batches
    asks_users_code = False  # which may raise anything

    def __init__(self, game: Game, seed: int | None = None) -> None:
        self.game = game
        self.reset(seed)

    def reset(self, seed: int | None = None) -> None:
        self._stream = new_streams(seed, 1, 1)  # apart from the dice of an env with this seed

    def act(self, state: State) -> int:
        """Choose a move in one game.

        Args:
            state: A game in which a seat is to move.

        Returns:
            A legal action for that seat.
        """
        if not isinstance(state, State):
            raise ValueError(f"act takes a State, not {short_repr(state)}")
        if state.game is not self.game:
            check_fit("this bot", self.game, state.game)
        if not state.legal_actions():
            raise ValueError(f"no seat is to move: {status(state)}")
        return int(self.choose(Positions([state]), self._stream)[0])

    def act_batch(self, positions: Positions) -> Array:
        """Choose a move in each of many games.

        Args:
            positions: Positions with a seat to move in every row.

        Returns:
            A legal action for each row.
        """
        if not isinstance(positions, Positions):
            raise ValueError(f"act_batch takes Positions, not {short_repr(positions)}")
        if positions.game is not self.game:
            check_fit("this bot", self.game, positions.game)
        if (idle := positions.current_player < 0).any():
            row = int(idle.argmax())
            raise ValueError(f"no seat is to move in row {row}: {status(state_at(positions, row))}")
        if not len(positions):
            return np.empty(0, np.int64)
        return self.choose(positions, split(self._stream, len(positions)))

    @abstractmethod
    def choose(self, positions: Positions, streams: Array) -> Array:
        """A legal int64 action for each row, drawing on that row of `streams` alone."""


def is_bot(value: object) -> bool:
    has_a_method = callable(getattr(value, "act", None)) or takes_batches(value)
    return has_a_method and not isinstance(value, type)


def takes_batches(bot: object) -> bool:
    """By a method of its own: a wrapper that forwards unknown names means its `act` to be used."""
    return isinstance(bot, BuiltInBot) or bool(inspect.getattr_static(bot, "act_batch", None))


def remembers(bot: Bot) -> bool:
    """Whether it may carry something from one decision of a game to the next."""
    return hasattr(bot, "reset") and not takes_batches(bot)


def ask_batch(bot: Any, positions: Positions, state_of: Callable[[int], State]) -> Array:
    """A bot's actions, checked. `state_of` gives a row's whole game, for an error."""

    def fault(row: int, problem: object) -> BotError:
        state = state_of(row)
        who = f"{type(bot).__name__}.act_batch as p{state.current_player}"
        return BotError(f"{who}, in row {row} of {len(positions)}: {problem}", state)

    try:
        answer = bot.act_batch(positions.seen_by())
    except Exception as error:
        raise fault(0, f"raised {error!r}") from error
    try:
        actions = as_actions(answer, len(positions), "row")
    except (TypeError, ValueError, RuntimeError) as error:  # ours, or its array library's
        raise fault(0, error) from None
    if not (legal := are_legal(positions, actions)).all():
        row = int(legal.argmin())
        raise fault(row, illegal_action(state_of(row), int(actions[row])))
    return actions


def ask(bot: Bot, state: State) -> int:
    """A bot's action, checked. The bot gets a copy of what its seat sees."""
    if not isinstance(bot, BuiltInBot) and takes_batches(bot):
        return int(ask_batch(bot, Positions([state]), lambda _: state.copy())[0])
    who = f"{type(bot).__name__} as p{state.current_player}"
    try:
        action = bot.act(state.seen_by(state.current_player))
    except Exception as error:
        raise BotError(f"{who} raised {error!r}", state.copy()) from error
    if as_integer(action) not in state.legal_actions():
        raise BotError(f"{who}: {illegal_action(state, action)}", state.copy())
    return int(action)


def prepare(bot: Bot, game: Game, seed: int) -> None:
    """Tell a bot that a game begins, if it wants to know."""
    if hasattr(bot, "reset"):
        try:
            bot.reset(seed)
        except Exception as error:
            problem = f"{type(bot).__name__}.reset({seed}) raised {error!r}"
            raise BotError(problem, game.new_state()) from error


def plays_likeliest(deterministic: bool | None, game: Game) -> bool:
    """By default a policy samples in a game with secrets, where fixed play would give them away."""
    return not game.has_secrets if deterministic is None else flag("deterministic", deterministic)
