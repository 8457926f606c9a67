"""The all-seat batch: one call steps, restarts and observes a range of games."""

from typing import Any, TypeAlias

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
from pyramid_envs.engine.loops.play import Pace, decide, play_on
from pyramid_envs.engine.streams import below
from pyramid_envs.kit.machine import AHEAD, claim, clear, copy_of, prefetch, scratch
from pyramid_envs.kit.position import NOBODY, OVER, Array
from pyramid_envs.kit.seats import is_in
from pyramid_envs.kit.sets import has
from pyramid_envs.kit.vectors import fill, places_equal
from pyramid_envs.support.compiling import entry, rule

# The processor cannot predict where a list of legal actions ends, so each is padded with copies of
# its first, and read in whole blocks.
BLOCK = 8
TWO_BLOCKS = 2 * BLOCK
AT_A_TIME = 64  # rows that a thread claims
PATIENCE = 40_000  # glances at what another thread does, a fraction of a millisecond in all
DONE, UNUSUAL = range(2)  # the counts of rows in `progress`

Game: TypeAlias = tuple[PlainRules, Observer, Array, int]  # with the starts, and the seats skipped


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
def await_count(counter: Array, least: int) -> bool:
    """Watch a counter for a little while, which is quicker than being woken."""
    for _ in range(PATIENCE):
        if claim(counter, 0) >= least:
            return True
    return False


@entry
def step(game: Game, actions: Array, kept: Any, out: Any) -> int:
    """Gives the number of rows that were truncated, or have not reached a decision."""
    unusual, rows = 0, len(kept[0])
    for first in range(0, rows, AT_A_TIME):
        unusual += step_rows(first, min(first + AT_A_TIME, rows), game, actions, kept, out)
    return unusual


@entry
def step_together(mine: int, crew: Any, game: Game, actions: Array, kept: Any, out: Any) -> bool:
    """Step this thread's share of the rows, and then help with what is left of the others'.

    A share is its next row and its end. Keeping to the same rows keeps them in one core's cache.
    The first thread rings `bell` as it begins, and gives whether all rows are done. The others
    stay awake for the next ring, by when it has let go of the GIL.
    """
    shares, progress, bell, next_ring = crew
    if mine == 0:
        claim(bell, 1)
    for turn in range(len(shares)):
        share = shares[(mine + turn) % len(shares)]
        while True:
            first = claim(share, AT_A_TIME)
            end = min(first + AT_A_TIME, share[1])
            if first >= end:
                break
            claim(progress[UNUSUAL:], step_rows(first, end, game, actions, kept, out))
            claim(progress[DONE:], end - first)
    return await_count(bell, next_ring) if mine else await_count(progress[DONE:], len(kept[0]))


@rule
def step_rows(first: int, end: int, game: Game, actions: Array, kept: Any, out: Any) -> int:
    plain, observer, starts, skipped = game
    rules, unusual = rules_in(plain), 0
    clear(out[1][first:end])
    for row in range(first, end):
        prefetch(kept[0], row + AHEAD, 1)
        prefetch(kept[2], row + AHEAD, 1)
        unusual += play_row(row, rules, starts, skipped, actions, kept, out)
        prefetch(out[0], row + AHEAD, 1)
        show_row(row, observer, kept, out)
    return unusual


@rule
def play_row(
    row: int, rules: Rules, starts: Array, skipped: int, actions: Array, kept: Any, out: Any
) -> bool:
    """Make the row's action, if there are actions, and play on: in a new game, if this one ends.

    Gives whether the game was truncated, or the row has reached no decision.
    """
    positions, dice, legal, counts, paid, endings = kept
    rewards, done, terminated, truncated = out[3:]
    s, pace, no_log = at(positions, row), Pace(skipped, NOBODY, True), scratch(np.int32, 0)
    if len(actions):
        decide(rules, s, actions[row])
    count = play_on(rules, s, dice[row], pace, legal[row], no_log)
    cut_short = len(actions) > 0 and s.truncated
    if len(actions) and (s.out != paid[row] or s.player == OVER):
        for seat in range(s.num_players):
            if not has(paid[row], seat) and (s.player == OVER or not is_in(s, seat)):
                rewards[row, seat] = 0 if s.truncated and is_in(s, seat) else s.returns[seat]
                done[row, seat] = True
        paid[row] = s.out
        terminated[row] = s.player == OVER and not s.truncated
        if s.truncated:
            truncated[row] = True
            copied(rules, s, endings[row])
    if not count:
        copied(rules, at(starts, row % len(starts)), positions[row])
        paid[row] = s.out
        count = play_on(rules, s, dice[row], pace, legal[row], no_log)
    counts[row] = count
    fill(legal[row], count, TWO_BLOCKS, legal[row, 0])
    return cut_short or not count


@rule
def show_row(row: int, observer: Observer, kept: Any, out: Any) -> None:
    s, legal, count = at(kept[0], row), kept[2][row], kept[3][row]
    view, mask, players = out[0][row], out[1][row], out[2]
    clear(view)
    players[row] = s.player
    for first in range(0, count, BLOCK):
        for i in range(BLOCK):
            mask[legal[first + i]] = 1
    observe_on_zeros(observer, s, max(s.player, 0), view)
