"""Many games at once, with the scripted bots playing their seats inside the loop."""

from typing import Any

import numpy as np

from pyramid_envs.engine.loops.calls import Heuristic, Rules, at
from pyramid_envs.engine.loops.play import ENDED, PAUSED, Stops, decide, note, play_on
from pyramid_envs.engine.loops.scripted import FROM_PYTHON, RANDOM, draw_with_luck, scripted_action
from pyramid_envs.jit.decorators import entry, rule
from pyramid_envs.kit.definition import MAX_MOVES
from pyramid_envs.kit.machine import scratch
from pyramid_envs.kit.position import Array
from pyramid_envs.kit.sets import wide

# A game waits for a bot (its index, from 0), or for one of these.
CALLER, FINISHED, LOG_FULL = -1, -2, -3


@entry
def decide_rows(rules: Rules, positions: Array, rows: Array, actions: Array, logs: Array) -> None:
    for i in range(len(rows)):
        decide(rules, at(positions, rows[i]), actions[i])
        note(logs[rows[i]], actions[i])


@entry
def advance(
    rules: Rules, heuristic: Heuristic, games: Any, rows: Array, luck: Array | None, waiting: Array
) -> None:
    """Play each row until it needs Python, and say in `waiting` what for."""
    for i in range(len(rows)):
        waiting[i] = advance_row(rules, heuristic, games, rows[i], luck)


@rule
def advance_row(
    rules: Rules, heuristic: Heuristic, games: Any, row: int, luck: Array | None
) -> int:
    """`scripts` starts with the caller's. With None for `luck`, its code is not compiled."""
    positions, dice, streams, seating, scripts, followed, skip_forced, logs = games
    s, log, legal = at(positions, row), logs[row], scratch(np.int16, MAX_MOVES)
    skipped = 0
    for seat in range(s.num_players):  # `random` draws a number even for a forced move
        skipped |= (skip_forced and scripts[seating[row, seat] - CALLER] != RANDOM) << seat
    stops = Stops(skipped, wide(followed[row]), luck is None)
    while True:
        count = play_on(rules, s, dice[row], stops, legal, log)
        if count == ENDED:
            return FINISHED
        if count != PAUSED:
            script = scripts[seating[row, s.player] - CALLER]
            if script == FROM_PYTHON:
                return seating[row, s.player]
            action = scripted_action(script, heuristic, s, legal, count, streams[row])
            decide(rules, s, action)
            note(log, action)
        elif len(log) and log[0] + 1 == len(log):
            return LOG_FULL
        elif luck is not None:
            outcome, gain = draw_with_luck(rules, heuristic, s, dice[row], followed[row])
            luck[row] += gain
            note(log, outcome)
