"""Whole games of random play, in one compiled call."""

from dataclasses import dataclass

import numpy as np

from pyramid_envs.engine.game import Game, as_game
from pyramid_envs.engine.loops import play
from pyramid_envs.engine.streams import new_streams
from pyramid_envs.io.checks import whole_number
from pyramid_envs.kit.position import Array

MAX_GAMES = 10**8
_GAMES_PER_CALL = 10_000  # Ctrl-C is heard between calls


@dataclass(frozen=True)
class Playouts:
    """The result of `random_playouts`.

    Attributes:
        returns: Each seat's return in each game, with shape `[game, seat]`.
        moves: The number of moves in all the games together, chance moves included.
        decisions: How many of those moves were made by a seat.
    """

    returns: Array
    moves: int
    decisions: int


def random_playouts(game: Game | str, games: int = 1000, seed: int | None = None) -> Playouts:
    """Play whole games in compiled code on one core, choosing uniformly among the legal moves.

    Args:
        game: A `Game`, or a game's name.
        games: How many games to play, up to 100,000,000.
        seed: The same seed gives the same games. None draws a fresh one.

    Returns:
        The returns of each game, and the total numbers of moves and decisions.

    Examples:
        >>> pe.random_playouts("freeze_tag", games=100, seed=0).returns.shape
        (100, 2)
    """
    game = as_game(game)
    returns = np.empty((whole_number("games", games, 1, MAX_GAMES), game.num_players))
    dice = new_streams(seed, 1)
    counts = [
        play.random_playouts(
            game._compiled.rules, game._start, dice, returns[first : first + _GAMES_PER_CALL]
        )
        for first in range(0, games, _GAMES_PER_CALL)
    ]
    moves, decisions = map(sum, zip(*counts, strict=True))
    return Playouts(returns, moves, decisions)
