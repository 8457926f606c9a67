"""Many games at once, with the scripted bots playing their seats inside the loop."""

import numpy as np

from pyramid_envs.core.bits import wide
from pyramid_envs.core.compiling import entry, for_game, rule, this_game
from pyramid_envs.core.machine import overwrite, scratch
from pyramid_envs.core.position import CHANCE, NOBODY, OVER, Array, is_in
from pyramid_envs.core.seating import CALLER, FINISHED, HEURISTIC, LOG_FULL, RANDOM
from pyramid_envs.core.streams import below

game = this_game(__name__)
rules = game.rules
play = for_game(game, "pyramid_envs.core.loops.play")
scripted = for_game(game, "pyramid_envs.core.loops.scripted")
MOST_MOVES = rules.MOST_MOVES


@rule
def note(logs: Array, logged: Array, row: int, move: int) -> None:
    if logs.shape[1]:
        logs[row, logged[row]] = move
        logged[row] += 1


@entry
def restart(positions: Array, rows: Array, start: Array) -> None:
    for row in rows:
        overwrite(positions[row], start[0])


@entry
def check(positions: Array, rows: Array, actions: Array, legal: Array) -> None:
    for i, row in enumerate(rows):
        legal[i] = play.is_legal(positions[row], actions[i])


@entry
def decide(positions: Array, rows: Array, actions: Array, logs: Array, logged: Array) -> None:
    for i, row in enumerate(rows):
        play.decide(positions[row], actions[i])
        note(logs, logged, row, actions[i])


@entry
def advance(
    positions: Array,
    rows: Array,
    dice: Array,
    whims: Array,
    seating: Array,
    scripts: Array,
    followed: Array,
    skip_forced: bool,
    logs: Array,
    logged: Array,
    luck: Array,
    waiting: Array,
) -> None:
    """Play each row until it needs Python, and say in `waiting` what for."""
    legal = scratch(np.int16, MOST_MOVES)
    for i, row in enumerate(rows):
        s = positions[row]
        waiting[i] = FINISHED
        while s.player != OVER and (followed[row] == NOBODY or is_in(s, followed[row])):
            if logs.shape[1] and logged[row] == logs.shape[1]:
                waiting[i] = LOG_FULL
                break
            if s.player == CHANCE:
                if len(luck):
                    outcome, windfall = scripted.draw_with_luck(s, dice[row], followed[row])
                    luck[row] += windfall
                else:
                    outcome = play.draw(s, dice[row])
                note(logs, logged, row, outcome)
                continue
            player = seating[row, s.player]
            count = rules.legal_actions(s, legal)
            if player != CALLER and scripts[player] == RANDOM:
                action = legal[below(whims[row], count)]
            elif player != CALLER and scripts[player] == HEURISTIC:
                action = scripted.heuristic_action(s, legal, count, whims[row])
            elif skip_forced and count == 1:
                action = legal[0]
            else:
                waiting[i] = player
                break
            play.decide(s, action)
            note(logs, logged, row, wide(action))
