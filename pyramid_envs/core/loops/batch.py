"""The all-seat batch: one call steps, restarts and observes a range of games."""

from typing import Any

import numpy as np

from pyramid_envs.core.bits import has, wide
from pyramid_envs.core.compiling import entry, for_game, large_rule, rule, this_game
from pyramid_envs.core.machine import BLOCK, claim, lowest, matches, overwrite
from pyramid_envs.core.position import CHANCE, OVER, Array, Position, is_in
from pyramid_envs.core.seating import MAX_TRIES
from pyramid_envs.core.streams import Stream, below

game = this_game(__name__)
rules, observation = game.rules, game.observation
play = for_game(game, "pyramid_envs.core.loops.play")

AT_A_TIME = 64  # rows that a thread claims
LIST_SIZE = -(-rules.MOST_MOVES // BLOCK) * BLOCK  # whole blocks, for `matches`


@large_rule
def to_next_decision(s: Position, dice: Stream, skip_forced: bool, legal: Array) -> int:
    """Play on, and give the number of legal actions: none if the game ended first."""
    while s.player != OVER:
        if s.player == CHANCE:
            play.draw(s, dice)
        else:
            count = rules.legal_actions(s, legal)
            if count > 1 or not skip_forced:
                return count
            play.decide(s, legal[0])
    return 0


@rule
def clear(values: Array) -> None:
    for i in range(len(values)):
        values[i] = 0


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
def step(
    mine: int, shares: Array, start: Array, skip_forced: bool, actions: Array, kept: Any, out: Any
) -> bool:
    """Step this thread's share of the rows, and then help with what is left of the others'.

    A share is its next row and its end. Keeping to the same rows keeps them in one core's cache.
    """
    for turn in range(len(shares)):
        share = shares[(mine + turn) % len(shares)]
        first = claim(share, AT_A_TIME)
        while first < share[1]:
            last = min(first + AT_A_TIME, share[1])
            if not step_rows(first, last, start, skip_forced, actions, kept, out):
                return False
            first = claim(share, AT_A_TIME)
    return True


@rule
def step_rows(
    first: int, last: int, start: Array, skip_forced: bool, actions: Array, kept: Any, out: Any
) -> bool:
    """Step the rows from `first` to `last`, or only start their games if `actions` is empty.

    Gives False if some row's games kept ending before their first decision.
    """
    positions, dice, legal, counts, paid, endings = kept
    seen, masks, players, rewards, done, terminated, truncated = out
    for row in range(first, last):
        s, moves, count = positions[row], legal[row], 0
        if len(actions):
            play.decide(s, actions[row])
            count = to_next_decision(s, dice[row], skip_forced, moves)
            if s.out != paid[row] or s.player == OVER:
                for seat in range(s.num_players):
                    if not has(paid[row], seat) and (s.player == OVER or not is_in(s, seat)):
                        rewards[row, seat] = s.returns[seat]
                        done[row, seat] = True
                paid[row] = s.out
                terminated[row] = s.player == OVER and not s.truncated
                if s.truncated:
                    truncated[row] = True
                    overwrite(endings[row], s)

        tries = 0
        while count == 0:
            if tries == MAX_TRIES:
                return False
            tries += 1
            overwrite(s, start[0])
            paid[row] = 0
            count = to_next_decision(s, dice[row], skip_forced, moves)

        counts[row], players[row] = count, s.player
        clear(seen[row])
        observation.observe(s, wide(s.player), seen[row])
        mask = masks[row]
        clear(mask)
        for i in range(count):
            mask[np.uint16(moves[i])] = 1
    return True
