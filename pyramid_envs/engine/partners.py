"""Which seats are partners. A game does not say, but it pays them alike."""

from functools import lru_cache

import numpy as np

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.playouts import random_playouts
from pyramid_envs.games import OURS
from pyramid_envs.kit.position import Array
from pyramid_envs.kit.seats import payment_for

_GAMES = 200


@lru_cache(256)
def partners(game: Game) -> Array:
    """[seat, other]: it is itself, or in random games they always get the same, and can gain."""
    alone = np.eye(game.num_players, dtype=bool)
    if game.name in OURS or game.num_players == 2:
        return alone
    returns = random_playouts(game, _GAMES, seed=0).returns
    alike = (returns[:, :, None] == returns[:, None, :]).all(axis=0)
    return alone | (alike & (returns > 0).any(axis=0))


@lru_cache(256)
def best_returns(game: Game) -> Array:
    """[seat], as float32: its return when its side has the whole win. Without partners, 1."""
    start = game.new_state()._position
    sides = partners(game).sum(axis=1)
    return np.array([payment_for(start, 1.0, side) for side in sides], np.float32)
