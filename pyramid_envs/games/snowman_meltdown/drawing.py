"""Snowman Meltdown as a picture."""

import math
from collections.abc import Iterator
from functools import cache, partial

from pyramid_envs.kit import is_in
from pyramid_envs.kit.drawing import layout
from pyramid_envs.kit.drawing.palette import (
    AMBER,
    GLOW,
    GOLD,
    INK,
    PAPER,
    PYRAMIDS,
    SAND,
    SEATS,
    mix,
)
from pyramid_envs.kit.drawing.picture import Card, Picture
from pyramid_envs.kit.drawing.pieces import Sprite, highlighted, seat_marker, seat_pyramid, stack
from pyramid_envs.kit.drawing.scene import Move, Scene
from pyramid_envs.kit.drawing.shapes import (
    Box,
    arrow,
    circle,
    line,
    moved,
    path,
    polar,
    rect,
    spot,
    text,
)
from pyramid_envs.kit.drawing.tray import tray

from . import position
from .board import (
    CELLS,
    COMPASS,
    HEADINGS,
    SUITS,
    TILES,
    WIDTH,
    cell_name,
)
from .position import (
    CLOCK_LIMIT,
    NONE,
    Position,
    height_of,
    snowman_at,
)
from .text import snowman_name, snowmen_on

BOXES = layout.cells(layout.BOARD.trim(10, 10, 30, 30), WIDTH, 6)
CELL_NAMES = [cell_name(cell) for cell in range(CELLS)]
SUIT_COLOURS = tuple(PYRAMIDS[letter] for letter in "rkgb")  # as in a piecepack

_RAYS = "".join(
    line([polar((0, 0), reach, ray * math.pi / 4) for reach in (8, 10.5)], SUIT_COLOURS[0], 2)
    for ray in range(8)
)
EMBLEMS = (
    circle((0, 0), 5.5, SUIT_COLOURS[0]) + _RAYS,
    path("M3,-10A10.2,10.2 0 1 0 9.5,5A8.4,8.4 0 0 1 3,-10z", SUIT_COLOURS[1]),
    path("M-9,8l-2,-14l6,5l5,-9l5,9l6,-5l-2,14z", SUIT_COLOURS[2]),
    path("M0,-11l9,3v8q0,7 -9,11q-9,-4 -9,-11v-8z", SUIT_COLOURS[3]),
)


def draw(scene: Scene[Position]) -> Picture:
    s = scene.position
    cards = [Card(_note(s, seat), partial(_card, s, seat)) for seat in range(s.num_players)]
    laying = s.phase == position.SET_UP
    return Picture(_prompt(s), lambda _: _board(scene), cards, setting_up=laying)


def _board(scene: Scene[Position]) -> Iterator[str]:
    s = scene.position
    yield layout.board()
    yield from layout.coordinates(BOXES, WIDTH, 15)
    touched = _cells_touched(scene.decision) if scene.decision else []
    for cell, box in enumerate(BOXES):
        if s.tile[cell] == NONE:
            yield rect(box, INK, opacity=0.15)
            continue
        yield rect(box, GLOW if cell in touched else PAPER)
        if cell in touched[:-1]:
            yield rect(box.inset(2), "none", stroke=AMBER, stroke_width=2, stroke_dasharray="6 6")
        yield from _force_fields(s, cell, box)
        yield spot(cell_name(cell), box.inset(2))
        yield _tile_face(int(s.tile[cell]), box)
        yield tray(box.trim(36, 7, 12, 7), _snowmen_on(s, cell))


def _prompt(s: Position) -> str:
    if s.phase == position.SET_UP:
        return "The tiles are laid at random"
    if s.phase == position.STRIKING:
        return f"Attack or hold up a snowman on {cell_name(s.landing)}"
    if s.phase == position.ANSWERING:
        return f"Held up by p{s.turn} on {cell_name(s.landing)}: pay or refuse"
    if s.phase == position.SHIELDING:
        return "Buy a force field, or end the turn"
    if s.clock[s.turn] == CLOCK_LIMIT:
        return "The clock has run out: melt a snowman"
    return "Move or melt a snowman (the edges wrap)"


