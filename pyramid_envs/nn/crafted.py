"""The value network on a game's crafted inputs. All seats share its weights.

Each seat's inputs go through the *seat* layer. The *joint* layer then takes a seat's units, those
of the next seat in and, with more than two seats, the mean over all that are in. Its units give
the seat's logit.
"""

from typing import Any, NamedTuple

import numpy as np

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import are_in, bytes_of, compiled_game, definition_of
from pyramid_envs.engine.loops.calls import Encoder, at, encode
from pyramid_envs.engine.positions import Positions
from pyramid_envs.jit.decorators import entry, rule
from pyramid_envs.kit.inputs import INPUTS
from pyramid_envs.kit.machine import clear, scratch
from pyramid_envs.kit.position import MAX_SEATS, OVER, Array
from pyramid_envs.kit.seats import is_in, next_seat_in
from pyramid_envs.nn.simd import (
    SIMD_WIDTH,
    add_multiple,
    assign,
    dot,
    new_vectors,
    rectify,
    vectors_for,
)
from pyramid_envs.nn.value_network import Shapes, ValueNetwork
from pyramid_envs.nn.weights import (
    CHUNK,
    Weights,
    add_listed,
    add_products,
    first_of,
    groups_of,
    layer_of,
)

MAX_WIDTH = 512
SEAT, SEAT_BIAS, JOINT, JOINT_BIAS, LOGIT = range(1, 6)  # its matrices
OWN, NEXT, EVERYONE = range(3)  # whose units the joint layer takes
MEANS = CHUNK * MAX_SEATS


def crafted_shapes(game: Game, seat_units: int, joint_units: int) -> Shapes:
    """Weights are stored as [input, output]."""
    if not definition_of(game).encode:
        raise ValueError(f"{definition_of(game).title} has no crafted inputs")
    return {
        "standing": (1,),
        "seat": (definition_of(game).input_count, seat_units),
        "seat_bias": (seat_units,),
        # "table" is the joint layer's name in policy files.
        "table": (2 if game.num_players == 2 else 3, seat_units, joint_units),
        "table_bias": (joint_units,),
        "logit": (joint_units,),
    }


class CraftedPass(NamedTuple):
    """Room for a chunk of positions on their way through the network.

    Each seat that needs a logit gets a slot, and a row's mean has slot MEANS + row. Slots go
    seat by seat, since one seat's inputs and units are much alike in all siblings.
    """

    encoder: Encoder
    inputs: Array  # [row, seat]
    seats: Array  # [slot, (row, seat)]
    slots: Array  # [row, seat]
    sources: Array  # [whose, slot]: the slot of those units; for EVERYONE, by row
    units: Array  # [slot, group, unit] of the seat layer
    active: Array  # [slot, group]: the set of those units that are not zero
    hidden: Array  # [slot, group, unit] of the joint layer; in a mean's slot, the mean's part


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
        slots = np.arange(MEANS + CHUNK)
        return CraftedPass(
            compiled_game(self.game).encoder,
            np.empty((CHUNK, seats), INPUTS),
            np.empty((MEANS, 2), np.int64),
            np.empty((CHUNK, seats), np.int64),
            np.stack([slots, slots, MEANS + slots]),
            new_vectors(len(slots), seat_groups),
            np.empty((len(slots), seat_groups), np.int64),
            new_vectors(len(slots), table_groups),
        )


@rule
def encode_rows(work: CraftedPass | None, positions: Array, standings: Array) -> int:
    """Fill in the inputs, and give the number of slots taken."""
    listed = 0
    if work is not None:
        for row in range(len(positions)):
            if at(positions, row).player != OVER:
                encode(work.encoder, at(positions, row), work.inputs[row])
        for seat in range(work.inputs.shape[1]):
            for row in range(len(positions)):
                s = at(positions, row)
                if s.player != OVER and is_in(s, seat):
                    standings[row, seat] = work.inputs[row, seat].standing
                    work.seats[listed, 0], work.seats[listed, 1] = row, seat
                    work.slots[row, seat] = listed
                    listed += 1
        for slot in range(listed):
            row, seat = work.seats[slot, 0], work.seats[slot, 1]
            work.sources[NEXT, slot] = work.slots[row, next_seat_in(at(positions, row), seat)]
    return listed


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
    """In the joint layer."""
    return whose * (weights.matrices[JOINT].rows // sources_of(work))


@rule
def sources_of(work: CraftedPass) -> int:
    return min(work.inputs.shape[1], EVERYONE + 1)


@rule
def seat_layer(work: CraftedPass, weights: Weights, listed: int) -> None:
    sums = scratch(np.float32, SIMD_WIDTH)
    for group in range(groups_of(weights, SEAT)):
        rows, bias = layer_of(weights, SEAT, group)
        for slot in range(listed):
            inputs = work.inputs[work.seats[slot, 0], work.seats[slot, 1]]
            assign(sums, bias)
            add_listed(sums, rows, inputs.count, inputs.index, inputs.value)
            work.active[slot, group] = rectify(sums)
            assign(work.units[slot, group], sums)


@rule
def pool(work: CraftedPass, positions: Array, listed: int) -> None:
    """Take the mean of the seats' units."""
    units, active = work.units[MEANS:], work.active[MEANS:]
    clear(units[: len(positions)])
    clear(active)
    for slot in range(listed):
        row = work.seats[slot, 0]
        share = 1 / at(positions, row).seats_in
        for group in range(active.shape[1]):
            add_multiple(units[row, group], share, work.units[slot, group])
            active[row, group] |= work.active[slot, group]


@rule
def table_layer(work: CraftedPass, weights: Weights, count: int, listed: int, group: int) -> None:
    """One group of it, for `count` positions, before it is rectified."""
    (joint, bias), of_means = layer_of(weights, JOINT, group), work.hidden[MEANS:]
    pooled = sources_of(work) > EVERYONE
    if pooled:
        for row in range(count):
            assign(of_means[row, group], bias)
        rows, sources = joint[first_row(work, weights, EVERYONE) :], work.sources[EVERYONE, :count]
        add_products(of_means, group, rows, work.units, work.active, sources)
    for slot in range(listed):
        assign(work.hidden[slot, group], of_means[work.seats[slot, 0], group] if pooled else bias)
    for whose in range(EVERYONE):
        rows, sources = joint[first_row(work, weights, whose) :], work.sources[whose, :listed]
        add_products(work.hidden, group, rows, work.units, work.active, sources)


@rule
def add_logits(
    work: CraftedPass | None, weights: Weights, positions: Array, listed: int, logits: Array
) -> None:
    """After `encode_rows`, which gave `listed`."""
    if work is not None:
        seat_layer(work, weights, listed)
        if sources_of(work) > EVERYONE:
            pool(work, positions, listed)
        for group in range(groups_of(weights, JOINT)):
            table_layer(work, weights, len(positions), listed, group)
            last = weights.vectors[first_of(weights, LOGIT, group)]
            for slot in range(listed):
                rectify(work.hidden[slot, group])
                logit = dot(work.hidden[slot, group], last)
                logits[work.seats[slot, 0], work.seats[slot, 1]] += logit
