"""The rules of Martianopoly."""

import numpy as np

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
    THREES,
    add_to_tree,
    can_add_to_tree,
    hand_over,
    hand_over_everything,
    owner,
    piece_of,
    points_of,
    set_nest,
    take_from_nest,
    whole,
)
from pyramid_envs.kit import (
    CHANCE,
    OVER,
    Array,
    Header,
    Options,
    count_of,
    eliminate,
    is_in,
    large_rule,
    next_seat_in,
    offer,
    only,
    pop,
    rule,
    seat_after,
    stored,
)

# The phases. The first five are decisions, each with its own run of action numbers.
COLLECT, ROB, TAKE, BUILD, PAY, ROLL, SET_UP = range(7)
FIRST_NEST = len(DICE)  # chance moves: the rolls, then a nest of each colour
# The set-up lists at least this many nests of each colour, since loops of uneven length are slow.
# Those in excess are overwritten or not counted.
AT_ONCE = 5
MOST_MOVES = max(PIECES, LOTS + AT_ONCE)


class Position(Header):
    held: Array = stored(np.int32, HOLDERS)  # for each holder, the set of pieces that it has
    # the set of lots, opponents, pieces or colours that the mover may name
    choices: int = stored(np.int32)
    nests: Array = stored(np.int32, 4)  # for 1 to 3, the set of lots whose nest has that top piece
    trees: Array = stored(np.int32, 4)  # for 1 to 3, the set of lots whose tree is that high
    # the set of lots with a nest or tree of each colour
    lots: Array = stored(np.int32, MOST_COLOURS)
    hand: Array = stored(np.int8, HOLDERS, PIECES)  # copies of each piece
    points: Array = stored(np.int8, HOLDERS, MOST_COLOURS)
    sizes: Array = stored(np.int8, HOLDERS, 3)  # 1s, 2s and 3s of all colours
    wealth: Array = stored(np.int8, HOLDERS)  # points of all colours
    colour: Array = stored(np.int8, LOTS)  # of the nest or tree on each lot, or NONE
    # the points of its top piece, which is also its height; or 0
    nest: Array = stored(np.int8, LOTS)
    tree: Array = stored(np.int8, LOTS)  # its height, or 0
    rents: Array = stored(np.int8, MOST_COLOURS)  # the points in all the trees of each colour
    unlaid: Array = stored(np.int8, MOST_COLOURS)  # nests that the set-up has yet to place
    square: Array = stored(np.int8, 4)
    misses: Array = stored(np.int8, 4)  # turns that each seat has yet to miss
    roll: Array = stored(np.int8, 2, bears_on_play=False)  # the latest, low die first, or zeros
    doubles: bool = stored(np.bool_)  # until it is settled: all that hashes need of that roll
    first_action: Array = stored(np.int8, ROLL)  # of each kind of decision
    colours: int = stored(np.int8)
    laid: int = stored(np.int8)  # nests placed so far
    phase: int = stored(np.int8)
    amount: int = stored(np.int8)  # what is left of the allowance or the debt
    partner: int = stored(np.int8)  # the holder being robbed or paid, or NONE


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
    return whole(s.turn)


@rule
def chance_outcomes(s: Position, outcomes: Array) -> int:
    if s.phase == ROLL:
        for throw in range(len(THROWS)):
            outcomes[throw] = THROWS[throw]
        return len(THROWS)
    count = 0
    for colour in range(s.colours):
        for nest in range(max(s.unlaid[colour], AT_ONCE)):
            offer(outcomes, count + nest, FIRST_NEST + colour)
        count += s.unlaid[colour]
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
    s.roll[0], s.roll[1], s.doubles = low, high, low == high
    seat = mover(s)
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
                take_from_nest(s, mover(s), lot)


