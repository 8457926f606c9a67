"""The value network on the observation: dense layers with ReLUs between them.

It takes the view of the seat to move, and gives a logit for each seat, counted from that one.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import compiled_game, observation_high, records_of
from pyramid_envs.engine.loops.calls import Observer, at, observe
from pyramid_envs.engine.positions import Positions
from pyramid_envs.jit.decorators import rule
from pyramid_envs.kit.machine import count_of, scratch
from pyramid_envs.kit.position import Array, Header
from pyramid_envs.kit.seats import steps_to
from pyramid_envs.kit.sets import pop
from pyramid_envs.nn.overlaps import Overlaps, overlaps_of, write_overlaps
from pyramid_envs.nn.simd import (
    SIMD_WIDTH,
    assign,
    new_vectors,
    rectify,
    unequal,
    vectors_for,
)
from pyramid_envs.nn.tuples import Tuples, new_cells, tuples_of, write_codes
from pyramid_envs.nn.value_network import Shapes, ValueNetwork
from pyramid_envs.nn.weights import (
    CHUNK,
    Weights,
    add_listed,
    add_products,
    first_of,
    groups_of,
)

MAX_UNITS = 8192  # in a layer
_LARGEST_INPUT = 12  # part of the file format
BLANK = CHUNK  # the row of `views` that stays all zero
_IN_ORDER = np.arange(CHUNK)


def dense_shapes(game: Game, widths: Sequence[int], patterns: bool = False) -> Shapes:
    """Weights are stored as [input, output]. The patterns' inputs follow the observation's."""
    shapes: Shapes = {"standing": (1,)}
    tuples, overlaps = patterns_in(game, widths, patterns)
    inputs = game.observation_size + (len(overlaps.pairs) if overlaps else 0)
    for layer, shape in enumerate(pairwise([inputs, *widths, game.num_players])):
        shapes |= {f"weight_{layer}": shape, f"bias_{layer}": shape[1:]}
    return shapes | ({"weight_0": (len(tuples.mirrored), widths[0] // 2)} if tuples else {})


def patterns_in(
    game: Game, widths: Sequence[int], wanted: bool = True
) -> tuple[Tuples | None, Overlaps | None]:
    """At most one kind. For n-tuples, each half of the first layer must be whole vectors."""
    if not wanted:
        return None, None
    tuples = tuples_of(game) if widths and widths[0] % (2 * SIMD_WIDTH) == 0 else None
    return tuples, None if tuples else overlaps_of(game)


def input_scale(game: Game) -> Array:
    """Counts go in as they are, so that one more piece weighs as much as a flag, unless large."""
    return np.minimum(1, _LARGEST_INPUT / observation_high(game).astype(np.float32))


class DensePass(NamedTuple):
    """Room for a chunk of positions on their way through the network."""

    observer: Observer
    scale: Array  # [entry]
    size: int  # of the observation
    overlaps: Overlaps | None
    tuples: Tuples | None
    cells: Array  # for the tuples
    first_code: int  # where their codes begin in a view
    views: Array  # [row, entry]: the observation and its patterns, in whole vectors
    follows: Array  # [row]: whether its list holds only what differs from the row before
    lengths: Array  # [row]: of its list
    entries: Array  # [side, row, place], where side 1 is the mirror image
    values: Array  # [row, place]
    units: Array  # [layer, row, group, unit]
    active: Array  # [layer, row, group]: the set of those units that are not zero


class DenseNetwork(ValueNetwork):
    @property
    def widths(self) -> list[int]:
        return [self.tensors[f"bias_{layer}"].size for layer in range(len(self.tensors) // 2 - 1)]

    @property
    def has_patterns(self) -> bool:
        return len(self.tensors["weight_0"]) > self.game.observation_size

    def shapes(self) -> Shapes:
        return dense_shapes(self.game, self.widths, self.has_patterns)

    def settings(self) -> dict[str, Any]:
        return {"inputs": "observation", "net_arch": self.widths, "patterns": self.has_patterns}

    def new_pass(self) -> DensePass:
        size, widths = self.game.observation_size, [*self.widths, self.game.num_players]
        layers = len(widths), CHUNK, vectors_for(max(widths))
        tuples, overlaps = patterns_in(self.game, self.widths, self.has_patterns)
        size += len(overlaps.pairs) if overlaps else 0
        first_code, codes = vectors_for(size) * SIMD_WIDTH, tuples.fits.size if tuples else 0
        return DensePass(
            compiled_game(self.game).observer,
            np.pad(
                input_scale(self.game), (0, size - self.game.observation_size), constant_values=1
            ),
            self.game.observation_size,
            overlaps,
            tuples,
            new_cells(tuples) if tuples else np.zeros(0, np.uint8),
            first_code,
            np.zeros((CHUNK + 1, first_code + codes), np.int8),
            np.empty(CHUNK, np.bool_),
            np.empty(CHUNK, np.int64),
            np.empty((2, CHUNK, size + 2 * codes), np.uint32),
            np.empty((CHUNK, size + 2 * codes), np.float32),
            new_vectors(*layers),
            np.zeros(layers, np.int64),
        )


@rule
def viewer_of(s: Header) -> int:
    """The seat to move, or else the one whose turn it is."""
    return s.player if s.player >= 0 else s.turn


def viewers(positions: Positions) -> tuple[Array, Array]:
    """`viewer_of` each row; and as [row, seat], each seat's number as that viewer counts."""
    records, seats = records_of(positions), positions.game.num_players
    viewer = np.where(records["player"] >= 0, records["player"], records["turn"]).astype(np.int64)
    return viewer, (np.arange(seats) - viewer[:, None]) % seats


