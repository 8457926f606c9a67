"""A piece is the number 3 * colour + points - 1. A *holder* is a seat, or CENTRE."""

import numpy as np

from pyramid_envs.kit import rule
from pyramid_envs.kit.sets import set_of

from .board import HIGHEST_TOTAL

COLOUR_LETTERS = "rygbkwop"
MOST_COLOURS = len(COLOUR_LETTERS)
PIECES = 3 * MOST_COLOURS
CENTRE = 4
HOLDERS = CENTRE + 1

RENT = np.array([0, 3, 5, 6])  # by a tree's height

COLOUR_OF, POINTS_OF = np.array([(p // 3, p % 3 + 1) for p in range(PIECES)]).T.copy()

# WORTH[points] is the set of pieces worth that much, and FITTING[points] of those worth no more.
WORTH = np.array([set_of(np.flatnonzero(POINTS_OF == points)) for points in range(4)])
FITTING = np.array(
    [set_of(p for p in range(PIECES) if p % 3 < points) for points in range(HIGHEST_TOTAL + 1)]
)


@rule
def piece_of(colour: int, points: int) -> int:
    return 3 * colour + points - 1


@rule
def colour_of(piece: int) -> int:
    return COLOUR_OF[piece]


@rule
def points_of(piece: int) -> int:
    return POINTS_OF[piece]
