"""The all-seat batch: one call steps, restarts and observes a range of games."""

from typing import Any

import numpy as np

from pyramid_envs.engine.loops.calls import Observer, Rules, at, copied, observe
from pyramid_envs.engine.loops.play import Pace, decide, fill_mask, play_on
from pyramid_envs.engine.streams import below
from pyramid_envs.kit.machine import BLOCK, claim, lowest, matches, scratch
from pyramid_envs.kit.position import NOBODY, OVER, Array
from pyramid_envs.kit.seats import is_in
from pyramid_envs.kit.sets import has
from pyramid_envs.support.compiling import entry, rule

AT_A_TIME = 64  # rows that a thread claims


@rule
def listed(action: int, legal: Array, count: int) -> bool:
    """Compares whole blocks, since the processor cannot predict where a list ends."""
    for block in range(0, count, BLOCK):
        places = matches(legal[block:], action)
        if places:
            return block + lowest(places) < count
    return False


@entry
def first_illegal(legal: Array, counts: Array, actions: Array) -> int:
    for row in range(len(actions)):
        if not listed(actions[row], legal[row], counts[row]):
            return row
    return -1


@entry
def random_actions(legal: Array, counts: Array, streams: Array, actions: Array) -> None:
    for row in range(len(actions)):
        actions[row] = legal[row, below(streams[0], counts[row])]


@entry
def step(mine: int, shares: Array, game: Any, actions: Array, kept: Any, out: Any) -> bool:
    """Step this thread's share of the rows, and then help with what is left of the others'.

    A share is its next row and its end. Keeping to the same rows keeps them in one core's cache.
    Gives whether each of those rows has reached a decision.
    """
    deciding = True
    for turn in range(len(shares)):
        share = shares[(mine + turn) % len(shares)]
        while True:
            first = claim(share, AT_A_TIME)
            if first >= share[1]:
                break
            for row in range(first, min(first + AT_A_TIME, share[1])):
                deciding &= step_row(row, game, actions, kept, out)
    return deciding


@rule
def step_row(
    row: int, game: tuple[Rules, Observer, Array, int], actions: Array, kept: Any, out: Any
) -> bool:
    """Make the row's action, if there are actions, and play on: in a new game, if this one ends."""
    rules, observer, starts, skipped = game
    positions, dice, legal, counts, paid, endings = kept
    seen, masks, players, rewards, done, terminated, truncated = out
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
    observe(observer, s, max(s.player, 0), seen[row])
    fill_mask(masks[row], legal[row], count)
    return count > 0
