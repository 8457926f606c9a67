"""The pyramids, the piles that they make in the melee, and the numbering of actions on them.

                r   y   g   b   k
infantry (1)    0   1   2   3   4
captain  (2)    5   6   7   8   9
general  (3)   10  11  12  13  14

A pile is a loose pyramid (with the same number), a tree, or a stump: a captain on a general.
"""

from collections.abc import Callable, Sequence
from itertools import permutations

import numpy as np

from pyramid_envs.kit import Array, has, rule, set_of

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

# There are too many piles for the bits of one integer, so a set of them comes in two halves.
HALF = 48


def piles_showing(size: int, colours: int, depth: int = 0) -> list[int]:
    """The piles with a pyramid of this size and one of these colours, `depth` below the top."""
    wanted = {pyramid_of(size, colour) for colour in range(COLOURS) if has(colours, colour)}
    fits = [not wanted.isdisjoint(pile[depth : depth + 1]) for pile in PILES]
    return [set_of(np.flatnonzero(half)) for half in (fits[:HALF], fits[HALF:])]


# TOPPED_BY[size, colours, half] is the set of piles whose top has that size and one of the colours.
TOPPED_BY = np.array(
    [[piles_showing(size, colours) for colours in COLOUR_SETS] for size in range(SIZES)]
)


def _trees_by_colours(fits: Callable[[int, int], bool]) -> Array:
    """For each set of colours, the set of trees (counted from FIRST_TREE) whose piles fit it."""
    trees = range(len(TREES))
    return np.array(
        [set_of(t for t in trees if fits(FIRST_TREE + t, colours)) for colours in COLOUR_SETS]
    )


def _trees_made_with(size: int) -> Array:
    return _trees_by_colours(lambda pile, colours: has(colours, colour_of(PILES[pile][size])))


# Given a set of colours: the trees whose pyramid of some size has one of them, the trees that
# may capture one of them, and the trees that may capture two of them.
TREES_MADE_WITH = np.array([_trees_made_with(size) for size in range(SIZES)])
TREES_AGAINST_ONE = _trees_by_colours(lambda pile, colours: FOES[pile] & colours != 0)
TREES_AGAINST_TWO = _trees_by_colours(lambda pile, colours: FOES[pile] & colours == FOES[pile])

# A tally counts the infantry and the captains that a fighter of each colour can get at. Its ten
# counts take four bits each of one integer, so that adding up a pile is a single addition.
COUNT_BITS = 4


def _tally_of(pile: tuple[int, ...]) -> int:
    tally = 0
    for colour in range(COLOURS):
        for pyramid in pile:
            if colour_of(pyramid) == colour or size_of(pyramid) == GENERAL:
                break
            tally += 1 << COUNT_BITS * pyramid_of(size_of(pyramid), colour)
    return tally


TALLY = np.array([_tally_of(pile) for pile in PILES])
