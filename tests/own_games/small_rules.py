"""Many small rules as the actions of one game, so that they are compiled together."""

import linecache
import textwrap

import numpy as np

import pyramid_envs as pe
from pyramid_envs.engine.internals import compiled_game, header_of
from pyramid_envs.kit.plain import plain
from pyramid_envs.kit.position import Header, fields

FILE = "small.py"
START = """\
import collections, enum, math, numba, numpy as np
from pyramid_envs.kit import *

class Position(Header):
    x, n, bits, flag = stored(np.int64), stored(np.int8), stored(np.uint64), stored(np.bool_)
    f, single = stored(np.float64), stored(np.float32)
    coins, small, flags = stored(np.int8, 4), stored(np.uint8, 4), stored(np.bool_, 4)
    shorts, words, counts = stored(np.int16, 4), stored(np.uint32, 4), stored(np.uint16, 4)
    large, boards, grid = stored(np.int64, 4), stored(np.uint64, 4), stored(np.int8, 2, 3)

def set_up(s, options):
    s.n, s.bits, s.single, s.grid = 3, 2**63 + 5, 0.1, [[1, 2, 3], [4, 5, 6]]
    s.coins, s.small, s.flags = (100, 70, -128, 3), (2, 5, 255, 0), (0, 1, 1, 0)
    s.words, s.large, s.boards = (2**32 - 1, 1, 0, 0), 2**62 + 1, (2**63 + 1, 2**60 + 1, 0, 0)

TABLE, HUNDRED = np.array([100, 100, -3], np.int8), np.int8(100)
MASKS = ((1, 0x7F7F7F7F7F7F7F7F), (-1, 0xFEFEFEFEFEFEFEFE))
class Phase(enum.IntEnum): FIRST, SECOND = 1, 2
@rule
def if_positive(n):
    if n > 0: return n
@numba.njit
def jitted(a, b): return a - b
def legal_actions(s, legal): return 0
def observe(s, seat, view): pass
def apply_action(s, action):
"""
END = """
GAME = GameDefinition(title="Small", position=Position, set_up=set_up, actions=["any"],
    legal_actions=legal_actions, apply_action=apply_action, observe=observe,
    features=[Feature("none", (1,), 1)])
"""


class SmallRules:
    def __init__(self, bodies):
        self.bodies = list(bodies)
        cases = (
            f"    if action == {number}:\n{textwrap.indent(body, ' ' * 8)}\n        return\n"
            for number, body in enumerate(self.bodies)
        )
        source, scope = START + "".join(cases) + END, {"__name__": "small"}
        exec(compile(source, FILE, "exec"), scope)
        self._source = len(source), None, source.splitlines(keepends=True), FILE
        pe.register("small", scope["GAME"])
        self.game = pe.load("small")

    def run(self, body, as_python=False, **start):
        """The fields that it changes."""
        linecache.cache[FILE] = self._source
        state, action = self.game.new_state(), self.bodies.index(body)
        s = header_of(state)
        for name, value in start.items():
            s[name] = value
        before = s.copy()
        if as_python:
            with np.errstate(all="ignore"):
                compiled_game(self.game).plain_parts["apply_action"](plain(s), action)
        else:
            state._make(action)
        own = (name for name in s.dtype.names if name not in fields(Header))
        return {n: s[n].tolist() for n in own if s[n].tobytes() != before[n].tobytes()}
