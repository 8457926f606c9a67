"""The picture as a whole: its document, and the board's place, cells, coordinates and captions."""

import base64
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from pyramid_envs.kit.drawing.palette import FADED, FELT, NIGHT, WOOD, mix
from pyramid_envs.kit.drawing.shapes import Box, Point, element, rect, text

FONT = Path(__file__).parent / "font" / "Inter-SemiBold.otf"
WIDTH, HEIGHT = 1024, 720  # multiples of 16, which video encoders want
PLAY_AREA = Box(16, 88, 992, 616)
BOARD = Box(16, 88, 616, 616)


def board(box: Box = BOARD, surface: str = WOOD) -> str:
    edge = rect(box._replace(y=box.y + 5), mix(surface, NIGHT, 0.55), 16)
    return edge + rect(box, surface, 16)


def cells(area: Box, width: int, gap: float) -> list[Box]:
    """A square board's cells in the order a1, b1, ... from the bottom left."""
    boxes = area.grid(width, width, gap)
    return sorted(boxes, key=lambda box: (-box.y, box.x))


def coordinates(boxes: Sequence[Box], width: int, away: float) -> Iterator[str]:
    """The files' letters and the ranks' numbers, that far outside `cells`."""
    for index in range(width):
        foot, side = boxes[index], boxes[index * width]
        yield text((foot.centre[0], foot.bottom + away), chr(ord("a") + index), 18)
        yield text((side.x - away, side.centre[1]), str(index + 1), 18)


def caption(middle: Point, words: str, anchor: str = "middle") -> str:
    return text(middle, words, 14, FADED, anchor)


def document(elements: Iterable[str], width: int = WIDTH, height: int = HEIGHT) -> str:
    """The elements on the table's cloth, with the font that they need."""
    return element(
        "svg",
        "\n".join([font_style(), rect(Box(0, 0, width, height), FELT, 0), *elements]),
        xmlns="http://www.w3.org/2000/svg",
        viewBox=f"0 0 {width} {height}",
        width=width,
        height=height,
        font_family="PyramidInter, Inter, sans-serif",
        font_weight=600,
        stroke_linejoin="round",
        stroke_linecap="round",
    )


@cache
def font_style() -> str:
    source = f"url(data:font/otf;base64,{base64.b64encode(FONT.read_bytes()).decode()})"
    return element("style", f"@font-face{{font-family:PyramidInter;font-weight:600;src:{source}}}")
