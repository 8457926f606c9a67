"""The arithmetic of a value network, and the most that a core can do."""

import numpy as np

import pyramid_envs as pe
from benchmarks.timing import Work
from pyramid_envs.bots.networks.expert import expert_network
from pyramid_envs.bots.networks.simd import SIMD_WIDTH, add_multiple, assign
from pyramid_envs.bots.networks.value_network import Weights, logits
from pyramid_envs.engine.inside import are_in, bytes_of, compiled_game
from pyramid_envs.engine.loops.calls import Encoder, at, encode
from pyramid_envs.kit.inputs import INPUTS
from pyramid_envs.kit.machine import scratch
from pyramid_envs.kit.position import Array
from pyramid_envs.support.compiling import entry


def network_arithmetic(positions: pe.Positions) -> Work:
    """The network alone. Counts the multiply-adds that it does, and none that it skips."""
    game, rows = positions.game, bytes_of(positions)
    network, inputs = expert_network(game), np.zeros((len(rows), game.num_players), INPUTS)
    _encode_rows(compiled_game(game).encoder, rows, inputs)
    tensors, (seat_units, table_units), playing = network.tensors, network.widths, are_in(positions)
    listed = np.arange(inputs["index"].shape[-1]) < inputs["count"][..., None]
    sums = np.einsum("rsi,rsiu->rsu", inputs["value"] * listed, tensors["seat"][inputs["index"]])
    active = (sums + tensors["seat_bias"] > 0) & playing[..., None]
    table_rows = (
        2 * active.sum() + (game.num_players > 2) * active.any(axis=1).sum() + playing.sum()
    )
    done = int(inputs["count"][playing].sum() * seat_units + table_rows * table_units)
    weights, out = network.weights(), np.empty(game.num_players)

    def run() -> int:
        _logits_of_rows(weights, rows, inputs, out)
        return done

    return run


def peak_arithmetic() -> Work:
    """Multiply-adds on registers alone, in enough separate chains to fill the core."""
    values, repeats = np.zeros(3 * SIMD_WIDTH, np.float32), 100_000

    def run() -> int:
        _multiply_and_add(values, repeats)
        return 2 * SIMD_WIDTH * repeats

    return run


@entry
def _encode_rows(encoder: Encoder, positions: Array, inputs: Array) -> None:
    for row in range(len(positions)):
        encode(encoder, at(positions, row), inputs[row])


@entry
def _logits_of_rows(weights: Weights, positions: Array, inputs: Array, out: Array) -> None:
    for row in range(len(positions)):
        logits(weights, at(positions, row), inputs[row], out)


@entry
def _multiply_and_add(values: Array, repeats: int) -> None:
    first, second = scratch(np.float32, SIMD_WIDTH), scratch(np.float32, SIMD_WIDTH)
    assign(first, values)
    assign(second, values[SIMD_WIDTH:])
    for _ in range(repeats):
        add_multiple(first, values[0], values[2 * SIMD_WIDTH :])
        add_multiple(second, values[1], values[2 * SIMD_WIDTH :])
    assign(values, first)
    assign(values[SIMD_WIDTH:], second)
