"""Playing one game: the steps that every other loop is made of, and their Python entries.

Nothing here checks its arguments unless it says so.
"""

import numpy as np

from pyramid_envs.core.bits import wide
from pyramid_envs.core.compiling import entry, large_rule, rule, this_game
from pyramid_envs.core.machine import copy_of, overwrite, scratch
from pyramid_envs.core.position import CHANCE, OVER, Array, Position, truncate
from pyramid_envs.core.streams import Stream, below

game = this_game(__name__)
rules, observation = game.rules, game.observation
MOST_MOVES = rules.MOST_MOVES


@large_rule
def decide(s: Position, action: int) -> None:
    rules.apply_action(s, wide(action))
    s.decisions += 1
    if s.decisions >= s.max_decisions and s.player != OVER:
        truncate(s)


@large_rule
def draw(s: Position, dice: Stream) -> int:
    """Make a chance move, and give its number."""
    outcomes = scratch(np.int16, MOST_MOVES)
    outcome = wide(outcomes[below(dice, rules.chance_outcomes(s, outcomes))])
    rules.apply_chance(s, outcome)
    return int(outcome)


@large_rule
def is_legal(s: Position, action: int) -> bool:
    legal, found = scratch(np.int16, MOST_MOVES), False
    if s.player >= 0:
        for i in range(rules.legal_actions(s, legal)):
            found |= legal[i] == action
    return found


@rule
def view(s: Position, seat: int, seen: Array, mask: Array) -> None:
    """Fill a seat's observation and mask, which come zeroed."""
    observation.observe(s, wide(seat), seen)
    if seat == s.player:
        legal = scratch(np.int16, MOST_MOVES)
        for i in range(rules.legal_actions(s, legal)):
            mask[legal[i]] = 1


@entry
def list_moves(position: Array, moves: Array) -> int:
    s = position[0]
    if s.player == OVER:
        return 0
    return rules.chance_outcomes(s, moves) if s.player == CHANCE else rules.legal_actions(s, moves)


@entry
def make_move(position: Array, move: int) -> None:
    s = position[0]
    if s.player == CHANCE:
        rules.apply_chance(s, move)
    else:
        decide(s, move)


@entry
def view_one(position: Array, seat: int, seen: Array, mask: Array) -> None:
    view(position[0], seat, seen, mask)


@entry
def view_many(positions: Array, rows: Array, seats: Array, seen: Array, masks: Array) -> None:
    for i in range(len(rows)):
        view(positions[rows[i]], seats[i], seen[i], masks[i])


@entry
def play_on(
    position: Array, action: int, dice: Array, skip_forced: bool, log: Array
) -> tuple[int, int, int]:
    """Make `action`, unless it is negative, and play on to the next decision or a full `log`.

    Gives the moves logged (-1 if the action is illegal), who moves next, and the seats out.
    """
    s = position[0]
    if action >= 0 and not is_legal(s, action):
        return -1, s.player, s.out
    legal = scratch(np.int16, MOST_MOVES)
    logged = 0
    while s.player != OVER and logged < len(log):
        if s.player == CHANCE:
            log[logged] = draw(s, dice[0])
        else:
            if action < 0:
                if not skip_forced or rules.legal_actions(s, legal) > 1:
                    break
                action = legal[0]
            decide(s, action)
            log[logged] = action
            action = -1
        logged += 1
    return logged, s.player, s.out


@entry
def random_playouts(start: Array, dice: Array, returns: Array) -> tuple[int, int]:
    """Play a game for each row of `returns`, and give the total moves and decisions."""
    legal = scratch(np.int16, MOST_MOVES)
    s = copy_of(start[0])
    stream = copy_of(dice[0])
    moves = decisions = 0
    for row in returns:
        overwrite(s, start[0])
        while s.player != OVER:
            if s.player == CHANCE:
                draw(s, stream)
            else:
                decide(s, legal[below(stream, rules.legal_actions(s, legal))])
            moves += 1
        decisions += s.decisions
        for seat in range(s.num_players):
            row[seat] = s.returns[seat]
    overwrite(dice[0], stream)
    return moves, decisions
