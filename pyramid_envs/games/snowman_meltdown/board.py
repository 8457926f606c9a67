"""The tiles, and where they lead on a board that wraps both ways.

        north
    4  12 13 14 15
    3   8  9 10 11
    2   4  5  6  7
    1   0  1  2  3
        a  b  c  d

A tile is the number 4 * suit + the place of its value in VALUES.

The board is so small that every move is one of ten *ways*: a step to one of the eight neighbours
(numbered clockwise from the tile's heading), a jump of two along the axis, or a lap of four.
"""

import numpy as np

from pyramid_envs.core.bits import has, set_of

WIDTH = 4
CELLS = WIDTH * WIDTH

SUITS = ("suns", "moons", "crowns", "arms")
VALUES = (0, 1, 2, 5)
TILES = [(suit, value) for suit in range(len(SUITS)) for value in VALUES]

COMPASS = [(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)]  # (east, north)
HEADINGS = (0, 2, 3, 1)  # by suit, its axis as a point of the compass: N, E, SE, NE

AHEAD, BACK, JUMP, LAP = 0, 4, 8, 9
WAYS = 10
STEPS = set_of(range(len(COMPASS)))


def ways_along_axis(distance: int) -> int:
    if distance <= 0:
        return 0
    return set_of({0: [LAP], 2: [JUMP]}.get(distance % WIDTH, [AHEAD, BACK]))


def adjusted_ways(value: int) -> int:
    """The tile's value, or one more or less."""
    return ways_along_axis(value - 1) | ways_along_axis(value) | ways_along_axis(value + 1)


def destinations(suit: int, cell: int) -> list[int]:
    """Where each way leads."""
    steps = COMPASS[HEADINGS[suit] :] + COMPASS[: HEADINGS[suit]]
    jump = (2 * steps[AHEAD][0], 2 * steps[AHEAD][1])
    return [
        (cell // WIDTH + north) % WIDTH * WIDTH + (cell + east) % WIDTH
        for east, north in [*steps, jump, (0, 0)]
    ]


DESTINATION = np.array(  # [tile, cell, way]
    [[destinations(suit, cell) for cell in range(CELLS)] for suit, _ in TILES], np.uint8
)

# How far a snowman gets depends on its *fare*: free on another suit, free on its own, or a coin.
FOREIGN, AT_HOME, PAID = range(3)
WAYS_FOR = np.array(  # [tile, fare], a set of ways
    [(ways_along_axis(v), adjusted_ways(v), adjusted_ways(v) | STEPS) for _, v in TILES]
)
REACH = np.array(  # [tile, fare, cell], the set of cells that those ways lead to
    [
        [
            [set_of(to[way] for way in range(WAYS) if has(ways, way)) for to in DESTINATION[tile]]
            for ways in WAYS_FOR[tile]
        ]
        for tile in range(len(TILES))
    ],
    np.uint16,
)


def cell_name(cell: int) -> str:
    return f"{'abcd'[cell % WIDTH]}{cell // WIDTH + 1}"
