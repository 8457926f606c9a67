"""The text and the picture of a game that has none of its own: the fields of its position."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from pyramid_envs.kit.drawing.layout import board, caption
from pyramid_envs.kit.drawing.palette import INK, PAPER, SAND, SEATS, ink_on
from pyramid_envs.kit.drawing.picture import Card, Picture
from pyramid_envs.kit.drawing.scene import Scene
from pyramid_envs.kit.drawing.shapes import Box, circle, rect, text
from pyramid_envs.kit.position import Array, Header, fields, layout
from pyramid_envs.support.forks import cached_property

_LABEL = 30  # the height of a field's name
_LARGEST_CELL = 120
_LONGEST_ROW = 12  # a longer list is folded


class FieldView:
    """A list with an entry for each of `max_players` is taken to be about the seats.

    In a table, the value that most cells start with is taken to mean an empty cell.
    """

    def __init__(self, position: type[Header], set_up: Callable[[Any], None]) -> None:
        self._position, self._set_up = position, set_up
        own = {name: f for name, f in fields(position).items() if name not in fields(Header)}
        self._by_seat = [name for name in own if own[name].per_seat]
        self._shared = [name for name in own if name not in self._by_seat]

    def describe(self, s: Any) -> str:
        lines = []
        for name, table, empty in self._tables(s):
            words = [["." if v == empty else _word(v) for v in row] for row in table.tolist()]
            width = max(len(word) for row in words for word in row)
            rows = [" ".join(word.rjust(width) for word in row) for row in words]
            lines += [f"{name}: {rows[0]}"] if len(rows) == 1 else [f"{name}:", *rows]
        for name in self._by_seat:
            each = (f"p{seat} {_word(s[name][seat])}" for seat in range(s["num_players"]))
            lines.append(f"{_label(name)}: {', '.join(each)}")
        return "\n".join(lines)

    def draw(self, scene: Scene[Any]) -> Picture:
        s = scene.position
        cards = [Card("", partial(self._card, s, seat)) for seat in range(s["num_players"])]
        return Picture("Choose a move" if s["player"] >= 0 else "", partial(self._board, s), cards)

    @cached_property
    def _empty(self) -> dict[str, Any]:
        start = np.zeros(1, layout(self._position))[0]
        self._set_up(start)
        counted = {name: np.unique_counts(start[name]) for name in self._shared}
        return {name: values[counts.argmax()] for name, (values, counts) in counted.items()}

    def _tables(self, s: Any) -> Iterator[tuple[str, Array, Any]]:
        """Each shared field as rows and columns, with its empty value if it has one."""
        for name in self._shared:
            field = np.asarray(s[name])
            for index in np.ndindex(field.shape[:-2]):
                label = " ".join([_label(name), *map(str, index)])
                yield (
                    label,
                    np.atleast_2d(field[index]),
                    self._empty[name] if field.ndim > 1 else None,
                )

    def _board(self, s: Any, box: Box) -> Iterator[str]:
        yield board(box, PAPER)
        tables = [(name, _folded(table), empty) for name, table, empty in self._tables(s)]
        area = box.inset(20)
        # The tables go down one or more columns, whichever makes their cells largest.
        choices = (_in_columns(tables, count, area) for count in range(1, len(tables) + 1))
        cell, columns = max(choices, key=lambda choice: choice[0], default=(0, []))
        x = area.centre[0] - cell * sum(map(_width, columns)) / 2
        for column in columns:
            middle, x = x + cell * _width(column) / 2, x + cell * _width(column)
            y = area.centre[1] - sum(_LABEL + cell * len(rows) for _, rows, _ in column) / 2
            for name, rows, empty in column:
                yield caption((middle, y + 0.6 * _LABEL), name)
                left = middle - cell * len(rows[0]) / 2
                for down, row in enumerate(rows):
                    for across, value in enumerate(row):
                        place = Box(left + cell * across, y + _LABEL + cell * down, cell, cell)
                        yield _cell(place, value, empty)
                y += _LABEL + cell * len(rows)

    def _card(self, s: Any, seat: int, box: Box) -> Iterator[str]:
        for name, line in zip(self._by_seat, box.grid(1, len(self._by_seat) or 1), strict=False):
            y, size = line.centre[1], min(22, 0.8 * line.height)
            yield text((line.x + 8, y), _label(name), size, INK, "start")
            yield text((line.right - 8, y), _word(s[name][seat]), size, INK, "end")


def _label(name: str) -> str:
    return name.replace("_", " ")


def _word(value: Any) -> str:
    return f"{value:.3g}" if isinstance(value, float | np.floating) else str(int(value))


def _folded(table: Array) -> list[list[Any]]:
    rows = table.tolist()
    if len(rows) > 1 or len(rows[0]) <= _LONGEST_ROW:
        return rows
    width = max(_LONGEST_ROW, math.isqrt(len(rows[0])))
    return [rows[0][first : first + width] for first in range(0, len(rows[0]), width)]


def _width(column: list[Any]) -> float:
    """In cells, with a margin, and with room for a name."""
    return max(2, *(len(rows[0]) for _, rows, _ in column)) + 0.3


def _in_columns(tables: list[Any], count: int, area: Box) -> tuple[float, list[list[Any]]]:
    """The size of a cell, and the tables of each column."""
    each = math.ceil(len(tables) / count)
    columns = [tables[first : first + each] for first in range(0, len(tables), each)]
    width = area.width / sum(map(_width, columns))
    heights = (
        (area.height - _LABEL * len(column)) / sum(len(rows) for _, rows, _ in column)
        for column in columns
    )
    return min(_LARGEST_CELL, width, *heights), columns


def _cell(place: Box, value: Any, empty: Any) -> str:
    """The values after the empty one take the seats' colours, in order."""
    size, word = place.width, _word(value)
    square = rect(place.inset(size / 30), SAND, size / 10)
    font = size * min(0.45, 1.1 / len(word))
    if empty is None:
        return square + text(place.centre, word, font)
    if value == empty:
        return square
    colour = SEATS[int(np.nan_to_num(value - float(empty) - 1)) % len(SEATS)]
    return (
        square
        + circle(place.centre, 0.4 * size, colour)
        + text(place.centre, word, font, ink_on(colour))
    )
