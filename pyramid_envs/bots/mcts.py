"""The `mcts` bot."""

import numpy as np

from pyramid_envs.bots.base import WITHOUT_SEARCH, BuiltInBot
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import bytes_of, compiled_game, definition_of, refuse_secrets
from pyramid_envs.engine.meter import METER, Count
from pyramid_envs.engine.positions import Positions
from pyramid_envs.io.checks import whole_number
from pyramid_envs.kit.position import Array
from pyramid_envs.search import mcts as mcts_loops

MAX_SIMULATIONS = 10**7
_MAX_NODES = 2**23  # 200 MB; a full tree stops growing, and the search goes on
_ROWS_PER_CALL = 16  # Ctrl-C is heard between calls


class MctsBot(BuiltInBot):
    """Searches a fixed number of simulations for each decision: by default, the game's own."""

    is_slow = True

    def __init__(self, game: Game, seed: int | None = None, simulations: object = None) -> None:
        refuse_secrets(game, "mcts", WITHOUT_SEARCH)
        super().__init__(game, seed)
        self._settings = definition_of(game).mcts
        if simulations is not None:
            budget = whole_number("mcts's simulations", simulations, 1, MAX_SIMULATIONS)
            self._settings = self._settings._replace(simulations=budget)
        self.name = f"mcts:{self._settings.simulations}"

    def choose(self, positions: Positions, streams: Array) -> Array:
        METER.note(Count.BOTS)
        compiled, rows = compiled_game(self.game), bytes_of(positions)
        outcomes = len(compiled.definition.chance_names)
        widest = max(compiled.definition.most_moves, outcomes)
        nodes = min((self._settings.simulations + 2) * widest, _MAX_NODES)
        tree = np.empty(nodes, mcts_loops.NODE)
        search = mcts_loops.Mcts(
            compiled.rules, compiled.heuristic, self._settings, outcomes, widest
        )
        actions = np.empty(len(rows), np.int64)
        for first in range(0, len(rows), _ROWS_PER_CALL):
            some = slice(first, first + _ROWS_PER_CALL)
            mcts_loops.choose(search, tree, rows[some], streams[some], actions[some])
        return actions
