"""The luck of the dice in finished games, so that it can be taken out of a win rate.

A roll's luck is what its outcome is worth, less the mean over all outcomes. That averages to zero
whoever estimates the worth, so a poor evaluator only widens the interval, and favours nobody.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pyramid_envs.bots.factory import search_of
from pyramid_envs.bots.search import Search
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import lowest_return_in, moves_of, refuse_secrets, starts
from pyramid_envs.engine.positions import Children
from pyramid_envs.engine.state import State
from pyramid_envs.kit.position import CHANCE, Array
from pyramid_envs.nn.shipped import expert_network

_ROWS_AT_A_TIME = 1024  # a search over a function keeps a tree for each


def has_expert(game: Game) -> bool:
    try:
        expert_network(game)
    except ValueError:
        return False
    return True


def luck_evaluator(evaluator: Any, game: Game) -> Search:
    """A search as it is, or one move ahead with any evaluator. True takes the best that ships."""
    refuse_secrets(game, "less_luck", "Play more games instead")
    if evaluator is True:
        evaluator = "expert" if has_expert(game) else "heuristic"
    if isinstance(evaluator, str) and evaluator.startswith(("expert:", "search:")):
        return search_of(evaluator, game, 0)
    return evaluator if isinstance(evaluator, Search) else Search(game, evaluator, 0)


def luck_in(ends: list[State], evaluator: Search) -> Array:
    """[game, seat]: what the rolls added to the chance of winning."""
    game = ends[0].game
    luck = np.zeros((len(ends), game.num_players))
    for rows, outcomes, came_up in _rolls(ends):
        surprise = came_up - outcomes.probability
        firsts = range(0, len(surprise), _ROWS_AT_A_TIME)
        parts = (outcomes.positions[first : first + _ROWS_AT_A_TIME] for first in firsts)
        worth = np.concatenate([evaluator.expected_returns(part) for part in parts])
        np.add.at(luck, rows[outcomes.parent], surprise[:, None] * worth)
    return luck / (1 - lowest_return_in(game))


def _rolls(ends: list[State]) -> Iterator[tuple[Array, Children, Array]]:
    """The games at a roll, all that could come of it, and a mask of what did, move after move.

    Chance before the first decision is left out, since rotating the seats cancels it.
    """
    histories = list(map(moves_of, ends))
    moves, place = np.concatenate(histories), np.cumsum([0, *map(len, histories)])[:-1]
    positions, begun = starts(ends[0].game, len(ends)), np.zeros(len(ends), bool)
    while not positions.is_over.all():
        player = positions.current_player
        deciding, rolling = np.flatnonzero(player >= 0), np.flatnonzero(player == CHANCE)
        if len(deciding):
            moved = positions[deciding]
            moved.apply(moves[place[deciding]])
            positions[deciding], begun[deciding] = moved, True
        for rows in filter(len, (rolling[~begun[rolling]], rolling[begun[rolling]])):
            outcomes = positions[rows].children()
            came_up = outcomes.move == moves[place[rows]][outcomes.parent]
            if begun[rows[0]]:
                yield rows, outcomes, came_up
            positions[rows] = outcomes.positions[came_up]
        place += 1
