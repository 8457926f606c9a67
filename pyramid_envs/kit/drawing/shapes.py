"""SVG elements as strings. Keyword arguments are attributes: `stroke_width` is `stroke-width`."""

import math
from collections.abc import Iterable
from html import escape
from typing import NamedTuple, TypeAlias

from pyramid_envs.kit.drawing.palette import INK

Point: TypeAlias = tuple[float, float]
Value: TypeAlias = str | float


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.x + self.width

    @property
    def bottom(self) -> float:
        return self.y + self.height

    @property
    def centre(self) -> Point:
        return self.x + self.width / 2, self.y + self.height / 2

    def inset(self, by: float) -> "Box":
        return self.trim(by, by, by, by)

    def trim(self, top: float = 0, right: float = 0, bottom: float = 0, left: float = 0) -> "Box":
        width, height = self.width - left - right, self.height - top - bottom
        return Box(self.x + left, self.y + top, width, height)

    def grid(self, columns: int, rows: int, gap: float = 0) -> list["Box"]:
        """Equal cells, in reading order."""
        across, down = (self.width + gap) / columns, (self.height + gap) / rows
        return [
            Box(self.x + column * across, self.y + row * down, across - gap, down - gap)
            for row in range(rows)
            for column in range(columns)
        ]


def number(value: float) -> str:
    return f"{round(value, 2):g}"


def element(tag: str, content: str = "", **attributes: Value) -> str:
    written = "".join(
        f' {name.replace("_", "-")}="{value if isinstance(value, str) else number(value)}"'
        for name, value in attributes.items()
    )
    return f"<{tag}{written}>{content}</{tag}>" if content else f"<{tag}{written}/>"


def rect(box: Box, fill: str, radius: float = 8, **style: Value) -> str:
    x, y, width, height = box
    return element("rect", "", x=x, y=y, width=width, height=height, rx=radius, fill=fill, **style)


def circle(centre: Point, radius: float, fill: str, **style: Value) -> str:
    return element("circle", "", cx=centre[0], cy=centre[1], r=radius, fill=fill, **style)


def path(commands: str, fill: str = "none", **style: Value) -> str:
    return element("path", "", d=commands, fill=fill, **style)


def line(points: Iterable[Point], colour: str, width: float, **style: Value) -> str:
    return path(_through(points), "none", stroke=colour, stroke_width=width, **style)


def polygon(points: Iterable[Point], fill: str, **style: Value) -> str:
    return path(_through(points) + "z", fill, **style)


def text(middle: Point, words: str, size: float, fill: str = INK, anchor: str = "middle") -> str:
    """`middle` is halfway up a capital; `anchor` is start, middle or end."""
    x, y = middle[0], middle[1] + 0.36 * size
    return element("text", escape(words), x=x, y=y, font_size=size, fill=fill, text_anchor=anchor)


def fine_print(middle: Point, words: str, size: float, fill: str) -> str:
    """Text that play can do without. A small screen leaves it out, and enlarges other text."""
    return element("g", text(middle, words, size, fill), data_fine_print="")


def spot(name: str, box: Box, radius: float = 8) -> str:
    """An unseen shape that a `Choice` can name. Screen readers say the name."""
    return rect(box, "none", radius, data_spot=escape(name))


def polar(centre: Point, distance: float, angle: float) -> Point:
    """The angle is in radians, counter-clockwise from east."""
    return centre[0] + distance * math.cos(angle), centre[1] - distance * math.sin(angle)


def bearing(start: Point, end: Point) -> float:
    return math.atan2(start[1] - end[1], end[0] - start[0])


def arrowhead(tip: Point, angle: float, length: float, colour: str) -> str:
    return polygon([tip, *(polar(tip, -length, angle + side) for side in (0.55, -0.55))], colour)


def arrow(start: Point, tip: Point, colour: str, width: float) -> str:
    angle, head = bearing(start, tip), 2.2 * width + 3
    shaft = line([start, polar(tip, -0.8 * head, angle)], colour, width)
    return shaft + arrowhead(tip, angle, head, colour)


def moved(content: str, to: Point, scale: float = 1) -> str:
    """The content gets a line of its own, so that a replay page stores it only once."""
    where = f"translate({number(to[0])} {number(to[1])}) scale({number(scale)})"
    return element("g", f"\n{content}", transform=where)


def _through(points: Iterable[Point]) -> str:
    return "M" + " ".join(f"{number(x)},{number(y)}" for x, y in points)
