"""Martianopoly by rule of thumb: own the colours of the trees, and waste no points."""

import math

from pyramid_envs.core.compiling import rule
from pyramid_envs.core.machine import copy_of
from pyramid_envs.core.position import Array, Position, seat_after
from pyramid_envs.games.martianopoly.outlook import waste
from pyramid_envs.games.martianopoly.pieces import lead, points_of
from pyramid_envs.games.martianopoly.rules import (
    BUILD,
    COLLECT,
    ROB,
    carry_out,
    mover,
)

SAFE_LEAD = 4.0
FUTURE_RENT = 4.0
CONTROL = 0.7


@rule
def control(s: Position, seat: int) -> float:
    total = 0.0
    for colour in range(s.colours):
        ahead = lead(s, seat, colour)
        total += (s.rents[colour] + FUTURE_RENT) * ahead / (abs(ahead) + SAFE_LEAD)
    return total


@rule
def rate_choice(s: Position, choice: int) -> float:
    seat = mover(s)
    if s.phase == ROB:
        return float(s.wealth[seat_after(s, seat, choice + 1)])
    after = copy_of(s)
    carry_out(after, choice)
    rating = CONTROL * control(after, seat)
    if s.phase != BUILD:
        rating -= waste(s, s.nest[choice] if s.phase == COLLECT else points_of(choice))
    return rating


@rule
def rate_actions(s: Position, legal: Array, count: int, ratings: Array) -> None:
    for i in range(count):
        ratings[i] = rate_choice(s, legal[i] - s.first_action[s.phase])


@rule
def standing(s: Position, seat: int) -> float:
    return math.log(s.wealth[seat] + 5.0) + 0.05 * control(s, seat)
