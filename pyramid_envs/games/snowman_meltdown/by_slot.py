"""Sets of cells *by slot*: four side by side in one number, with the members 16 * slot + cell.

That is also how `move` actions are numbered, so one operation serves all of a seat's snowmen.
"""

import numpy as np

from pyramid_envs.kit import rule
from pyramid_envs.kit.sets import only, set_of, wide

from .board import CELLS

SLOTS = 4
ALL_CELLS = set_of(range(CELLS))
FIRST_CELLS = set_of(range(0, SLOTS * CELLS, CELLS))
GATHERER = set_of(3 * CELLS - slot * (CELLS - 1) for slot in range(SLOTS))  # brings those together


@rule
def in_slot(cells: int, slot: int) -> int:
    return wide(cells) << slot * CELLS


@rule
def in_every_slot(cells: int) -> int:
    return cells * FIRST_CELLS


@rule
def of_slot(by_slot: int, slot: int) -> int:
    return by_slot >> slot * CELLS & ALL_CELLS


@rule
def of_any_slot(by_slot: int) -> int:
    by_slot |= by_slot >> 2 * CELLS
    return (by_slot | by_slot >> CELLS) & ALL_CELLS


@rule
def slots_with(by_slot: int, cell: int) -> int:
    """The set of slots whose sets have this cell."""
    return (by_slot >> cell & FIRST_CELLS) * GATHERER >> 3 * CELLS & only(SLOTS) - 1


@rule
def of_other_slots(by_slot: int) -> int:
    """For each slot, the union of the other three sets. Compiled code only."""
    sets, others = np.uint64(by_slot), np.uint64(0)
    for slots in range(1, SLOTS):
        others |= sets << np.uint64(slots * CELLS) | sets >> np.uint64((SLOTS - slots) * CELLS)
    return wide(others)
