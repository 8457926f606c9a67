"""A transposition table: values that an evaluator has given, for positions that come up again.

Threads share one without a lock. An entry's key is stored mixed with its values, so an entry that
two threads wrote at once matches no position.
"""

from typing import NamedTuple

import numpy as np

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import compiled_game
from pyramid_envs.engine.streams import mixed
from pyramid_envs.jit.decorators import large_rule, rule
from pyramid_envs.kit.machine import prefetch
from pyramid_envs.kit.position import MAX_SEATS, Array

ENTRY = np.dtype([("check", np.uint64), ("values", np.float32, MAX_SEATS)], align=True)
ENTRIES = 2**18  # 10 MB. Transpositions lie close together in a game, so more would gain little.
_ENTRIES_A_SIMULATION = 64
NO_ENTRIES = np.zeros(0, ENTRY)


class Transpositions(NamedTuple):
    """Entries, and room for one thread's work on the children of a node."""

    entries: Array  # none, or a power of two
    hashed_bits: Array  # of each 32 bits of a position
    weights: Array  # the same: a key is a weighted sum, which vector instructions make quickly
    keys: Array  # [leaf]
    is_known: Array  # [leaf]
    values: Array  # [leaf, seat], where it is known


def entries_for(simulations: int) -> Array:
    """Room for what a search meets, and for what the last few moves' searches met."""
    wanted = min(simulations * _ENTRIES_A_SIMULATION, ENTRIES)
    return np.zeros(1 << (wanted - 1).bit_length(), ENTRY) if wanted else NO_ENTRIES


def new_transpositions(game: Game, entries: Array, leaves: int) -> Transpositions:
    bits = compiled_game(game).hashed_bits.view(np.uint32)
    weights = mixed(np.arange(1, 1 + len(bits), dtype=np.uint64))
    keys, values = np.empty(leaves, np.uint64), np.empty((leaves, game.num_players), np.float32)
    return Transpositions(entries, bits, weights, keys, np.empty(leaves, np.bool_), values)


@rule
def key_of(table: Transpositions, words: Array) -> int:
    key = np.uint64(0)
    for i in range(len(words)):
        key += np.uint64(words[i] & table.hashed_bits[i]) * table.weights[i]
    return mixed(key)


@rule
def check_of(table: Transpositions, leaf: int) -> int:
    check = table.keys[leaf]
    for seat in range(table.values.shape[1]):
        check = mixed(check + np.uint64(np.float32(table.values[leaf, seat]).view(np.uint32)))
    return check


@rule
def slot_of(table: Transpositions, leaf: int) -> int:
    return table.keys[leaf] & np.uint64(len(table.entries) - 1)


@large_rule
def set_known_aside(table: Transpositions, leaves: Array) -> int:
    """Move the leaves that have no entry to the front, and give their number."""
    if not len(table.entries):
        return len(leaves)
    for leaf in range(len(leaves)):
        table.keys[leaf] = key_of(table, leaves[leaf].view(np.uint32))
        prefetch(table.entries, slot_of(table, leaf), 1)
    for leaf in range(len(leaves)):
        entry = table.entries[slot_of(table, leaf)]
        for seat in range(table.values.shape[1]):
            table.values[leaf, seat] = entry.values[seat]
        table.is_known[leaf] = entry.check == check_of(table, leaf)
    unknown = 0
    for leaf in range(len(leaves)):
        if not table.is_known[leaf]:
            if unknown < leaf:
                source, target = leaves[leaf].view(np.uint64), leaves[unknown].view(np.uint64)
                for i in range(len(source)):
                    target[i] = source[i]
            unknown += 1
    return unknown


@large_rule
def merge_known(table: Transpositions, count: int, unknown: int, values: Array) -> None:
    """Enter the `values` of the unknown leaves, and make it hold those of all `count`, in order."""
    for leaf in range(count - 1 if len(table.entries) else -1, -1, -1):
        if not table.is_known[leaf]:
            unknown -= 1
            entry = table.entries[slot_of(table, leaf)]
            for seat in range(values.shape[1]):
                entry.values[seat] = table.values[leaf, seat] = values[unknown, seat]
            entry.check = check_of(table, leaf)
        for seat in range(values.shape[1]):
            values[leaf, seat] = table.values[leaf, seat]
