"""What a value network is told about each seat of Freeze Tag, on the board as that seat sees it."""

import numpy as np

from pyramid_envs.kit import CHANCE, Array, rule, steps_to
from pyramid_envs.kit.inputs import Blocks, Inputs, tick
from pyramid_envs.kit.machine import count_of, scratch
from pyramid_envs.kit.sets import has, pop, set_of, when
from pyramid_envs.kit.vectors import places_equal

from .board import CELLS, REACH, SEEN, WHOLE_BOARD, WIDTH
from .heuristic import STEPS_LEFT, cells_of, standing
from .rules import LARGE, MEDIUM, NONE, SMALL, Position, owner, piece_of, size_of

ALONE, ON_OWN, ON_RIVAL, UNDER_OWN, UNDER_RIVAL = range(STATES := 5)
RIVALS_TURN, BEFORE_ROLL, ROLLED, NOT_ROLLED = range(TEMPOS := 4)  # for a size of mine
SIZE_SETS = 8
LIFTED_WAY = 2 * WIDTH + 1  # a way is 0 when off, the steps left, or WIDTH more when frozen

BLOCKS = Blocks()
TURN = BLOCKS(4, SIZE_SETS, 4)  # seats before mine, sizes to move, my pieces off
SIDE = BLOCKS(4)
LIFTED = BLOCKS(2, 2, 3)  # whether I drop it, whether it is mine, its size
PIECE = BLOCKS(3, STATES, CELLS)
RIVAL = BLOCKS(3, CELLS)  # on top
READY = BLOCKS(TEMPOS, 3, WIDTH, 3)  # size, steps left, my pieces off
WAYS = BLOCKS(3, LIFTED_WAY + 1, LIFTED_WAY + 1)  # of both pieces of a size
DANGER = BLOCKS(TEMPOS, 3, WIDTH, SIZE_SETS)  # size, steps left, the rival sizes beside it
FREEDOM = BLOCKS(3, WIDTH, 4, 4)  # size, steps left; cells ahead: open, safe from lifting
GUARD = BLOCKS(3, WIDTH, 2, 3)  # size, steps left, is on a stack, rivals with the way still past it
PREY = BLOCKS(TEMPOS, 3, 3, WIDTH)  # my size, the size and steps left of a rival beside it
PINNED = BLOCKS(3, WIDTH, 3, WIDTH, 2)  # size and steps: mine, the rival's on top; its twin is free
PINNING = BLOCKS(TEMPOS, 3, WIDTH, WIDTH, 2)  # size, steps; the rival's steps; my twin is free

BESIDE = REACH[0] & WHOLE_BOARD
AHEAD = np.array(  # [side, cell]: the cells beside it that are nearer to the way off
    [
        [near & set_of(np.flatnonzero(left < left[cell])) for cell, near in enumerate(BESIDE)]
        for left in STEPS_LEFT
    ]
)


def _in_front(seen: Array, at: int) -> int:
    rows_on, sideways = seen // WIDTH - at // WIDTH, abs(seen % WIDTH - at % WIDTH)
    return set_of(np.flatnonzero(np.isin(rows_on, (2, 3)) & (sideways < 2)))


# [side, cell]: the cells two or three rows on, within a step sideways
IN_FRONT = np.array([[_in_front(seen, at) for at in seen] for seen in SEEN])


@rule
def tempo_of(s: Position, seat: int, size: int) -> int:
    if s.turn != seat:
        return RIVALS_TURN
    return BEFORE_ROLL if s.player == CHANCE else ROLLED if has(s.to_move, size) else NOT_ROLLED


@rule
def twin_is_free(s: Position, cell: int) -> bool:
    """If not, a roll of its size forces the top piece here to move."""
    return count_of(s.uncovered[s.top[cell]]) > 1


@rule
def cells_over(s: Position, piece: int) -> int:
    """Where it is frozen. Two overlapping runs of 16 cells cover the board."""
    rest = CELLS - 16
    return places_equal(s.frozen, 0, 16, piece) | places_equal(s.frozen, rest, 16, piece) << rest


