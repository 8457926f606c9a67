"""How much a game adds to what is known, where it may only repeat another."""

import hashlib

import numpy as np

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import definition_of, moves_of
from pyramid_envs.engine.state import State
from pyramid_envs.kit.position import Array


def digest_of(end: State) -> int:
    """Of a game's moves, as 64 bits."""
    moves = np.array(moves_of(end), "<i2").tobytes()
    return int.from_bytes(hashlib.blake2b(moves, digest_size=8).digest())


def evidence_in(game: Game, digests: Array) -> float:
    """The share of these games, or rows of games, that count as separate trials.

    Dice make each a fresh trial, even if it comes out like another. Without them, two players who
    seldom vary show how they do in a few lines of play, however often those are repeated.
    """
    distinct = len(np.unique(digests, axis=0))
    return 1.0 if definition_of(game).chance_names and distinct > 1 else distinct / len(digests)
