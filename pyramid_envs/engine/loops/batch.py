"""The all-seat batch: one call steps, restarts and observes a range of games."""

from typing import Any

import numpy as np

from pyramid_envs.engine.loops.calls import (
    Observer,
    PlainRules,
    at,
    copied,
    observe_on_zeros,
    rules_in,
)
from pyramid_envs.engine.loops.play import Pace, decide, mark_legal, play_on
from pyramid_envs.engine.streams import below
from pyramid_envs.kit.machine import claim, clear, copy_of, lowest, scratch
from pyramid_envs.kit.position import NOBODY, OVER, Array
from pyramid_envs.kit.seats import is_in
from pyramid_envs.kit.sets import has
from pyramid_envs.kit.vectors import places_equal
from pyramid_envs.support.compiling import entry, rule

BLOCK = 16  # legal actions that are compared at once
AT_A_TIME = 64  # rows that a thread claims
PATIENCE = 40_000  # glances at what another thread does, a fraction of a millisecond in all
DONE, UNDECIDED = range(2)  # the counts of rows in `progress`


@rule
def listed(action: int, legal: Array, count: int) -> bool:
    """Compares whole blocks, since the processor cannot predict where a list ends."""
    for block in range(0, count, BLOCK):
        places = places_equal(legal, block, BLOCK, action)
        if places:
            return block + lowest(places) < count and legal[block + lowest(places)] == action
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
        actions[row] = legal[row, np.uint64(below(stream, counts[row]))]
    streams[0].state = stream.state


@rule
def await_count(counter: Array, least: int) -> bool:
    """Watch a counter for a little while, which is quicker than being woken."""
    for _ in range(PATIENCE):
        if claim(counter, 0) >= least:
            return True
    return False


@entry
def step(mine: int, crew: Any, game: Any, actions: Array, kept: Any, out: Any) -> bool:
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
            for row in range(first, end):
                if not step_row(row, game, actions, kept, out):
                    claim(progress[UNDECIDED:], 1)
            claim(progress[DONE:], end - first)
    return await_count(bell, next_ring) if mine else await_count(progress[DONE:], shares[-1, 1])


@rule
def step_row(
    row: int, game: tuple[PlainRules, Observer, Array, int], actions: Array, kept: Any, out: Any
) -> bool:
    """Make the row's action, if there are actions, and play on: in a new game, if this one ends.

    Gives whether the row has reached a decision.
    """
    plain, observer, starts, skipped = game
    rules = rules_in(plain)
    positions, dice, legal, counts, paid, endings = kept
    seen, masks, players, rewards, done, terminated, truncated = out
    clear(seen[row])  # first, so that this memory is fetched while the move is made
    clear(masks[row])
    s, pace, no_log = at(positions, row), Pace(skipped, NOBODY, True), scratch(np.int32, 0)
    if len(actions):
        decide(rules, s, actions[row])
    count = play_on(rules, s, dice[row], pace, legal[row], no_log)
    if len(actions) and (s.out != paid[row] or s.player == OVER):
        for seat in range(s.num_players):
            if not has(paid[row], seat) and (s.player == OVER or not is_in(s, seat)):
                rewards[row, seat] = s.returns[seat]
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
    counts[row], players[row] = count, s.player
    observe_on_zeros(observer, s, max(s.player, 0), seen[row])
    mark_legal(masks[row], legal[row], count)
    return count > 0
