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
    returns: Array  # [game, seat]
    moves: int  # in all games, chance moves included
    decisions: int


def random_playouts(game: Game | str, games: int = 1000, seed: int | None = None) -> Playouts:
    """Play `games` games on one core, choosing uniformly among the legal moves."""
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
