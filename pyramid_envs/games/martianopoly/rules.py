"""The rules of Martianopoly."""

import numpy as np

from pyramid_envs.kit import (
    CHANCE,
    OVER,
    Array,
    Options,
    eliminate,
    is_in,
    large_rule,
    next_seat_in,
    rule,
    seat_after,
)
from pyramid_envs.kit.machine import count_of
from pyramid_envs.kit.offers import AT_ONCE, offer_copies, offer_many
from pyramid_envs.kit.sets import only, when

from .board import DICE, EERFGNIKRAP, LIAJ, LOT_BESIDE, LOTS, NONE, OG, OG_OT_LIAJ, SQUARES, THROWS
from .change import exact_choices
from .pieces import CENTRE, FITTING, PIECES, RENT, WORTH, piece_of, points_of
from .position import (
    BUILD,
    COLLECT,
    PAY,
    ROB,
    ROLL,
    SET_UP,
    TAKE,
    Position,
    add_to_tree,
    can_add_to_tree,
    hand_over,
    hand_over_everything,
    owner,
    set_nest,
    take_from_nest,
)

FIRST_NEST = len(DICE)  # chance moves: the rolls, then a nest of each colour
MOST_MOVES = max(PIECES, LOTS + AT_ONCE)


def action_counts(options: Options) -> list[int]:
    """For each kind of decision: a lot, an opponent, a piece, a colour, a piece."""
    colours = len(options["nests"])
    return [LOTS, options["num_players"] - 1, 3 * colours, colours, 3 * colours]


def set_up(s: Position, options: Options) -> None:
    s.player = CHANCE
    s.colours = len(options["nests"])
    s.unlaid[: s.colours] = options["nests"]
    s.first_action[1:] = np.cumsum(action_counts(options))[:-1]
    s.colour[:] = s.partner = NONE
    s.exact_points = options["exact_points"]
    s.phase = SET_UP


@rule
def chance_outcomes(s: Position, outcomes: Array) -> int:
    if s.phase == ROLL:
        for throw in range(len(THROWS)):
            outcomes[throw] = THROWS[throw]
        return len(THROWS)
    count = 0
    for colour in range(s.colours):
        count = offer_copies(outcomes, count, FIRST_NEST + colour, s.unlaid[colour])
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
    seat = s.turn
    s.square[seat] += low + high
    if s.square[seat] >= SQUARES:
        s.square[seat] -= SQUARES
        grant_allowance(s, low + high)
    if not s.choices:
        land(s)


@rule
def ask(s: Position, phase: int, amount: int, partner: int, choices: int) -> None:
    s.phase, s.amount, s.partner, s.choices = phase, amount, partner, choices
    s.player = s.turn


@rule
def points_in_nests(s: Position) -> int:
    return count_of(s.nests[1]) + 3 * count_of(s.nests[2]) + 6 * count_of(s.nests[3])


@rule
def grant_allowance(s: Position, allowance: int) -> None:
    if points_in_nests(s) == 0:
        ask(s, ROB, allowance, NONE, opponents_to_rob(s))
    elif points_in_nests(s) > allowance:
        ask(s, COLLECT, allowance, NONE, lots_to_collect(s, allowance))
    else:
        for lot in range(LOTS):
            while s.nest[lot]:
                take_from_nest(s, s.turn, lot)


@large_rule
def land(s: Position) -> None:
    """Settle the square on which the mover's token has stopped."""
    seat = s.turn
    square = s.square[seat]
    if LOT_BESIDE[square] != NONE:
        visit(s, seat, LOT_BESIDE[square])
    elif square == EERFGNIKRAP:
        hand_over_everything(s, CENTRE, seat)
    elif square != OG:
        s.square[seat], s.misses[seat] = LIAJ, 2 if square == OG_OT_LIAJ else 1
    if not s.choices:
        finish_roll(s)


