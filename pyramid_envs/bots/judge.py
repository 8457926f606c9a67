"""The evaluators that stay in compiled code: a value network, and the heuristic."""

from typing import NamedTuple

import numpy as np

from pyramid_envs.bots.value_network import ValueNetwork, Weights, logits, tensor_shapes
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.inside import door_of
from pyramid_envs.engine.loops.calls import Encoder, Heuristic, at, encode
from pyramid_envs.engine.loops.scripted import NO_HEURISTIC, estimate_returns, share_out
from pyramid_envs.kit.inputs import INPUTS
from pyramid_envs.kit.machine import scratch
from pyramid_envs.kit.position import MAX_SEATS, OVER, Array, Header
from pyramid_envs.support.compiling import entry, large_rule

_NO_NETWORK = Encoder(0)


class Judge(NamedTuple):
    encoder: Encoder
    weights: Weights
    heuristic: Heuristic


def network_judge(network: ValueNetwork) -> Judge:
    return Judge(door_of(network.game).encoder, network.weights(), NO_HEURISTIC)


def heuristic_judge(game: Game) -> Judge:
    unused = {name: np.zeros(shape) for name, shape in tensor_shapes(game, 1, 1).items()}
    return Judge(_NO_NETWORK, ValueNetwork(game, unused).weights(), door_of(game).heuristic)


@large_rule
def expected_returns(judge: Judge, s: Header, returns: Array) -> None:
    if s.player == OVER or judge.encoder == _NO_NETWORK:
        estimate_returns(judge.heuristic, s, returns)
    else:
        inputs = scratch(INPUTS, MAX_SEATS)
        encode(judge.encoder, s, inputs)
        logits(judge.weights, s, inputs, returns)
        share_out(s, returns)


@entry
def judge_rows(judge: Judge, positions: Array, returns: Array) -> None:
    for row in range(len(positions)):
        expected_returns(judge, at(positions, row), returns[row])
