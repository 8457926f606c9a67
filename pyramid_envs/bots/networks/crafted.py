"""The value network on a game's crafted inputs. All seats share its weights.

Each seat's inputs go through the *seat* layer. The *table* layer then takes a seat's units, those
of the next seat in and, with more than two seats, the mean over all that are in. Its units give
the seat's logit.
"""

from typing import Any, NamedTuple

import numpy as np

from pyramid_envs.bots.networks.simd import (
    SIMD_WIDTH,
    add_multiple,
    assign,
    dot,
    new_vectors,
    rectify,
    vectors_for,
)
from pyramid_envs.bots.networks.value_network import Shapes, ValueNetwork
from pyramid_envs.bots.networks.weights import (
    CHUNK,
    Weights,
    add_active,
    add_listed,
    first_of,
    groups_of,
    layer_of,
)
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.inside import are_in, bytes_of, compiled_game, definition_of
from pyramid_envs.engine.loops.calls import Encoder, at, encode
from pyramid_envs.engine.positions import Positions
from pyramid_envs.kit.inputs import INPUTS
from pyramid_envs.kit.machine import clear, scratch
from pyramid_envs.kit.position import OVER, Array
from pyramid_envs.kit.seats import is_in, next_seat_in
from pyramid_envs.support.compiling import entry, rule

MAX_WIDTH = 512
SEAT, SEAT_BIAS, TABLE, TABLE_BIAS, LOGIT = range(1, 6)  # its matrices
OWN, NEXT, EVERYONE = range(3)  # whose units the table layer takes


def crafted_shapes(game: Game, seat_units: int, table_units: int) -> Shapes:
    """Weights are stored as [input, output]."""
    if not definition_of(game).encode:
        raise ValueError(f"{definition_of(game).title} has no crafted inputs")
    return {
        "standing": (1,),
        "seat": (definition_of(game).input_count, seat_units),
        "seat_bias": (seat_units,),
        "table": (2 if game.num_players == 2 else 3, seat_units, table_units),
        "table_bias": (table_units,),
        "logit": (table_units,),
    }


class CraftedPass(NamedTuple):
    """Room for a chunk of positions on their way through the network."""

    encoder: Encoder
    inputs: Array  # [row, seat]
    seats: Array  # [entry, (row, seat, the next seat in)]: each seat that needs a logit
    units: Array  # [row, seat, group, unit] of the seat layer; the mean comes after the seats
    active: Array  # [row, seat, group]: the set of those units that are not zero
    hidden: Array  # [row, seat, group, unit] of the table layer; after the seats, the mean's part


class CraftedNetwork(ValueNetwork):
    @property
    def widths(self) -> list[int]:
        return [self.tensors[name].size for name in ("seat_bias", "table_bias")]

    def shapes(self) -> Shapes:
        return crafted_shapes(self.game, *self.widths)

    def settings(self) -> dict[str, Any]:
        return {"inputs": "crafted", "net_arch": self.widths}

    def new_pass(self) -> CraftedPass:
        seats = self.game.num_players
        seat_groups, table_groups = map(vectors_for, self.widths)
        return CraftedPass(
            compiled_game(self.game).encoder,
            np.empty((CHUNK, seats), INPUTS),
            np.empty((CHUNK * seats, 3), np.uint64),
            new_vectors(CHUNK, seats + 1, seat_groups),
            np.empty((CHUNK, seats + 1, seat_groups), np.int64),
            new_vectors(CHUNK, seats + 1, table_groups),
        )


@rule
def encode_rows(work: CraftedPass | None, positions: Array, standings: Array) -> int:
    """Fill in the inputs, and give the number of `seats` listed."""
    count = 0
    if work is not None:
        for row in range(len(positions)):
            s = at(positions, row)
            if s.player != OVER:
                encode(work.encoder, s, work.inputs[row])
                for seat in range(s.num_players):
                    if is_in(s, seat):
                        standings[row, seat] = work.inputs[row, seat].standing
                        entry = work.seats[count]
                        entry[0], entry[1], entry[2] = row, seat, next_seat_in(s, seat)
                        count += 1
    return count


