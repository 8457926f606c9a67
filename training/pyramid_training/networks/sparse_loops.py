"""The compiled loops behind sparse.py.

A matrix is cut into blocks of SIMD_WIDTH columns. Its `pattern[block, row]` is a bit set of that
block's columns, and the row is 0 in all the others.
"""

import numpy as np

from pyramid_envs.bots.networks.simd import SIMD_WIDTH, add_multiple, assign, rectify
from pyramid_envs.kit.machine import scratch
from pyramid_envs.kit.position import Array
from pyramid_envs.kit.sets import pop
from pyramid_envs.support.compiling import entry, rule

_SLAB = 256  # rows of a product that are finished together, while they are in the L2 cache


@entry
def find_transposed_pattern(matrix: Array, pattern: Array) -> None:
    """`pattern` comes in as zeros."""
    for row in range(len(matrix)):
        entries, rows, bit = matrix[row], pattern[row // SIMD_WIDTH], 1 << row % SIMD_WIDTH
        for column in range(len(entries)):
            rows[column] |= bit if entries[column] != 0 else 0


@entry
def multiply(
    left: Array, pattern: Array, right: Array, bias: Array, tile: Array, out: Array, active: Array
) -> None:
    """`out = left @ right + bias`. All but `left` are in vectors, and `tile` has room for 64.

    Unless `active` is empty, a ReLU follows, and `active` gets the pattern of `out`.
    """
    for top in range(0, len(out), _SLAB):
        rows = range(top, min(top + _SLAB, len(out)))
        for row in rows:
            for vector in range(len(bias)):
                assign(out[row, vector], bias[vector])
        for block in range(len(pattern)):
            first = block * SIMD_WIDTH
            factors, columns = left[:, first:], pattern[block]
            for vector in range(len(bias)):
                for i in range(min(SIMD_WIDTH, len(right) - first)):
                    assign(tile[i], right[first + i, vector])  # side by side, they fit in L1
                for row in rows:
                    if columns[row]:
                        _add_rows(out[row, vector], factors[row], columns[row], tile)
        for row in rows:
            for vector in range(len(active)):
                active[vector, row] = rectify(out[row, vector])


@rule
def _add_rows(sums: Array, factors: Array, rows: int, tile: Array) -> None:
    held = scratch(np.float32, SIMD_WIDTH)
    assign(held, sums)
    while rows:
        row, rows = pop(rows)
        add_multiple(held, np.float32(factors[row]), tile[row])
    assign(sums, held)


@entry
def relu_gradient(units: Array, of_units: Array, total: Array) -> None:
    """In place, `of_units` becomes the gradient of their sums, whose rows `total` adds up."""
    for row in range(len(units)):
        active, slopes = units[row], of_units[row]
        for i in range(len(total)):
            slope = slopes[i]
            slopes[i] = slope = slope if active[i] > 0 else np.float32(0)
            total[i] += slope
