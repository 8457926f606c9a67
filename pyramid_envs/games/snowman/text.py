"""Snowman as text."""

from pyramid_envs.kit import NOBODY, has

from . import rules
from .moves import PART_NAMES
from .rules import Position

PART_MARKS = "Oo^"
SQUARES_IN_A_ROW = 12


def describe(s: Position) -> str:
    lines = []
    squares = range(s.circuit_length)
    for first in squares[::SQUARES_IN_A_ROW]:
        row = squares[first : first + SQUARES_IN_A_ROW]
        lines.append("".join(f"{_label(s, square):<6}" for square in row).rstrip())
        lines.append("".join(f"{_content(s, square):<6}" for square in row).rstrip())
    lines.append("(* is a sun; 1Oo^ is p1's bottom, belly and head; parts move to higher numbers)")
    lines.extend(_seat(s, seat) for seat in range(s.num_players))
    if s.roll:
        lines.append(f"Rolled {s.roll}:")
        lines.extend(_move(s, unit) for unit in range(rules.PARTS) if has(s.movable, unit))
    return "\n".join(lines)


def _label(s: Position, square: int) -> str:
    return f"{square}{'*' if s.sunny[square] else ''}"


def _content(s: Position, square: int) -> str:
    seat = s.occupant[square]
    if seat == NOBODY:
        return "."
    marks = (
        mark
        for mark, progress in zip(PART_MARKS, s.progress[seat], strict=True)
        if rules.on_circuit(s, progress) and rules.square_of(s, seat, progress) == square
    )
    return f"{seat}{''.join(marks)}"


def _place(s: Position, seat: int, progress: int) -> str:
    if rules.on_circuit(s, progress):
        return _label(s, rules.square_of(s, seat, progress))
    if progress == rules.finish(s):
        return "finish"
    return "start" if progress == rules.START else f"f{progress - s.circuit_length}"


def _seat(s: Position, seat: int) -> str:
    first, last = (rules.square_of(s, seat, progress) for progress in (1, s.circuit_length))
    parts = ", ".join(
        f"{name} {_place(s, seat, progress)}"
        for name, progress in zip(PART_NAMES, s.progress[seat], strict=True)
    )
    return f"p{seat} (start, {first} to {last}, f1 to f3, finish): {parts}"


def _move(s: Position, unit: int) -> str:
    after = rules.progress_after(s, s.turn, unit, s.roll)
    parts = range(unit, rules.top_of(s, s.turn, unit) + 1)
    results = ", ".join(f"{PART_NAMES[p]} to {_place(s, s.turn, after[p])}" for p in parts)
    return f"  move {PART_NAMES[unit]}: {results}"
