"""What a value network is told about each seat of Martianopoly.

Colours are interchangeable and the lots are shuffled, so no input names either: each colour ticks
the same tables, and lots count by what they would cost or give. A roll under way is first
settled as the heuristic would settle it.
"""

import numpy as np

from pyramid_envs.kit import Array, is_in, next_seat_in, rule, steps_to
from pyramid_envs.kit.inputs import Blocks, Inputs, tick, weigh
from pyramid_envs.kit.machine import copy_of, count_of, scratch
from pyramid_envs.kit.sets import set_of

from .board import LOT_BESIDE, NONE, SIDE, SQUARES, THROWS
from .heuristic import rate_actions, standing
from .outlook import costly_lots, rent_ahead, throws_to
from .pieces import CENTRE, RENT, piece_of
from .position import ROLL, Position, lead
from .rules import MOST_MOVES, apply_action, legal_actions, points_in_nests

MARGIN = 9  # leads beyond this look alike
BANKRUPT = -30.0  # the standing of a seat that the roll under way puts out
LEADS = 2 * MARGIN + 1

BLOCKS = Blocks()
TURN = BLOCKS(4, 3)  # seats before mine; turns to miss
SQUARE = BLOCKS(2, SQUARES)  # nests are left; my square
CENTRE_PIECES = BLOCKS(SQUARES)  # weighed by the centre's wealth
WEALTH = BLOCKS(24)
STAGE = BLOCKS(16)  # points in nests, by eights
SIZES = BLOCKS(3, 6)  # how many 1s, 2s, 3s
AMOUNTS = BLOCKS(13)
SPARE = BLOCKS(16)  # points that I could pay without losing a colour
DECIDING = BLOCKS(ROLL, 9)  # what I have yet to choose: the phase and the amount
LEAD = BLOCKS(STAKES := 8, LEADS)  # by colour, weighed by each of its stakes
GRIP = BLOCKS(3, 4, LEADS)  # by colour, weighed by rents: mine to my OG, theirs, my points
HOLDING = BLOCKS(3, 3, 3, 3)  # by colour: I trail, tie or lead; my 1s, 2s, 3s
GROWTH = BLOCKS(2, 3, 3, 3)  # by colour: a height; such trees; my pieces to go on them; as HOLDING
RISK = BLOCKS(7, 8)  # wealth that a rent could take; throws that would cost rent

STILL_AHEAD = np.array(
    [set_of(lot for lot in LOT_BESIDE[at + 1 :] if lot != NONE) for at in range(SQUARES)]
)


@rule
def rent_of(s: Position, lots: int) -> int:
    rent = 0
    for height in range(1, 4):
        rent += RENT[height] * count_of(lots & s.trees[height])
    return rent


@rule
def describe_colour(s: Position, inputs: Array, colour: int) -> None:
    """To every seat, since they share most of its stakes."""
    lots, unclaimed = s.lots[colour], 0
    for top in range(1, 4):
        unclaimed += top * (top + 1) // 2 * count_of(lots & s.nests[top])
    young = count_of(lots & s.trees[1]), count_of(lots & s.trees[2])
    stakes = s.rents[colour] / 10, unclaimed / 15, (young[0] + young[1]) / 3
    near, far = scratch(np.float64, 4), scratch(np.float64, 4)  # the rents in each seat's way
    for seat in range(s.num_players):
        near[seat] = rent_ahead(s, s.square[seat], lots) / len(THROWS)
        far[seat] = rent_of(s, lots & STILL_AHEAD[s.square[seat]]) / 10
    for seat in range(s.num_players):
        if is_in(s, seat):
            rival = next_seat_in(s, seat)
            in_the_way = near[seat], near[rival], far[seat], far[rival]
            describe_hold(s, inputs[seat], seat, colour, young, (1.0, *stakes, *in_the_way))


