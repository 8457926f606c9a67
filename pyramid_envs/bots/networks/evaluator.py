"""The evaluators that stay in compiled code: a value network, and the heuristic."""

from typing import NamedTuple

import numpy as np

from pyramid_envs.bots.networks.value_network import ValueNetwork, Weights, logits, tensor_shapes
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.inside import compiled_game
from pyramid_envs.engine.loops.calls import Encoder, Heuristic, at, encode
from pyramid_envs.engine.loops.scripted import NO_HEURISTIC, estimate_returns, share_out
from pyramid_envs.kit.inputs import INPUTS
from pyramid_envs.kit.machine import scratch
from pyramid_envs.kit.position import MAX_SEATS, OVER, Array, Header
from pyramid_envs.support.compiling import entry, large_rule

_NO_NETWORK = Encoder(0)


class CompiledEvaluator(NamedTuple):
    encoder: Encoder
    weights: Weights
    heuristic: Heuristic


def network_evaluator(network: ValueNetwork) -> CompiledEvaluator:
    return CompiledEvaluator(compiled_game(network.game).encoder, network.weights(), NO_HEURISTIC)


def heuristic_evaluator(game: Game) -> CompiledEvaluator:
    unused = {name: np.zeros(shape) for name, shape in tensor_shapes(game, 1, 1).items()}
    return CompiledEvaluator(
        _NO_NETWORK, ValueNetwork(game, unused).weights(), compiled_game(game).heuristic
    )


@large_rule
def expected_returns(evaluator: CompiledEvaluator, s: Header, returns: Array) -> None:
    if s.player == OVER or evaluator.encoder == _NO_NETWORK:
        estimate_returns(evaluator.heuristic, s, returns)
    else:
        inputs = scratch(INPUTS, MAX_SEATS)
        encode(evaluator.encoder, s, inputs)
        logits(evaluator.weights, s, inputs, returns)
        share_out(s, returns)


@entry
def evaluate_rows(evaluator: CompiledEvaluator, positions: Array, returns: Array) -> None:
    for row in range(len(positions)):
        expected_returns(evaluator, at(positions, row), returns[row])
