"""Freeze Tag in words: the names of its moves, the position, and what each move does."""

from pyramid_envs.kit import CHANCE, ActionGroup, Options
from pyramid_envs.kit.drawing.picture import Choice
from pyramid_envs.kit.drawing.scene import Move
from pyramid_envs.kit.sets import has

from .board import DROPS, EXITS, LIFTED, OFF, ROUTE, STEPS, WIDTH, cell_name
from .rules import FACES, NONE, PIECES_TO_WIN, Position, owner, size_of

SIZE_LETTERS = "sml"
CHANCE_NAMES = ["roll " + "".join(SIZE_LETTERS[size] for size in face) for face in FACES]
FAR_ROWS = ("rank 5", "file e", "rank 1", "file a")
SIZE_NAMES = ("small", "medium", "large")


def groups(options: Options) -> list[ActionGroup]:
    return [
        ActionGroup(
            len(STEPS), "b1-b2", "A step, ordered by the cell left, then the cell reached."
        ),
        ActionGroup(len(EXITS), "c5-off", "Leave from the far row, left to right."),
        ActionGroup(len(DROPS), "drop c3", "Put the lifted piece on a cell."),
    ]


def action_name(s: Position, seat: int, action: int) -> str:
    source, target = ROUTE[s.side[seat], action].tolist()
    if source == LIFTED:
        return f"drop {cell_name(target)}"
    return f"{cell_name(source)}-{cell_name(target)}"


# The position as text.


def describe(s: Position) -> str:
    lines = []
    for rank in reversed(range(WIDTH)):
        cells = "".join(f"{_cell(s, rank * WIDTH + file):^7}" for file in range(WIDTH))
        lines.append(f"{rank + 1} {cells}".rstrip())
    lines.append("  " + "".join(f"{file:^7}" for file in "abcde").rstrip())
    lines.append("(M0/L1 is p0's medium on top of p1's large)")
    for seat in range(s.num_players):
        goal = FAR_ROWS[s.side[seat]]
        lines.append(f"p{seat}: {s.escaped[seat]} of {PIECES_TO_WIN} off, leaves from {goal}")
    if s.to_move:
        sizes = " ".join(SIZE_LETTERS[size].upper() for size in range(3) if has(s.to_move, size))
        lines.append(f"Rolled and not yet moved: {sizes}")
    if s.lifted != NONE:
        lines.append(f"To drop: {_piece(s.lifted)}")
    return "\n".join(lines)


def _piece(piece: int) -> str:
    return f"{SIZE_LETTERS[size_of(piece)].upper()}{owner(piece)}"


def _cell(s: Position, cell: int) -> str:
    return "/".join(_piece(p) for p in (s.top[cell], s.frozen[cell]) if p != NONE) or "."


# Moves as a person makes them, and as they are told.


def exit_name(seat: int) -> str:
    return f"p{seat}'s way off"


def piece_name(piece: int) -> str:
    return f"p{owner(piece)}'s {SIZE_NAMES[size_of(piece)]} pyramid"


def choice(s: Position, action: int) -> Choice:
    source, target = ROUTE[s.side[s.turn], action].tolist()
    words = _deed(s, source, target, "Move", "Drop")
    if source == LIFTED:
        return Choice(words, (cell_name(target),))
    end = exit_name(s.turn) if target == OFF else cell_name(target)
    return Choice(words, (cell_name(source), end))


def narrate(move: Move[Position], after: Position) -> str:
    s = move.before
    if move.by_chance:
        sizes = " and ".join(SIZE_NAMES[size] for size in FACES[move.number])
        return f"p{move.seat} rolls {sizes}{', and cannot move' if after.player == CHANCE else ''}."
    source, target = ROUTE[s.side[s.turn], move.number].tolist()
    deed = f"p{move.seat} {_deed(s, source, target, 'moves', 'drops')}"
    if after.lifted != NONE:
        return f"{deed}, and lifts {piece_name(after.lifted)}."
    if target != OFF and after.frozen[target] != NONE:
        return f"{deed}, and freezes {piece_name(after.frozen[target])}."
    return f"{deed}."


def _deed(s: Position, source: int, target: int, move: str, drop: str) -> str:
    if source == LIFTED:
        return f"{drop} {piece_name(s.lifted)} on {cell_name(target)}"
    where = "off the board" if target == OFF else f"to {cell_name(target)}"
    return f"{move} the {SIZE_NAMES[size_of(s.top[source])]} pyramid on {cell_name(source)} {where}"
