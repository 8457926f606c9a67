"""The compiled loops behind layers.py.

Units are [row, group, column] and weights [group, row, column], with SIMD_WIDTH columns a group.
`of_x` is the loss's gradient by `x`.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from pyramid_envs.jit.decorators import entry, rule
from pyramid_envs.kit.machine import clear, scratch
from pyramid_envs.kit.position import Array
from pyramid_envs.kit.sets import only, pop
from pyramid_envs.nn.simd import SIMD_WIDTH, add_multiple, assign, dot, gate, rectify
from pyramid_envs.nn.weights import add_listed, back_through_listed

SLAB = 64  # rows that are taken together, while they are in the nearest cache

Listed: TypeAlias = tuple[Array, Array]  # row i has the items[starts[i] : starts[i + 1]]


class Sparse(NamedTuple):
    """A matrix that knows where it is not 0."""

    entries: Array
    pattern: Array  # [row, group]: the set of those columns
    scale: Array | None = None  # [group, column]: what the entries are to be multiplied by


class Layer(NamedTuple):
    weight: Array
    bias: Array  # [group, column]


@rule
def scaled(number: float, scale: Array | None, group: int, column: int) -> float:
    return number if scale is None else np.float32(number) * scale[group, column]


@rule
def add_row(sums: Array, left: Sparse, row: int, right: Array) -> None:
    """`sums += left[row] @ right`"""
    for group in range(left.pattern.shape[1]):
        columns, numbers = left.pattern[row, group], left.entries[row, group]
        theirs = right[group * SIMD_WIDTH :]
        while columns:
            column, columns = pop(columns)
            add_multiple(sums, scaled(numbers[column], left.scale, group, column), theirs[column])


@entry
def multiply(left: Sparse, layer: Layer, out: Array, active: Array, gates: Array) -> None:
    """`out = left @ weight + bias`. Either of the last two may be empty.

    With `active`, a ReLU follows and its pattern goes there. `out` is 0 where `gates` are.
    """
    sums = scratch(np.float32, SIMD_WIDTH)  # on the stack, it can stay in registers
    for top in range(0, len(out), SLAB):
        for group in range(len(layer.bias)):
            for row in range(top, min(top + SLAB, len(out))):
                assign(sums, layer.bias[group])
                add_row(sums, left, row, layer.weight[group])
                if len(active):
                    active[row, group] = rectify(sums)
                if len(gates):
                    gate(sums, gates[row, group])
                assign(out[row, group], sums)


@rule
def transpose(sets: Array) -> None:
    """A square of 64 bit sets, by swapping the corners of ever smaller squares."""
    size, left = SLAB // 2, only(SLAB // 2) - 1
    while size:
        for i in range(SLAB // 2):
            upper = i + (i & -size)
            swapped = (sets[upper] >> size ^ sets[upper + size]) & left
            sets[upper] ^= swapped << size
            sets[upper + size] ^= swapped
        size //= 2
        left ^= left << size


@rule
def add_slab(left: Sparse, top: int, block: int, rows_of: Array, slopes: Array, to: Array) -> None:
    """`to += left[top:, block].T @ slopes`, where `rows_of` is the pattern of that transpose."""
    sums, numbers = scratch(np.float32, SIMD_WIDTH), left.entries[top:]
    for column in range(SIMD_WIDTH):
        rows = rows_of[column]
        if rows:
            assign(sums, to[column])
            while rows:
                row, rows = pop(rows)
                factor = scaled(numbers[row, block, column], left.scale, block, column)
                add_multiple(sums, factor, slopes[row])
            assign(to[column], sums)


@entry
def add_gradient(left: Sparse, of_sums: Array, of_layer: Layer, room: tuple[Array, Array]) -> None:
    """For `multiply`. There is `room` for a slab: one group of `of_sums`, and `left`'s pattern."""
    slopes, patterns = room
    for top in range(0, len(of_sums), SLAB):
        count = min(SLAB, len(of_sums) - top)
        clear(patterns)
        for block in range(len(patterns)):
            for row in range(count):
                patterns[block, row] = left.pattern[top + row, block]
            transpose(patterns[block])
        for group in range(len(of_layer.bias)):
            for row in range(count):
                assign(slopes[row], of_sums[top + row, group])
                add_multiple(of_layer.bias[group], 1, slopes[row])
            for block in range(len(patterns)):
                of_rows = of_layer.weight[group, block * SIMD_WIDTH :]
                add_slab(left, top, block, patterns[block], slopes, of_rows)


@entry
def find_outputs(units: Array, last: Layer, wanted: Listed, outputs: Array) -> None:
    """The last layer has a row of weights for each output, so the others cost nothing."""
    starts, numbers = wanted
    for row in range(len(units)):
        for i in range(starts[row], starts[row + 1]):
            total = last.bias[numbers[i] // SIMD_WIDTH, numbers[i] % SIMD_WIDTH]
            for group in range(len(last.weight)):
                total += dot(units[row, group], last.weight[group, numbers[i]])
            outputs[i] = total


@entry
def back_through_outputs(
    units: Array,
    last: Layer,
    wanted: Listed,
    of_outputs: Array,
    of_last: Layer,
    of_sums: Array,
    is_relu: bool,
) -> None:
    """The gradient of `find_outputs`, and of the ReLU if there is one."""
    (starts, numbers), sums = wanted, scratch(np.float32, SIMD_WIDTH)
    for i in range(len(of_outputs)):
        of_last.bias[numbers[i] // SIMD_WIDTH, numbers[i] % SIMD_WIDTH] += of_outputs[i]
    for group in range(len(last.weight)):
        for row in range(len(units)):
            first, count = starts[row], starts[row + 1] - starts[row]
            index, slopes = numbers[first:], of_outputs[first:]
            back_through_listed(units[row, group], of_last.weight[group], count, index, slopes)
            clear(sums)
            add_listed(sums, last.weight[group], count, index, slopes)
            if is_relu:
                gate(sums, units[row, group])
            assign(of_sums[row, group], sums)
