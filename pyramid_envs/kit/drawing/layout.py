"""What the games' boards share: their place on the table, cells, coordinates and captions."""

from collections.abc import Iterator, Sequence

from pyramid_envs.kit.drawing.palette import FADED, NIGHT, WOOD, mix
from pyramid_envs.kit.drawing.shapes import Box, Point, rect, text

WIDTH, HEIGHT = 1024, 720  # multiples of 16, which video encoders want
TABLE = Box(16, 88, 992, 616)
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
