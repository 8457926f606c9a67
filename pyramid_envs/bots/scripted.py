"""The bots that the compiled loops can play by themselves."""

import numpy as np

from pyramid_envs.bots.base import BuiltInBot
from pyramid_envs.core.position import Array
from pyramid_envs.core.seating import HEURISTIC, RANDOM


class RandomBot(BuiltInBot):
    """Chooses uniformly among the legal actions."""

    _name, _script = "random", RANDOM

    def _choose(self, positions: Array, rows: Array, streams: Array) -> Array:
        actions = np.empty(len(rows), np.int64)
        self._game._scripted.choose_random(positions, rows, streams, actions)
        return actions


class HeuristicBot(BuiltInBot):
    """Follows the game's rules of thumb."""

    _name, _script = "heuristic", HEURISTIC

    def _choose(self, positions: Array, rows: Array, streams: Array) -> Array:
        actions = np.empty(len(rows), np.int64)
        self._game._scripted.choose_heuristic(positions, rows, streams, actions)
        return actions
