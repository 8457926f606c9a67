"""The names of bots: our own, and those that a user has registered."""

import re
from collections.abc import Callable
from typing import Any

from pyramid_envs.engine.game import Game
from pyramid_envs.io.checks import short_repr
from pyramid_envs.nn.transfer import PREFIX
from pyramid_envs.user_code.registry import Registry

BOT_NAMES = ("random", "heuristic", "mcts", "optimal", "pretrained", "expert")
# The names with a colon. `factory.search_of` builds the searches among them.
WITH_A_BUDGET = re.compile(rf"(?:mcts|(?:{PREFIX})?expert):(?P<budget>[0-9]{{1,18}})")
OVER_A_POLICY = re.compile(
    rf"(?:{PREFIX})?(?:search:(?P<budget>[0-9]{{1,18}}):(?:{PREFIX})?)?(?P<policy>.*)", re.DOTALL
)
USERS_BOTS = Registry("bot", "pyramid_envs.register_bot")
_OTHER_PLAYERS = "latest", "past", "human"


def is_bot_name(name: str) -> bool:
    """And so no path."""
    is_ours = name in BOT_NAMES or name.startswith(("mcts:", "expert:", "search:", PREFIX))
    return is_ours or name in USERS_BOTS


def policy_in(name: str) -> str:
    """What is left of a player's name without `transfer:` and `search:N:`."""
    return OVER_A_POLICY.sub(r"\g<policy>", name, count=1)


def register_bot(name: str, make: Callable[[Game], Any]) -> None:
    """Give a bot of your own a name, which then works wherever `"heuristic"` does.

    Args:
        name: Up to 100 letters, digits and `_.-`. Registering it again replaces the bot.
        make: A function that takes the `Game`, and returns a new bot for it. A class whose
            constructor takes the game will do.

    Examples:
        >>> pe.register_bot("small_mcts", lambda game: pe.make_bot("mcts:20", game))
        >>> pe.evaluate("small_mcts", "freeze_tag", games=2).player
        'small_mcts'
    """
    if name in (*BOT_NAMES, *_OTHER_PLAYERS):
        raise ValueError(f"the name {name!r} is taken by one of our own players: choose another")
    if not callable(make):
        raise ValueError(
            f"register_bot takes a function from a game to a bot, not {short_repr(make)}"
        )
    USERS_BOTS.add(name, make)
