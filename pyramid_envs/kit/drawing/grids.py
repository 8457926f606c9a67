"""Named tables of numbers, as text or set out in a given space."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pyramid_envs.kit.drawing.boards import Board, Region
from pyramid_envs.kit.drawing.palette import AMBER, FADED, GLOW, INK, SAND, SEATS, ink_on
from pyramid_envs.kit.drawing.shapes import Box, circle, rect, spot, text
from pyramid_envs.kit.drawing.tray import wrapped
from pyramid_envs.kit.position import Array

_LARGEST_CELL, _LARGEST_NAME, _LEGIBLE = 110, 17, 13  # in pixels
_LETTER = 0.58  # its width, at a size of 1
_BOARD = 1.5  # a board's cells, beside those of other fields
_SHRINK = 0.97
_LONGEST_ROW = 14  # a longer list is folded


class Grid(NamedTuple):
    """A field, or a part of one, with at most two axes."""

    field: str
    label: str
    values: Array
    before: Array  # the values before the last move
    board: Board | None = None
    layer: tuple[int, ...] = ()  # where it lies along the field's other axes

    @property
    def columns(self) -> int:
        if self.values.ndim == 2 or self.names[1]:
            return self.values.shape[-1]
        most = max(_LONGEST_ROW, math.isqrt(self.values.size))
        return math.ceil(self.values.size / math.ceil(self.values.size / most))

    @property
    def names(self) -> tuple[list[str], list[str]]:
        """Of its rows and of its columns, where it has them."""
        rows, columns = (self.board.rows, self.board.columns) if self.board else ((), ())
        return [*map(str, rows)], [*map(str, columns)]

    def lines(self) -> list[str]:
        empty, (sides, heads) = self.board and self.board.empty, self.names
        table = np.atleast_2d(self.values)
        words = [heads] * bool(heads) + [["." if v == empty else word(v) for v in r] for r in table]
        width = max(len(each) for row in words for each in row) if len(words) > 1 else 0
        rows = [" ".join(each.rjust(width) for each in row) for row in words]
        if sides:
            sides = [""] * bool(heads) + sides
            width = max(map(len, sides))
            rows = [f"{side:>{width}} {row}" for side, row in zip(sides, rows, strict=True)]
        pieces = (self.board and self.board.pieces) or {}
        owners = [f"{word(value)} is p{seat}" for value, seat in pieces.items()]
        is_obvious = all(value == seat for value, seat in pieces.items())
        label = self.label if is_obvious else f"{self.label} ({', '.join(owners)})"
        return [f"{label}: {rows[0]}"] if len(rows) == 1 else [f"{label}:", *rows]


def word(value: Any) -> str:
    """With every digit."""
    is_float = isinstance(value, float | np.floating)
    return str(value).removesuffix(".0") if is_float else str(int(value))


class _Block(NamedTuple):
    """A grid with its names, at some size."""

    grid: Grid
    cell: Box
    letters: float  # the size of its names
    width: float
    height: float


def painted(
    grids: Sequence[Grid], box: Box, spots: Sequence[Region] = (), played: Sequence[Region] = ()
) -> Iterator[str]:
    """In centred rows, as large as will fit. `played` is where the last move was clicked."""
    shelves = _fitted(grids, box)
    y = box.centre[1] - sum(map(_height, shelves)) / 2
    for shelf in shelves:
        x = box.centre[0] - sum(block.width for block in shelf) / 2
        for grid, cell, letters, width, _ in shelf:
            middle, top = x + width / 2, y + _heading(grid, letters)
            first = cell._replace(x=middle - cell.width * grid.columns / 2, y=top)
            yield text((middle, y + letters), grid.label, letters, FADED)
            yield from _axes(grid, first, letters)
            yield from _cells(grid, first, spots, played)
            x += width
        y += _height(shelf)


def _heading(grid: Grid, letters: float) -> float:
    return letters * (3.1 if grid.names[1] else 1.8)


def _block(grid: Grid, digits: int, unit: float) -> _Block:
    """`unit` is the height of a cell that is not a board's."""
    height = unit * (_BOARD if grid.board else 1)
    cell = Box(0, 0, height * (0.27 * digits if digits > 4 else 1), height)
    letters = min(_LARGEST_NAME, max(0.35 * unit, min(_LEGIBLE, 0.6 * unit)))
    side = max((len(name) + 1 for name in grid.names[0]), default=0) * _LETTER * letters
    width = max(cell.width * grid.columns + 2 * side, _LETTER * letters * len(grid.label))
    height = _heading(grid, letters) + height * math.ceil(grid.values.size / grid.columns)
    return _Block(grid, cell, letters, width + 0.3 * unit, height)


