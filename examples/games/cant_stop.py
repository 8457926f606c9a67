"""Can't Stop, by Sid Sackson. Try `pyramid-envs --import cant_stop.py play cant_stop`."""

from collections import Counter
from itertools import combinations_with_replacement, product

import numpy as np

import pyramid_envs as pe
from pyramid_envs.kit import (
    CHANCE,
    Board,
    Feature,
    GameDefinition,
    Header,
    rule,
    seat_after,
    stored,
    win,
)

SUMMARY = """Race up the columns 2 to 12 by rolling four dice, and stop before your luck runs out.

Split the dice into two pairs, and climb a step in the column of each pair's sum, or in one if you
cannot in both. You have three runners, so a turn can use three columns. Then roll again, or stop
and keep your steps. A roll that moves no runner loses the turn's steps.

Stop at the top of a column to claim it, which closes it to all. Three columns win."""

SEATS, RUNNERS, TO_WIN, OPEN = 4, 3, 3, -1
HEIGHTS = (3, 5, 7, 9, 11, 13, 11, 9, 7, 5, 3)  # column 0 is for the sum 2
COLUMNS = len(HEIGHTS)
SEAT_SIZE = 2 * COLUMNS + 1  # of an observation

ROLLS = Counter(tuple(sorted(dice)) for dice in product(range(1, 7), repeat=4))  # with their odds
DICE = np.array(list(ROLLS))

# An action below ROLL is a step in one column, or in two.
PAIRS = list(combinations_with_replacement(range(COLUMNS), 2))
CLIMBS = np.array([(column, -1) for column in range(COLUMNS)] + PAIRS)
ROLL, STOP = len(CLIMBS), len(CLIMBS) + 1
CLIMB_BOTH = np.zeros((COLUMNS, COLUMNS), np.int64)
for number, (low, high) in enumerate(PAIRS, COLUMNS):
    CLIMB_BOTH[low, high] = CLIMB_BOTH[high, low] = number


class Position(Header):
    heights = stored(np.int8, COLUMNS)  # for the picture
    runners = stored(np.int8, COLUMNS)  # how high each has got in this turn, or 0
    claimed = stored(np.int8, COLUMNS)  # by a seat, or OPEN
    dice = stored(np.int8, 4)  # 0 once they are used
    steps = stored(np.int8, SEATS, COLUMNS)  # those that each seat has kept from earlier turns


def set_up(s, options):
    s.heights[:], s.claimed[:], s.player = HEIGHTS, OPEN, CHANCE


@rule
def height(s, column):
    return max(s.runners[column], s.steps[s.turn, column])


@rule
def can_climb(s, column, steps, free_runners):
    has_room = s.claimed[column] == OPEN and height(s, column) + steps <= HEIGHTS[column]
    return has_room and (s.runners[column] > 0 or free_runners > 0)


@rule
def add_once(legal, count, action):
    for i in range(count):
        if legal[i] == action:
            return count
    legal[count] = action
    return count + 1


def legal_actions(s, legal):
    if s.dice[0] == 0:
        legal[0], legal[1] = ROLL, STOP
        return 2
    free, count = RUNNERS - np.count_nonzero(s.runners), 0
    for partner in range(1, 4):  # of the first die
        a = s.dice[0] + s.dice[partner] - 2
        b = s.dice.sum() - 4 - a
        steps, left = (2, free) if a == b else (1, free - (s.runners[a] == 0))
        if can_climb(s, a, 1, free) and can_climb(s, b, steps, left):
            count = add_once(legal, count, CLIMB_BOTH[a, b])
        else:
            for column in (a, b):
                if can_climb(s, column, 1, free):
                    count = add_once(legal, count, column)
    return count


@rule
def pass_the_dice(s):
    s.runners[:], s.dice[:] = 0, 0
    s.turn, s.player = seat_after(s, s.turn, 1), CHANCE


def apply_chance(s, outcome):
    for die in range(4):
        s.dice[die] = DICE[outcome, die]
    free = RUNNERS - np.count_nonzero(s.runners)
    for first in range(4):
        for second in range(first):
            if can_climb(s, s.dice[first] + s.dice[second] - 2, 1, free):
                s.player = s.turn
                return
    pass_the_dice(s)


def apply_action(s, action):
    if action == ROLL:
        s.player = CHANCE
    elif action == STOP:
        claims = 0
        for column in range(COLUMNS):
            s.steps[s.turn, column] = height(s, column)
            if s.runners[column] == HEIGHTS[column]:
                s.claimed[column] = s.turn
            claims += s.claimed[column] == s.turn
        if claims >= TO_WIN:
            return win(s, s.turn)
        pass_the_dice(s)
    else:
        for column in CLIMBS[action]:
            if column >= 0:
                s.runners[column] = height(s, column) + 1
        s.dice[:] = 0


def observe(s, seat, view):
    seats = view[: SEATS * SEAT_SIZE].reshape(SEATS, SEAT_SIZE)
    table = view[SEATS * SEAT_SIZE :]
    for place in range(s.num_players):
        other = seat_after(s, seat, place)
        for column in range(COLUMNS):
            if s.claimed[column] == OPEN:
                seats[place, column] = s.steps[other, column]
            seats[place, COLUMNS + column] = s.claimed[column] == other
        seats[place, -1] = other == s.turn
    for column in range(COLUMNS):
        if s.runners[column]:
            table[column] = s.runners[column] - s.steps[s.turn, column]
            table[COLUMNS + column] = 1
            table[2 * COLUMNS + column] = s.runners[column] == HEIGHTS[column]
    for die in s.dice:
        table[3 * COLUMNS + die] += die > 0
    table[3 * COLUMNS] = s.player == CHANCE


FEATURES = [
    Feature("seats", (SEATS, SEAT_SIZE), [*HEIGHTS, *[1] * COLUMNS, 1],
            "From my seat on: its steps in open columns, its claims, and if it is its turn."),
    Feature("at_stake", (COLUMNS,), HEIGHTS, "The steps of this turn."),
    Feature("runners", (2, COLUMNS), 1, "Where the runners are, and which are at the top."),
    Feature("rolling", (1,), 1, "The dice are about to be rolled."),
    Feature("dice", (6,), 4, "How many dice show each face."),
]  # fmt: skip
BOARDS = [
    Board("heights", columns=range(2, 13)),
    Board("runners", empty=0),
    Board("steps", empty=0, rows=[f"p{seat}" for seat in range(SEATS)]),
    Board("claimed", empty=OPEN, pieces={seat: seat for seat in range(SEATS)}),
]
NAMES = ["climb " + " and ".join(str(c + 2) for c in climb if c >= 0) for climb in CLIMBS]

pe.register("cant_stop", GameDefinition(
    title="Can't Stop", designers="Sid Sackson", summary=SUMMARY, max_players=SEATS,
    position=Position, set_up=set_up, actions=[*NAMES, "roll", "stop"], most_moves=6,
    legal_actions=legal_actions, apply_action=apply_action, apply_chance=apply_chance,
    chance_names=["dice {} {} {} {}".format(*dice) for dice in ROLLS],
    chance_weights=list(ROLLS.values()), features=FEATURES,
    observe=observe, boards=BOARDS))  # fmt: skip
