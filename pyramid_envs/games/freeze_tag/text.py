"""Freeze Tag as text."""

from pyramid_envs.kit import has

from .board import WIDTH
from .moves import SIZE_LETTERS
from .rules import NONE, PIECES_TO_WIN, Position, owner, size_of

FAR_ROWS = ("rank 5", "file e", "rank 1", "file a")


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
