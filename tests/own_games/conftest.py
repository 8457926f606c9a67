import linecache
import runpy
import sys
from pathlib import Path

import gymnasium
import pettingzoo
import pytest

import pyramid_envs as pe
from pyramid_envs.games import GAMES
from pyramid_envs.parallel import registrations
from tests.evaluation.support import run_here

EXAMPLES = Path(__file__).parents[2] / "examples" / "games"
NIM = """\
import numpy as np
import pyramid_envs as pe
from pyramid_envs.kit import *

class Position(Header):
    spare = stored(np.int8, 3)  # not in alphabetical order, into which a pickle puts them
    heap = stored(np.int8)

def set_up(s, options):
    s.heap = 21

def legal_actions(s, legal):
    for action in range(min(3, s.heap)):
        legal[action] = action
    return min(3, s.heap)

def apply_action(s, action):
    s.heap -= action + 1
    if s.heap == 0:
        return win(s, s.turn)
    s.player = s.turn = 1 - s.turn

def observe(s, seat, view):
    view[0], view[1] = s.heap, s.turn == seat

PARTS = dict(
    title="Nim", position=Position, set_up=set_up, actions=["Take 1", "Take 2", "Take 3"],
    legal_actions=legal_actions, apply_action=apply_action, observe=observe,
    features=[Feature("heap", (1,), 21, "Matches left."), Feature("mine", (1,), 1, "My move.")])
# more
pe.register("nim", GameDefinition(**PARTS))
"""


def succeeding(monkeypatch, capsys, *words):
    said, error = run_here(monkeypatch, capsys, *words)
    assert error is None
    return said


@pytest.fixture(autouse=True)
def forget_registered_games(monkeypatch):
    before = set(GAMES)
    monkeypatch.setattr(registrations, "_shared", {})
    monkeypatch.setattr(sys, "path", sys.path[:])
    yield
    for name in ("nim", "imported_nim"):
        sys.modules.pop(name, None)
    for name in set(GAMES) - before:
        del GAMES[name]
        del gymnasium.registry[f"pyramid/{name}-v0"]
        del pettingzoo.aec_registry[f"pyramid/{name}-v0"]
        del pettingzoo.parallel_registry[f"pyramid/{name}-v0"]


@pytest.fixture
def nim_file(tmp_path_factory):
    """Writes Nim with some edits. It keeps its path, so what they leave alone is compiled once."""

    def write(*edits, more=""):
        source = NIM.replace("# more", more)
        for old, new in zip(edits[::2], edits[1::2], strict=True):
            assert old in source
            source = source.replace(old, new, 1)
        path = tmp_path_factory.getbasetemp() / "nim.py"
        path.write_text(source)
        linecache.clearcache()
        return path

    return write


@pytest.fixture
def nim(nim_file):
    def define(*edits, more="", **options):
        runpy.run_path(str(nim_file(*edits, more=more)))
        return pe.load("nim", **options)

    return define


@pytest.fixture
def example():
    def define(name, **options):
        runpy.run_path(str(EXAMPLES / f"{name}.py"))
        return pe.load(name, **options)

    return define
