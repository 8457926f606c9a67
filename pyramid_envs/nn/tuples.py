"""N-tuples of a board's cells, as further inputs of the network on the observation.

A dense layer is slow to learn that cells matter together. So each short line and each small square
of the board has a row of the first layer for each way in which it can be filled. Half of that
layer's units see the board in a mirror, through the same rows, so each row learns twice as often.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import features_of
from pyramid_envs.jit.decorators import rule
from pyramid_envs.kit.machine import clear
from pyramid_envs.kit.position import Array
from pyramid_envs.nn.simd import SIMD_WIDTH, vectors_for

# All of these are part of the file format.
_LENGTH = 4
_MOST_STATES = 4  # of a cell, so that a tuple's code fits in a byte
_MOST_ROWS = 2**17
_DIRECTIONS = (0, 1), (1, 0), (1, 1), (1, -1)
_SQUARE = [(0, 0), (0, 1), (1, 0), (1, 1)]


Cell: TypeAlias = tuple[int, int]  # row and column


class Tuples(NamedTuple):
    """A tuple is a shape laid on a cell. Its code has a digit for what is on each of its cells."""

    entries: Array  # [plane, cell]: where the board lies in the observation
    offsets: Array  # [shape, digit]: from a tuple's first cell to that digit's
    factors: Array  # [shape, digit]: the place value of that digit, or 0 past the shape's end
    fits: Array  # [shape, cell], in whole vectors: 1 if the tuple lies on the board
    first_rows: Array  # [shape * cell]: the first layer's row for code 0
    mirrored: Array  # [row of the first layer]: the one that it becomes when left and right swap


@lru_cache(256)
def tuples_of(game: Game) -> Tuples | None:
    """None unless most of the observation is a board: planes of flags, or one of small numbers."""
    board = max(features_of(game), key=lambda feature: math.prod(feature.shape))
    if len(board.shape) < 2 or 2 * math.prod(board.shape) < game.observation_size:
        return None
    height, width = board.shape[-2:]
    mirrored = np.arange(game.observation_size)
    planes = game.unflatten(mirrored.copy())[board.name].reshape(-1, height, width)
    states = len(planes) * int(np.max(board.high)) + 1
    if states > _MOST_STATES or not 3 <= min(height, width) >= max(height, width) / 2:
        return None
    steps = range(min(_LENGTH, height, width))
    shapes = [[(i * down, i * right) for i in steps] for down, right in _DIRECTIONS] + [_SQUARE]
    offsets, factors = np.zeros((2, len(shapes), _LENGTH), np.int64)
    first_rows = np.zeros((len(shapes), vectors_for(height * width) * SIMD_WIDTH), np.int64)
    tables: dict[frozenset[Cell], tuple[list[Cell], Array]] = {}  # its cells, and rows by digits
    end = game.observation_size
    for number, shape in enumerate(shapes):
        offsets[number, : len(shape)] = [down * width + right for down, right in shape]
        factors[number, : len(shape)] = states ** np.arange(len(shape))[::-1]
        for cell, (row, column) in enumerate(np.ndindex(height, width)):
            cells = [(row + down, column + right) for down, right in shape]
            if all(y < height and 0 <= x < width for y, x in cells):
                rows = end + np.arange(states ** len(cells)).reshape([states] * len(cells))
                tables[frozenset(cells)], first_rows[number, cell] = (cells, rows), end
                end += rows.size
    if end > _MOST_ROWS:
        return None
    mirrored[planes] = planes[:, :, ::-1]
    mirrored = np.concatenate([mirrored, *_mirrored_rows(tables, width)]).astype(np.uint32)
    fits = (first_rows > 0).astype(np.uint8)
    return Tuples(
        planes.reshape(len(planes), -1), offsets, factors, fits, first_rows.ravel(), mirrored
    )


def _mirrored_rows(
    tables: dict[frozenset[Cell], tuple[list[Cell], Array]], width: int
) -> Iterator[Array]:
    for cells, _ in tables.values():
        images = [(row, width - 1 - column) for row, column in cells]
        their_cells, their_rows = tables[frozenset(images)]
        yield their_rows.transpose([their_cells.index(cell) for cell in images]).ravel()


def new_cells(tuples: Tuples) -> Array:
    """Room for `write_codes`, with a margin for the tuples that run off the board."""
    return np.zeros(tuples.fits.shape[1] + tuples.offsets.max(), np.uint8)


@rule
def write_codes(tuples: Tuples | None, view: Array, cells: Array, codes: Array) -> None:
    """The code of each shape on each cell, or 0 where it does not fit. The loops are vectorised."""
    if tuples is not None:
        size, room = tuples.entries.shape[1], tuples.fits.shape[1]
        clear(cells)
        for plane in range(len(tuples.entries)):
            values = view[tuples.entries[plane, 0] :]
            for cell in range(size):
                cells[cell] = max(cells[cell], np.uint8(values[cell] * (plane + 1)))
        for shape in range(len(tuples.fits)):
            own, fits = codes[shape * room : (shape + 1) * room], tuples.fits[shape]
            clear(own)
            for digit in range(_LENGTH):
                factor, shifted = (
                    tuples.factors[shape, digit],
                    cells[tuples.offsets[shape, digit] :],
                )
                for cell in range(room):
                    own[cell] += factor * shifted[cell] * fits[cell]
