"""Whether a debt or an allowance can come out even, since no change is given."""

import numpy as np

from pyramid_envs.core.compiling import rule
from pyramid_envs.core.machine import count_of
from pyramid_envs.core.position import Array, Position
from pyramid_envs.games.martianopoly.board import HIGHEST_TOTAL
from pyramid_envs.games.martianopoly.rules import COLLECT, PAY, SET_UP, TAKE

MOST_WASTE = 2
ONES, TWOS, THREES = 8, 4, 3  # having more pieces or nests than these changes nothing
SHAPE = (HIGHEST_TOTAL + 1, ONES + 1, TWOS + 1, THREES + 1)


def _waste_table(phase: int) -> Array:
    """[amount, 1s, 2s, 3s on offer, points - 1], filled from the smaller amounts up."""
    table = np.zeros((*SHAPE, 3), np.int8)
    least = np.zeros(SHAPE, np.int8)  # the waste when every piece is well chosen
    offered = np.indices(SHAPE[1:])
    most = offered[:, -1:, -1:, -1:]
    for amount in range(1, HIGHEST_TOTAL + 1):
        least[amount] = HIGHEST_TOTAL if phase == PAY else amount
        for size in range(3 if phase == PAY else min(amount, 3)):
            after = offered.copy()
            after[size] -= 1
            if phase == COLLECT and size:
                after[size - 1] += 1  # the next piece of the nest comes to light
            left = amount - size - 1
            wasted = -left if left < 0 else least[left][tuple(after.clip(0, most))]
            legal = offered[size] > 0
            table[amount, ..., size] = np.minimum(wasted, MOST_WASTE) * legal
            np.minimum(least[amount], wasted, out=least[amount], where=legal)
    return table


WASTE = np.zeros((SET_UP + 1, *SHAPE, 3), np.int8)
WASTE[[COLLECT, TAKE, PAY]] = [_waste_table(phase) for phase in (COLLECT, TAKE, PAY)]


@rule
def waste(s: Position, points: int) -> int:
    """The least overpayment or lost allowance after a piece of this size; 0 if illegal."""
    if s.phase == COLLECT:
        ones, twos, threes = count_of(s.nests[1]), count_of(s.nests[2]), count_of(s.nests[3])
    else:
        giver = s.partner if s.phase == TAKE else s.turn
        ones, twos, threes = s.sizes[giver, 0], s.sizes[giver, 1], s.sizes[giver, 2]
    ones, twos, threes = min(ones, ONES), min(twos, TWOS), min(threes, THREES)
    return WASTE[s.phase, s.amount, ones, twos, threes, points - 1]
