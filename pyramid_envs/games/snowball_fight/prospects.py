"""What the melee offers at a glance. The observation and the heuristic both use this."""

import numpy as np

from pyramid_envs.kit import Array, rule
from pyramid_envs.kit.sets import has, only

from .pieces import (
    CAPTAIN,
    COLOUR_SETS,
    COLOURS,
    GENERAL,
    INFANTRY,
    PILES,
    STRENGTH,
    colour_of,
    pyramid_of,
    size_of,
)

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


SETS_OF_COLOURS = len(COLOUR_SETS)
IN_SET = np.array([[-has(colours, c) for colours in COLOUR_SETS] for c in range(COLOURS)], np.int8)


@rule
def count_size(counts: Array, size: int) -> int:
    """How many pyramids of this size are in a hand, or loose in the melee."""
    total = 0
    for colour in range(COLOURS):
        total += counts[pyramid_of(size, colour)]
    return total


@rule
def by_size(counts: Array) -> tuple[int, int, int]:
    """The same for infantry, captains and generals."""
    return count_size(counts, INFANTRY), count_size(counts, CAPTAIN), count_size(counts, GENERAL)


@rule
def in_reach(tally: int, size: int, colour: int) -> int:
    """How many pyramids of this size a fighter of this colour can get at."""
    return (tally >> (COUNT_BITS * pyramid_of(size, colour))) & (only(COUNT_BITS) - 1)


@rule
def full_capture(tally: int, size: int, colour: int) -> tuple[int, int]:
    """The infantry and the captains in the strongest capture that this fighter can make."""
    budget = STRENGTH[size] - 1
    captains = min(budget // STRENGTH[CAPTAIN], in_reach(tally, CAPTAIN, colour))
    return min(budget - captains * STRENGTH[CAPTAIN], in_reach(tally, INFANTRY, colour)), captains


@rule
def capture_strengths(tally: int, size: int) -> tuple[int, ...]:
    """The strength of each colour's full capture."""

    def strength(colour: int) -> int:
        infantry, captains = full_capture(tally, size, colour)
        return infantry + captains * STRENGTH[CAPTAIN]

    return strength(0), strength(1), strength(2), strength(3), strength(4)


@rule
def tabulate_best(by_colour: tuple[int, ...], best: Array) -> None:
    """The most that each set of colours offers. Vector instructions find all 32 in a few steps."""
    for colours in range(SETS_OF_COLOURS):
        best[colours] = 0
    for colour in range(COLOURS):
        for colours in range(SETS_OF_COLOURS):
            best[colours] = max(best[colours], np.int8(by_colour[colour] & IN_SET[colour, colours]))
