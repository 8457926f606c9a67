"""Playing one game: the steps that every other loop is made of. They check no arguments."""

from typing import NamedTuple

import numpy as np

from pyramid_envs.engine.loops import calls
from pyramid_envs.engine.loops.calls import (
    Observer,
    PlainRules,
    Rules,
    at,
    copied,
    legal_actions,
    observe,
    rules_in,
)
from pyramid_envs.engine.streams import Stream, below, uniform
from pyramid_envs.jit.decorators import entry, large_rule, rule
from pyramid_envs.kit.definition import MAX_MOVES, MAX_POSITION_BYTES
from pyramid_envs.kit.machine import clear, copy_of, count_at, scratch
from pyramid_envs.kit.position import CHANCE, NOBODY, OVER, Array, Header
from pyramid_envs.kit.seats import is_in, truncate
from pyramid_envs.kit.sets import has

EVERY_SEAT = -1
ENDED, PAUSED, ILLEGAL = 0, -1, -2


class Stops(NamedTuple):
    """How far `play_on` goes."""

    skipped: int  # the set of seats whose forced moves it makes
    followed: int  # a seat whose leaving ends the play, or NOBODY
    rolls: bool  # whether it makes chance moves, or pauses there


@rule
def decide(rules: Rules, s: Header, action: int) -> None:
    count_at(rules.meter, 1)
    _decide_uncounted(rules, s, action)


@rule
def _decide_uncounted(rules: Rules, s: Header, action: int) -> None:
    calls.apply_action(rules, s, action)
    s.decisions += 1
    if s.decisions >= s.max_decisions and s.player != OVER:
        truncate(s)


@rule
def draw(rules: Rules, s: Header, dice: Stream) -> int:
    """Make a chance move, and give its number."""
    outcomes = scratch(np.int16, MAX_MOVES)
    count = calls.chance_outcomes(rules, s, outcomes)
    if rules.weigh_outcomes:
        outcome = outcomes[_by_weight(rules, s, outcomes, count, uniform(dice))]
    else:
        outcome = outcomes[below(dice, count)]
    calls.apply_chance(rules, s, outcome)
    return outcome


@large_rule
def _by_weight(rules: Rules, s: Header, outcomes: Array, count: int, drawn: float) -> int:
    """The place in a list of outcomes on which a number from 0 to 1 falls."""
    weights, total, place = scratch(np.float64, MAX_MOVES), 0.0, 0
    calls.weigh_outcomes(rules, s, outcomes, count, weights)
    for i in range(count):
        weights[i] = total = total + weights[i]
    for i in range(count - 1):
        place += weights[i] <= drawn * total
    return place


@rule
def list_moves(rules: Rules, s: Header, moves: Array) -> int:
    """Legal actions, or chance outcomes with repeats."""
    if s.player == CHANCE:
        return calls.chance_outcomes(rules, s, moves)
    return 0 if s.player == OVER else legal_actions(rules, s, moves)


@rule
def distinct_moves(rules: Rules, s: Header, moves: Array, shares: Array) -> int:
    """List the moves in ascending order, each once, with its probability if drawn at random."""
    listed, count = list_moves(rules, s, moves), 0
    for i in range(1, listed):  # an insertion sort: Numba's own allocate, and most are in order
        move = moves[i]
        while i and moves[i - 1] > move:
            moves[i] = moves[i - 1]
            i -= 1
        moves[i] = move
    copies = 0
    for i in range(listed):
        copies += 1
        if i + 1 == listed or moves[i + 1] != moves[i]:
            moves[count], shares[count] = moves[i], copies / listed
            count, copies = count + 1, 0
    if rules.weigh_outcomes and s.player == CHANCE:
        _weigh_shares(rules, s, moves, count, shares)
    return count


@large_rule
def _weigh_shares(rules: Rules, s: Header, outcomes: Array, count: int, shares: Array) -> None:
    weights, total = scratch(np.float64, MAX_MOVES), 0.0
    calls.weigh_outcomes(rules, s, outcomes, count, weights)
    for i in range(count):
        shares[i] *= weights[i]
        total += shares[i]
    for i in range(count):
        shares[i] /= total


@rule
def make_move(rules: Rules, s: Header, move: int) -> None:
    if s.player == CHANCE:
        calls.apply_chance(rules, s, move)
    else:
        decide(rules, s, move)


