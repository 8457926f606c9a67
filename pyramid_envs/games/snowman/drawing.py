"""Snowman as a picture."""

import math
from collections.abc import Iterator
from functools import cache, partial

import numpy as np

from pyramid_envs.kit import NOBODY
from pyramid_envs.kit.drawing import layout
from pyramid_envs.kit.drawing.palette import (
    AMBER,
    GLOW,
    GOLD,
    ICE,
    INK,
    PYRAMIDS,
    SAND,
    SEATS,
    WHITE,
    ink_on,
    mix,
)
from pyramid_envs.kit.drawing.picture import Card, Picture
from pyramid_envs.kit.drawing.pieces import Sprite, pip_die
from pyramid_envs.kit.drawing.scene import Move, Scene
from pyramid_envs.kit.drawing.shapes import (
    Box,
    Point,
    arrowhead,
    circle,
    fine_print,
    line,
    moved,
    path,
    polar,
    polygon,
    rect,
    spot,
    text,
)
from pyramid_envs.kit.drawing.tray import tray
from pyramid_envs.kit.sets import has

from . import rules
from .rules import BELLY, HEAD, PARTS, START, Position
from .text import LANE_NAMES, PART_NAMES, place_name, unit_name

CENTRE = layout.BOARD.centre
RING = 264  # the circuit's radius
SQUARE = 31  # a square's radius, where the circuit has room for it
LANE, LANE_SQUARE = (205, 151, 97, 40), 25  # the finishing squares and the finish, from the centre
FIRST_SQUARE = 1.25 * math.pi  # p0 enters at the bottom left
ROAD = mix(ICE, SEATS[1], 0.22)
FAINT = mix(ROAD, INK, 0.4)
RADII = (17, 13.5, 10.5)  # by part


def draw(scene: Scene[Position]) -> Picture:
    s = scene.position
    finished = (s.progress == rules.finish(s)).sum(axis=1)
    cards = [
        Card(f"finished: {finished[seat]}", partial(_card, s, seat))
        for seat in range(s.num_players)
    ]
    dice = [pip_die(scene.chance.number + 1)] if scene.chance else []
    return Picture(_prompt(s), lambda _: _board(scene), cards, dice)


def _board(scene: Scene[Position]) -> Iterator[str]:
    s = scene.position
    yield layout.board(surface=ICE)
    yield _circuit(tuple(s.sunny[: s.circuit_length].tolist()))
    seats = range(s.num_players)
    for seat in seats:
        yield _own_squares(s, seat)
    if scene.decision:
        yield from _last_move(s, scene.decision)
    yield from _numbers(s)
    for progress in range(1, rules.finish(s) + 1):
        (x, y), radius = _place(s, s.turn, progress)
        yield spot(place_name(s, s.turn, progress), Box(x, y, 0, 0).inset(-radius), radius)
    for seat in seats:
        yield from _units(s, seat)


def _prompt(s: Position) -> str:
    movable = [name for part, name in enumerate(PART_NAMES) if has(s.movable, part)]
    return f"Move the {' or '.join(movable)} by {s.roll}" if movable else "The die shows 1, 2 or 3"


# The board


def _angle(square: int, length: int) -> float:
    return FIRST_SQUARE + math.tau * int(square) / length


def _square_radius(length: int) -> float:
    return min(SQUARE, math.pi * RING / length - 1)


def _place(s: Position, seat: int, progress: int) -> tuple[Point, float]:
    """The centre and radius of a square on a seat's road, past its start."""
    length = int(s.circuit_length)
    angle = _angle(rules.square_of(s, seat, min(progress, length)), length)
    if progress > length:
        return polar(CENTRE, LANE[progress - length - 1], angle), LANE_SQUARE
    return polar(CENTRE, RING, angle), _square_radius(length)


