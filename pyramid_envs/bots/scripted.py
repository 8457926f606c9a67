"""The bots that the compiled loops can play by themselves."""

import numpy as np

from pyramid_envs.bots.base import BuiltInBot
from pyramid_envs.engine.internals import bytes_of, compiled_game
from pyramid_envs.engine.loops import scripted
from pyramid_envs.engine.meter import METER, Count
from pyramid_envs.engine.positions import Positions
from pyramid_envs.kit.position import Array


class ScriptedBot(BuiltInBot):
    def choose(self, positions: Positions, streams: Array) -> Array:
        compiled, actions = compiled_game(self.game), np.empty(len(positions), np.int64)
        if self.script == scripted.HEURISTIC:
            METER.note(Count.BOTS)
        heuristic = (
            compiled.heuristic if self.script == scripted.HEURISTIC else scripted.NO_HEURISTIC
        )
        scripted.choose(
            self.script, compiled.rules, heuristic, bytes_of(positions), streams, actions
        )
        return actions

    def strategy(self, positions: Positions) -> Array:
        """[row, action]: the probability with which `choose` takes it."""
        compiled, ratings = compiled_game(self.game), np.where(positions.action_mask(), 0, -np.inf)
        if self.script == scripted.HEURISTIC:
            scripted.rate(compiled.rules, compiled.heuristic, bytes_of(positions), ratings)
        best = ratings == ratings.max(axis=1, keepdims=True)
        return best / best.sum(axis=1, keepdims=True)


class RandomBot(ScriptedBot):
    """Chooses uniformly among the legal actions."""

    name, script = "random", scripted.RANDOM


class HeuristicBot(ScriptedBot):
    """Follows the game's rules of thumb."""

    name, script = "heuristic", scripted.HEURISTIC