@large_rule
def land(s: Position) -> None:
    """Settle the square on which the mover's token has stopped."""
    seat = mover(s)
    square = whole(s.square[seat])
    if LOT_BESIDE[square] != NONE:
        visit(s, seat, whole(LOT_BESIDE[square]))
    elif square == EERFGNIKRAP:
        hand_over_everything(s, whole(CENTRE), seat)
    elif square != OG:
        s.square[seat], s.misses[seat] = LIAJ, 2 if square == OG_OT_LIAJ else 1
    if not s.choices:
        finish_roll(s)


@rule
def visit(s: Position, seat: int, lot: int) -> None:
    if s.nest[lot]:
        take_from_nest(s, seat, lot)
    elif not s.tree[lot]:
        if s.held[seat] & THREES:
            ask(s, BUILD, 0, NONE, colours_to_build(s, seat))
    elif can_add_to_tree(s, seat, lot):
        add_to_tree(s, seat, lot, whole(s.colour[lot]))
    else:
        charge_rent(s, seat, RENT[whole(s.tree[lot])], owner(s, whole(s.colour[lot])))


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
    s.phase, s.amount, s.partner, s.doubles = ROLL, 0, NONE, False
    if s.player == OVER:
        return
    s.player = CHANCE
    seat, following = mover(s), next_seat_in(s, mover(s))
    again = rolled_doubles(s) & is_in(s, seat) & (s.misses[seat] == 0)
    s.turn = seat if again else following
    while s.misses[mover(s)]:
        s.misses[mover(s)] -= 1
        s.turn = next_seat_in(s, mover(s))


@rule
def lots_to_collect(s: Position, allowance: int) -> int:
    return (
        s.nests[1] * (allowance >= 1)
        | s.nests[2] * (allowance >= 2)
        | s.nests[3] * (allowance >= 3)
    )


@rule
def opponents_to_rob(s: Position) -> int:
    opponents = 0
    for steps in range(1, s.num_players):
        opponents |= only(steps - 1) * is_in(s, seat_after(s, mover(s), steps))
    return opponents


@rule
def pieces_to_take(s: Position) -> int:
    return s.held[whole(s.partner)] & FITTING[whole(s.amount)]


@rule
def colours_to_build(s: Position, seat: int) -> int:
    colours = 0
    for colour in range(s.colours):
        colours |= only(colour) * (s.hand[seat, piece_of(colour, 3)] > 0)
    return colours


@rule
def first_action(s: Position) -> int:
    return whole(s.first_action[whole(s.phase)])


@rule
def legal_actions(s: Position, legal: Array) -> int:
    count, left, first = 0, s.choices, first_action(s)
    while left:
        choice, left = pop(left)
        count = offer(legal, count, first + choice)
    return count


@rule
def carry_out(s: Position, choice: int) -> None:
    """The decision and the choices that it leaves, without what follows once there are none."""
    if s.phase == PAY:
        pay(s, mover(s), choice)
    elif s.phase == TAKE:
        take(s, mover(s), choice)
    elif s.phase == COLLECT:
        collect(s, mover(s), choice)
    elif s.phase == ROB:
        rob(s, mover(s), seat_after(s, mover(s), choice + 1))
    else:
        build(s, mover(s), choice)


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
    hand_over(s, whole(s.partner), seat, piece, 1)
    s.choices = pieces_to_take(s)


@rule
def build(s: Position, seat: int, colour: int) -> None:
    add_to_tree(s, seat, whole(LOT_BESIDE[whole(s.square[seat])]), colour)
    s.choices = 0


@rule
def pay(s: Position, seat: int, piece: int) -> None:
    s.amount -= points_of(piece)
    hand_over(s, seat, whole(s.partner), piece, 1)
    s.choices = s.held[seat] * (s.amount > 0)


@rule
def before_landing(s: Position) -> bool:
    """Whether an allowance is being settled, with the square still to come."""
    return s.phase <= TAKE


@rule
def apply_action(s: Position, action: int) -> None:
    carry_out(s, whole(action - first_action(s)))
    if s.choices:
        return
    if before_landing(s):
        land(s)
    else:
        finish_roll(s)
