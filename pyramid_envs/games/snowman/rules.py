"""The rules of Snowman. An action is the part to move, which carries those on top of it.

Each seat counts its parts' *progress* along its own road. With a circuit of L squares:

    0        1, 2, ... L                    L+1, L+2, L+3          L+4
    start    the circuit, from its entry    its finishing squares  the finish

Only the circuit is shared. No part is ever ahead of a lower one, and none ever loses progress.
"""

from typing import TypeAlias

import numpy as np

from pyramid_envs.kit import (
    CHANCE,
    NOBODY,
    OVER,
    Array,
    Header,
    Options,
    next_seat_in,
    rule,
    stored,
    win,
)
from pyramid_envs.kit.offers import offer_all
from pyramid_envs.kit.sets import only

from .options import LONGEST_CIRCUIT

PARTS = 3
BOTTOM, BELLY, HEAD = range(PARTS)
START = 0
FINISHING_SQUARES = 3
NOWHERE = -1  # where an illegal move leads
FACES = 3
MOST_MOVES = 3

Layout: TypeAlias = tuple[int, int, int]  # the progress of a seat's bottom, belly and head


class Position(Header):
    progress: Array = stored(np.int8, 4, PARTS)  # by seat and part
    occupant: Array = stored(np.int8, LONGEST_CIRCUIT)  # the seat on each square, or NOBODY
    sunny: Array = stored(np.int8, LONGEST_CIRCUIT)  # 1 on each square with a sun
    suns: Array = stored(np.int8, LONGEST_CIRCUIT // 2)  # the same squares, listed
    sun_count: int = stored(np.int8)
    entry: Array = stored(np.int8, 4)  # each seat's first square
    circuit_length: int = stored(np.int8)
    piggyback: bool = stored(np.bool_)
    assemble_first: bool = stored(np.bool_)
    roll: int = stored(np.int8)  # the roll to be played, or 0
    movable: int = stored(np.int8)  # the set of parts that may play it


def set_up(s: Position, options: Options) -> None:
    s.player = CHANCE
    length, seats = options["circuit_length"], options["num_players"]
    spacing = length // 2 if seats == 2 else length // 4
    s.entry[:seats] = [-seat * spacing % length for seat in range(seats)]
    s.circuit_length = length
    s.occupant[:] = NOBODY
    s.sunny[options["suns"]] = 1
    s.sun_count = len(options["suns"])
    s.suns[: s.sun_count] = options["suns"]
    s.piggyback = options["variant"] == "piggyback"
    s.assemble_first = options["assemble_first"]
    s.ranked = options["play_on"]


@rule
def finish(s: Position) -> int:
    return s.circuit_length + FINISHING_SQUARES + 1


@rule
def on_circuit(s: Position, progress: int) -> bool:
    return (START < progress) & (progress <= s.circuit_length)


@rule
def square_of(s: Position, seat: int, progress: int) -> int:
    """The number of the square, for progress that is on the circuit."""
    square = s.entry[seat] + progress - 1
    return square - s.circuit_length if square >= s.circuit_length else square


@rule
def has_sun(s: Position, seat: int, progress: int) -> bool:
    return on_circuit(s, progress) and s.sunny[square_of(s, seat, progress)] == 1


@rule
def has_opponent(s: Position, seat: int, progress: int) -> bool:
    if not on_circuit(s, progress):
        return False
    occupant = s.occupant[square_of(s, seat, progress)]
    return (occupant != NOBODY) & (occupant != seat)


@rule
def is_carried(s: Position, seat: int, part: int) -> bool:
    """Whether the part sits on the one below it. Parts that have not started are separate."""
    return part > BOTTOM and START < s.progress[seat, part] == s.progress[seat, part - 1]


@rule
def top_of(s: Position, seat: int, unit: int) -> int:
    """The top part of a unit. A unit is named by its lowest part."""
    top = unit
    while top < HEAD and is_carried(s, seat, top + 1):
        top += 1
    return top


@rule
def may_follow(s: Position, progress_ahead: int) -> bool:
    """Whether a part may leave its start, when the part before it has come this far."""
    return progress_ahead > (START if s.piggyback else s.circuit_length)


@rule
def furthest(s: Position, seat: int, unit: int) -> int:
    """No unit passes the part ahead or the finish, which may be open only to a whole snowman."""
    if unit > BOTTOM:
        return s.progress[seat, unit - 1]
    return finish(s) - 1 if s.assemble_first and top_of(s, seat, unit) < HEAD else finish(s)


@rule
def destination(s: Position, seat: int, unit: int, roll: int) -> int:
    """Count out the roll, if there is room, then go on past opponents.

    A part that is being carried has no room to move, so it needs no rule of its own.
    """
    limit = furthest(s, seat, unit)
    reached = s.progress[seat, unit] + roll
    if reached > limit or not may_follow(s, limit):
        return NOWHERE
    while has_opponent(s, seat, reached):
        reached += 1
    return reached


@rule
def shade_behind(s: Position, seat: int, sun: int, origin: int) -> int:
    """The nearest empty square without a sun, no further back than where the move began."""
    for progress in range(sun - 1, max(origin - 1, START), -1):
        if not has_sun(s, seat, progress) and not has_opponent(s, seat, progress):
            return progress
    return NOWHERE


@rule
def landing(s: Position, seat: int, unit: int, roll: int) -> tuple[int, int]:
    """Where a move takes a unit, and where its top part ends: NOWHERE if the move is illegal."""
    reached = destination(s, seat, unit, roll)
    if has_sun(s, seat, reached):
        return reached, shade_behind(s, seat, reached, s.progress[seat, unit])
    return reached, reached


@rule
def movable_units(s: Position, seat: int, roll: int) -> int:
    """The units that can play a roll. Those that stand on a sun must go first."""
    able = melting = 0
    for unit in range(PARTS):
        if landing(s, seat, unit, roll)[1] != NOWHERE:
            able |= only(unit)
            if has_sun(s, seat, s.progress[seat, unit]):
                melting |= only(unit)
    return melting or able


@rule
def progress_after(s: Position, seat: int, unit: int, roll: int) -> Layout:
    """Where a legal move leaves the bottom, the belly and the head."""
    reached, top_reached = landing(s, seat, unit, roll)
    top = top_of(s, seat, unit)

    def after(part: int) -> int:
        if part == top:
            return top_reached
        return reached if unit <= part < top else s.progress[seat, part]

    return after(BOTTOM), after(BELLY), after(HEAD)


@rule
def occupy(s: Position, seat: int, occupant: int) -> None:
    for part in range(PARTS):
        if on_circuit(s, s.progress[seat, part]):
            s.occupant[square_of(s, seat, s.progress[seat, part])] = occupant


@rule
def place(s: Position, seat: int, layout: Layout) -> None:
    """Pick up a seat's parts, and put them down in this layout."""
    occupy(s, seat, NOBODY)
    s.progress[seat, BOTTOM], s.progress[seat, BELLY], s.progress[seat, HEAD] = layout
    occupy(s, seat, seat)


@rule
def apply_chance(s: Position, face: int) -> None:
    s.roll = face + 1
    s.movable = movable_units(s, s.turn, s.roll)
    if s.movable:
        s.player = s.turn
    else:
        end_turn(s)


@rule
def legal_actions(s: Position, legal: Array) -> int:
    return offer_all(legal, 0, 0, s.movable)


@rule
def apply_action(s: Position, unit: int) -> None:
    place(s, s.turn, progress_after(s, s.turn, unit, s.roll))
    if s.progress[s.turn, HEAD] == finish(s):
        win(s, s.turn)
    end_turn(s)


@rule
def end_turn(s: Position) -> None:
    s.roll = s.movable = 0
    if s.player != OVER:
        s.turn = next_seat_in(s, s.turn)
        s.player = CHANCE
