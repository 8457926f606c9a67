"""Finished games played again from their dice, side by side, to look at their decisions."""

from collections.abc import Iterator

import numpy as np

from pyramid_envs.bots.seated_games import SeatedGames
from pyramid_envs.engine.internals import moves_of
from pyramid_envs.engine.positions import Positions
from pyramid_envs.engine.state import State
from pyramid_envs.kit.position import Array


def decisions_in(
    ends: list[State], dice: Array, skip_forced: bool
) -> Iterator[tuple[Array, Positions, Array]]:
    """For each decision in turn: the games that last so long, their positions, and the actions."""
    replay = SeatedGames(ends[0].game, len(ends), [], skip_forced=skip_forced, keep_moves=True)
    replay.dice = dice.copy()
    histories = list(map(moves_of, ends))
    moves, first_move = np.concatenate(histories), np.cumsum([0, *map(len, histories)])
    rows = replay.rows
    while len(rows := rows[replay.advance(rows)]):
        actions = moves[first_move[rows] + replay.moves_made(rows)]
        yield rows, replay.positions[rows], actions
        replay.decide(rows, actions)
