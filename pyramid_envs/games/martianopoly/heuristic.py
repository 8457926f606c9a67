"""Martianopoly by rule of thumb: own the colours of standing trees, and waste no points.

Small pieces are kept before 3s, which make no change and must be spent on the next empty lot.
"""

import numpy as np

from pyramid_envs.kit import Array, rule, seat_after
from pyramid_envs.kit.machine import copy_of

from .board import NONE, THROWS
from .change import LEAST_WASTE, case_of
from .outlook import costly_lots, lot_here, rent_ahead, rent_due
from .pieces import points_of
from .position import BUILD, COLLECT, PAY, ROB, Position, lead
from .rules import before_landing, carry_out

HALF_GRIP = 12.0  # the lead that is worth half of an unassailable one
OWNER_BONUS = 0.07  # for being ahead at all
PETTY_RENT = 3  # a colour is worth a fight only for the rent above this
BURDEN = np.array([0.0, 0.0, 0.2, 1.2])  # of holding a piece, by its points
WASTE_COST = np.array([1.6, 0.0, 1.3, 0.0, 2.0])  # of a point, by kind of decision
NEST_HERE = 1.2  # for each point that the square just reached will give
RENT_HERE = 0.55  # and for each that it will cost
LEADER_BIAS = 0.1  # for each point that a victim holds
THREE_DISCOUNT = 0.5  # points by which a 3 falls short of its face value

# GRIP[EVEN + lead] is about 1 for a colour that is safely mine, and -1 for one out of my reach.
EVEN = 128
_LEADS = np.arange(-EVEN, EVEN)
GRIP = _LEADS / (abs(_LEADS) + HALF_GRIP) + OWNER_BONUS * np.sign(_LEADS)


@rule
def control(s: Position, seat: int) -> float:
    total = 0.0
    for colour in range(s.colours):
        total += (s.rents[colour] - PETTY_RENT) * GRIP[EVEN + lead(s, seat, colour)]
    return total


@rule
def rate_landing(s: Position, seat: int) -> float:
    """The square that will be settled once the allowance is."""
    lot = lot_here(s, seat)
    return 0.0 if lot == NONE else NEST_HERE * s.nest[lot] - RENT_HERE * rent_due(s, seat, lot)


@rule
def rate_choice(s: Position, choice: int, control_now: float) -> float:
    seat = s.turn
    if s.phase == ROB:
        wealth = s.wealth[seat_after(s, seat, choice + 1)]
        return min(wealth, s.amount) + LEADER_BIAS * wealth
    after = copy_of(s)
    carry_out(after, choice)
    gain = control(after, seat) - control_now
    if s.phase == BUILD:
        return gain
    points = s.nest[choice] if s.phase == COLLECT else points_of(choice)
    rating = gain / points - WASTE_COST[s.phase] * LEAST_WASTE[case_of(s)][points - 1]
    if s.phase == PAY:
        return rating + BURDEN[points]
    return rating - BURDEN[points] + rate_landing(after, seat)


@rule
def rate_actions(s: Position, legal: Array, count: int, ratings: Array) -> None:
    control_now = control(s, s.turn)
    for i in range(count):
        ratings[i] = rate_choice(s, legal[i] - s.first_action[s.phase], control_now)


@rule
def unsettled(s: Position, seat: int) -> float:
    """The points that the roll being settled will still bring the seat, or cost it."""
    flow = -s.amount if s.phase == PAY else s.amount
    if seat != s.turn:
        return -flow / (s.seats_in - 1) if s.phase == ROB else -flow * (seat == s.partner)
    if s.phase == BUILD:
        return THREE_DISCOUNT - 3
    lot = lot_here(s, seat)
    if before_landing(s) and lot != NONE:
        flow += s.nest[lot] - rent_due(s, seat, lot)
    return flow


@rule
def expected_rent(s: Position, seat: int) -> float:
    """What the seat's next roll will cost in rent, on average."""
    costly = 0
    for colour in range(s.colours):
        costly |= costly_lots(s, seat, colour)
    return rent_ahead(s, s.square[seat], costly) / len(THROWS)


@rule
def standing(s: Position, seat: int) -> float:
    """The seat's prospects in points, weighted by a fit to the winners of the bot's own games."""
    points = s.wealth[seat] + unsettled(s, seat) - THREE_DISCOUNT * s.sizes[seat, 2]
    progress = 0.25 * s.square[seat] - 1.2 * s.misses[seat]
    return 0.115 * (points + progress + 0.2 * control(s, seat) - 1.4 * expected_rent(s, seat))
