"""Any number of pieces, set out side by side in a given space."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from pyramid_envs.kit.drawing.pieces import Sprite
from pyramid_envs.kit.drawing.shapes import Box, text

_GAP = 4
_SHRINK = 0.95
_LEGIBLE = 0.7  # below this scale, pieces that are alike are drawn once and counted


def tray(box: Box, pieces: Sequence[Sprite], largest: float = 1) -> str:
    """The pieces in centred rows, in order, as large as will fit."""
    scale, rows = _fit(box, pieces, largest)
    if scale < _LEGIBLE:
        counted = _fit(box, [_counted(*kind) for kind in Counter(pieces).items()], largest)
        if counted[0] > scale:
            scale, rows = counted
    rows = _evened(rows)
    middle, y = box.centre
    y -= scale * (_height(rows) / 2 + _GAP)
    drawn = []
    for row in rows:
        x = middle - scale * _width(row) / 2
        y += scale * (_height([row]) + _GAP)
        for piece in row:
            drawn.append(piece.at((x + scale * piece.width / 2, y), scale))
            x += scale * (piece.width + _GAP)
    return "\n".join(drawn)


def compartments(box: Box, count: int, largest: float) -> list[Box]:
    """That many equal boxes in centred rows, with the shorter side as long as it can be."""

    def sides(columns: int) -> tuple[float, float]:
        rows = math.ceil(count / columns)
        return min(box.width / columns, largest), min(box.height / rows, largest)

    if not count:
        return []
    columns = max(range(count, 0, -1), key=lambda columns: min(sides(columns)))
    rows = math.ceil(count / columns)
    columns = math.ceil(count / rows)
    (width, height), (x, y) = sides(columns), box.centre
    whole = Box(x - columns * width / 2, y - rows * height / 2, columns * width, rows * height)
    return whole.grid(columns, rows)[:count]


def wrapped(items: Iterable[Any], width: float, gap: float = _GAP) -> list[list[Any]]:
    """In rows of that width, as words are set in lines. One that is too wide stands alone."""
    rows: list[list[Any]] = []
    left = 0.0
    for item in items:
        if item.width > left:
            rows.append([])
            left = width
        rows[-1].append(item)
        left -= item.width + gap
    return rows


def _counted(piece: Sprite, copies: int) -> Sprite:
    if copies == 1:
        return piece
    count = text((0, -piece.height - 10), f"\N{MULTIPLICATION SIGN}{copies}", 19)
    return Sprite(piece.svg + count, max(piece.width, 38), piece.height + 20)


def _fit(box: Box, pieces: Sequence[Sprite], scale: float) -> tuple[float, list[list[Sprite]]]:
    while True:
        rows = wrapped(pieces, box.width / scale)
        if scale * _height(rows) <= box.height:
            return scale, rows
        scale *= _SHRINK


def _evened(rows: list[list[Sprite]]) -> list[list[Sprite]]:
    """The same pieces in narrower rows, as far as that takes no more rows or height."""
    pieces = [piece for row in rows for piece in row]
    while len(rows) > 1:
        narrower = wrapped(pieces, max(map(_width, rows)) - 1)
        if narrower == rows or len(narrower) > len(rows) or _height(narrower) > _height(rows):
            break
        rows = narrower
    return rows


def _width(row: list[Sprite]) -> float:
    return sum(piece.width + _GAP for piece in row) - _GAP


def _height(rows: list[list[Sprite]]) -> float:
    return sum(max(piece.height for piece in row) + _GAP for row in rows) - _GAP
