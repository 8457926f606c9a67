"""Snowman in words: the names of its moves, the position, and what each move does."""

from pyramid_envs.kit import CHANCE, NOBODY, ActionGroup, Options
from pyramid_envs.kit.drawing.picture import Choice
from pyramid_envs.kit.drawing.scene import Move
from pyramid_envs.kit.sets import has

from . import rules
from .rules import FACES, PARTS, Position

PART_NAMES = ("bottom", "belly", "head")
ACTION_NAMES = [f"move {part}" for part in PART_NAMES]
CHANCE_NAMES = [f"roll {face + 1}" for face in range(FACES)]
PART_MARKS = "Oo^"
SQUARES_IN_A_ROW = 12
LANE_NAMES = ("f1", "f2", "f3", "finish")


def groups(options: Options) -> list[ActionGroup]:
    meaning = "Move the bottom, the belly or the head, with whatever it carries."
    return [ActionGroup(PARTS, "move belly", meaning)]


# The position as text.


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
    return f"  {ACTION_NAMES[unit]}: {results}"


# Moves as a person makes them, and as they are told.


def unit_name(seat: int, part: int) -> str:
    return f"p{seat}'s {PART_NAMES[part]}"


def place_name(s: Position, seat: int, progress: int) -> str:
    if rules.on_circuit(s, progress):
        return f"square {rules.square_of(s, seat, progress)}"
    return f"p{seat}'s {LANE_NAMES[progress - s.circuit_length - 1]}"


def choice(s: Position, unit: int) -> Choice:
    reached = place_name(s, s.turn, rules.destination(s, s.turn, unit, s.roll))
    return Choice(f"Move the {_parts(s, unit)} to {reached}", (unit_name(s.turn, unit), reached))


def narrate(move: Move[Position], after: Position) -> str:
    s, seat = move.before, move.seat
    if move.by_chance:
        passes = ", and cannot move" if after.player == CHANCE else ""
        return f"p{seat} rolls {move.number + 1}{passes}."
    reached, shade = rules.landing(s, seat, move.number, s.roll)
    deed = f"p{seat} moves the {_parts(s, move.number)} to {place_name(s, seat, reached)}"
    if shade == reached:
        return f"{deed}."
    top = PART_NAMES[rules.top_of(s, seat, move.number)]
    return f"{deed}, where the sun sends the {top} back to {place_name(s, seat, shade)}."


def _parts(s: Position, unit: int) -> str:
    parts = PART_NAMES[unit : rules.top_of(s, s.turn, unit) + 1]
    return "whole snowman" if parts == PART_NAMES else " and ".join(parts)