@rule
def describe_rivals(s: Position, x: Inputs, seat: int, rivals: int, beside: Array) -> None:
    """And find, for each size, the cells beside rivals of that size."""
    beside[SMALL] = beside[MEDIUM] = beside[LARGE] = 0
    while rivals:
        cell, rivals = pop(rivals)
        size = size_of(s.top[cell])
        tick(x, RIVAL, (size, SEEN[s.side[seat], cell]))
        beside[size] |= BESIDE[cell]


@rule
def describe_free(
    s: Position, x: Inputs, seat: int, size: int, cell: int, rivals: int, beside: Array
) -> None:
    """A piece on top. `rivals` is the set of cells where other seats are on top."""
    side, tempo = s.side[seat], tempo_of(s, seat, size)
    row, stacked = STEPS_LEFT[side, cell] - 1, has(s.stacks, cell)
    state = ALONE if not stacked else ON_OWN if owner(s.frozen[cell]) == seat else ON_RIVAL
    tick(x, PIECE, (size, state, SEEN[side, cell]))
    if s.turn == seat:
        tick(x, READY, (tempo, size, row, s.escaped[seat]))
    ahead = AHEAD[side, cell] & ~s.stacks
    lifting = when(size < MEDIUM, beside[MEDIUM]) | when(size < LARGE, beside[LARGE])
    tick(x, FREEDOM, (size, row, count_of(ahead), count_of(ahead & ~lifting)))
    if state == ON_RIVAL:
        steps = STEPS_LEFT[s.side[owner(s.frozen[cell])], cell]
        tick(x, PINNING, (tempo, size, row, steps - 1, twin_is_free(s, cell)))
    tick(x, GUARD, (size, row, stacked, count_of(IN_FRONT[side, cell] & rivals)))
    near = BESIDE[cell] & rivals & ~s.stacks
    while near:
        other, near = pop(near)
        steps = STEPS_LEFT[s.side[owner(s.top[other])], other]
        tick(x, PREY, (tempo, size, size_of(s.top[other]), steps - 1))
    sizes = 0
    for other in range(3):
        sizes |= has(beside[other] & ~s.stacks, cell) << other
    tick(x, DANGER, (tempo, size, row, sizes))


@rule
def describe_frozen(s: Position, x: Inputs, seat: int, size: int, cell: int) -> None:
    side, rival = s.side[seat], owner(s.top[cell])
    tick(x, PIECE, (size, UNDER_OWN if rival == seat else UNDER_RIVAL, SEEN[side, cell]))
    if rival != seat:
        rows = STEPS_LEFT[side, cell] - 1, STEPS_LEFT[s.side[rival], cell] - 1
        tick(x, PINNED, (size, rows[0], size_of(s.top[cell]), rows[1], twin_is_free(s, cell)))


@rule
def describe_seat(s: Position, x: Inputs, seat: int, rivals: int) -> None:
    ways, beside = scratch(np.int64, 2), scratch(np.int64, 3)
    tick(x, TURN, (steps_to(s, s.turn, seat), s.to_move, s.escaped[seat]))
    tick(x, SIDE, (s.side[seat],))
    if s.lifted != NONE:
        tick(x, LIFTED, (s.turn == seat, owner(s.lifted) == seat, size_of(s.lifted)))
    describe_rivals(s, x, seat, rivals, beside)
    for size in range(3):
        piece, found = piece_of(seat, size), 0
        ways[0], ways[1] = 0, LIFTED_WAY * (s.lifted == piece)
        cells = s.uncovered[piece]
        while cells:
            cell, cells = pop(cells)
            describe_free(s, x, seat, size, cell, rivals, beside)
            ways[found] = STEPS_LEFT[s.side[seat], cell]
            found += 1
        cells = cells_over(s, piece)
        while cells:
            cell, cells = pop(cells)
            describe_frozen(s, x, seat, size, cell)
            ways[found] = STEPS_LEFT[s.side[seat], cell] + WIDTH * (owner(s.top[cell]) != seat)
            found += 1
        tick(x, WAYS, (size, min(ways[0], ways[1]), max(ways[0], ways[1])))


@rule
def encode(s: Position, inputs: Array) -> None:
    taken = 0
    for seat in range(s.num_players):
        taken |= cells_of(s, seat)
    for seat in range(s.num_players):
        inputs[seat].standing = standing(s, seat)
        describe_seat(s, inputs[seat], seat, taken & ~cells_of(s, seat))
