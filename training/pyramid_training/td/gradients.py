"""The gradients of our own value networks, from what their compiled forward pass left behind.

Most units are zero, so this does a fraction of the work of torch's dense products. `gradient` is
laid out like `weights`, and `errors` is the loss's gradient by the logits, as [row, seat].
"""

from typing import NamedTuple

import numpy as np

from pyramid_envs.engine.loops.calls import at
from pyramid_envs.jit.decorators import rule
from pyramid_envs.kit.machine import clear, scratch
from pyramid_envs.kit.position import Array
from pyramid_envs.kit.seats import steps_to
from pyramid_envs.kit.sets import pop
from pyramid_envs.nn.crafted import (
    EVERYONE,
    JOINT,
    LOGIT,
    MEANS,
    SEAT,
    CraftedPass,
    first_row,
    sources_of,
)
from pyramid_envs.nn.dense import DensePass, group_of, groups_in, viewer_of
from pyramid_envs.nn.evaluator import CompiledEvaluator
from pyramid_envs.nn.simd import SIMD_WIDTH, add_multiple, assign, dot, gate, new_vectors
from pyramid_envs.nn.weights import (
    STANDING,
    Weights,
    back_through_listed,
    first_of,
    groups_of,
    layer_of,
)


class Gradient(NamedTuple):
    weights: Weights  # the sums
    units: Array  # room for the gradient by the units, laid out like them
    hidden: Array  # and by one group of a crafted network's joint layer


def new_room(evaluator: CompiledEvaluator) -> tuple[Array, Array]:
    """For a `Gradient`'s units and hidden units."""
    work = evaluator.crafted or evaluator.dense
    assert work
    return new_vectors(*work.units.shape[:-1]), new_vectors(len(work.units))


@rule
def back_through_active(
    of_sums: Array, rows: Array, of_rows: Array, units: Array, of_units: Array, active: Array
) -> None:
    """The gradient of one of `add_products`, and of the ReLU that gave its units."""
    held = scratch(np.float32, SIMD_WIDTH)
    assign(held, of_sums)
    for group in range(len(active)):
        members, values, of_values = active[group], units[group], of_units[group]
        while members:
            unit, members = pop(members)
            row = group * SIMD_WIDTH + unit
            of_values[unit] += dot(held, rows[row])
            add_multiple(of_rows[row], values[unit], held)


@rule
def back_through_joint(
    work: CraftedPass, weights: Weights, gradient: Gradient, listed: int, errors: Array, group: int
) -> None:
    joint, last = layer_of(weights, JOINT, group)[0], first_of(weights, LOGIT, group)
    of_joint, of_bias = layer_of(gradient.weights, JOINT, group)
    clear(gradient.hidden[:listed])
    clear(gradient.hidden[MEANS:])
    for slot in range(listed):
        row, seat = work.seats[slot, 0], work.seats[slot, 1]
        hidden, of_hidden = work.hidden[slot, group], gradient.hidden[slot]
        add_multiple(gradient.weights.vectors[last], errors[row, seat], hidden)
        add_multiple(of_hidden, errors[row, seat], weights.vectors[last])
        gate(of_hidden, hidden)
        add_multiple(gradient.hidden[MEANS:][row], 1, of_hidden)
        add_multiple(of_bias, 1, of_hidden)
    for whose in range(sources_of(work)):
        first = first_row(work, weights, whose)
        for i in range(len(errors) if whose == EVERYONE else listed):
            source = work.sources[whose, i]
            back_through_active(
                gradient.hidden[source if whose == EVERYONE else i],
                joint[first:],
                of_joint[first:],
                work.units[source],
                gradient.units[source],
                work.active[source],
            )


@rule
def back_through_crafted(
    work: CraftedPass | None,
    weights: Weights,
    gradient: Gradient,
    positions: Array,
    listed: int,
    errors: Array,
) -> None:
    if work is not None:
        clear(gradient.units[:listed])
        clear(gradient.units[MEANS:])
        for group in range(groups_of(weights, JOINT)):
            back_through_joint(work, weights, gradient, listed, errors, group)
        for group in range(groups_of(weights, SEAT)):
            of_rows, of_bias = layer_of(gradient.weights, SEAT, group)
            for slot in range(listed):
                row, seat = work.seats[slot, 0], work.seats[slot, 1]
                inputs, of_units = work.inputs[row, seat], gradient.units[slot, group]
                share = 1 / at(positions, row).seats_in
                add_multiple(of_units, share, gradient.units[MEANS:][row, group])
                gate(of_units, work.units[slot, group])
                add_multiple(of_bias, 1, of_units)
                back_through_listed(of_units, of_rows, inputs.count, inputs.index, inputs.value)


@rule
def back_through_dense(
    work: DensePass | None, weights: Weights, gradient: Gradient, positions: Array, errors: Array
) -> None:
    if work is not None:
        clear(gradient.units)
        last = len(work.units) - 1
        for row in range(len(positions)):
            s = at(positions, row)
            for seat in range(s.num_players):
                gradient.units[last, row, 0, steps_to(s, viewer_of(s), seat)] = errors[row, seat]
        for layer in range(last, -1, -1):
            for group in range(groups_in(weights, layer)):
                rows = group_of(weights, layer, group)[0]
                of_rows, of_bias, side = group_of(gradient.weights, layer, group)
                for row in range(len(positions)):
                    of_sums = gradient.units[layer, row, group]
                    add_multiple(of_bias, 1, of_sums)
                    if layer == 0:
                        back_through_listed(
                            of_sums,
                            of_rows,
                            work.lengths[row],
                            work.entries[side, row],
                            work.values[row],
                        )
                    else:
                        units, of_units = work.units[layer - 1, row], gradient.units[layer - 1, row]
                        active = work.active[layer - 1, row, : groups_in(weights, layer - 1)]
                        back_through_active(of_sums, rows, of_rows, units, of_units, active)


@rule
def add_gradient(
    evaluator: CompiledEvaluator, gradient: Gradient, positions: Array, listed: int, errors: Array
) -> None:
    """For the positions that `find_logits` has just had, giving `listed`."""
    of_standing = gradient.weights.vectors[STANDING]
    for row in range(len(positions)):
        for seat in range(errors.shape[1]):
            of_standing[0] += errors[row, seat] * evaluator.standings[row, seat]
    back_through_crafted(evaluator.crafted, evaluator.weights, gradient, positions, listed, errors)
    back_through_dense(evaluator.dense, evaluator.weights, gradient, positions, errors)
