"""A network that tells each seat's chances in a position. All seats share its weights.

Each seat's inputs go through the *seat* layer. The *table* layer then takes a seat's units, those
of the next seat in and, with more than two seats, the mean over all that are in. Its units give
the seat's logit, to which the game's standing is added with one learned weight.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pyramid_envs.bots.networks.simd import (
    SIMD_WIDTH,
    add_multiple,
    assign,
    dot,
    in_vectors,
    rectify,
)
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.inside import definition_of
from pyramid_envs.kit.inputs import Inputs
from pyramid_envs.kit.machine import scratch
from pyramid_envs.kit.position import MAX_SEATS, Array, Header
from pyramid_envs.kit.seats import is_in, next_seat_in
from pyramid_envs.kit.sets import pop
from pyramid_envs.support.compiling import rule

MAX_WIDTH = 512
OWN, NEXT, EVERYONE = range(3)  # whose units the table layer takes
_MAX_GROUPS = MAX_WIDTH // SIMD_WIDTH
_ALL_GROUPS = (MAX_SEATS + 1) * _MAX_GROUPS
_ALL_UNITS = _ALL_GROUPS * SIMD_WIDTH


class Weights(NamedTuple):
    """A layer's units come in groups of SIMD_WIDTH."""

    seat: Array  # [group, input, unit]
    seat_bias: Array  # [group, unit]
    table: Array  # [group, whose, seat unit, unit]
    table_bias: Array  # [group, unit]
    logit: Array  # [group, unit]
    standing: float


def tensor_shapes(game: Game, seat_units: int, table_units: int) -> dict[str, tuple[int, ...]]:
    """Weights are stored as [input, output]."""
    sources = 2 if game.num_players == 2 else 3
    return {
        "seat": (definition_of(game).input_count, seat_units),
        "seat_bias": (seat_units,),
        "table": (sources, seat_units, table_units),
        "table_bias": (table_units,),
        "logit": (table_units,),
        "standing": (1,),
    }


@dataclass(frozen=True, eq=False)
class ValueNetwork:
    game: Game
    tensors: dict[str, Array]

    @property
    def widths(self) -> list[int]:
        return [len(self.tensors[name]) for name in ("seat_bias", "table_bias")]

    def weights(self) -> Weights:
        """Laid out for `logits`."""

        def by_group(name: str) -> Array:
            return in_vectors(np.moveaxis(in_vectors(self.tensors[name]), -2, 0))[..., 0, :]

        seat, seat_bias, table, table_bias, logit = map(by_group, Weights._fields[:-1])
        return Weights(seat, seat_bias, table, table_bias, logit, self.tensors["standing"].item())


@rule
def seat_layer(weights: Weights, inputs: Inputs, group: int, units: Array) -> int:
    """Fill one group of a seat's units, and give the set of those that are not zero."""
    sums, rows = scratch(np.float32, SIMD_WIDTH), weights.seat[group]
    assign(sums, weights.seat_bias[group])
    for i in range(inputs.count):
        add_multiple(sums, inputs.value[i], rows[inputs.index[i]])
    active = rectify(sums)
    assign(units, sums)
    return active


@rule
def add_active(sums: Array, rows: Array, units: Array, active: Array) -> None:
    """Most units are zero, and their rows are skipped."""
    for group in range(len(active)):
        members = active[group]
        while members:
            place, members = pop(members)
            unit = np.uint64(group * SIMD_WIDTH + place)
            add_multiple(sums, units[unit], rows[unit])


@rule
def logits(weights: Weights, s: Header, inputs: Array, out: Array) -> None:
    """From the inputs of each seat that is in, its logit."""
    groups, width = len(weights.seat), len(weights.seat) * SIMD_WIDTH
    units, active = scratch(np.float32, _ALL_UNITS), scratch(np.int64, _ALL_GROUPS)
    mean, pooled = s.num_players, s.num_players > 2  # the mean comes after the seats
    if pooled:
        for unit in range(width):
            units[mean * width + unit] = 0
        for group in range(groups):
            active[mean * groups + group] = 0
    for seat in range(s.num_players):
        if is_in(s, seat):
            out[seat] = weights.standing * inputs[seat].standing
            for group in range(groups):
                here, all_seats = seat * groups + group, mean * groups + group
                active[here] = seat_layer(weights, inputs[seat], group, units[here * SIMD_WIDTH :])
                if pooled:
                    add_multiple(
                        units[all_seats * SIMD_WIDTH :], 1 / s.seats_in, units[here * SIMD_WIDTH :]
                    )
                    active[all_seats] |= active[here]

    shared, sums = scratch(np.float32, SIMD_WIDTH), scratch(np.float32, SIMD_WIDTH)
    for group in range(len(weights.table)):
        table = weights.table[group]
        assign(shared, weights.table_bias[group])
        if pooled:
            add_active(
                shared, table[EVERYONE], units[mean * width :], active[mean * groups :][:groups]
            )
        for seat in range(s.num_players):
            if is_in(s, seat):
                assign(sums, shared)
                for whose in (OWN, NEXT):
                    other = seat if whose == OWN else next_seat_in(s, seat)
                    add_active(
                        sums,
                        table[whose],
                        units[other * width :],
                        active[other * groups :][:groups],
                    )
                rectify(sums)
                out[seat] += dot(sums, weights.logit[group])
