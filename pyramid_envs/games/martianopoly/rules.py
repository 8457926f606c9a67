"""The rules of Martianopoly."""

import numpy as np

from pyramid_envs.core.bits import only, pop
from pyramid_envs.core.compiling import large_rule, rule
from pyramid_envs.core.machine import count_of
from pyramid_envs.core.position import (
    CHANCE,
    OVER,
    Array,
    Position,
    eliminate,
    is_in,
    next_seat_in,
    offer,
    position_type,
    seat_after,
)
from pyramid_envs.core.spec import Options
from pyramid_envs.games.martianopoly.board import (
    DICE,
    EERFGNIKRAP,
    LIAJ,
    LOT_BESIDE,
    LOTS,
    NONE,
    OG,
    OG_OT_LIAJ,
    SQUARES,
    THROWS,
)
from pyramid_envs.games.martianopoly.pieces import (
    CENTRE,
    FITTING,
    HOLDERS,
    MOST_COLOURS,
    PIECES,
    RENT,
    add_to_tree,
    can_add_to_tree,
    hand_over,
    hand_over_everything,
    owner,
    piece_of,
    points_of,
    set_nest,
    take_from_nest,
)

# The phases. The first five are decisions, each with its own run of action numbers.
COLLECT, ROB, TAKE, BUILD, PAY, ROLL, SET_UP = range(7)
FIRST_NEST = len(DICE)  # chance moves: the rolls, then a nest of each colour
MOST_MOVES = PIECES

POSITION = position_type(
    ("held", np.int32, HOLDERS),  # for each holder, the set of pieces that it has
    ("nests", np.int32, 4),  # for 1 to 3, the set of lots whose nest has that top piece
    ("trees", np.int32, 4),  # for 1 to 3, the set of lots whose tree is that high
    ("lots", np.int32, MOST_COLOURS),  # the set of lots with a nest or tree of each colour
    ("hand", np.int8, (HOLDERS, PIECES)),  # copies of each piece
    ("points", np.int8, (HOLDERS, MOST_COLOURS)),
    ("sizes", np.int8, (HOLDERS, 3)),  # 1s, 2s and 3s of all colours
    ("wealth", np.int8, HOLDERS),  # points of all colours
    ("colour", np.int8, LOTS),  # of the nest or tree on each lot, or NONE
    ("nest", np.int8, LOTS),  # the points of its top piece, which is also its height; or 0
    ("tree", np.int8, LOTS),  # its height, or 0
    ("rents", np.int8, MOST_COLOURS),  # the points in all the trees of each colour
    ("unlaid", np.int8, MOST_COLOURS),  # nests that the set-up has yet to place
    ("square", np.int8, 4),
    ("misses", np.int8, 4),  # turns that each seat has yet to miss
    ("roll", np.int8, 2),  # the latest, lower die first; zeros before the first
    ("first_action", np.int8, ROLL),  # of each kind of decision
    ("colours", np.int8),
    ("laid", np.int8),  # nests placed so far
    ("phase", np.int8),
    ("amount", np.int8),  # what is left of the allowance or the debt
    ("partner", np.int8),  # the holder being robbed or paid, or NONE
)


def action_counts(options: Options) -> list[int]:
    """For each kind of decision: a lot, an opponent, a piece, a colour, a piece."""
    colours = len(options["nests"])
    return [LOTS, options["num_players"] - 1, 3 * colours, colours, 3 * colours]


def set_up(s: Position, options: Options) -> None:
    s.colours = len(options["nests"])
    s.unlaid[: s.colours] = options["nests"]
    s.first_action[1:] = np.cumsum(action_counts(options))[:-1]
    s.colour[:] = s.partner = NONE
    s.phase = SET_UP


@rule
def mover(s: Position) -> int:
    return int(np.int64(s.turn))  # one integer type, so that what it is passed to compiles once


@rule
def chance_outcomes(s: Position, outcomes: Array) -> int:
    if s.phase == ROLL:
        for throw in range(len(THROWS)):
            outcomes[throw] = THROWS[throw]
        return len(THROWS)
    count = 0
    for colour in range(s.colours):
        for _ in range(s.unlaid[colour]):
            count = offer(outcomes, count, FIRST_NEST + colour)
    return count


@rule
def apply_chance(s: Position, outcome: int) -> None:
    if s.phase == SET_UP:
        lay_nest(s, outcome - FIRST_NEST)
    else:
        move_token(s, DICE[outcome, 0], DICE[outcome, 1])


@rule
def lay_nest(s: Position, colour: int) -> None:
    set_nest(s, s.laid, colour, 3)
    s.unlaid[colour] -= 1
    s.laid += 1
    if s.laid == LOTS:
        s.phase = ROLL


@rule
def move_token(s: Position, low: int, high: int) -> None:
    s.roll[0], s.roll[1] = low, high
    reached = s.square[s.turn] + low + high
    s.square[s.turn] = reached % SQUARES
    if reached >= SQUARES:
        grant_allowance(s, low + high)
    if s.phase == ROLL or not choices(s):
        land(s)


@rule
def ask(s: Position, phase: int, amount: int, partner: int) -> None:
    s.phase, s.amount, s.partner = phase, amount, partner
    s.player = s.turn


