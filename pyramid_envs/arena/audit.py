"""How much winning chance a player's moves gave away, by an exact solution of the game."""

import numpy as np

from pyramid_envs.bots.scripted.optimal import solution_for
from pyramid_envs.bots.tables import Tables
from pyramid_envs.engine.inside import moves_of
from pyramid_envs.engine.state import State
from pyramid_envs.kit.position import Array


def audit(ends: list[State], seats: Array, dice: Array) -> tuple[Array, Array]:
    """For each finished game, the unforced decisions of one seat, and what they cost in all.

    The games are played again from their dice, so that an audit cannot change them.
    """
    game = ends[0].game
    solution = solution_for(game)
    replay = Tables(game, len(ends), [], skip_forced=True, keep_moves=True)
    replay.dice = dice.copy()
    moves = np.concatenate([moves_of(end) for end in ends])
    first_move = np.cumsum([0] + [len(moves_of(end)) for end in ends])
    choices, given_away = np.zeros(len(ends), np.int64), np.zeros(len(ends))
    rows = replay.rows
    while len(rows := rows[replay.advance(rows)]):
        actions = moves[first_move[rows] + replay.moves_made(rows)]
        audited = replay.positions.current_player[rows] == seats[rows]
        values = solution.action_values(replay.positions[rows[audited]])
        chosen = values[np.arange(len(values)), actions[audited]]
        choices[rows[audited]] += 1
        given_away[rows[audited]] += values.max(axis=1) - chosen
        replay.decide(rows, actions)
    return choices, given_away