@rule
def is_legal(rules: Rules, s: Header, action: int) -> bool:
    legal, found = scratch(np.int16, MAX_MOVES), False
    if s.player >= 0:
        for i in range(legal_actions(rules, s, legal)):
            found |= legal[i] == action
    return found


@rule
def fill_mask(mask: Array, legal: Array, count: int) -> None:
    clear(mask)
    mark_legal(mask, legal, count)


@rule
def mark_legal(mask: Array, legal: Array, count: int) -> None:
    """Goes by whole eights, marking the last again, since a list's end is hard to predict."""
    for first in range(0, count, 8):
        for i in range(8):
            mask[legal[min(first + i, count - 1)]] = 1


@rule
def note(log: Array, move: int) -> None:
    """A log is the number of its moves, and then the moves. An empty one keeps nothing."""
    if len(log):
        log[0] += 1
        log[log[0]] = move


@rule
def play_on(rules: Rules, s: Header, dice: Stream, stops: Stops, legal: Array, log: Array) -> int:
    """Play to the next decision, and list its actions. Gives their number, ENDED or PAUSED.

    It pauses before a log is full, so that there is always room for the decision.
    """
    while s.player != OVER and (stops.followed == NOBODY or is_in(s, stops.followed)):
        if (len(log) and log[0] + 1 == len(log)) or (s.player == CHANCE and not stops.rolls):
            return PAUSED
        if s.player == CHANCE:
            note(log, draw(rules, s, dice))
        else:
            count = legal_actions(rules, s, legal)
            if count > 1 or not has(stops.skipped, s.player):
                return count
            decide(rules, s, legal[0])
            note(log, legal[0])
    return ENDED


@rule
def view_seat(
    rules: Rules, observer: Observer, s: Header, seat: int, seen: Array, mask: Array
) -> None:
    legal = scratch(np.int16, MAX_MOVES)
    observe(observer, s, seat, seen)
    fill_mask(mask, legal, legal_actions(rules, s, legal) if seat == s.player else 0)


@entry
def list_one(plain: PlainRules, position: Array, moves: Array) -> int:
    return list_moves(rules_in(plain), at(position, 0), moves)


@entry
def move_one(plain: PlainRules, position: Array, move: int) -> None:
    """It counts no step, since histories and pictures are made by playing the moves again."""
    rules, s = rules_in(plain), at(position, 0)
    if s.player == CHANCE:
        calls.apply_chance(rules, s, move)
    else:
        _decide_uncounted(rules, s, move)


@entry
def view_one(
    plain: PlainRules, observer: Observer, position: Array, seat: int, seen: Array, mask: Array
) -> None:
    view_seat(rules_in(plain), observer, at(position, 0), seat, seen, mask)


@entry
def step_one(
    plain: PlainRules, position: Array, action: int, dice: Array, skipped: int, log: Array
) -> tuple[int, int, int, int]:
    """Make `action`, unless it is negative, and play on into a fresh log.

    Gives ILLEGAL or what `play_on` gave, the moves logged, who moves next, and the seats out.
    """
    rules, s, legal = rules_in(plain), at(position, 0), scratch(np.int16, MAX_MOVES)
    log[0] = 0
    if action >= 0:
        if not is_legal(rules, s, action):
            return ILLEGAL, log[0], s.player, s.out
        decide(rules, s, action)
        note(log, action)
    stop = play_on(rules, s, dice[0], Stops(skipped, NOBODY, True), legal, log)
    return stop, log[0], s.player, s.out


@entry
def random_playouts(rules: Rules, start: Array, dice: Array, returns: Array) -> tuple[int, int]:
    """Play a game for each row of `returns`, and give the total moves and decisions."""
    legal, room = scratch(np.int16, MAX_MOVES), scratch(np.uint8, MAX_POSITION_BYTES)
    stream = copy_of(dice[0])  # on the stack, it can stay in a register
    moves = decisions = 0
    for row in returns:
        s = copied(rules, at(start, 0), room)
        while s.player != OVER:
            if s.player == CHANCE:
                draw(rules, s, stream)
            else:
                decide(rules, s, legal[below(stream, legal_actions(rules, s, legal))])
            moves += 1
        decisions += s.decisions
        for seat in range(s.num_players):
            row[seat] = s.returns[seat]
    dice[0].state = stream.state
    return moves, decisions
