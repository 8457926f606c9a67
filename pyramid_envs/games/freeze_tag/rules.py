"""The rules of Freeze Tag. A piece is the number 3 * seat + size."""

import numpy as np

from pyramid_envs.kit import CHANCE, Array, Header, Options, rule, seat_after, stored, win
from pyramid_envs.kit.offers import offer_from
from pyramid_envs.kit.sets import only, pop, set_of

from .board import ACTION, CELLS, LIFTED, OFF, REACH, REAL, ROUTE, SIDES, WHOLE_BOARD

SMALL, MEDIUM, LARGE = range(3)
NONE = -1
PIECES_TO_WIN = 3
MOST_MOVES = 32  # two pieces each of two sizes, eight ways

FACES = [(SMALL,), (MEDIUM,), (LARGE,), (SMALL, MEDIUM), (SMALL, LARGE), (MEDIUM, LARGE)]
DIE = np.array([set_of(face) for face in FACES])
OWNER, SIZE = np.divmod(np.arange(12, dtype=np.int8), 3)  # by piece: quicker than dividing


class Position(Header):
    uncovered: Array = stored(np.int32, 12)  # for each piece, the set of cells where it is on top
    stacks: int = stored(np.int32)  # the set of cells that hold two pieces
    top: Array = stored(np.int8, CELLS)  # a piece, or NONE
    frozen: Array = stored(np.int8, CELLS)  # the piece under it, or NONE
    side: Array = stored(np.int8, 4)
    escaped: Array = stored(np.int8, 4)  # each seat's pieces off the board
    to_move: int = stored(np.int8)  # the set of sizes rolled and not yet moved
    lifted: int = stored(np.int8)  # the piece to be dropped, or NONE


def set_up(s: Position, options: Options) -> None:
    s.player = CHANCE
    s.top[:] = s.frozen[:] = s.lifted = NONE
    for seat, side in enumerate(SIDES[options["num_players"]]):
        s.side[seat] = side
        for size, cell in enumerate(REAL[side, 1:4].tolist()):
            put_down(s, piece_of(seat, size), cell)
            put_down(s, piece_of(seat, size), cell)


@rule
def piece_of(seat: int, size: int) -> int:
    return 3 * seat + size


@rule
def owner(piece: int) -> int:
    return OWNER[piece]


@rule
def size_of(piece: int) -> int:
    return SIZE[piece]


@rule
def apply_chance(s: Position, face: int) -> None:
    s.to_move = DIE[face]
    continue_turn(s)


@rule
def landing_cells(s: Position, seat: int, size: int) -> int:
    """Anywhere but on a stack of two, or on a smaller piece of the same colour."""
    barred = s.stacks
    if size > SMALL:
        barred |= s.uncovered[piece_of(seat, SMALL)]
    if size > MEDIUM:
        barred |= s.uncovered[piece_of(seat, MEDIUM)]
    return WHOLE_BOARD & ~barred


@rule
def destinations(s: Position, size: int, cell: int) -> int:
    """Where the mover's piece on `cell` may go: one step, or off the board from its far row."""
    return REACH[s.side[s.turn], cell] & (landing_cells(s, s.turn, size) | only(OFF))


@rule
def offer_routes(s: Position, legal: Array, count: int, source: int, targets: int) -> int:
    return offer_from(legal, count, ACTION[s.side[s.turn], source], targets)


@rule
def legal_actions(s: Position, legal: Array) -> int:
    if s.lifted != NONE:
        cells = landing_cells(s, owner(s.lifted), size_of(s.lifted))
        return offer_routes(s, legal, 0, LIFTED, cells)
    count, sizes = 0, s.to_move
    while sizes:
        size, sizes = pop(sizes)
        cells = s.uncovered[piece_of(s.turn, size)]
        while cells:
            cell, cells = pop(cells)
            count = offer_routes(s, legal, count, cell, destinations(s, size, cell))
    return count


@rule
def can_move(s: Position) -> bool:
    sizes = s.to_move
    while sizes:
        size, sizes = pop(sizes)
        cells = s.uncovered[piece_of(s.turn, size)]
        while cells:
            cell, cells = pop(cells)
            if destinations(s, size, cell):
                return True
    return False


@rule
def pick_up(s: Position, cell: int) -> int:
    """Take the top piece from a cell, which frees the one under it."""
    piece, freed = s.top[cell], s.frozen[cell]
    s.uncovered[piece] &= ~only(cell)
    s.top[cell], s.frozen[cell] = freed, NONE
    if freed != NONE:
        s.uncovered[freed] |= only(cell)
        s.stacks &= ~only(cell)
    return piece


@rule
def put_down(s: Position, piece: int, cell: int) -> None:
    """A piece lifts a smaller one that it lands on, and freezes any other."""
    below = s.top[cell]
    if below != NONE and size_of(below) < size_of(piece):
        s.lifted = pick_up(s, cell)
    elif below != NONE:
        s.frozen[cell] = below
        s.uncovered[below] &= ~only(cell)
        s.stacks |= only(cell)
    s.top[cell] = piece
    s.uncovered[piece] |= only(cell)


@rule
def apply_action(s: Position, action: int) -> None:
    source, target = ROUTE[s.side[s.turn], action, 0], ROUTE[s.side[s.turn], action, 1]
    if source == LIFTED:
        piece, s.lifted = s.lifted, NONE
    else:
        piece = pick_up(s, source)
        s.to_move &= ~only(size_of(piece))
    if target == OFF:
        s.escaped[s.turn] += 1
    else:
        put_down(s, piece, target)
    if s.escaped[s.turn] == PIECES_TO_WIN:
        s.to_move = 0
        win(s, s.turn)
    else:
        continue_turn(s)


@rule
def continue_turn(s: Position) -> None:
    """The turn lasts while there is a piece to drop, or a rolled size that can move."""
    if s.lifted != NONE or can_move(s):
        s.player = s.turn
    else:
        s.to_move = 0
        s.turn = seat_after(s, s.turn, 1)
        s.player = CHANCE
