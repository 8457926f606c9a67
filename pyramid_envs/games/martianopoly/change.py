"""Whether a debt or an allowance can come out even, since no change is given."""

import numpy as np

from pyramid_envs.kit import Array, large_rule, rule
from pyramid_envs.kit.machine import count_of
from pyramid_envs.kit.sets import when

from .board import HIGHEST_TOTAL
from .pieces import WORTH
from .position import COLLECT, PAY, SET_UP, TAKE, Position

MOST_WASTE = 2
ENOUGH = (8, 4, 3)  # having more 1s, 2s or 3s on offer than these changes nothing
SHAPE = (HIGHEST_TOTAL + 1, *(most + 1 for most in ENOUGH))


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


# For each case, the least overpayment or lost allowance after a 1, a 2 and a 3; 0 if illegal.
LEAST_WASTE = np.zeros((SET_UP + 1, *SHAPE, 3), np.int8)
LEAST_WASTE[[COLLECT, TAKE, PAY]] = [_waste_table(phase) for phase in (COLLECT, TAKE, PAY)]


@rule
def case_of(s: Position) -> tuple[int, int, int, int, int]:
    """The row of LEAST_WASTE for this position."""
    giver = s.partner if s.phase == TAKE else s.turn
    ones, twos, threes = on_offer(s, giver, 1), on_offer(s, giver, 2), on_offer(s, giver, 3)
    return s.phase, s.amount, ones, twos, threes


@rule
def on_offer(s: Position, giver: int, points: int) -> int:
    in_nests, in_hand = count_of(s.nests[points]), s.sizes[giver, points - 1]
    offered = when(s.phase == COLLECT, in_nests) | when(s.phase != COLLECT, in_hand)
    return min(offered, ENOUGH[points - 1])


@large_rule
def exact_choices(s: Position) -> int:
    """The choices that lose the least of an allowance, or that pay a debt exactly if any can."""
    wastes = LEAST_WASTE[case_of(s)]
    for waste in range(1 if s.phase == PAY else MOST_WASTE + 1):
        choices = 0
        for points in range(1, 4):
            worth_that = s.nests[points] if s.phase == COLLECT else WORTH[points]
            choices |= when(wastes[points - 1] == waste, s.choices & worth_that)
        if choices:
            return choices
    return s.choices
