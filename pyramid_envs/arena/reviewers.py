"""Who can put a value on any position."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from pyramid_envs.bots.factory import search_of
from pyramid_envs.bots.networks.shipped import expert_network
from pyramid_envs.bots.scripted.optimal import Solution, solution_for
from pyramid_envs.bots.searches.search import Search
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.positions import Positions
from pyramid_envs.kit.position import CHANCE, Array

_SEED = 0
_ROLLS_AHEAD = 60  # turns can pass one after another without end, but ever less likely


class Reviewer(NamedTuple):
    name: str
    expected_returns: Callable[[Positions], Array]  # as [row, seat]

    @classmethod
    def searching(cls, name: str, search: Search) -> "Reviewer":
        return cls(name, lambda positions: search.run(positions).values)

    @classmethod
    def called(cls, name: str, game: Game) -> "Reviewer":
        """A built-in bot, a run or a policy file."""
        if name == "random":
            raise ValueError("random has no view of which move is better: review with another bot")
        if name == "optimal":
            return cls(name, partial(_exact_returns, solution_for(game)))
        return cls.searching(name, search_of(name, game, _SEED))


def usual_reviewer(game: Game) -> tuple[str, str | None]:
    """Its name, and if that is not `expert`, why."""
    try:
        expert_network(game)
    except ValueError as reason:
        return "heuristic", f"Using heuristic, since {reason}"
    return "expert", None


def _exact_returns(solution: Solution, positions: Positions, rolls: int = _ROLLS_AHEAD) -> Array:
    """A solution knows decisions between two seats. A roll is worth the mean of what follows."""
    returns, player = positions.returns(), positions.current_player
    deciding, rolling = np.flatnonzero(player >= 0), np.flatnonzero(player == CHANCE)
    own = 2 * solution.action_values(positions[deciding]).max(axis=1) - 1
    returns[deciding, player[deciding]], returns[deciding, 1 - player[deciding]] = own, -own
    if rolls and len(rolling):
        children = positions[rolling].children()
        _, distinct, alike = np.unique(children.positions.hashes(), True, True)
        later = _exact_returns(solution, children.positions[distinct], rolls - 1)[alike]
        np.add.at(returns, rolling[children.parent], later * children.probability[:, None])
    return returns
