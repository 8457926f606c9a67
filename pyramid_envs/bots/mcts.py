"""The `mcts` bot."""

import numpy as np

from pyramid_envs.bots.base import BuiltInBot
from pyramid_envs.core.errors import whole_number
from pyramid_envs.core.game import Game
from pyramid_envs.core.position import Array

MAX_SIMULATIONS = 10**7
_MAX_NODES = 2**23  # 200 MB; a full tree stops growing, and the search goes on
_ROWS_PER_CALL = 16  # Ctrl-C is heard between calls


class MctsBot(BuiltInBot):
    """Searches a fixed number of simulations for each decision: by default, the game's own."""

    _slow = True

    def __init__(self, game: Game, seed: int | None = None, simulations: object = None) -> None:
        super().__init__(game, seed)
        self._settings = game._spec.search
        if simulations is not None:
            budget = whole_number("mcts's simulations", simulations, 1, MAX_SIMULATIONS)
            self._settings = self._settings._replace(simulations=budget)
        self._name = f"mcts:{self._settings.simulations}"

    @classmethod
    def _named(cls, name: str, game: Game, seed: int | None) -> "MctsBot":
        """From `mcts` or `mcts:500`."""
        _, colon, budget = name.partition(":")
        if not colon:
            return cls(game, seed)
        return cls(game, seed, int(budget) if budget.isdecimal() and len(budget) < 20 else budget)

    def _choose(self, positions: Array, rows: Array, streams: Array) -> Array:
        search = self._game._compiled("pyramid_envs.bots.search")
        nodes = min((self._settings.simulations + 2) * search.MOST_CHILDREN, _MAX_NODES)
        tree = np.empty(nodes, search.NODE)
        actions = np.empty(len(rows), np.int64)
        for first in range(0, len(rows), _ROWS_PER_CALL):
            some = slice(first, first + _ROWS_PER_CALL)
            search.choose(positions, rows[some], streams, tree, self._settings, actions[some])
        return actions