def _height(shelf: Sequence[_Block]) -> float:
    return max(block.height for block in shelf)


def _fitted(grids: Sequence[Grid], box: Box) -> list[list[_Block]]:
    digits = [max(len(word(value)) for value in grid.values.flat) for grid in grids]
    unit = _LARGEST_CELL / (_BOARD if any(grid.board for grid in grids) else 1)
    while True:
        shelves = wrapped(map(partial(_block, unit=unit), grids, digits), box.width, gap=0)
        is_narrow = all(shelf[0].width <= box.width for shelf in shelves)
        if is_narrow and sum(map(_height, shelves)) <= box.height:
            return shelves
        unit *= _SHRINK


def _axes(grid: Grid, first: Box, letters: float) -> Iterator[str]:
    (x, y), (sides, heads) = first.centre, grid.names
    for row, name in enumerate(sides):
        yield text((first.x - letters / 2, y + row * first.height), name, letters, INK, "end")
    size = min([letters, *(first.width / (_LETTER * (len(name) + 1)) for name in heads)])
    for column, name in enumerate(heads):
        yield text((x + column * first.width, first.y - 0.7 * letters), name, size)


def _cells(
    grid: Grid, first: Box, spots: Sequence[Region], played: Sequence[Region]
) -> Iterator[str]:
    def box_of(place: int) -> Box:
        row, column = divmod(place, grid.columns)
        return first._replace(x=first.x + column * first.width, y=first.y + row * first.height)

    def covering(regions: Sequence[Region]) -> Iterator[tuple[Region, Box]]:
        for region in regions:
            if spans := region.within(grid.field, grid.layer):
                ends = ([span[end] for span in spans] for end in (0, -1))
                a, b = (box_of(int(np.ravel_multi_index(at, grid.values.shape))) for at in ends)
                left, right = min(a.x, b.x), max(a.right, b.right)
                yield region, Box(left, a.y, right - left, b.bottom - a.y)

    margin, radius = first.height / 30, first.height / 10
    for place, (value, before) in enumerate(zip(grid.values.flat, grid.before.flat, strict=True)):
        box = box_of(place).inset(margin)
        is_new = value.tobytes() != before.tobytes()
        style: Any = {"stroke": AMBER, "stroke_width": margin} if is_new else {}
        cell = rect(box, GLOW if is_new else SAND, radius, **style)
        yield cell + _content(box, value, grid.board)
    for region, box in covering(played):
        if all(len(span) == 1 for span in region.spans):
            yield rect(box.inset(margin), "none", radius, stroke=AMBER, stroke_width=2.5 * margin)
    for region, box in covering(spots):
        yield spot(region.name, box.inset(margin), radius)


def _content(box: Box, value: Any, board: Board | None) -> str:
    """A piece bears its seat's number, or its value if the seat has several kinds."""
    pieces, said = (board and board.pieces) or {}, word(value)
    if board and value == board.empty:
        return ""
    if (seat := pieces.get(value.item())) is None:
        return text(box.centre, said, min(0.48 * box.height, 1.45 * box.width / len(said)))
    said = said if [*pieces.values()].count(seat) > 1 else str(seat)
    size = box.height * min(0.45, 1.1 / len(said))
    disc = circle(box.centre, 0.42 * box.height, SEATS[seat])
    return disc + text(box.centre, said, size, ink_on(SEATS[seat]))
