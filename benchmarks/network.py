"""The arithmetic of a value network, and the most that a core can do."""

from functools import partial

import numpy as np

import pyramid_envs as pe
from benchmarks.timing import Work, rate
from pyramid_envs.engine.internals import bytes_of
from pyramid_envs.jit.decorators import entry
from pyramid_envs.kit.machine import scratch
from pyramid_envs.kit.position import Array
from pyramid_envs.nn.crafted import CraftedPass, add_logits, encode_rows, inputs_of
from pyramid_envs.nn.shipped import expert_network
from pyramid_envs.nn.simd import SIMD_WIDTH, add_multiple, assign
from pyramid_envs.nn.weights import CHUNK, Weights

_REPEATS = 200


def network_arithmetic(positions: pe.Positions) -> Work:
    """The layers alone, on siblings. Counts the multiply-adds done, and none that is skipped."""
    game, children = positions.game, positions.children().positions
    network, some = expert_network(game), children[~children.is_over][:CHUNK]
    index, value, playing, *_ = inputs_of(some)
    tensors, (seat_units, table_units) = network.tensors, network.widths
    sums = np.einsum("rsi,rsiu->rsu", value, tensors["seat"][index])
    active = (sums + tensors["seat_bias"] > 0) & playing[..., None]
    table_rows = (
        2 * active.sum() + (game.num_players > 2) * active.any(axis=1).sum() + playing.sum()
    )
    done = int(np.count_nonzero(value[playing]) * seat_units + table_rows * table_units)
    work, out = network.new_pass(), np.zeros((CHUNK, game.num_players))

    def run() -> int:
        _layers(work, network.weights, bytes_of(some), out)
        return _REPEATS * done

    return run


def peak_arithmetic() -> Work:
    """Multiply-adds on registers alone. AVX-512 needs two sums, and AVX2 has room for one."""
    values, repeats = np.zeros(3 * SIMD_WIDTH, np.float32), 100_000

    def run(sums: int) -> int:
        _multiply_and_add(values, repeats, sums)
        return sums * SIMD_WIDTH * repeats

    run(1)
    return max((partial(run, sums) for sums in (1, 2)), key=rate)


@entry
def _layers(work: CraftedPass, weights: Weights, positions: Array, out: Array) -> None:
    listed = encode_rows(work, positions, out)
    for _ in range(_REPEATS):
        add_logits(work, weights, positions, listed, out)


@entry
def _multiply_and_add(values: Array, repeats: int, sums: int) -> None:
    first, second = scratch(np.float32, SIMD_WIDTH), scratch(np.float32, SIMD_WIDTH)
    assign(first, values)
    assign(second, values[SIMD_WIDTH:])
    for _ in range(repeats * (sums == 1)):
        add_multiple(first, values[0], values[2 * SIMD_WIDTH :])
    for _ in range(repeats * (sums == 2)):
        add_multiple(first, values[0], values[2 * SIMD_WIDTH :])
        add_multiple(second, values[1], values[2 * SIMD_WIDTH :])
    assign(values, first)
    assign(values[SIMD_WIDTH:], second)
