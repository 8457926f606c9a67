"""Who can put a value on any position."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from pyramid_envs.bots.factory import search_of
from pyramid_envs.bots.optimal import Solution, solution_for
from pyramid_envs.bots.search import Search
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import refuse_secrets
from pyramid_envs.engine.positions import Positions
from pyramid_envs.kit.position import CHANCE, Array
from pyramid_envs.nn.shipped import expert_network
from pyramid_envs.parallel.hardware import cpu_count
from pyramid_envs.parallel.threads import ThreadPool

INSTEAD_OF_A_REVIEW = "To see what a policy makes of each move, use replay --policy"
_SEED = 0
_ROWS_A_TASK = 4  # each call has a cost under the GIL, but Ctrl-C must wait for its end
_ROLLS_AHEAD = 60  # turns can pass one after another without end, but ever less likely


class Reviewer(NamedTuple):
    name: str
    expected_returns: Callable[[Positions], Array]  # as [row, seat]
    threads: int = 1  # more only if it holds no GIL, and values each row by itself

    @classmethod
    def searching(cls, name: str, search: Search) -> "Reviewer":
        threads = cpu_count() if search.is_slow else 1
        return cls(name, search.remembering().expected_returns, threads)

    @classmethod
    def called(cls, name: str, game: Game) -> "Reviewer":
        """A built-in bot, a run or a policy file."""
        refuse_secrets(game, "A review", INSTEAD_OF_A_REVIEW)
        if name == "random":
            raise ValueError("random has no view of which move is better: review with another bot")
        if name == "optimal":
            return cls(name, partial(_exact_returns, solution_for(game)))
        return cls.searching(name, search_of(name, game, _SEED))

    def in_turn(self, batches: Iterable[Positions]) -> Iterator[Array]:
        """Each batch's expected returns. Threads work a little ahead."""
        if self.threads == 1:
            yield from map(self.expected_returns, batches)
            return
        pool = ThreadPool(self.threads)
        waiting: deque[list[Future[Array]]] = deque()
        try:
            for batch in batches:
                size = min(_ROWS_A_TASK, math.ceil(len(batch) / self.threads))
                parts = (batch[row : row + size] for row in range(0, len(batch), size))
                waiting.append([pool.submit(self.expected_returns, part) for part in parts])
                while sum(map(len, waiting)) - len(waiting[0]) >= 2 * self.threads:
                    yield _gathered(waiting.popleft())
            yield from map(_gathered, waiting)
        finally:
            wait([part for part in chain(*waiting) if not part.cancel()])


def _gathered(parts: list[Future[Array]]) -> Array:
    return np.concatenate([part.result() for part in parts])


def usual_reviewer(game: Game) -> tuple[str, str | None]:
    """Its name, and if that is not `expert`, why."""
    refuse_secrets(game, "A review", INSTEAD_OF_A_REVIEW)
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
