"""Overlaps of the observation's planes, as further inputs of the network on the observation.

"One of my pieces is on a cell that is under attack" means the same on every cell, but a dense layer
must learn it for each. So for each two planes, we count the places where neither is 0.
"""

import math
from collections import defaultdict
from functools import lru_cache
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from pyramid_envs.engine.game import Game
from pyramid_envs.jit.decorators import rule
from pyramid_envs.kit.machine import clear, count_of
from pyramid_envs.kit.position import Array
from pyramid_envs.kit.sets import pop
from pyramid_envs.nn.simd import SIMD_WIDTH, unequal

# All of these are part of the file format.
MOST_COUNTED = 2
_MOST_PLACES = 64  # of a plane, which is held as a bit set
_MOST_PLANES = 32  # over one grid
_FEWEST_CELLS, _MOST_COLUMNS = 9, 8


class Overlaps(NamedTuple):
    planes: Array  # [entry]: the plane that it lies in, or the spare one after the last
    bits: Array  # [entry]: its place in that plane, as a bit set
    pairs: Array  # [input, 2]: the two planes
    sets: Array  # [plane]: room for the places that are not 0


def overlaps_of(game: Game) -> Overlaps | None:
    """With room for its work, so each thread needs its own."""
    groups = _planes_of(game)
    count, pairs = 0, list[tuple[int, int]]()
    planes = np.full(game.observation_size, sum(map(len, groups)), np.int64)
    bits = np.zeros(game.observation_size, np.int64)
    for group in groups:
        planes[group] = count + np.arange(len(group))[:, None]
        bits[group] = 1 << np.arange(group.shape[1])
        pairs += combinations_with_replacement(range(count, count + len(group)), 2)
        count += len(group)
    return Overlaps(planes, bits, np.array(pairs), np.zeros(count + 1, np.int64)) if pairs else None


@lru_cache(256)
def _planes_of(game: Game) -> list[Array]:
    """Groups of entries as [plane, place], in which a place means the same in every plane.

    Features that end in the same grid of cells make one group together.
    Any other table whose last axis is short makes a group, with a plane for each column. In games
    without such a grid those only cost time, so they have none.
    """
    tables = [x for x in game.unflatten(np.arange(game.observation_size)).values() if x.ndim > 1]
    by_grid = defaultdict(list)
    for table in tables:
        by_grid[table.shape[-2:]].append(table)
    on_grids, by_columns = [], []
    for grid, alike in by_grid.items():
        planes = np.concatenate([table.reshape(-1, math.prod(grid)) for table in alike])
        fits = _FEWEST_CELLS <= math.prod(grid) <= _MOST_PLACES and len(planes) <= _MOST_PLANES
        if fits and len(alike) > 1:
            on_grids.append(planes)
        elif grid[1] <= _MOST_COLUMNS:
            by_columns += [table.reshape(-1, grid[1]).T for table in alike]
    return on_grids and on_grids + [x for x in by_columns if 3 <= x.shape[1] <= _MOST_PLACES]


@rule
def write_overlaps(overlaps: Overlaps | None, view: Array, blank: Array) -> None:
    """After the observation in `view`. `blank` is as long, and all zero."""
    if overlaps is not None:
        size, sets = len(overlaps.planes), overlaps.sets
        counts = view[size : size + len(overlaps.pairs)]
        clear(sets)
        clear(counts)
        for first in range(0, size, SIMD_WIDTH):
            members = unequal(view[first:], blank[first:])
            while members:
                place, members = pop(members)
                sets[overlaps.planes[first + place]] |= overlaps.bits[first + place]
        for i in range(len(counts)):
            both = sets[overlaps.pairs[i, 0]] & sets[overlaps.pairs[i, 1]]
            counts[i] = min(count_of(both), MOST_COUNTED)
