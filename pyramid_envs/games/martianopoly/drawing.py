"""Martianopoly as a picture."""

from collections.abc import Iterator
from functools import cache, partial

from pyramid_envs.kit import is_in
from pyramid_envs.kit.drawing import layout
from pyramid_envs.kit.drawing.palette import FADED, GLOW, INK, PAPER, PYRAMIDS, SAND, WHITE, mix
from pyramid_envs.kit.drawing.picture import Card, Picture
from pyramid_envs.kit.drawing.pieces import (
    Sprite,
    lettered_pyramid,
    pip_die,
    pyramid,
    seat_marker,
    stack,
)
from pyramid_envs.kit.drawing.scene import Scene
from pyramid_envs.kit.drawing.shapes import (
    Box,
    arrowhead,
    bearing,
    circle,
    fine_print,
    moved,
    polar,
    rect,
    spot,
    text,
)
from pyramid_envs.kit.drawing.tray import compartments, tray

from . import position
from .board import CORNER_NAMES, LOT_BESIDE, LOTS, NONE, SQUARES
from .pieces import (
    CENTRE,
    COLOUR_LETTERS,
    PIECES,
    RENT,
    colour_of,
    points_of,
)
from .position import Position, owner
from .text import hand_name, held_name, holder_name, lot_name

WIDTH = 8
MARS = "#b5573a"
DUST = "#f3cfae"
GRID = layout.BOARD.inset(8).grid(WIDTH, WIDTH, 3)
CORNER_LINES = {"EERFGNIKRAP": ["EERF", "GNIKRAP"], "OG OT LIAJ": ["OG OT", "LIAJ"]}
HAND = Box(0, 0, 300, 164)  # on a phone, room for a target of 24 pixels for each kind of piece
FILLS = {1: 0.72, 2: 0.86, 3: 1}  # by points, how much of its compartment a piece takes
MISSES = ("", "misses 1 turn; ", "misses 2 turns; ")


def _ring(depth: int) -> list[Box]:
    """The cells that far from the board's edge, clockwise from the top left."""
    cell, boxes = depth * (WIDTH + 1), []
    for step in (1, WIDTH, -1, -WIDTH):
        for _ in range(WIDTH - 1 - 2 * depth):
            boxes.append(GRID[cell])
            cell += step
    return boxes


TRACK, LOT_BOXES = _ring(0), _ring(1)
MIDDLE = layout.BOARD.inset(_ring(2)[0].x - layout.BOARD.x + 6)


def draw(scene: Scene[Position]) -> Picture:
    s = scene.position
    cards = [
        Card(f"{MISSES[s.misses[seat]]}points: {s.wealth[seat]}", partial(_card, s, seat))
        for seat in range(s.num_players)
    ]
    dice = [pip_die(pips) for pips in s.roll.tolist() if pips]
    laying = s.phase == position.SET_UP
    return Picture(_prompt(s), lambda _: _board(scene), cards, dice, laying, card_alone=HAND)


def _card(s: Position, seat: int, room: Box) -> Iterator[str]:
    """On a page, each kind of piece has a compartment, all of which is the target for a click."""
    if room != HAND:
        yield tray(room.inset(3), _hand(s, seat))
        return
    yield spot(hand_name(seat), room.inset(3))
    held = [piece for piece in range(PIECES) if s.hand[seat, piece]]
    for piece, box in zip(held, compartments(room.inset(2), len(held), 80), strict=True):
        sprite, copies = _piece(piece), s.hand[seat, piece]
        fit = min((box.width - 6) / sprite.width, (box.height - 8) / sprite.height)
        yield spot(held_name(seat, piece), box, 6)
        yield sprite.at((box.centre[0], box.bottom - 4), FILLS[points_of(piece)] * fit)
        if copies > 1:
            yield text(
                (box.right - 2, box.y + 12), f"\N{MULTIPLICATION SIGN}{copies}", 16, INK, "end"
            )


def _board(scene: Scene[Position]) -> Iterator[str]:
    s = scene.position
    yield layout.board(surface=MARS)
    reached = s.square[scene.last.seat] if scene.last and s.roll.any() else NONE
    for square, box in enumerate(TRACK):
        yield _square(square, square == reached)
        tokens = [seat_marker(seat) for seat in _seats_on(s, square)]
        yield tray(box.trim(31 if square in CORNER_NAMES else 18, 4, 2, 4), tokens, 1.3)
    for lot, box in enumerate(LOT_BOXES):
        yield rect(box, GLOW if _has_changed(scene, lot) else DUST, 6)
        yield spot(lot_name(lot), box.inset(1), 6)
        yield from _lot(s, lot, box)
    yield _pointers()
    yield from _middle(s)


def _prompt(s: Position) -> str:
    partner = holder_name(s.partner)
    return {
        position.SET_UP: "The nests are laid at random",
        position.ROLL: "Two four-sided dice",
        position.COLLECT: f"Collect from the nests: {s.amount} left",
        position.ROB: f"Choose whom to rob of up to {s.amount}",
        position.TAKE: f"Take from {partner}: {s.amount} left",
        position.BUILD: f"Build on lot {LOT_BESIDE[s.square[s.turn]]}",
        position.PAY: f"Pay rent to {partner}: {s.amount} left",
    }[s.phase]