def inputs_of(positions: Positions) -> tuple[Array, ...]:
    """For torch: each seat's list, padded with zeros, as its indices and values; whether the seat
    is in; the next seat in; and its standing. All start with [row, seat].
    """
    playing, seats = are_in(positions), positions.game.num_players
    inputs, following = np.zeros(playing.shape, INPUTS), np.empty((len(positions), seats), np.int64)
    _encode_all(compiled_game(positions.game).encoder, bytes_of(positions), inputs, following)
    listed = np.arange(longest := inputs["count"].max()) < inputs["count"][..., None]
    index, value = (np.where(listed, inputs[name][..., :longest], 0) for name in ("index", "value"))
    return index.astype(np.int64), value, playing, following, inputs["standing"].astype(np.float32)


@entry
def _encode_all(encoder: Encoder, positions: Array, inputs: Array, following: Array) -> None:
    for row in range(len(positions)):
        s = at(positions, row)
        encode(encoder, s, inputs[row])
        for seat in range(s.num_players):
            following[row, seat] = next_seat_in(s, seat)


@rule
def first_row(work: CraftedPass, weights: Weights, whose: int) -> int:
    """In the table layer."""
    return whose * (weights.matrices[TABLE].rows // sources_of(work))


@rule
def sources_of(work: CraftedPass) -> int:
    return min(work.inputs.shape[1], EVERYONE + 1)


@rule
def seat_layer(work: CraftedPass, weights: Weights, seats: Array) -> None:
    sums = scratch(np.float32, SIMD_WIDTH)
    for group in range(groups_of(weights, SEAT)):
        rows, bias = layer_of(weights, SEAT, group)
        for i in range(len(seats)):
            row, seat = seats[i, 0], seats[i, 1]
            inputs = work.inputs[row, seat]
            assign(sums, bias)
            add_listed(sums, rows, inputs.count, inputs.index, inputs.value)
            work.active[row, seat, group] = rectify(sums)
            assign(work.units[row, seat, group], sums)


@rule
def pool(work: CraftedPass, positions: Array, seats: Array) -> None:
    """Take the mean of the seats' units."""
    mean = work.inputs.shape[1]
    for row in range(len(positions)):
        clear(work.units[row, mean])
        clear(work.active[row, mean])
    for i in range(len(seats)):
        row, seat = seats[i, 0], seats[i, 1]
        share = 1 / at(positions, row).seats_in
        for group in range(work.active.shape[2]):
            add_multiple(work.units[row, mean, group], share, work.units[row, seat, group])
            work.active[row, mean, group] |= work.active[row, seat, group]


@rule
def table_layer(work: CraftedPass, weights: Weights, count: int, seats: Array, group: int) -> None:
    """One group of it, for `count` positions, before it is rectified."""
    sums, mean = scratch(np.float32, SIMD_WIDTH), np.uint64(work.inputs.shape[1])
    table, bias = layer_of(weights, TABLE, group)
    for row in range(count):
        assign(sums, bias)
        if sources_of(work) > EVERYONE:
            rows = table[first_row(work, weights, EVERYONE) :]
            add_active(sums, rows, work.units[row, mean], work.active[row, mean])
        assign(work.hidden[row, mean, group], sums)
    for whose in range(EVERYONE):
        rows = table[first_row(work, weights, whose) :]
        for i in range(len(seats)):
            row, seat, source = seats[i, 0], seats[i, 1], seats[i, 1 + whose]
            assign(sums, work.hidden[row, mean if whose == OWN else seat, group])
            add_active(sums, rows, work.units[row, source], work.active[row, source])
            assign(work.hidden[row, seat, group], sums)


@rule
def add_logits(
    work: CraftedPass | None, weights: Weights, positions: Array, listed: int, logits: Array
) -> None:
    """After `encode_rows`, which gave `listed`."""
    if work is not None:
        seats = work.seats[:listed]
        seat_layer(work, weights, seats)
        if sources_of(work) > EVERYONE:
            pool(work, positions, seats)
        for group in range(groups_of(weights, TABLE)):
            table_layer(work, weights, len(positions), seats, group)
            last = weights.vectors[first_of(weights, LOGIT, group)]
            for i in range(listed):
                hidden = work.hidden[seats[i, 0], seats[i, 1], group]
                rectify(hidden)
                logits[seats[i, 0], seats[i, 1]] += dot(hidden, last)
