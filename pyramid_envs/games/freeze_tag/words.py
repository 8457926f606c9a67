"""Freeze Tag's moves as a person makes them, and as they are told."""

from pyramid_envs.kit import CHANCE
from pyramid_envs.kit.drawing.picture import Choice
from pyramid_envs.kit.drawing.scene import Move

from .board import LIFTED, OFF, ROUTE, cell_name
from .rules import FACES, NONE, Position, owner, size_of

SIZE_NAMES = ("small", "medium", "large")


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
