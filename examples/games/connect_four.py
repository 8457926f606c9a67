"""Connect Four. Try `pyramid-envs --import connect_four.py play connect_four`."""

import numpy as np

import pyramid_envs as pe
from pyramid_envs.kit import Board, Feature, GameDefinition, Header, rule, stored, tie, win

ROWS, COLUMNS, EMPTY = 6, 7, -1


class Position(Header):
    board = stored(np.int8, ROWS, COLUMNS)  # a seat or EMPTY; row 0 is the top


def set_up(s, options):
    s.board[:] = EMPTY


def legal_actions(s, legal):
    count = 0
    for column in range(COLUMNS):
        if s.board[0, column] == EMPTY:
            legal[count] = column
            count += 1
    return count


@rule
def run_length(s, row, column, down, right):
    """How many of the mover's discs follow this cell, in one direction."""
    for length in range(3):
        row, column = row + down, column + right
        if not (0 <= row < ROWS and 0 <= column < COLUMNS and s.board[row, column] == s.turn):
            return length
    return 3


@rule
def joins_four(s, row, column, down, right):
    ahead = run_length(s, row, column, down, right)
    return ahead + 1 + run_length(s, row, column, -down, -right) >= 4


def apply_action(s, column):
    row = -1
    for above in range(ROWS):  # the disc falls past each empty cell
        row += s.board[above, column] == EMPTY
    s.board[row, column] = s.turn
    if s.decisions >= 6 and (  # nobody has four discs any sooner
        joins_four(s, row, column, 0, 1)
        or joins_four(s, row, column, 1, 0)
        or joins_four(s, row, column, 1, 1)
        or joins_four(s, row, column, 1, -1)
    ):
        return win(s, s.turn)
    if s.decisions + 1 == ROWS * COLUMNS:
        return tie(s)
    s.player = s.turn = 1 - s.turn


def observe(s, seat, view):
    for cell, disc in enumerate(s.board.flat):
        view[cell] = disc == seat
        view[ROWS * COLUMNS + cell] = disc == 1 - seat
    view[-1] = s.turn == seat


pe.register("connect_four", GameDefinition(
    title="Connect Four", summary="Drop discs into the columns in turn. Four in a line win.",
    position=Position, set_up=set_up, actions=[f"column {n + 1}" for n in range(COLUMNS)],
    legal_actions=legal_actions, apply_action=apply_action, observe=observe,
    boards=[Board("board", empty=EMPTY, pieces={0: 0, 1: 1}, cell_of=lambda n: np.s_[:, n])],
    features=[Feature("discs", (2, ROWS, COLUMNS), 1, "My discs, and then the other seat's."),
              Feature("mine", (1,), 1, "It is my move.")]))  # fmt: skip