def _seats_on(s: Position, square: int) -> list[int]:
    on_board = (seat for seat in range(s.num_players) if is_in(s, seat) or seat == s.winner)
    return [seat for seat in on_board if s.square[seat] == square]


@cache
def _square(square: int, just_reached: bool) -> str:
    box, name = TRACK[square], CORNER_NAMES.get(square)
    svg = rect(box, GLOW if just_reached else SAND if name else PAPER, 6)
    if name is None:
        return svg + fine_print((box.centre[0], box.y + 11), f"sq {square}", 11, FADED)
    if name not in CORNER_LINES:
        return svg + text((box.centre[0], box.y + 16), name, 19, MARS)
    first, second = CORNER_LINES[name]
    x = max(box.centre[0], layout.BOARD.x + 52)  # a small screen enlarges it, up to the edge
    svg += text((x, box.y + 11), first, 13, MARS)
    return svg + fine_print((x, box.y + 24), second, 13, MARS)


@cache
def _pointers() -> str:
    """A notch from each square to the lot beside it."""
    notches = []
    for square in range(SQUARES):
        if (lot := LOT_BESIDE[square]) != NONE:
            start = TRACK[square].centre
            angle = bearing(start, LOT_BOXES[lot].centre)
            notches.append(
                arrowhead(polar(start, TRACK[square].width / 2 + 7, angle), angle, 10, PAPER)
            )
    return "".join(notches)


def _has_changed(scene: Scene[Position], lot: int) -> bool:
    if scene.last is None:
        return False
    before, s = scene.last.before, scene.position
    return (before.nest[lot], before.tree[lot]) != (s.nest[lot], s.tree[lot])


def _lot(s: Position, lot: int, box: Box) -> Iterator[str]:
    """Its number, and its nest or tree. A tree shows its rent, and who gets it."""
    yield text((box.x + 4, box.y + 11), str(lot), 14, INK, "start")
    base, letter = (box.centre[0], box.bottom - 5), COLOUR_LETTERS[s.colour[lot]]
    if s.nest[lot]:
        yield _nest(letter, int(s.nest[lot])).at(base, 0.88)
    elif height := int(s.tree[lot]):
        yield stack([lettered_pyramid(3 - level, letter) for level in range(height)]).at(base, 0.72)
        yield text((box.right - 3, box.y + 32), f"${RENT[height]}", 12, MARS, "end")
        if (landlord := owner(s, s.colour[lot])) != CENTRE:
            yield seat_marker(landlord).around((box.right - 12, box.y + 12), 0.68)


@cache
def _nest(letter: str, top: int) -> Sprite:
    """The larger pyramids are seen through to the smaller. The pips are the top one's."""
    colour = PYRAMIDS[letter]
    shells = [pyramid(size, mix(colour, WHITE, 0.28 * (size - 1)), pips=0) for size in (3, 2)]
    layers = [*shells[3 - top :], pyramid(1, colour, letter, pips=top)]
    return layers[0]._replace(svg="".join(layer.svg for layer in layers))


def _piece(piece: int) -> Sprite:
    return lettered_pyramid(points_of(piece), COLOUR_LETTERS[colour_of(piece)])


def _hand(s: Position, holder: int) -> list[Sprite]:
    return [_piece(piece) for piece in range(PIECES) for _ in range(s.hand[holder, piece])]


def _planet() -> str:
    craters = [((-26, -28), 13), ((28, -8), 9), ((-8, 30), 17), ((34, 32), 6), ((10, -44), 5)]
    surface, shade = mix(PAPER, DUST, 0.55), mix(PAPER, DUST, 0.95)
    return circle((0, 0), 68, surface) + "".join(circle(*crater, shade) for crater in craters)


def _middle(s: Position) -> Iterator[str]:
    """The centre's pieces, and who owns the trees of each colour."""
    x = MIDDLE.centre[0]
    yield rect(MIDDLE, PAPER, 12)
    yield text((x, MIDDLE.y + 20), f"The centre, points: {s.wealth[CENTRE]}", 15)
    pot = MIDDLE.trim(36, 8, 96, 8)
    yield moved(_planet(), pot.centre)
    yield tray(pot, _hand(s, CENTRE))
    if s.laid < LOTS:
        return
    key = MIDDLE.trim(top=MIDDLE.height - 90).inset(4)
    yield rect(key, SAND, 9)
    yield layout.caption((x, key.y + 13), "rent goes to")
    for colour, box in enumerate(key.trim(top=22).grid(int(s.colours), 1)):
        landlord, below = owner(s, colour), (box.centre[0], box.bottom - 14)
        yield lettered_pyramid(1, COLOUR_LETTERS[colour]).at((below[0], box.y + 32), 0.8)
        if landlord != CENTRE:
            yield seat_marker(landlord).around(below, 0.74)
        elif s.colours < 7:  # or there is no room
            yield fine_print(below, "centre", 13 if s.colours < 6 else 10, FADED)
