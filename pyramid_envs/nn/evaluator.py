"""The one way for searches and learners to ask what positions are worth.

An evaluator gives expected returns as [row, seat]. It is either compiled, so that a compiled loop
can ask it without leaving, or a function of `Positions` in which no game is over.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import bytes_of, compiled_game
from pyramid_envs.engine.loops.calls import Heuristic, Observer, at, observe, standing
from pyramid_envs.engine.loops.scripted import NO_HEURISTIC, logits_to_returns
from pyramid_envs.engine.meter import METER, Count
from pyramid_envs.engine.positions import Positions, from_bytes
from pyramid_envs.jit.decorators import entry, large_rule, rule
from pyramid_envs.kit.position import OVER, Array
from pyramid_envs.kit.seats import is_in, seat_after
from pyramid_envs.nn import crafted, dense
from pyramid_envs.nn.crafted import CraftedNetwork, CraftedPass
from pyramid_envs.nn.dense import DenseNetwork, DensePass, viewer_of
from pyramid_envs.nn.registered import RegisteredNetwork
from pyramid_envs.nn.value_network import ValueNetwork
from pyramid_envs.nn.weights import CHUNK, STANDING, Weights, packed
from pyramid_envs.parallel.large_arrays import reused_empty

_DIVERGED = "the network's output is not a finite number: its training has diverged"


class CompiledEvaluator(NamedTuple):
    """It has room for its work, so each thread needs its own. What is None is not compiled."""

    weights: Weights
    heuristic: Heuristic  # for the standings, unless they come with the inputs or are unused
    standings: Array  # [row, seat]
    crafted: CraftedPass | None = None
    dense: DensePass | None = None


Evaluator: TypeAlias = CompiledEvaluator | Callable[[Positions], Array]


def new_evaluator(game: Game, network: ValueNetwork | None) -> Evaluator:
    """With no network, the heuristic's."""
    standings = np.zeros((CHUNK, game.num_players))
    if isinstance(network, CraftedNetwork):
        METER.note(Count.CRAFTED_INPUTS)
    elif network is None or network.has_standing:
        METER.note(Count.STANDINGS)
    if network is None:
        return CompiledEvaluator(packed([np.ones(1)]), compiled_game(game).heuristic, standings)
    if isinstance(network, CraftedNetwork):
        return CompiledEvaluator(network.weights, NO_HEURISTIC, standings, network.new_pass())
    if isinstance(network, DenseNetwork):
        heuristic = compiled_game(game).heuristic if network.has_standing else NO_HEURISTIC
        return CompiledEvaluator(network.weights, heuristic, standings, dense=network.new_pass())
    assert isinstance(network, RegisteredNetwork)
    return partial(returns_by_view, network.player.logits, network.tensors["standing"].item())


def expected_returns(evaluator: Evaluator, positions: Positions) -> Array:
    returns = positions.returns()
    if isinstance(evaluator, CompiledEvaluator):
        _evaluate(evaluator, bytes_of(positions), returns)
    elif len(going_on := np.flatnonzero(~positions.is_over)):
        open_games = from_bytes(positions.game, bytes_of(positions).take(going_on, axis=0))
        returns[going_on] = evaluator(open_games)
    return returns


def returns_by_view(
    logits_of: Callable[[Array], Array], standing_weight: float, positions: Positions
) -> Array:
    """`logits_of` takes observations, and counts the seats from the viewer."""
    logits = np.require(logits_of(views_of(positions)), np.float32, ["C", "W"])
    values = (
        standing_weight * standings_of(positions) if standing_weight else np.zeros(logits.shape)
    )
    _add_logits_by_view(bytes_of(positions), logits, values)
    return values


def views_of(positions: Positions) -> Array:
    """What a network on the observation is given: that of each row's `viewer_of`."""
    seen = reused_empty((len(positions), positions.game.observation_size), np.int8)
    _observe_viewers(compiled_game(positions.game).observer, bytes_of(positions), seen)
    return seen


def standings_of(positions: Positions) -> Array:
    """[row, seat]; 0 for a seat that is out."""
    standings = np.zeros((len(positions), positions.game.num_players))
    _find_standings(compiled_game(positions.game).heuristic, bytes_of(positions), standings)
    return standings


@rule
def find_standings(heuristic: Heuristic, positions: Array, standings: Array) -> None:
    for row in range(len(positions)):
        s = at(positions, row)
        for seat in range(s.num_players):
            if s.player != OVER and is_in(s, seat):
                standings[row, seat] = standing(heuristic, s, seat)


@large_rule
def find_logits(
    evaluator: CompiledEvaluator, positions: Array, siblings: bool, logits: Array
) -> int:
    """For up to CHUNK positions. Gives the number of seats that a crafted network listed."""
    listed = crafted.encode_rows(evaluator.crafted, positions, evaluator.standings)
    if evaluator.heuristic.standing:
        find_standings(evaluator.heuristic, positions, evaluator.standings)
    weight = evaluator.weights.vectors[STANDING, 0]
    for row in range(len(positions)):
        for seat in range(logits.shape[1]):
            logits[row, seat] = weight * evaluator.standings[row, seat]
    crafted.add_logits(evaluator.crafted, evaluator.weights, positions, listed, logits)
    dense.add_logits(evaluator.dense, evaluator.weights, positions, siblings, logits)
    return listed


@rule
def rows_to_returns(positions: Array, values: Array) -> None:
    """Turn logits into expected returns."""
    for row in range(len(positions)):
        s = at(positions, row)
        if s.player != OVER:
            logits_to_returns(s, values[row])
        for seat in range(s.num_players):
            if s.player == OVER:
                values[row, seat] = s.returns[seat]
            elif math.isnan(values[row, seat]):
                raise ValueError(_DIVERGED)


@rule
def evaluate(
    evaluator: CompiledEvaluator, positions: Array, siblings: bool, returns: Array
) -> None:
    """`siblings` lets work be shared between rows, whose rounding then depends on each other."""
    for first in range(0, len(positions), CHUNK):
        find_logits(evaluator, positions[first : first + CHUNK], siblings, returns[first:])
    rows_to_returns(positions, returns)


@entry
def _evaluate(evaluator: CompiledEvaluator, positions: Array, returns: Array) -> None:
    evaluate(evaluator, positions, False, returns)


@entry
def _observe_viewers(observer: Observer, positions: Array, seen: Array) -> None:
    for row in range(len(positions)):
        s = at(positions, row)
        observe(observer, s, viewer_of(s), seen[row])


@entry
def _add_logits_by_view(positions: Array, logits: Array, values: Array) -> None:
    """And turn the sums into expected returns."""
    for row in range(len(positions)):
        s = at(positions, row)
        for place in range(s.num_players):
            values[row, seat_after(s, viewer_of(s), place)] += logits[row, place]
    rows_to_returns(positions, values)


@entry
def _find_standings(heuristic: Heuristic, positions: Array, standings: Array) -> None:
    find_standings(heuristic, positions, standings)
