"""A seat for a language model."""

import os
import warnings
from collections.abc import Callable
from typing import Self

import numpy as np

from pyramid_envs.engine.internals import definition_of, states_between
from pyramid_envs.engine.state import IllegalMoveError, State, status
from pyramid_envs.games import OURS
from pyramid_envs.io.checks import short_repr, whole_number
from pyramid_envs.kit.position import CHANCE

RECENT_MOVES = 16


class TextBot:
    """A bot that is told the game in words, and answers in words, as a language model does.

    A forced move is made without asking. An answer that names no legal move, or several, is asked
    for again. After the last retry the bot moves at random, and counts that in `unreadable`.

    Args:
        ask: A function from a prompt to the answer's text. Each prompt stands alone. None counts
            as an empty answer, and an exception ends the match as a `BotError`.
        retries: How often an unreadable answer is asked for again.
        seed: Fixes the random moves, until a match or an env seeds them. None draws a fresh seed.

    Attributes:
        asked (int): The decisions that were put to `ask`, each once however often it was retried.
        unreadable (int): How many of those were made at random. Report it with any result.

    Examples:
        >>> bot = pe.TextBot(lambda prompt: "I would rather not say.", retries=0)
        >>> state = pe.load("freeze_tag").new_state()
        >>> state.play("roll s")
        >>> bot.prompt(state).splitlines()[-1]
        'Answer with one of these legal moves, and name no other.'
    """

    def __init__(
        self, ask: Callable[[str], str | None], retries: int = 1, seed: int | None = None
    ) -> None:
        if not callable(ask):
            raise ValueError(f"ask must be a function from a prompt to text, not {short_repr(ask)}")
        self.ask, self.retries = ask, whole_number("retries", retries, 0)
        self.asked = self.unreadable = 0
        self._process = os.getpid()
        self.reset(seed)

    def reset(self, seed: int | None = None) -> None:
        """Seed the random moves. The counts go on."""
        self._rng = np.random.default_rng(None if seed is None else whole_number("seed", seed, 0))

    def prompt(self, state: State) -> str:
        """Write the question for the seat to move. A subclass may word it otherwise.

        Args:
            state: A game in which a seat is to move.

        Returns:
            The rules, the recent moves and the position as that seat sees them, and its legal
            moves. The rules come first, so that a model can cache them.
        """
        seen = _movers_view(state)
        movers = (each.current_player for each in states_between(seen.game.new_state(), seen))
        moves = [
            f"{'chance' if mover == CHANCE else f'p{mover}'}: {name}"
            for mover, name in zip(movers, seen.history, strict=False)
        ]
        hidden = ', with "?" for one that you did not see' * seen.game.has_secrets
        parts = (
            seen.game.rules.rstrip(),
            f"## Recent moves\n\nThe latest is last{hidden}.",
            "\n".join(moves[-RECENT_MOVES:]) or "There are none yet.",
            f"## The position\n\n```\n{seen}\n```",
            f"## Your move\n\nYou are p{seen.current_player}, and you play to win.",
            "\n".join(f"- {move}" for move in seen.legal_moves()),
            "Answer with one of these legal moves, and name no other.",
        )
        return "\n\n".join(parts)

    def act(self, state: State) -> int:
        """Choose a move.

        Args:
            state: A game in which a seat is to move.

        Returns:
            The action that the answer names; or the only legal one; or else a random one.
        """
        seen = _movers_view(state)
        if len(legal := seen.legal_actions()) == 1:
            return legal[0]
        if seen.game.name not in OURS and not definition_of(seen.game).summary:
            lack = f"{seen.game.name} has no `summary`, so a TextBot's prompt holds no rules"
            warnings.warn(lack, stacklevel=1)
        question = prompt = self.prompt(seen)
        self.asked += 1
        for _ in range(1 + self.retries):
            if not isinstance(answer := self.ask(prompt), str | None):
                raise ValueError(f"ask(prompt) must return text, not {short_repr(answer)}")
            try:
                return seen.parse(answer or "")
            except IllegalMoveError as error:
                prompt = f"{question}\n\nYour answer {error}. Answer again, with the move alone."
        self.unreadable += 1
        if os.getpid() != self._process:
            lost = "a worker's counts do not come back: use one worker to count such moves"
            warnings.warn(
                f"TextBot moved at random after unreadable answers, and {lost}", stacklevel=1
            )
        return int(self._rng.choice(legal))

    def __deepcopy__(self, memo: object) -> Self:
        """The games of a vector env share one bot, and so its model and its counts."""
        return self


def _movers_view(state: State) -> State:
    if not isinstance(state, State):
        raise ValueError(f"a TextBot takes a State, not {short_repr(state)}")
    if not state.legal_actions():
        raise ValueError(f"no seat is to move: {status(state)}")
    return state.seen_by(state.current_player)
