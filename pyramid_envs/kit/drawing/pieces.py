"""What stands on the table: pyramids, stacks, markers and dice."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from pyramid_envs.kit.drawing.palette import AMBER, GLOW, INK, PYRAMIDS, SEATS, WHITE, ink_on, mix
from pyramid_envs.kit.drawing.shapes import (
    Box,
    Point,
    circle,
    element,
    moved,
    polygon,
    rect,
    spot,
    text,
)


class Sprite(NamedTuple):
    """A drawing that stands on its origin, which is the middle of its base."""

    svg: str
    width: float
    height: float

    def at(self, base: Point, scale: float = 1) -> str:
        return moved(self.svg, base, scale)

    def around(self, centre: Point, scale: float = 1) -> str:
        return self.at((centre[0], centre[1] + scale * self.height / 2), scale)

    def as_spot(self, name: str) -> "Sprite":
        return self._replace(svg=spot(name, self.outline.inset(-2)) + self.svg)

    @property
    def outline(self) -> Box:
        return Box(-self.width / 2, -self.height, self.width, self.height)


_PYRAMID_SIZES = {1: (33, 40), 2: (45, 54), 3: (57, 68)}  # width and height, by size
_EXPOSED = 23  # how much of a covered pyramid shows: enough for its label and pips
_PIP_PLACES = {1: [0], 2: [-1, 1], 3: [-1, 0, 1], 4: [-1, 1]}


@cache
def pyramid(size: int, colour: str, label: str = "", pips: int | None = None) -> Sprite:
    """Sizes 1, 2 and 3 are small, medium and large, and by default have that many pips."""
    width, height = _PYRAMID_SIZES[size]
    pips = size if pips is None else pips
    apex, left, near = (0, -height), (-width / 2, 0), (0.38 * width, 0)
    far, middle, ink = (width / 2, -0.12 * width), -0.05 * width, ink_on(colour)
    parts = [
        polygon([apex, left, near], colour),
        polygon([apex, near, far], mix(colour, INK, 0.3)),
        polygon([apex, left, near, far], "none", stroke=mix(colour, INK, 0.7), stroke_width=1.3),
        *(circle((middle + 7 * (pip - (pips - 1) / 2), -4), 2, ink) for pip in range(pips)),
    ]
    if label:  # marked, so that a page can enlarge it without covering the pips
        letter = text((middle, -15), label, 14, ink)
        parts.append(element("g", letter, data_label="", stroke=colour, stroke_width=0))
    return Sprite("".join(parts), width, height)


def seat_pyramid(size: int, seat: int) -> Sprite:
    return pyramid(size, SEATS[seat], str(seat))


def lettered_pyramid(size: int, letter: str) -> Sprite:
    return pyramid(size, PYRAMIDS[letter], letter)


def stack(pyramids: Sequence[Sprite]) -> Sprite:
    """From the bottom up, each no larger than the one that it covers."""
    svg, rise, height = "", -float(_EXPOSED), 0.0
    for piece in pyramids:
        rise = max(rise + _EXPOSED, height + 10 - piece.height if svg else 0)
        svg += piece.at((0, -rise))
        height = rise + piece.height
    return Sprite(svg, pyramids[0].width, height)


def highlighted(sprite: Sprite) -> Sprite:
    width, height = sprite.width + 10, sprite.height + 10
    halo = rect(Box(-width / 2, -height, width, height), GLOW, stroke=AMBER, stroke_width=2)
    return Sprite(halo + sprite.at((0, -5)), width, height)


@cache
def seat_marker(seat: int) -> Sprite:
    colour = SEATS[seat]
    disc = circle((0, -15), 14, colour, stroke=WHITE, stroke_width=2)
    return Sprite(disc + text((0, -15), str(seat), 17, ink_on(colour)), 30, 30)


def die(face: str) -> Sprite:
    """`face` is drawn about the origin, and fits in a square of 40."""
    body = rect(Box(-24, -46, 48, 46), mix(WHITE, INK, 0.3), 10)
    return Sprite(body + rect(Box(-24, -50, 48, 46), WHITE, 10) + moved(face, (0, -27)), 48, 50)


def pip_die(pips: int) -> Sprite:
    """A die that shows 1 to 4."""
    places = [(10 * place, -10 * place) for place in _PIP_PLACES[pips]]
    if pips == 4:
        places += [(x, -y) for x, y in places]
    return die("".join(circle(place, 4.5, INK) for place in places))