@rule
def describe_hold(
    s: Position,
    x: Inputs,
    seat: int,
    colour: int,
    young: tuple[int, int],
    stakes: tuple[float, ...],
) -> None:
    ahead, hand = lead(s, seat, colour), s.hand[seat, piece_of(colour, 1) :]
    rank, rents = np.sign(ahead) + 1, stakes[1]
    mine, theirs = s.square[seat], s.square[next_seat_in(s, seat)]
    for place in range(STAKES):
        weigh(x, LEAD, (place, ahead + MARGIN), stakes[place])
    weigh(x, GRIP, (0, mine // SIDE, ahead + MARGIN), rents)
    weigh(x, GRIP, (1, theirs // SIDE, ahead + MARGIN), rents)
    weigh(x, GRIP, (2, s.points[seat, colour] // 3, ahead + MARGIN), rents)
    tick(x, HOLDING, (rank, hand[0], hand[1], hand[2]))
    for height in range(2):
        if young[height]:
            tick(x, GROWTH, (height, young[height] - 1, hand[1 - height], rank))


@rule
def describe_road(s: Position, x: Inputs, seat: int) -> None:
    square, costly, nests, trees = s.square[seat], 0, 0, s.trees[1] | s.trees[2] | s.trees[3]
    spare = 0
    for colour in range(s.colours):
        costly |= costly_lots(s, seat, colour)
        ahead = lead(s, seat, colour)
        spare += ahead - 1 if ahead > 0 and s.rents[colour] else s.points[seat, colour]
    gain = 0
    tick(x, SPARE, (spare,))
    for top in range(1, 4):
        gain += top * throws_to(square, s.nests[top])
        nests |= s.nests[top]
    empty, builds = STILL_AHEAD[0] & ~nests & ~trees, s.sizes[seat, 2] > 0
    weigh(x, AMOUNTS, (0,), s.wealth[seat] / 10)
    weigh(x, AMOUNTS, (1,), s.wealth[seat] ** 0.5 / 2)
    weigh(x, AMOUNTS, (2,), s.sizes[seat, 0] / 4)
    weigh(x, AMOUNTS, (3,), s.sizes[seat, 1] / 4)
    weigh(x, AMOUNTS, (4,), s.sizes[seat, 2] / 4)
    weigh(x, AMOUNTS, (5,), rent_ahead(s, square, costly) / len(THROWS) / 2)
    weigh(x, AMOUNTS, (6,), rent_ahead(s, (square + 5) % SQUARES, costly) / len(THROWS) / 2)
    weigh(x, AMOUNTS, (7,), rent_of(s, costly & STILL_AHEAD[square]) / 20)
    weigh(x, AMOUNTS, (8,), rent_of(s, costly) / 20)
    weigh(x, AMOUNTS, (9,), spare / 10)
    weigh(x, AMOUNTS, (10,), gain / len(THROWS))
    weigh(x, AMOUNTS, (11,), builds * throws_to(square, empty) / 8)
    weigh(x, AMOUNTS, (12,), builds * count_of(empty) / 5)
    tick(x, SQUARE, (nests != 0, square))
    weigh(x, CENTRE_PIECES, (square,), s.wealth[CENTRE] / 8)
    if s.wealth[seat] < 7:
        tick(x, RISK, (s.wealth[seat], throws_to(square, costly) // 2))


@rule
def finish_roll_by_rule_of_thumb(s: Position) -> None:
    legal, ratings = scratch(np.int16, MOST_MOVES), scratch(np.float64, MOST_MOVES)
    while s.player >= 0:
        count, best = legal_actions(s, legal), 0
        if count > 1:
            rate_actions(s, legal, count, ratings)
        for i in range(1, count):
            if ratings[i] > ratings[best]:
                best = i
        apply_action(s, legal[best])


@rule
def encode(given: Position, inputs: Array) -> None:
    s = copy_of(given)
    finish_roll_by_rule_of_thumb(s)
    for seat in range(s.num_players):
        x = inputs[seat]
        x.standing = standing(s, seat) if is_in(s, seat) else BANKRUPT
        if is_in(s, seat):
            tick(x, TURN, (steps_to(s, s.turn, seat), s.misses[seat]))
            tick(x, WEALTH, (s.wealth[seat],))
            tick(x, STAGE, ((points_in_nests(s) + 7) // 8,))
            for size in range(3):
                tick(x, SIZES, (size, s.sizes[seat, size]))
            describe_road(s, x, seat)
    for colour in range(s.colours):
        describe_colour(s, inputs, colour)
    if given.player >= 0 and is_in(s, given.player):
        tick(inputs[given.player], DECIDING, (given.phase, given.amount))
