"""Which trees can be made and sent. Tables by set of colours answer for all 60 at once."""

from collections.abc import Callable

import numpy as np

from pyramid_envs.kit import Array, rule
from pyramid_envs.kit.sets import has, only, set_of

from .pieces import COLOUR_SETS, FIRST_TREE, FOES, PILES, SIZES, TREES, colour_of
from .position import Position, colours_held, loose_generals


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


@rule
def trees_in_hand(s: Position, seat: int) -> int:
    """The set of trees that the seat has the pyramids for."""
    trees = -1
    for size in range(SIZES):
        trees &= TREES_MADE_WITH[size, colours_held(s, seat, size)]
    return trees


@rule
def trees_with_prey(singles: int, doubles: int) -> int:
    """A tree needs two loose generals in other colours than its own: one of each, or two alike."""
    return TREES_AGAINST_TWO[singles] | TREES_AGAINST_ONE[doubles]


@rule
def opened_by(colour: int, singles: int, doubles: int) -> int:
    """The same with one more loose general of this colour."""
    return trees_with_prey(singles | only(colour), doubles | singles & only(colour))


@rule
def open_trees(s: Position) -> int:
    """The set of trees that may be sent, by whoever has the pyramids."""
    return trees_with_prey(loose_generals(s, 1), loose_generals(s, 2))