@cache
def _circuit(sunny: tuple[int, ...]) -> str:
    length, radius = len(sunny), _square_radius(len(sunny))
    parts = [circle(CENTRE, RING, "none", stroke=ROAD, stroke_width=2 * radius + 12)]
    parts.append(circle(CENTRE, 69, WHITE, stroke=ROAD, stroke_width=3))
    for square, sun in enumerate(sunny):
        centre = polar(CENTRE, RING, _angle(square, length))
        parts.append(_sun(centre, radius) if sun else circle(centre, radius, WHITE))
    for quarter in range(4):
        between_lanes = _angle(-1, length) + (quarter + 0.5) * math.pi / 2
        parts += [_way_round(between_lanes), moved(_fir(), polar(CENTRE, 140, between_lanes))]
    return "".join(parts)


def _numbers(s: Position) -> Iterator[str]:
    """Of the squares that are empty."""
    length = int(s.circuit_length)
    size = min(15, _square_radius(length))
    write = text if size == 15 else fine_print  # a long circuit has no room to enlarge them
    for square in np.flatnonzero(s.occupant[:length] == NOBODY).tolist():
        centre = polar(CENTRE, RING, _angle(square, length))
        yield write(centre, str(square), size, AMBER if s.sunny[square] else FAINT)


def _sun(centre: Point, radius: float) -> str:
    rays = [polar(centre, radius * (1.12, 0.84)[i % 2], i * math.pi / 12) for i in range(24)]
    return polygon(rays, mix(GOLD, PYRAMIDS["o"], 0.6)) + circle(centre, 0.76 * radius, GOLD)


def _way_round(angle: float) -> str:
    arc = [polar(CENTRE, 208, angle + step * 0.05) for step in range(-5, 5)]
    tip = polar(CENTRE, 208, angle + 0.26)
    return line(arc, ROAD, 5) + arrowhead(tip, angle + 0.23 + math.pi / 2, 18, ROAD)


def _fir() -> str:
    tiers = "M0,-26l12,17h-6l12,16h-7l11,15h-19v7h-6v-7h-19l11,-15h-7l12,-16h-6z"
    return path(tiers, mix(ICE, PYRAMIDS["g"], 0.3))


def _start(s: Position, seat: int) -> Box:
    """In the corner of the board beside the seat's entry."""
    x, y = _place(s, seat, 1)[0]
    left = layout.BOARD.x + 8 if x < CENTRE[0] else layout.BOARD.right - 116
    top = layout.BOARD.y + 8 if y < CENTRE[1] else layout.BOARD.bottom - 64
    return Box(left, top, 108, 56)


def _own_squares(s: Position, seat: int) -> str:
    """The start, the way in, and the lane that leaves the circuit."""
    colour = SEATS[seat]
    tint, ink = mix(WHITE, colour, 0.25), mix(colour, INK, 0.5)
    length, start = int(s.circuit_length), _start(s, seat)
    entry, radius = _place(s, seat, 1)
    angle, last = _angle(s.entry[seat], length), _angle(s.entry[seat] - 1, length)
    lane = [polar(CENTRE, RING - radius - 2, last), polar(CENTRE, LANE[-1], last)]
    parts = [
        line([start.centre, polar(entry, radius + 13, angle)], colour, 7),
        arrowhead(polar(entry, radius - 3, angle), angle + math.pi, 22, colour),
        rect(start, tint, 12, stroke=colour, stroke_width=3),
        line(lane, colour, 8),
    ]
    if START not in s.progress[seat]:
        parts.append(text(start.centre, f"p{seat} start", 15, ink))
    for step, label in enumerate(LANE_NAMES, 1):
        centre, _ = _place(s, seat, length + step)
        parts.append(circle(centre, LANE_SQUARE, tint, stroke=colour, stroke_width=2.5))
        if length + step not in s.progress[seat]:
            parts.append(fine_print((centre[0], centre[1] - 10), f"p{seat}", 11, ink))
            write = fine_print if label == "finish" else text
            parts.append(write((centre[0], centre[1] + 5), label, 14, ink))
    return "".join(parts)


