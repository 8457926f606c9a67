"""The all-seat batch: one call steps, restarts and observes a range of games."""

from typing import Any, NamedTuple

import numpy as np

from pyramid_envs.engine.loops.calls import (
    Observer,
    PlainRules,
    Rules,
    at,
    copied,
    observe_on_zeros,
    rules_in,
)
from pyramid_envs.engine.loops.play import Stops, decide, play_on
from pyramid_envs.engine.streams import below
from pyramid_envs.jit.decorators import entry, rule
from pyramid_envs.kit.machine import AHEAD, claim, clear, copy_of, prefetch, scratch
from pyramid_envs.kit.position import NOBODY, OVER, Array
from pyramid_envs.kit.seats import is_in
from pyramid_envs.kit.sets import has
from pyramid_envs.kit.vectors import fill, places_equal

# The processor cannot predict where a list of legal actions ends, so each is padded with copies of
# its first, and read in whole blocks.
BLOCK = 8
TWO_BLOCKS = 2 * BLOCK
AT_A_TIME = 64  # rows that a thread claims
SPINS = 40_000  # reads of a counter that another thread raises, a fraction of a millisecond in all
DONE, UNUSUAL = range(2)  # the counts of rows in `progress`


# Numba takes a plain tuple from Python much sooner than a named one, so the loops name these.
class Game(NamedTuple):
    rules: PlainRules
    observer: Observer
    starts: Array  # the positions at which games begin
    skipped: int  # the set of seats whose forced moves are made for them


class Envs(NamedTuple):
    """What lasts from one step to the next. Each has a row for each env."""

    positions: Array
    dice: Array
    legal: Array  # a padded list of actions
    counts: Array  # of those
    paid: Array  # the set of seats that have had their return
    endings: Array  # the position at which a game was truncated


class Results(NamedTuple):
    """The arrays of a `BatchStep`."""

    observations: Array
    masks: Array
    players: Array
    rewards: Array
    done: Array
    terminated: Array
    truncated: Array


@rule
def listed(action: int, legal: Array, count: int) -> bool:
    for block in range(0, count, TWO_BLOCKS):
        if places_equal(legal, block, TWO_BLOCKS, action):
            return action == np.int16(action)  # only those bits were compared
    return False


@entry
def first_illegal(legal: Array, counts: Array, actions: Array) -> int:
    for row in range(len(actions)):
        if not listed(actions[row], legal[row], counts[row]):
            return row
    return -1


@entry
def random_actions(legal: Array, counts: Array, streams: Array, actions: Array) -> None:
    stream = copy_of(streams[0])  # on the stack, it can stay in a register
    for row in range(len(actions)):
        actions[row] = legal[row, below(stream, counts[row])]
    streams[0].state = stream.state


@rule
def spin_until(counter: Array, least: int) -> bool:
    """Watch a counter for a little while, which is quicker than being woken."""
    for _ in range(SPINS):
        if claim(counter, 0) >= least:
            return True
    return False


@entry
def step(game: Any, actions: Array, envs: Any, results: Any) -> int:
    """Gives the number of rows that were truncated, or have not reached a decision."""
    named, unusual = (Game(*game), actions, Envs(*envs), Results(*results)), 0
    rows = len(Envs(*envs).positions)
    for first in range(0, rows, AT_A_TIME):
        unusual += step_rows(first, min(first + AT_A_TIME, rows), *named)
    return unusual


@entry
def step_in_thread(
    thread: int, shared: Any, game: Any, actions: Array, envs: Any, results: Any
) -> bool:
    """Step this thread's range of rows, and then steal what is left of the others'.

    A range is its next row and its end. Keeping to the same rows keeps them in one core's cache.
    Thread 0 counts the step as begun, and gives whether all rows are done. The others spin until
    the next step has begun, by when thread 0 has let go of the GIL.
    """
    ranges, progress, steps_begun, next_step = shared
    named = Game(*game), actions, Envs(*envs), Results(*results)
    if thread == 0:
        claim(steps_begun, 1)
    for turn in range(len(ranges)):
        rows = ranges[(thread + turn) % len(ranges)]
        while True:
            first = claim(rows, AT_A_TIME)
            end = min(first + AT_A_TIME, rows[1])
            if first >= end:
                break
            claim(progress[UNUSUAL:], step_rows(first, end, *named))
            claim(progress[DONE:], end - first)
    if thread:
        return spin_until(steps_begun, next_step)
    return spin_until(progress[DONE:], len(Envs(*envs).positions))


@rule
def step_rows(first: int, end: int, game: Game, actions: Array, envs: Envs, out: Results) -> int:
    rules, unusual = rules_in(game.rules), 0
    clear(out.masks[first:end])
    for row in range(first, end):
        prefetch(envs.positions, row + AHEAD, 1)
        prefetch(envs.legal, row + AHEAD, 1)
        unusual += play_row(row, rules, game, actions, envs, out)
        prefetch(out.observations, row + AHEAD, 1)
        observe_row(row, game.observer, envs, out)
    return unusual


@rule
def play_row(row: int, rules: Rules, game: Game, actions: Array, envs: Envs, out: Results) -> bool:
    """Make the row's action, if there are actions, and play on: in a new game, if this one ends.

    Gives whether the game was truncated, or the row has reached no decision.
    """
    s, legal, paid = at(envs.positions, row), envs.legal[row], envs.paid[row]
    stops, no_log = Stops(game.skipped, NOBODY, True), scratch(np.int32, 0)
    if len(actions):
        decide(rules, s, actions[row])
    count = play_on(rules, s, envs.dice[row], stops, legal, no_log)
    cut_short = len(actions) > 0 and s.truncated
    if len(actions) and (s.out != paid or s.player == OVER):
        for seat in range(s.num_players):
            if not has(paid, seat) and (s.player == OVER or not is_in(s, seat)):
                out.rewards[row, seat] = 0 if s.truncated and is_in(s, seat) else s.returns[seat]
                out.done[row, seat] = True
        envs.paid[row] = s.out
        out.terminated[row] = s.player == OVER and not s.truncated
        if s.truncated:
            out.truncated[row] = True
            copied(rules, s, envs.endings[row])
    if not count:
        copied(rules, at(game.starts, row % len(game.starts)), envs.positions[row])
        envs.paid[row] = s.out
        count = play_on(rules, s, envs.dice[row], stops, legal, no_log)
    envs.counts[row] = count
    fill(legal, count, TWO_BLOCKS, legal[0])
    return cut_short or not count


@rule
def observe_row(row: int, observer: Observer, envs: Envs, out: Results) -> None:
    s, legal = at(envs.positions, row), envs.legal[row]
    observation, mask = out.observations[row], out.masks[row]
    clear(observation)
    out.players[row] = s.player
    for first in range(0, envs.counts[row], BLOCK):
        for i in range(BLOCK):
            mask[legal[first + i]] = 1
    observe_on_zeros(observer, s, max(s.player, 0), observation)
