"""Freeze Tag as a picture."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import partial

from pyramid_envs.kit.drawing import layout
from pyramid_envs.kit.drawing.palette import (
    AMBER,
    FADED,
    GLOW,
    ICE,
    INK,
    PAPER,
    SAND,
    SEATS,
    ink_on,
    mix,
)
from pyramid_envs.kit.drawing.picture import Card, Picture
from pyramid_envs.kit.drawing.pieces import Sprite, die, highlighted, pyramid, seat_pyramid, stack
from pyramid_envs.kit.drawing.scene import Move, Scene
from pyramid_envs.kit.drawing.shapes import Box, arrow, arrowhead, bearing, polar, rect, spot, text
from pyramid_envs.kit.drawing.tray import tray
from pyramid_envs.kit.sets import has

from .board import LIFTED, OFF, ROUTE, WIDTH, cell_name
from .rules import (
    FACES,
    NONE,
    PIECES_TO_WIN,
    Position,
    owner,
    piece_of,
    size_of,
)
from .text import FAR_ROWS, SIZE_NAMES, exit_name, piece_name

COPIES = 2
GRID = layout.BOARD.trim(28, 28, 50, 50)
BOXES = layout.cells(GRID, WIDTH, 4)

# By side: the strip beyond the far row, and the direction in which pieces leave.
EXITS = (
    (Box(GRID.x, GRID.y - 22, GRID.width, 18), math.pi / 2),
    (Box(GRID.right + 4, GRID.y, 18, GRID.height), 0),
    (Box(GRID.x, GRID.bottom + 4, GRID.width, 18), -math.pi / 2),
    (Box(GRID.x - 22, GRID.y, 18, GRID.height), math.pi),
)


def draw(scene: Scene[Position]) -> Picture:
    s = scene.position
    cards = [
        Card(f"exit: {FAR_ROWS[s.side[seat]]}", partial(_card, s, seat))
        for seat in range(s.num_players)
    ]
    dice = [_die(scene.chance.number)] if scene.chance else []
    return Picture(_prompt(s), lambda _: _board(scene), cards, dice)


def _board(scene: Scene[Position]) -> Iterator[str]:
    s = scene.position
    yield layout.board()
    yield from layout.coordinates(BOXES, WIDTH, 35)
    for seat in range(s.num_players):
        yield _exit(s, seat)
    route = _route(scene.decision) if scene.decision else []
    for cell, box in enumerate(BOXES):
        yield rect(box, GLOW if cell in route else (SAND, PAPER)[cell % 2])
        yield spot(cell_name(cell), box.inset(2))
    if scene.decision and route[0] != LIFTED:
        yield _trail(s.side[scene.decision.seat], *route)
    for cell, box in enumerate(BOXES):
        if s.top[cell] != NONE:
            yield _pile(s, cell).at((box.centre[0], box.bottom - 7))


def _prompt(s: Position) -> str:
    if s.lifted != NONE:
        return f"Drop {piece_name(s.lifted)}"
    sizes = [f"a {name}" for size, name in enumerate(SIZE_NAMES) if has(s.to_move, size)]
    return f"Move {' and '.join(sizes)} pyramid" if sizes else "The die shows which sizes move"


def _die(face: int) -> Sprite:
    """The pyramids on a face, each above its letter."""
    sizes, marks = FACES[face], ""
    for place, size in enumerate(sizes):
        x = 22 * (place - (len(sizes) - 1) / 2)
        marks += pyramid(size + 1, INK, pips=0).at((x, 6), 0.37)
        marks += text((x, 14), SIZE_NAMES[size][0].upper(), 12)
    return die(marks)


def _piece(piece: int) -> Sprite:
    return seat_pyramid(int(size_of(piece)) + 1, int(owner(piece)))


def _pile(s: Position, cell: int) -> Sprite:
    return stack([_piece(piece) for piece in (s.frozen[cell], s.top[cell]) if piece != NONE])


def _exit(s: Position, seat: int) -> str:
    strip, angle = EXITS[s.side[seat]]
    ink = ink_on(SEATS[seat])
    parts = [rect(strip, SEATS[seat], 6)]
    for place in range(-2, 3):
        middle = polar(strip.centre, place * GRID.width / WIDTH, angle + math.pi / 2)
        parts.append(text(middle, str(seat), 14, ink))
        for side in (-20, 20):
            beside = polar(middle, side, angle + math.pi / 2)
            parts.append(arrowhead(polar(beside, 4, angle), angle, 9, ink))
    return "".join([*parts, spot(exit_name(seat), strip.inset(-3))])


def _route(move: Move[Position]) -> list[int]:
    return ROUTE[move.before.side[move.seat], move.number].tolist()


def _trail(side: int, source: int, target: int) -> str:
    """An arrow over the edge that the last move crossed."""
    start = BOXES[source].centre
    angle = EXITS[side][1] if target == OFF else bearing(start, BOXES[target].centre)
    edge = BOXES[source].width / 2 / max(abs(math.cos(angle)), abs(math.sin(angle)))
    tip = edge - 2 if target == OFF else edge + 10
    return arrow(polar(start, tip - 36, angle), polar(start, tip, angle), AMBER, 7)


def _card(s: Position, seat: int, room: Box) -> Iterator[str]:
    top = room.centre[1] - 48
    dropping = s.lifted != NONE and seat == s.turn
    shelf = Box(room.x + 6 if dropping else room.centre[0] - 105, top, 210, 76)
    slots = shelf.grid(PIECES_TO_WIN, 1, 6)
    for slot in slots:
        yield rect(slot, "none", stroke=mix(PAPER, FADED, 0.5), stroke_dasharray="5 5")
    for slot, piece in zip(slots, _escaped(s, seat), strict=False):
        yield rect(slot, ICE) + tray(slot, [piece])
    yield layout.caption((shelf.centre[0], top + 88), f"{s.escaped[seat]} of {PIECES_TO_WIN} off")
    if dropping:
        hand = Box(room.right - 80, top, 76, 76)
        yield tray(hand, [highlighted(_piece(s.lifted))])
        yield layout.caption((hand.centre[0], top + 88), "to drop")


def _escaped(s: Position, seat: int) -> list[Sprite]:
    """The pieces that are neither on the board nor lifted."""
    present = Counter([*s.top.tolist(), *s.frozen.tolist(), int(s.lifted)])
    own = [piece_of(seat, size) for size in range(len(SIZE_NAMES))]
    return [_piece(piece) for piece in own for _ in range(COPIES - present[piece])]