@rule
def visit(s: Position, seat: int, lot: int) -> None:
    if s.nest[lot]:
        take_from_nest(s, seat, lot)
    elif not s.tree[lot]:
        if s.held[seat] & WORTH[3]:
            ask(s, BUILD, 0, NONE, colours_to_build(s, seat))
    elif can_add_to_tree(s, seat, lot):
        add_to_tree(s, seat, lot, s.colour[lot])
    else:
        charge_rent(s, seat, RENT[s.tree[lot]], owner(s, s.colour[lot]))


@rule
def charge_rent(s: Position, seat: int, rent: int, payee: int) -> None:
    if payee == seat:
        return
    if s.wealth[seat] > rent:
        ask(s, PAY, rent, payee, s.held[seat])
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
    seat, following = s.turn, next_seat_in(s, s.turn)
    again = rolled_doubles(s) & is_in(s, seat) & (s.misses[seat] == 0)
    s.turn = seat if again else following
    while s.misses[s.turn]:
        s.misses[s.turn] -= 1
        s.turn = next_seat_in(s, s.turn)


@rule
def lots_to_collect(s: Position, allowance: int) -> int:
    lots = 0
    for points in range(1, 4):
        lots |= when(points <= allowance, s.nests[points])
    return lots


@rule
def opponents_to_rob(s: Position) -> int:
    opponents = 0
    for steps in range(1, s.num_players):
        opponents |= when(is_in(s, seat_after(s, s.turn, steps)), only(steps - 1))
    return opponents


@rule
def pieces_to_take(s: Position) -> int:
    return s.held[s.partner] & FITTING[s.amount]


@rule
def colours_to_build(s: Position, seat: int) -> int:
    colours = 0
    for colour in range(s.colours):
        colours |= when(s.hand[seat, piece_of(colour, 3)] > 0, only(colour))
    return colours


@rule
def legal_actions(s: Position, legal: Array) -> int:
    choices = exact_choices(s) if s.exact_points else s.choices
    return offer_many(legal, 0, s.first_action[s.phase], choices, PIECES)


@rule
def carry_out(s: Position, choice: int) -> None:
    """The decision and the choices that it leaves, without what follows once there are none."""
    if s.phase == PAY:
        pay(s, s.turn, choice)
    elif s.phase == TAKE:
        take(s, s.turn, choice)
    elif s.phase == COLLECT:
        collect(s, s.turn, choice)
    elif s.phase == ROB:
        rob(s, s.turn, seat_after(s, s.turn, choice + 1))
    else:
        build(s, s.turn, choice)


@rule
def collect(s: Position, seat: int, lot: int) -> None:
    s.amount -= s.nest[lot]
    take_from_nest(s, seat, lot)
    s.choices = lots_to_collect(s, s.amount)


@rule
def rob(s: Position, seat: int, victim: int) -> None:
    s.phase, s.partner = TAKE, victim
    if s.wealth[victim] <= s.amount:
        hand_over_everything(s, victim, seat)
    s.choices = pieces_to_take(s)


@rule
def take(s: Position, seat: int, piece: int) -> None:
    s.amount -= points_of(piece)
    hand_over(s, s.partner, seat, piece, 1)
    s.choices = pieces_to_take(s)


@rule
def build(s: Position, seat: int, colour: int) -> None:
    add_to_tree(s, seat, LOT_BESIDE[s.square[seat]], colour)
    s.choices = 0


@rule
def pay(s: Position, seat: int, piece: int) -> None:
    s.amount -= points_of(piece)
    hand_over(s, seat, s.partner, piece, 1)
    s.choices = when(s.amount > 0, s.held[seat])


@rule
def before_landing(s: Position) -> bool:
    """Whether an allowance is being settled, with the square still to come."""
    return s.phase <= TAKE


@rule
def apply_action(s: Position, action: int) -> None:
    carry_out(s, action - s.first_action[s.phase])
    if s.choices:
        return
    if before_landing(s):
        land(s)
    else:
        finish_roll(s)