@rule
def points_in_nests(s: Position) -> int:
    return count_of(s.nests[1]) + 3 * count_of(s.nests[2]) + 6 * count_of(s.nests[3])


@rule
def grant_allowance(s: Position, allowance: int) -> None:
    if points_in_nests(s) == 0:
        ask(s, ROB, allowance, NONE)
    elif points_in_nests(s) > allowance:
        ask(s, COLLECT, allowance, NONE)
    else:
        for lot in range(LOTS):
            while s.nest[lot]:
                take_from_nest(s, mover(s), lot)


@large_rule
def land(s: Position) -> None:
    """Settle the square on which the mover's token has stopped."""
    seat, square = mover(s), s.square[s.turn]
    s.phase = ROLL
    if square == LIAJ:
        s.misses[seat] = 1
    elif square == OG_OT_LIAJ:
        s.square[seat], s.misses[seat] = LIAJ, 2
    elif square == EERFGNIKRAP:
        hand_over_everything(s, CENTRE, seat)
    elif square != OG:
        visit(s, seat, LOT_BESIDE[square])
    if s.phase == ROLL:
        finish_roll(s)


@rule
def visit(s: Position, seat: int, lot: int) -> None:
    if s.nest[lot]:
        take_from_nest(s, seat, lot)
    elif not s.tree[lot]:
        if colours_to_build(s, seat):
            ask(s, BUILD, 0, NONE)
    elif can_add_to_tree(s, seat, lot):
        add_to_tree(s, seat, lot, s.colour[lot])
    else:
        charge_rent(s, seat, RENT[s.tree[lot]], owner(s, s.colour[lot]))


@rule
def charge_rent(s: Position, seat: int, rent: int, payee: int) -> None:
    if payee == seat:
        return
    if s.wealth[seat] > rent:
        ask(s, PAY, rent, payee)
        return
    bankrupt = s.wealth[seat] < rent
    hand_over_everything(s, seat, payee)
    if bankrupt:
        eliminate(s, seat)


@rule
def rolled_doubles(s: Position) -> bool:
    return s.roll[0] == s.roll[1]


@rule
def finish_roll(s: Position) -> None:
    """Roll again after doubles; otherwise pass the turn on, striking off turns to be missed."""
    s.phase, s.amount, s.partner = ROLL, 0, NONE
    if s.player == OVER:
        return
    s.player = CHANCE
    if rolled_doubles(s) and is_in(s, s.turn) and not s.misses[s.turn]:
        return
    s.turn = next_seat_in(s, s.turn)
    while s.misses[s.turn]:
        s.misses[s.turn] -= 1
        s.turn = next_seat_in(s, s.turn)


@rule
def lots_to_collect(s: Position) -> int:
    return (
        s.nests[1] * (s.amount >= 1) | s.nests[2] * (s.amount >= 2) | s.nests[3] * (s.amount >= 3)
    )


@rule
def opponents_to_rob(s: Position) -> int:
    opponents = 0
    for steps in range(1, s.num_players):
        opponents |= only(steps - 1) * is_in(s, seat_after(s, s.turn, steps))
    return opponents


@rule
def colours_to_build(s: Position, seat: int) -> int:
    colours = 0
    for colour in range(s.colours):
        colours |= only(colour) * (s.hand[seat, piece_of(colour, 3)] > 0)
    return colours


@rule
def choices(s: Position) -> int:
    """The set of lots, opponents, pieces or colours that the mover may name."""
    if s.phase == COLLECT:
        return lots_to_collect(s)
    if s.phase == ROB:
        return opponents_to_rob(s)
    if s.phase == TAKE:
        return s.held[s.partner] & FITTING[s.amount]
    if s.phase == BUILD:
        return colours_to_build(s, mover(s))
    return s.held[s.turn] if s.amount > 0 else 0


@rule
def legal_actions(s: Position, legal: Array) -> int:
    count, left = 0, choices(s)
    while left:
        choice, left = pop(left)
        count = offer(legal, count, s.first_action[s.phase] + choice)
    return count


@rule
def carry_out(s: Position, choice: int) -> None:
    """The decision alone, without what follows from it."""
    seat, partner = mover(s), int(np.int64(s.partner))
    if s.phase == COLLECT:
        s.amount -= s.nest[choice]
        take_from_nest(s, seat, choice)
    elif s.phase == ROB:
        rob(s, seat, seat_after(s, seat, choice + 1))
    elif s.phase == TAKE:
        s.amount -= points_of(choice)
        hand_over(s, partner, seat, choice, 1)
    elif s.phase == BUILD:
        add_to_tree(s, seat, LOT_BESIDE[s.square[seat]], choice)
    else:
        s.amount -= points_of(choice)
        hand_over(s, seat, partner, choice, 1)


@rule
def rob(s: Position, seat: int, victim: int) -> None:
    s.phase, s.partner = TAKE, victim
    if s.wealth[victim] <= s.amount:
        hand_over_everything(s, victim, seat)


@rule
def before_landing(s: Position) -> bool:
    """Whether an allowance is being settled, with the square still to come."""
    return s.phase <= TAKE


@rule
def apply_action(s: Position, action: int) -> None:
    carry_out(s, action - s.first_action[s.phase])
    if s.phase != BUILD and choices(s):
        return
    if before_landing(s):
        land(s)
    else:
        finish_roll(s)
