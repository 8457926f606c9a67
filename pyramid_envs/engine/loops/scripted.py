"""The scripted bots, and what a position is worth by a game's rules of thumb."""

import math

import numpy as np

from pyramid_envs.engine.loops import calls
from pyramid_envs.engine.loops.calls import Heuristic, Rules, at, copied, legal_actions
from pyramid_envs.engine.loops.play import draw
from pyramid_envs.engine.streams import Stream, below
from pyramid_envs.jit.decorators import entry, large_rule, rule
from pyramid_envs.kit.definition import MAX_MOVES, MAX_POSITION_BYTES
from pyramid_envs.kit.machine import scratch
from pyramid_envs.kit.position import MAX_SEATS, OVER, Array, Header
from pyramid_envs.kit.seats import equal_share, is_in, lowest_return

# How a bot is run.
FROM_PYTHON, RANDOM, HEURISTIC = range(3)
NO_HEURISTIC = Heuristic(0, 0)  # for a loop that will not call it, to save compiling it


@rule
def scripted_action(
    script: int, heuristic: Heuristic, s: Header, legal: Array, count: int, stream: Stream
) -> int:
    """Any action, or the one that the game's heuristic rates highest, with ties drawn at random."""
    if script == RANDOM:
        return legal[below(stream, count)]
    if count == 1:
        return legal[0]
    ratings = scratch(np.float64, MAX_MOVES)
    calls.rate_actions(heuristic, s, legal, count, ratings)
    best, ties = 0, 1
    for i in range(1, count):
        if ratings[i] > ratings[best]:
            best, ties = i, 1
        elif ratings[i] == ratings[best]:
            ties += 1
            if below(stream, ties) == 0:
                best = i
    return legal[best]


@rule
def stakes(s: Header) -> tuple[float, float]:
    """The return of a seat with an even chance of winning, and what each further chance adds."""
    share = equal_share(s)
    return share, (share - lowest_return(s)) * (2 if s.ranked else s.seats_in)


@rule
def logits_to_returns(s: Header, values: Array) -> None:
    """Turn the logits of the seats still in into expected returns, and add those of the others."""
    highest, total = -math.inf, 0.0
    for seat in range(s.num_players):
        if is_in(s, seat):
            highest = max(highest, values[seat])
    for seat in range(s.num_players):
        if is_in(s, seat):
            values[seat] = math.exp(values[seat] - highest)
            total += values[seat]
    share, spread = stakes(s)
    for seat in range(s.num_players):
        edge = values[seat] / total - 1 / s.seats_in
        values[seat] = share + spread * edge if is_in(s, seat) else s.returns[seat]


@large_rule
def estimate_returns(heuristic: Heuristic, s: Header, estimates: Array) -> None:
    """Each seat's expected return: the seats still in divide what is left by their standing."""
    for seat in range(s.num_players):
        playing = s.player != OVER and is_in(s, seat)
        estimates[seat] = calls.standing(heuristic, s, seat) if playing else s.returns[seat]
    if s.player != OVER:
        logits_to_returns(s, estimates)


@large_rule
def draw_with_luck(
    rules: Rules, heuristic: Heuristic, s: Header, dice: Stream, seat: int
) -> tuple[int, float]:
    """Make a chance move. Gives it, and how much better it is for `seat` than the average one."""
    outcomes, estimates = scratch(np.int16, MAX_MOVES), scratch(np.float64, MAX_SEATS)
    worth, room = scratch(np.float64, MAX_MOVES), scratch(np.uint8, MAX_POSITION_BYTES)
    count, weights = calls.chance_outcomes(rules, s, outcomes), scratch(np.float64, MAX_MOVES)
    if rules.weigh_outcomes:
        calls.weigh_outcomes(rules, s, outcomes, count, weights)
    total = all_weights = 0.0
    for i in range(count):
        worth[outcomes[i]] = math.nan
    for i in range(count):
        if math.isnan(worth[outcomes[i]]):
            after = copied(rules, s, room)
            calls.apply_chance(rules, after, outcomes[i])
            estimate_returns(heuristic, after, estimates)
            worth[outcomes[i]] = estimates[seat]
        weight = weights[i] if rules.weigh_outcomes else 1.0
        total, all_weights = total + weight * worth[outcomes[i]], all_weights + weight
    drawn = draw(rules, s, dice)
    return drawn, worth[drawn] - total / all_weights


@entry
def choose(
    script: int,
    rules: Rules,
    heuristic: Heuristic,
    positions: Array,
    streams: Array,
    actions: Array,
) -> None:
    legal = scratch(np.int16, MAX_MOVES)
    for row in range(len(positions)):
        s = at(positions, row)
        count = legal_actions(rules, s, legal)
        actions[row] = scripted_action(script, heuristic, s, legal, count, streams[row])


@entry
def rate(rules: Rules, heuristic: Heuristic, positions: Array, by_action: Array) -> None:
    """Write the heuristic's rating of each legal action, as [row, action]."""
    legal, ratings = scratch(np.int16, MAX_MOVES), scratch(np.float64, MAX_MOVES)
    for row in range(len(positions)):
        s = at(positions, row)
        count = legal_actions(rules, s, legal)
        calls.rate_actions(heuristic, s, legal, count, ratings)
        for i in range(count):
            by_action[row, legal[i]] = ratings[i]


@entry
def estimate(heuristic: Heuristic, positions: Array, estimates: Array) -> None:
    for row in range(len(positions)):
        estimate_returns(heuristic, at(positions, row), estimates[row])
