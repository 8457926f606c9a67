"""One search for any number of seats, over any evaluator."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pyramid_envs.bots.base import BuiltInBot, check_fit
from pyramid_envs.bots.networks.evaluator import heuristic_evaluator, network_evaluator
from pyramid_envs.bots.networks.expert import expert_network
from pyramid_envs.bots.networks.model import network_of
from pyramid_envs.bots.networks.policy import Policy
from pyramid_envs.bots.networks.policy_file import existing_policy, pretrained_policy
from pyramid_envs.bots.networks.value_network import ValueNetwork
from pyramid_envs.bots.searches import afterstates, puct
from pyramid_envs.bots.searches.tree import NODE, new_tree
from pyramid_envs.engine.game import Game, as_game
from pyramid_envs.engine.inside import bytes_of, compiled_game, definition_of, starts
from pyramid_envs.engine.positions import Positions
from pyramid_envs.engine.streams import new_streams
from pyramid_envs.kit.position import Array
from pyramid_envs.support.checks import as_array, one_of, shown, whole_number
from pyramid_envs.support.hardware import check_memory

Evaluator: TypeAlias = Callable[[Positions], tuple[ArrayLike | None, ArrayLike]]
Found: TypeAlias = tuple[Array, Array, Array, Array]  # the fields of a SearchResult

MAX_SIMULATIONS = 10**6
_MAX_NODES = 2**22  # for one row; a full tree stops growing, and the search goes on
_NODES_A_SIMULATION = 32  # at least: it may pass several chance moves
_SIMULATIONS_PER_CALL = 20_000  # Ctrl-C is heard between calls


@dataclass(frozen=True)
class SearchResult:
    action: Array  # [row]; -1 where no seat is to move
    visits: Array  # [row, action]
    action_values: Array  # [row, action]: the mover's expected return; NaN if not tried
    values: Array  # [row, seat]: expected returns


class Search(BuiltInBot):
    """`evaluator` is a function, "heuristic", "expert", "pretrained", or a run or policy file.

    A function takes `Positions` where a seat is to move. It gives priors as [row, action], or None,
    and expected returns as [row, seat].
    """

    def __init__(
        self,
        game: Game | str,
        evaluator: Evaluator | str | os.PathLike[str] | ValueNetwork | Policy,
        simulations: int = 200,
        seed: int | None = 0,
    ) -> None:
        super().__init__(as_game(game), seed)
        self._simulations = whole_number("simulations", simulations, 0, MAX_SIMULATIONS)
        self._seed, self._evaluator = seed, evaluator_of(evaluator, self.game)
        self.asks_users_code = callable(self._evaluator)
        self._is_compiled = not (self.asks_users_code or isinstance(self._evaluator, Policy))
        self.is_slow = self._is_compiled and self._simulations > 0
        named = isinstance(evaluator, str | os.PathLike)
        over = evaluator if named else getattr(evaluator, "__name__", type(evaluator).__name__)
        self.name = f"expert:{simulations}" if over == "expert" else f"search:{simulations}:{over}"

    def substance(self) -> bytes:
        """What tells this search from another: its weights, or a function's answers to a quiz."""
        evaluator, arrays = self._evaluator, [np.array(self._simulations)]
        if isinstance(evaluator, ValueNetwork | Policy):
            arrays += [tensor for _, tensor in sorted(evaluator.tensors.items())]
        elif evaluator is not None and len(quiz := _quiz(self.game)):
            arrays += _checked(evaluator(quiz), self.game, len(quiz))
        return b"".join(array.tobytes() for array in arrays)

    def run(self, positions: Positions) -> SearchResult:
        """Search every row. Its result depends on the seed, its position and its row number."""
        if not isinstance(positions, Positions):
            raise ValueError(f"run takes Positions, not {shown(positions)}")
        check_fit("this search", self.game, positions.game)
        return SearchResult(*self._search(positions, new_streams(self._seed, len(positions), 1)))

    def choose(self, positions: Positions, streams: Array) -> Array:
        masks = positions.action_mask()
        actions, unforced = masks.argmax(axis=1), np.flatnonzero(masks.sum(axis=1) > 1)
        theirs = streams[unforced]
        actions[unforced] = self._search(positions[unforced], theirs)[0]
        streams[unforced] = theirs
        return actions

    def __getstate__(self) -> dict[str, Any]:
        """Addresses of machine code mean nothing in another process."""
        return {name: value for name, value in vars(self).items() if name != "_lookahead"}

    def _search(self, positions: Positions, streams: Array) -> Found:
        rows, actions = len(positions), self.game.num_actions
        check_memory(f"searching {rows:,} positions", rows * actions * 16)
        found = (
            np.full(rows, -1, np.int64),
            np.zeros((rows, actions), np.int64),
            np.full((rows, actions), np.nan),
            positions.returns(),
        )
        if rows:
            (self._look_ahead if self._is_compiled else self._ask_python)(positions, streams, found)
        return found

    @cached_property
    def _lookahead(self) -> afterstates.AfterstateSearch:
        network, compiled = self._evaluator, compiled_game(self.game)
        evaluator = (
            network_evaluator(network)
            if isinstance(network, ValueNetwork)
            else heuristic_evaluator(self.game)
        )
        settings = compiled.definition.search._replace(simulations=self._simulations)
        return afterstates.AfterstateSearch(compiled.rules, evaluator, settings)

    @property
    def _capacity(self) -> int:
        game = definition_of(self.game)
        widest = max(game.most_moves, len(game.chance_names), _NODES_A_SIMULATION)
        return min((self._simulations + 2) * widest, _MAX_NODES)

    def _look_ahead(self, positions: Positions, streams: Array, found: Found) -> None:
        tree, rows = new_tree(self._capacity, self.game.num_players), bytes_of(positions)
        at_a_time = 1 + _SIMULATIONS_PER_CALL // (1 + self._simulations)
        for first in range(0, len(rows), at_a_time):
            some = slice(first, first + at_a_time)
            part: Any = tuple(array[some] for array in found)
            afterstates.search_rows(self._lookahead, tree, rows[some], streams[some], part)

    def _ask_python(self, positions: Positions, streams: Array, found: Found) -> None:
        game, rows = positions.game, len(positions)
        size = rows * self._capacity * (NODE.itemsize + 4 * game.num_players)
        check_memory(f"searching {rows:,} positions with {self._simulations:,} simulations", size)
        evaluator: Any = getattr(self._evaluator, "priors_and_values", self._evaluator)
        trees = new_tree(self._capacity, game.num_players, rows)
        leaves, places = starts(game, rows), np.empty((rows, 2), np.int64)
        rules, roots = compiled_game(game).rules, bytes_of(positions)
        puct.plant_trees(trees)
        for _ in range(1 + self._simulations):
            if count := puct.find_leaves(rules, trees, roots, streams, bytes_of(leaves), places):
                answer = _checked(evaluator(leaves[:count]), game, count)
                puct.take_answers(trees, places[:count], *answer)
        puct.conclude(trees, streams, found)


