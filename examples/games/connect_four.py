"""Connect Four. Try `pyramid-envs --import connect_four.py play connect_four`."""

import numpy as np

import pyramid_envs as pe
from pyramid_envs.kit import Board, Feature, GameDefinition, Header, rule, stored, tie, win

ROWS, COLUMNS, EMPTY = 6, 7, -1
DIRECTIONS = ((0, 1), (1, 0), (1, 1), (1, -1))  # down and right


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
def joins_four(s, row, column):
    """Whether the mover's disc in this cell is one of four in a line."""
    for down, right in DIRECTIONS:
        length = 1
        for sign in (1, -1):
            r, c = row + sign * down, column + sign * right
            while 0 <= r < ROWS and 0 <= c < COLUMNS and s.board[r, c] == s.turn:
                length += 1
                r, c = r + sign * down, c + sign * right
        if length >= 4:
            return True
    return False


def apply_action(s, column):
    row = ROWS - 1
    while s.board[row, column] != EMPTY:
        row -= 1
    s.board[row, column] = s.turn
    if joins_four(s, row, column):
        return win(s, s.turn)
    if s.decisions + 1 == ROWS * COLUMNS:
        return tie(s)
    s.player = s.turn = 1 - s.turn


def observe(s, seat, view):
    for row in range(ROWS):
        for column in range(COLUMNS):
            cell = row * COLUMNS + column
            view[cell] = s.board[row, column] == seat
            view[ROWS * COLUMNS + cell] = s.board[row, column] == 1 - seat
    view[-1] = s.turn == seat


pe.register("connect_four", GameDefinition(
    title="Connect Four", summary="Drop discs into the columns in turn. Four in a line win.",
    position=Position, set_up=set_up, actions=[f"column {n + 1}" for n in range(COLUMNS)],
    legal_actions=legal_actions, apply_action=apply_action, observe=observe,
    boards=[Board("board", empty=EMPTY, pieces={0: 0, 1: 1}, cell_of=lambda n: np.s_[:, n])],
    features=[Feature("discs", (2, ROWS, COLUMNS), 1, "My discs, and then the other seat's."),
              Feature("mine", (1,), 1, "It is my move.")]))  # fmt: skip