@rule
def weight_of(layer: int) -> int:
    """The number of its matrix. Its bias is the next."""
    return 1 + 2 * layer


@rule
def groups_in(weights: Weights, layer: int) -> int:
    """Of its units."""
    return groups_of(weights, weight_of(layer) + 1)


@rule
def group_of(weights: Weights, layer: int, group: int) -> tuple[Array, Array, int]:
    """Its rows, its bias and its side. Where there are more groups than rows, the rest mirror."""
    side, own = divmod(group, groups_of(weights, weight_of(layer)))
    bias = weights.vectors[first_of(weights, weight_of(layer) + 1, group)]
    return weights.vectors[first_of(weights, weight_of(layer), own) :], bias, side


@rule
def differences(views: Array, row: int, base: int) -> int:
    count = 0
    for first in range(0, views.shape[1], SIMD_WIDTH):
        count += count_of(unequal(views[row, first:], views[base, first:]))
    return count


@rule
def list_tuples(tuples: Tuples | None, work: DensePass, row: int, base: int, count: int) -> int:
    """A tuple that differs trades one row for another. An empty one, whose code is 0, has none."""
    if tuples is not None:
        new, old = work.views[row, work.first_code :], work.views[base, work.first_code :]
        index, value = work.entries[0, row], work.values[row]
        for first in range(0, len(new), SIMD_WIDTH):
            members = unequal(new[first:], old[first:])
            while members:
                place, members = pop(members)
                first_row = tuples.first_rows[first + place]
                for code, sign in ((new[first + place], 1), (old[first + place], -1)):
                    index[count], value[count] = first_row + np.uint8(code), sign
                    count += code != 0
        for i in range(count):
            work.entries[1, row, i] = tuples.mirrored[index[i]]
    return count


@rule
def list_inputs(work: DensePass, row: int, base: int) -> None:
    """The entries in which one view differs from another, and by how much."""
    view, other = work.views[row], work.views[base]
    index, value, count = work.entries[0, row], work.values[row], 0
    for first in range(0, work.first_code, SIMD_WIDTH):
        members = unequal(view[first:], other[first:])
        while members:
            place, members = pop(members)
            entry = first + place
            index[count], value[count] = entry, (view[entry] - other[entry]) * work.scale[entry]
            count += 1
    work.lengths[row] = list_tuples(work.tuples, work, row, base, count)
    work.follows[row] = base != BLANK


@rule
def first_layer(work: DensePass, weights: Weights, count: int) -> None:
    """Siblings share most of their inputs, so a row's sums go on from the last's, as in NNUE."""
    sums = scratch(np.float32, SIMD_WIDTH)
    for group in range(groups_in(weights, 0)):
        rows, bias, side = group_of(weights, 0, group)
        assign(sums, bias)
        for row in range(count):
            if not work.follows[row]:
                assign(sums, bias)
            add_listed(sums, rows, work.lengths[row], work.entries[side, row], work.values[row])
            assign(work.units[0, row, group], sums)


@rule
def later_layer(work: DensePass, weights: Weights, count: int, layer: int) -> None:
    """Rectifies the layer before."""
    units, active = work.units[layer - 1], work.active[layer - 1]
    for row in range(count):
        for group in range(groups_in(weights, layer - 1)):
            active[row, group] = rectify(units[row, group])
    for group in range(groups_in(weights, layer)):
        rows, bias, _ = group_of(weights, layer, group)
        for row in range(count):
            assign(work.units[layer, row, group], bias)
        add_products(work.units[layer], group, rows, units, active, _IN_ORDER[:count])


@rule
def add_logits(
    work: DensePass | None, weights: Weights, positions: Array, siblings: bool, logits: Array
) -> None:
    if work is not None:
        for row in range(len(positions)):
            s = at(positions, row)
            view = work.views[row]
            observe(work.observer, s, viewer_of(s), view[: work.size])
            write_overlaps(work.overlaps, view, work.views[BLANK])
            write_codes(work.tuples, view, work.cells, view[work.first_code :])
            follows = siblings and row > 0
            if follows:
                follows = differences(work.views, row, row - 1) < differences(
                    work.views, row, BLANK
                )
            list_inputs(work, row, row - 1 if follows else BLANK)
        first_layer(work, weights, len(positions))
        for layer in range(1, len(work.units)):
            later_layer(work, weights, len(positions), layer)
        outputs = work.units[len(work.units) - 1]
        for row in range(len(positions)):
            s = at(positions, row)
            for seat in range(s.num_players):
                logits[row, seat] += outputs[row, 0, steps_to(s, viewer_of(s), seat)]
