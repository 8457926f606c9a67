"""A network's tensors as compiled code takes them, and the products that its layers are made of.

Each tensor is a matrix of inputs by outputs, and a bias has one row. Outputs come in groups of
SIMD_WIDTH, padded with zeros. All of them lie in one array, which an optimiser can run through.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pyramid_envs.jit.decorators import large_rule, rule
from pyramid_envs.jit.numba_internals import processor
from pyramid_envs.kit.machine import scratch
from pyramid_envs.kit.position import Array
from pyramid_envs.kit.sets import pop
from pyramid_envs.nn.simd import (
    SIMD_WIDTH,
    add_multiple,
    assign,
    empty_vectors,
    vectors_for,
)

STANDING = 0  # every network's first matrix, and so its first vector: the standing's weight
# Positions that go through a layer together. Siblings need mostly the same rows of it, which
# then stay in the nearest cache.
CHUNK = 32
BLOCK = 4 if "+avx512f" in processor()[-1] else 1  # vectors of sums that fit in the registers
_BLOCK_ENTRIES = BLOCK * SIMD_WIDTH

_MATRIX = np.dtype([("first", np.int64), ("rows", np.int64), ("groups", np.int64)], align=True)


class Weights(NamedTuple):
    vectors: Array  # [vector, entry]: by matrix, then by group, then by row
    matrices: Array  # where each lies


def packed(tensors: Sequence[Array]) -> Weights:
    matrices, size = np.empty(len(tensors), _MATRIX), 0
    for number, tensor in enumerate(tensors):
        rows, groups = tensor.size // tensor.shape[-1], vectors_for(tensor.shape[-1])
        matrices[number] = size, rows, groups
        size += rows * groups
    weights = Weights(empty_vectors(size), matrices)
    for part, place in _matching_parts(tensors, weights):
        place[:, : part.shape[1]], place[:, part.shape[1] :] = part, 0
    return weights


def unpack(weights: Weights, tensors: Sequence[Array]) -> None:
    for part, place in _matching_parts(tensors, weights):
        part[:] = place[:, : part.shape[1]]


def matrices_of(weights: Weights) -> list[Array]:
    """Views, as [group, row, entry]."""
    return [
        weights.vectors[first : first + groups * rows].reshape(groups, rows, SIMD_WIDTH)
        for first, rows, groups in weights.matrices.tolist()
    ]


def _matching_parts(tensors: Sequence[Array], weights: Weights) -> Iterator[tuple[Array, Array]]:
    """Views of each group of the contiguous `tensors`, and of its place in `weights`."""
    for tensor, matrix in zip(tensors, matrices_of(weights), strict=True):
        for group, place in enumerate(matrix):
            yield tensor.reshape(len(place), -1)[:, group * SIMD_WIDTH :][:, :SIMD_WIDTH], place


@rule
def first_of(weights: Weights, matrix: int, group: int) -> int:
    """The number of that group's first vector."""
    place = weights.matrices[matrix]
    return place.first + group * place.rows


@rule
def layer_of(weights: Weights, matrix: int, group: int) -> tuple[Array, Array]:
    """One group of a matrix, as [row, entry], and of the bias that follows it."""
    rows = weights.vectors[first_of(weights, matrix, group) :]
    return rows, weights.vectors[first_of(weights, matrix + 1, group)]


@rule
def groups_of(weights: Weights, matrix: int) -> int:
    return weights.matrices[matrix].groups


@rule
def add_listed(sums: Array, rows: Array, count: int, index: Array, value: Array) -> None:
    """Add the product of a short list of inputs."""
    for i in range(count):
        add_multiple(sums, value[i], rows[index[i]])


@rule
def back_through_listed(
    of_sums: Array, of_rows: Array, count: int, index: Array, value: Array
) -> None:
    """The gradient of `add_listed`."""
    held = scratch(np.float32, SIMD_WIDTH)  # on the stack, it can stay in registers
    assign(held, of_sums)
    for i in range(count):
        add_multiple(of_rows[index[i]], value[i], held)


@large_rule
def add_products(
    sums: Array, group: int, rows: Array, units: Array, active: Array, sources: Array
) -> None:
    """`sums[i, group] += units[sources[i]] @ rows`, and rubbish after them, up to a whole block.

    `active` has each group's set of units above zero. A block shares each row that it loads. That
    adds some zeros, which change no sum.
    """
    held = scratch(np.float32, _BLOCK_ENTRIES)
    chosen = scratch(np.int64, BLOCK)
    for first in range(0, len(sources), BLOCK):
        for i in range(BLOCK):
            chosen[i] = sources[min(first + i, len(sources) - 1)]
            assign(held[i * SIMD_WIDTH :], sums[first + i, group])
        for part in range(active.shape[1]):
            members, their_rows = 0, rows[part * SIMD_WIDTH :]
            for i in range(BLOCK):
                members |= active[chosen[i], part]
            while members:
                unit, members = pop(members)
                for i in range(BLOCK):
                    factor = units[chosen[i], part, unit]
                    add_multiple(held[i * SIMD_WIDTH :], factor, their_rows[unit])
        for i in range(BLOCK):
            assign(sums[first + i, group], held[i * SIMD_WIDTH :])
