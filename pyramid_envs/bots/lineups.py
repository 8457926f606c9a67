"""A lineup: one bot for each other seat, in playing order after the player's own."""

import numpy as np

from pyramid_envs.bots.factory import BotSpec
from pyramid_envs.engine.game import Game
from pyramid_envs.io.checks import short_repr
from pyramid_envs.kit.position import Array


def checked_lineup(lineup: object, game: Game, instead_of: str, unwanted: BotSpec) -> list[BotSpec]:
    """`unwanted` is the value of the argument that a lineup replaces."""
    if unwanted is not None and not (isinstance(unwanted, str) and unwanted == "heuristic"):
        raise ValueError(f"give lineup or {instead_of}, not both")
    if not isinstance(lineup, list | tuple) or len(lineup) != game.num_players - 1:
        raise ValueError(
            f"lineup must list one bot for each other seat, which is {game.num_players - 1} "
            f"with num_players={game.num_players}, not {short_repr(lineup)}"
        )
    return list(lineup)


def places_after(seats: Array, num_players: int) -> Array:
    """[game, seat]: how far after the player's seat in that game; 0 is its own."""
    return (np.arange(num_players) - seats[:, None]) % num_players


def seating(players: int, num_players: int) -> Array:
    """[the first player's seat, seat]: who sits there. The last player fills the seats left."""
    return np.minimum(places_after(np.arange(num_players), num_players), players - 1)
