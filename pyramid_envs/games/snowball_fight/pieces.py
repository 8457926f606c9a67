"""The pyramids, the piles that they make in the melee, and the numbering of actions on them.

                r   y   g   b   k
infantry (1)    0   1   2   3   4
captain  (2)    5   6   7   8   9
general  (3)   10  11  12  13  14

A pile is a loose pyramid (with the same number), a tree, or a stump: a captain on a general.
"""

from collections.abc import Sequence
from itertools import permutations

import numpy as np

from pyramid_envs.kit import rule
from pyramid_envs.kit.sets import set_of

NONE = -1
COLOUR_LETTERS = "rygbk"
COLOURS = len(COLOUR_LETTERS)
ALL_COLOURS = set_of(range(COLOURS))
COLOUR_SETS = range(ALL_COLOURS + 1)
SIZES = 3
INFANTRY, CAPTAIN, GENERAL = range(SIZES)
STRENGTH = np.array([1, 5, 25])
KINDS = SIZES * COLOURS
COPIES = 3
PYRAMIDS = KINDS * COPIES


@rule
def pyramid_of(size: int, colour: int) -> int:
    return COLOURS * size + colour


@rule
def size_of(pyramid: int) -> int:
    return pyramid // COLOURS


@rule
def colour_of(pyramid: int) -> int:
    return pyramid % COLOURS


def pyramid_name(pyramid: int) -> str:
    return f"{COLOUR_LETTERS[colour_of(pyramid)]}{size_of(pyramid) + 1}"


def _stacks(sizes: Sequence[int]) -> list[tuple[int, ...]]:
    colourings = permutations(range(COLOURS), len(sizes))
    return [tuple(map(pyramid_of, sizes, colours))[::-1] for colours in colourings]


# Every pile as its pyramids, from the top down.
LOOSE: list[tuple[int, ...]] = [(pyramid,) for pyramid in range(KINDS)]
TREES = _stacks([GENERAL, CAPTAIN, INFANTRY])
STUMPS = _stacks([GENERAL, CAPTAIN])
PILES = LOOSE + TREES + STUMPS
FIRST_TREE = len(LOOSE)

# For each pile: its top, the pile left when that is taken, and the colours that it may capture.
TOP = np.array([pile[0] for pile in PILES])
UNDER = np.array([PILES.index(pile[1:]) if pile[1:] else NONE for pile in PILES])
FOES = np.array([ALL_COLOURS & ~set_of(map(colour_of, pile)) for pile in PILES])

# Actions below TAKE send the pile of that number, and TAKE + pile takes the top of a pile.
TAKE = len(LOOSE) + len(TREES)
STOP = TAKE + len(PILES)
