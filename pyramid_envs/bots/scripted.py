"""The bots that the compiled loops can play by themselves."""

import numpy as np

from pyramid_envs.bots.base import BuiltInBot
from pyramid_envs.engine.internals import bytes_of, compiled_game
from pyramid_envs.engine.loops import scripted
from pyramid_envs.engine.positions import Positions
from pyramid_envs.kit.position import Array


class ScriptedBot(BuiltInBot):
    def choose(self, positions: Positions, streams: Array) -> Array:
        compiled, actions = compiled_game(self.game), np.empty(len(positions), np.int64)
        heuristic = (
            compiled.heuristic if self.script == scripted.HEURISTIC else scripted.NO_HEURISTIC
        )
        scripted.choose(
            self.script, compiled.rules, heuristic, bytes_of(positions), streams, actions
        )
        return actions


class RandomBot(ScriptedBot):
    """Chooses uniformly among the legal actions."""

    name, script = "random", scripted.RANDOM


class HeuristicBot(ScriptedBot):
    """Follows the game's rules of thumb."""

    name, script = "heuristic", scripted.HEURISTIC
