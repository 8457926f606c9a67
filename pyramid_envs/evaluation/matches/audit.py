"""How much winning chance a player's moves gave away, by an exact solution of the game."""

import numpy as np

from pyramid_envs.bots.optimal import solution_for
from pyramid_envs.engine.state import State
from pyramid_envs.evaluation.matches.replaying import decisions_in
from pyramid_envs.kit.position import Array


def audit(ends: list[State], seats: Array, dice: Array) -> tuple[Array, Array]:
    """For each finished game, the unforced decisions of one seat, and what they cost in all."""
    solution = solution_for(ends[0].game)
    choices, given_away = np.zeros(len(ends), np.int64), np.zeros(len(ends))
    for rows, positions, actions in decisions_in(ends, dice, skip_forced=True):
        audited = positions.current_player == seats[rows]
        values = solution.action_values(positions[audited])
        chosen = values[np.arange(len(values)), actions[audited]]
        choices[rows[audited]] += 1
        given_away[rows[audited]] += values.max(axis=1) - chosen
    return choices, given_away
