"""The tiles, and where they lead on a board that wraps both ways.

        north
    4  12 13 14 15
    3   8  9 10 11
    2   4  5  6  7
    1   0  1  2  3
        a  b  c  d

A tile is the number 4 * suit + the place of its value in VALUES.
"""

import numpy as np

from pyramid_envs.kit import rule
from pyramid_envs.kit.sets import set_of

WIDTH = 4
CELLS = WIDTH * WIDTH

SUITS = ("suns", "moons", "crowns", "arms")
VALUES = (0, 1, 2, 5)
TILES = [(suit, value) for suit in range(len(SUITS)) for value in VALUES]

COMPASS = [(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)]  # (east, north)
HEADINGS = (0, 2, 3, 1)  # by suit, its axis as a point of the compass: N, E, SE, NE

# How far a snowman gets depends on its *fare*: free on another suit, free on its own, or a coin.
FARES = FOREIGN, AT_HOME, PAID = range(3)


def travel(cell: int, point: int, distance: int) -> int:
    """The cell that lies that far towards a point of the compass."""
    east, north = COMPASS[point]
    return (cell // WIDTH + north * distance) % WIDTH * WIDTH + (cell + east * distance) % WIDTH


def landings(suit: int, value: int, fare: int, cell: int) -> int:
    """The set of cells that a snowman reaches from a tile."""
    distances = [value] if fare == FOREIGN else [value - 1, value, value + 1]
    cells = [travel(cell, HEADINGS[suit], way * d) for d in distances if d > 0 for way in (1, -1)]
    if fare == PAID:
        cells += [travel(cell, point, 1) for point in range(len(COMPASS))]
    return set_of(cells)


REACH = np.array(  # [tile, fare, cell]
    [[[landings(*tile, fare, cell) for cell in range(CELLS)] for fare in FARES] for tile in TILES],
    np.uint16,
)


@rule
def suit_of(tile: int) -> int:
    return tile // len(VALUES)


def cell_name(cell: int) -> str:
    return f"{'abcd'[cell % WIDTH]}{cell // WIDTH + 1}"