def evaluator_of(evaluator: Any, game: Game) -> Evaluator | ValueNetwork | Policy | None:
    """None stands for the heuristic."""
    if isinstance(evaluator, str | os.PathLike):
        named: dict[str, Callable[[Game], ValueNetwork | Policy | None]] = {
            "heuristic": lambda _: None,
            "expert": expert_network,
            "pretrained": pretrained_policy,
        }
        if isinstance(evaluator, str) and evaluator in named:
            return named[evaluator](game)
        if str(evaluator).replace(":", "").isalnum() and not Path(evaluator).exists():
            one_of("evaluator", evaluator, named)
        return existing_policy(evaluator, game)
    if hasattr(evaluator, "value_network"):  # a TD model
        evaluator = evaluator.value_network()
    if isinstance(evaluator, ValueNetwork | Policy):
        check_fit("this network", evaluator.game, game)
        return evaluator
    if callable(evaluator) and network_of(evaluator) is None:  # SB3's take observations
        return evaluator
    raise ValueError(
        f"{shown(evaluator)} is not an evaluator: give a function, 'heuristic', 'expert', "
        "or the path of a run or a policy file"
    )


def _quiz(game: Game) -> Positions:
    """Always the same decisions, from the start of some random games."""
    positions, rng = starts(game, 16), np.random.default_rng(0)
    for _ in range(8):
        positions.sample_chance(rng)
        positions = positions[~positions.is_over]
        masks = positions.action_mask()
        positions.apply((masks * (1 + rng.random(masks.shape))).argmax(axis=1))
    positions.sample_chance(rng)
    return positions[~positions.is_over]


def _checked(answer: Any, game: Game, rows: int) -> tuple[Array, Array]:
    """An evaluator's priors, empty if it gave none, and its values."""
    if not isinstance(answer, tuple | list) or len(answer) != 2:
        raise ValueError(f"the evaluator must return (priors, values), not {shown(answer)}")
    values = _numbers("values", answer[1], (rows, game.num_players), "seat")
    if answer[0] is None:
        return np.empty((0, 0), np.float32), values
    priors = _numbers("priors", answer[0], (rows, game.num_actions), "action")
    if priors.min() < 0:
        raise ValueError("the evaluator returned negative priors: give probabilities, not logits")
    return priors, values


def _numbers(name: str, given: Any, shape: tuple[int, int], axis: str) -> Array:
    try:
        array = np.require(as_array(given), np.float32, ["C", "W"])
    except (TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"the evaluator's {name} are not an array of numbers: {error}") from None
    if array.shape != shape:
        raise ValueError(
            f"the evaluator returned {name} of shape {array.shape}, "
            f"where {shape[0]} positions need [row, {axis}] = {shape}"
        )
    if not np.isfinite(array).all():
        row = np.isfinite(array).all(axis=1).argmin()
        raise ValueError(
            f"the evaluator returned NaN or infinite {name}, in row {row} of its batch"
        )
    return array
