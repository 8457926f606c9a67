"""The scripted bots, and what a position is worth by a game's rules of thumb."""

import math

import numpy as np

from pyramid_envs.core.bits import wide
from pyramid_envs.core.compiling import entry, for_game, large_rule, this_game
from pyramid_envs.core.machine import copy_of, scratch
from pyramid_envs.core.position import (
    MAX_SEATS,
    OVER,
    Array,
    Position,
    equal_share,
    is_in,
    lowest_return,
)
from pyramid_envs.core.streams import Stream, below, uniform

game = this_game(__name__)
rules, heuristic = game.rules, game.heuristic
play = for_game(game, "pyramid_envs.core.loops.play")
MOST_MOVES = rules.MOST_MOVES
OUTCOMES = len(game.moves.CHANCE_NAMES)


@large_rule
def heuristic_action(s: Position, legal: Array, count: int, stream: Stream) -> int:
    """The action that the game's heuristic rates highest, with ties drawn by lot."""
    if count == 1:
        return legal[0]
    ratings = scratch(np.float64, MOST_MOVES)
    heuristic.rate_actions(s, legal, count, ratings)
    best, ties = 0, 1
    for i in range(1, count):
        if ratings[i] > ratings[best]:
            best, ties = i, 1
        elif ratings[i] == ratings[best]:
            ties += 1
            if below(stream, ties) == 0:
                best = i
    return legal[best]


@large_rule
def estimate_returns(s: Position, estimates: Array) -> None:
    """Each seat's expected return: the seats still in divide what is left by their standing."""
    for seat in range(s.num_players):
        estimates[seat] = s.returns[seat]
    if s.player == OVER:
        return
    highest, total = -math.inf, 0.0
    for seat in range(s.num_players):
        if is_in(s, seat):
            estimates[seat] = heuristic.standing(s, wide(seat))
            highest = max(highest, estimates[seat])
    for seat in range(s.num_players):
        if is_in(s, seat):
            estimates[seat] = math.exp(estimates[seat] - highest)
            total += estimates[seat]
    share = equal_share(s)
    spread = (share - lowest_return(s)) * (2 if s.ranked else s.seats_in)
    for seat in range(s.num_players):
        if is_in(s, seat):
            estimates[seat] = share + spread * (estimates[seat] / total - 1 / s.seats_in)


@large_rule
def draw_with_luck(s: Position, dice: Stream, seat: int) -> tuple[int, float]:
    """Make a chance move. Gives it, and how much better it is for `seat` than the average one."""
    outcomes, estimates = scratch(np.int16, MOST_MOVES), scratch(np.float64, MAX_SEATS)
    worth = scratch(np.float64, OUTCOMES)
    for outcome in range(OUTCOMES):
        worth[outcome] = math.nan
    count, total = rules.chance_outcomes(s, outcomes), 0.0
    for outcome in outcomes[:count]:
        if math.isnan(worth[outcome]):
            after = copy_of(s)
            rules.apply_chance(after, wide(outcome))
            estimate_returns(after, estimates)
            worth[outcome] = estimates[seat]
        total += worth[outcome]
    drawn = play.draw(s, dice)
    return drawn, worth[drawn] - total / count


@entry
def choose_random(positions: Array, rows: Array, streams: Array, actions: Array) -> None:
    legal = scratch(np.int16, MOST_MOVES)
    for i, row in enumerate(rows):
        actions[i] = legal[below(streams[row], rules.legal_actions(positions[row], legal))]


@entry
def choose_heuristic(positions: Array, rows: Array, streams: Array, actions: Array) -> None:
    legal = scratch(np.int16, MOST_MOVES)
    for i, row in enumerate(rows):
        count = rules.legal_actions(positions[row], legal)
        actions[i] = heuristic_action(positions[row], legal, count, streams[row])


@entry
def estimate_many(positions: Array, estimates: Array) -> None:
    for row in range(len(positions)):
        estimate_returns(positions[row], estimates[row])


@entry
def draw_uniform(streams: Array, rows: Array, draws: Array) -> None:
    for i, row in enumerate(rows):
        draws[i] = uniform(streams[row])
