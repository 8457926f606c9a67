"""What a value network is told about each seat of Snowball Fight!

Colours are interchangeable, so no input names one: each colour ticks the same tables. A turn under
way is first finished, by capturing all that it can.
"""

import numpy as np

from pyramid_envs.kit import Array, is_in, next_seat_in, rule
from pyramid_envs.kit.inputs import Blocks, Inputs, tick, weigh
from pyramid_envs.kit.machine import copy_of, count_of, scratch
from pyramid_envs.kit.sets import has

from .heuristic import FOR_FORECAST, finish_turn, worth
from .pieces import CAPTAIN, COLOURS, FIRST_TREE, GENERAL, INFANTRY, NONE, SIZES, pyramid_of
from .position import Position, loose_generals
from .prospects import by_size, count_size, full_capture
from .trees import opened_by, trees_in_hand, trees_with_prey

LOST = -30.0  # the standing of a seat that the turn under way puts out

BLOCKS = Blocks()  # each first axis of 2 is whether I move next
TURN = BLOCKS(3, 2, 7)  # seats before mine; the turn under way is mine; seats in
AMOUNTS = BLOCKS(2, SIZES)  # in my hand; in the melee's reach
COUNTS = BLOCKS(SIZES, 16)
FORCES = BLOCKS(2, 5, 5, 5)  # infantry, captains, generals
TREES = BLOCKS(2, 3, 4)  # I have none, one, one to send; colours of general that would open one
MELEE = BLOCKS(2, 5, 4)  # loose generals, stacks
PICKINGS = BLOCKS(2, 6, 6)  # loose infantry, loose captains
HAND = BLOCKS(2, 3, 3, 3, 3)  # by colour: infantry, captains, generals; loose generals
AS_CAPTAIN = BLOCKS(2, 3, 5, 3)  # by colour: my captains; what one captures; loose captains
# by colour held: captains, infantry captured; opens the next's tree; mine
AS_GENERAL = BLOCKS(2, 5, 5, 2, 2)
AS_INFANTRY = BLOCKS(2, 3, 3, 2, 2)  # by colour: mine; loose; the next has its captain; I have


@rule
def openings(trees: int, singles: int, doubles: int) -> int:
    """The colours of which one more loose general would let one of these trees be sent."""
    colours = 0
    for colour in range(COLOURS):
        colours |= (trees & opened_by(colour, singles, doubles) != 0) << colour
    return colours


@rule
def describe_colour(
    s: Position, x: Inputs, seat: int, rival: int, colour: int, opens: Array
) -> None:
    first = seat == s.turn
    small, medium = pyramid_of(INFANTRY, colour), pyramid_of(CAPTAIN, colour)
    large = pyramid_of(GENERAL, colour)
    hand, loose = s.hand[seat], s.melee
    tick(x, HAND, (first, hand[small], hand[medium], hand[large], loose[large]))
    infantry, _ = full_capture(s.tally, CAPTAIN, colour)
    tick(x, AS_CAPTAIN, (first, hand[medium], infantry, loose[medium]))
    tick(x, AS_INFANTRY, (first, hand[small], loose[small], s.hand[rival, medium], hand[medium]))
    if hand[large]:
        infantry, captains = full_capture(s.tally, GENERAL, colour)
        theirs, mine = has(opens[rival], colour), has(opens[seat], colour)
        tick(x, AS_GENERAL, (first, captains, (infantry + 1) // 2, theirs, mine))


@rule
def describe_hand(s: Position, x: Inputs, seat: int) -> None:
    counts = by_size(s.hand[seat])
    tick(x, FORCES, (seat == s.turn, *counts))
    for size in range(SIZES):
        tick(x, COUNTS, (size, counts[size]))
        weigh(x, AMOUNTS, (0, size), counts[size] / 4)
        weigh(x, AMOUNTS, (1, size), count_size(s.melee, size) / 4)


@rule
def encode(given: Position, inputs: Array) -> None:
    s = copy_of(given)
    finish_turn(s)
    singles, doubles = loose_generals(s, 1), loose_generals(s, 2)
    stacks = count_of(s.piles[0] >> FIRST_TREE) + count_of(s.piles[1])
    loose = by_size(s.melee)
    opens = scratch(np.int64, 8)
    for seat in range(s.num_players):
        inputs[seat].standing = LOST
        opens[seat] = openings(trees_in_hand(s, seat), singles, doubles)
    seat = s.turn if is_in(s, s.turn) else next_seat_in(s, s.turn)
    for place in range(s.seats_in):
        x, rival, trees = inputs[seat], next_seat_in(s, seat), trees_in_hand(s, seat)
        x.standing = worth(s, seat, FOR_FORECAST)
        tick(x, TURN, (place, given.sent != NONE and seat == given.turn, s.seats_in - 2))
        readiness = 2 if trees & trees_with_prey(singles, doubles) else 1 if trees else 0
        tick(x, TREES, (not place, readiness, count_of(opens[seat])))
        tick(x, MELEE, (not place, loose[GENERAL], stacks))
        tick(x, PICKINGS, (not place, loose[INFANTRY], loose[CAPTAIN]))
        describe_hand(s, x, seat)
        for colour in range(COLOURS):
            describe_colour(s, x, seat, rival, colour, opens)
        seat = rival
