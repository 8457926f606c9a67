"""The board's geometry, and the numbering of actions on it.

             north
      5  20 21 22 23 24
      4  15 16 17 18 19
west  3  10 11 12 13 14  east
      2   5  6  7  8  9
      1   0  1  2  3  4
          a  b  c  d  e
             south

Actions are numbered on the board as the mover sees it, sitting south.
"""

import numpy as np

from pyramid_envs.kit.sets import set_of

WIDTH = 5
CELLS = WIDTH * WIDTH
OFF = CELLS  # where a piece goes from its far row
LIFTED = CELLS + 1  # where a dropped piece comes from
WHOLE_BOARD = set_of(range(CELLS))

SOUTH, WEST, NORTH, EAST = range(4)
SIDES = {2: (SOUTH, NORTH), 3: (SOUTH, WEST, NORTH), 4: (SOUTH, WEST, NORTH, EAST)}

# REAL[side, cell as seen from that side] is the cell on the table, and SEEN is the way back.
REAL = np.array(
    [np.rot90(np.arange(CELLS).reshape(WIDTH, WIDTH), -side).ravel() for side in range(4)]
)
SEEN = np.argsort(REAL, axis=1)

# Every action as (from, to): the steps, the ways off, the drops.
STEPS = [
    (a, b)
    for a in range(CELLS)
    for b in range(CELLS)
    if max(abs(a // WIDTH - b // WIDTH), abs(a % WIDTH - b % WIDTH)) == 1
]
EXITS = [(cell, OFF) for cell in range(CELLS - WIDTH, CELLS)]
DROPS = [(LIFTED, cell) for cell in range(CELLS)]

# ROUTE[side, action] is (from, to) on the table, and ACTION[side, from, to] is the way back.
ROUTE = np.array([np.append(real, [OFF, LIFTED])[STEPS + EXITS + DROPS] for real in REAL], np.int8)
ACTION = np.zeros((4, LIFTED + 1, OFF + 1), np.int16)
for _side, _routes in enumerate(ROUTE):
    ACTION[_side, _routes[:, 0], _routes[:, 1]] = np.arange(len(_routes))

# REACH[side, cell] is the set of places one step away, OFF included.
REACH = np.array(
    [
        [set_of(routes[routes[:, 0] == cell, 1]) for cell in range(CELLS)]
        for routes in ROUTE.astype(int)
    ]
)


def cell_name(cell: int) -> str:
    return "off" if cell == OFF else f"{'abcde'[cell % WIDTH]}{cell // WIDTH + 1}"