def _cells_touched(move: Move[Position]) -> list[int]:
    """Where the last decision took effect, after the cell that it left, if any."""
    named = [CELL_NAMES.index(word) for word in move.name.split() if word in CELL_NAMES]
    return named or [move.before.landing]


@cache
def _tile_face(tile: int, box: Box) -> str:
    """Suit and value on the left, and on the right the axis along which snowmen travel."""
    suit, value = TILES[tile]
    east, north = COMPASS[HEADINGS[suit]]
    colour, y = SUIT_COLOURS[suit], box.y + 21
    hub, angle = (box.right - 23, y), math.atan2(north, east)
    axis = "".join(arrow(hub, polar(hub, reach, angle), colour, 2.6) for reach in (14, -14))
    return (
        moved(EMBLEMS[suit], (box.x + 21, y)) + text((box.x + 44, y), str(value), 24, colour) + axis
    )


def _force_fields(s: Position, cell: int, box: Box) -> Iterator[str]:
    """A ring for each, and its owner's marker at the top."""
    owners = [seat for seat in range(s.num_players) if s.field[seat] == cell]
    for ring, seat in enumerate(owners):
        edge, colour = box.inset(1 + 2 * ring), SEATS[seat]
        yield rect(edge, colour, 14, fill_opacity=0.25 / len(owners), stroke=colour, stroke_width=7)
        yield rect(edge, "none", 14, stroke=PAPER, stroke_width=2.5, stroke_dasharray="1 7")
    markers = [seat_marker(seat) for seat in owners]
    yield tray(Box(box.x + 56, box.y + 6, 44, 30), markers, 0.8)


@cache
def _snowman(seat: int, height: int) -> Sprite:
    """It melts from the bottom."""
    return stack([seat_pyramid(size, seat) for size in range(height, 0, -1)])


def _snowmen_on(s: Position, cell: int) -> list[Sprite]:
    here = [(seat, man) for seat in range(s.num_players) for man in snowmen_on(s, seat, cell)]
    sprites = [
        _snowman(seat, height_of(man)).as_spot(snowman_name(seat, man)) for seat, man in here
    ]
    if s.victim != NONE and cell == s.landing:
        held_up = here.index((s.victim, snowman_at(cell, s.victim_height)))
        sprites[held_up] = highlighted(sprites[held_up])
    return sprites


def _note(s: Position, seat: int) -> str:
    field = "" if s.field[seat] == NONE else f", field on {cell_name(s.field[seat])}"
    return f"{SUITS[s.suit[seat]]}{field}"


def _card(s: Position, seat: int, room: Box) -> Iterator[str]:
    if not is_in(s, seat) and seat != s.winner:
        return
    purse, dial = room.trim(top=4, bottom=26).grid(2, 1)
    coins = [_coin(int(s.suit[seat]))] * int(s.coins[seat])
    yield tray(purse.trim(left=6), coins, 1.15 if s.num_players > 2 else 1.5)
    yield layout.caption((purse.centre[0], room.bottom - 13), f"coins: {s.coins[seat]}")
    yield moved(_clock(int(s.clock[seat])), dial.centre)
    yield layout.caption(
        (dial.centre[0], room.bottom - 13), f"clock: {s.clock[seat]} of {CLOCK_LIMIT}"
    )


@cache
def _coin(suit: int) -> Sprite:
    disc = circle((0, -15), 14, mix(GOLD, PAPER, 0.35), stroke=AMBER, stroke_width=2)
    return Sprite(disc + moved(EMBLEMS[suit], (0, -15), 0.8), 30, 30)


@cache
def _clock(turns: int) -> str:
    """A dial that fills by thirds."""
    full = PYRAMIDS["r"] if turns == CLOCK_LIMIT else AMBER
    marks = [polar((0, 0), 30, math.pi / 2 - math.tau * i / CLOCK_LIMIT) for i in range(4)]
    return "".join(
        path(
            "M0,0L{:.1f},{:.1f}A30,30 0 0 1 {:.1f},{:.1f}z".format(*marks[i], *marks[i + 1]),
            full if i < turns else SAND,
            stroke=PAPER,
            stroke_width=3,
        )
        for i in range(CLOCK_LIMIT)
    )