def _last_move(s: Position, move: Move[Position]) -> Iterator[str]:
    """A dashed ring where the unit stood, and a glow where its parts are now."""
    before, after = move.before.progress[move.seat], s.progress[move.seat]
    if (origin := int(before[move.number])) != START:
        centre, radius = _place(s, move.seat, origin)
        yield circle(
            centre, radius - 1, "none", stroke=AMBER, stroke_width=3, stroke_dasharray="4 7"
        )
    for progress in sorted(set(after[after != before].tolist())):
        centre, radius = _place(s, move.seat, progress)
        yield circle(centre, radius * 0.9, GLOW, stroke=AMBER, stroke_width=3, fill_opacity=0.7)


# The snowmen


@cache
def _unit(seat: int, lowest: int, highest: int) -> Sprite:
    """The belly has arms, and the head a face and a hat. The lowest part shows the seat."""
    colour, svg, height = SEATS[seat], "", 0.0
    for part in range(lowest, highest + 1):
        radius = RADII[part]
        y = -height - radius + (5 if svg else 0)
        ball = circle((0, 0), radius, colour, stroke=mix(colour, INK, 0.7), stroke_width=1.3)
        label = str(seat) if part == lowest else ""
        if part == HEAD:
            ball += _face_and_hat(colour, label)
        else:
            ball = (_arms() if part == BELLY else "") + ball
            ball += (text if label else fine_print)(
                (0, 0), label or ":", radius + 2, ink_on(colour)
            )
        svg, height = svg + moved(ball, (0, y)), radius - y
    return Sprite(
        svg, 42 if lowest == BELLY else 2 * RADII[lowest], height + 10 * (highest == HEAD)
    )


def _arms() -> str:
    twigs = "M-12,-2l-9,-7m4,3l0,-6M12,-2l9,-7m-4,3l0,-6"
    return path(twigs, stroke=SEATS[5], stroke_width=2)


def _face_and_hat(colour: str, label: str) -> str:
    eyes = "".join(circle((x, -1), 1.5, ink_on(colour)) for x in (-4, 3))
    carrot = polygon([(-1, 1.5), (13, 4), (-1, 6)], "#ffb03b", stroke=INK, stroke_width=0.7)
    hat = path("M-12,-5v-3h4v-13h16v13h4v3z", INK)
    return eyes + carrot + hat + (text((0, -13), label, 13, WHITE) if label else "")


def _units(s: Position, seat: int) -> Iterator[str]:
    progress = s.progress[seat].tolist()
    waiting = [
        _unit(seat, part, part).as_spot(unit_name(seat, part))
        for part in range(PARTS)
        if progress[part] == START
    ]
    yield tray(_start(s, seat).inset(3), waiting, 0.94)
    for part in range(PARTS):
        if progress[part] != START and not rules.is_carried(s, seat, part):
            unit = _unit(seat, part, rules.top_of(s, seat, part)).as_spot(unit_name(seat, part))
            centre, radius = _place(s, seat, progress[part])
            yield unit.around(centre, min(radius / 24, 2.1 * radius / unit.height))


def _card(s: Position, seat: int, room: Box) -> Iterator[str]:
    """How far each part has come, the head on top."""
    finish, progress = int(rules.finish(s)), s.progress[seat].tolist()
    for part, row in enumerate(reversed(room.inset(2).grid(1, PARTS))):
        y, unit = row.centre[1], _unit(seat, part, part)
        bar = Box(row.x + 130, y - 6, row.width - 226, 12)
        yield unit.around((row.x + 22, y), min(1.1, row.height / 38))
        yield text((row.x + 48, y), PART_NAMES[part], 15, INK, "start")
        yield rect(bar, SAND, 6)
        if progress[part]:
            yield rect(bar._replace(width=bar.width * progress[part] / finish), SEATS[seat], 6)
        yield layout.caption((row.right - 4, y), f"{finish - progress[part]} to go", "end")
