"""Snowman's moves as a person makes them, and as they are told."""

from pyramid_envs.kit import CHANCE
from pyramid_envs.kit.drawing.picture import Choice
from pyramid_envs.kit.drawing.scene import Move

from . import rules
from .moves import PART_NAMES
from .rules import Position

LANE_NAMES = ("f1", "f2", "f3", "finish")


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
