"""What the melee offers at a glance. The observation and the heuristic both use this."""

from pyramid_envs.games.snowball_fight.pieces import (
    CAPTAIN,
    COLOURS,
    COUNT_BITS,
    INFANTRY,
    STRENGTH,
    pyramid_of,
)
from pyramid_envs.kit import Array, only, rule


@rule
def count_size(counts: Array, size: int) -> int:
    """How many pyramids of this size are in a hand, or loose in the melee."""
    total = 0
    for colour in range(COLOURS):
        total += counts[pyramid_of(size, colour)]
    return total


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
