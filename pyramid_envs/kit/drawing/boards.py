"""What a game says about a field that is a board, and the cells that each move is clicked on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

from pyramid_envs.io.checks import as_integer, short_repr


@dataclass(frozen=True)
class Board:
    """`empty` is the value of a cell with nothing on it, and `pieces` maps values to their seats.

    `cell_of(action)` gives the index of the cell that a click makes this action on, in which a
    slice stands for a whole row or column. Or it gives a list of cells to click in turn, or None.
    `rows` and `columns` are their names.
    """

    field: str
    _: KW_ONLY
    empty: float | None = None
    pieces: Mapping[Any, int] | None = None
    cell_of: Callable[[int], Any] | None = None
    rows: Sequence[object] = ()
    columns: Sequence[object] = ()


class Region(NamedTuple):
    """Cells that are clicked as one."""

    field: str
    spans: tuple[range, ...]  # along each axis

    def within(self, field: str, layer: tuple[int, ...]) -> tuple[range, ...]:
        """Its spans along the remaining axes, if it reaches this layer of this field."""
        reaches = all(index in span for index, span in zip(layer, self.spans, strict=False))
        return self.spans[len(layer) :] if reaches and field == self.field else ()

    @property
    def name(self) -> str:
        """As a screen reader says it, counting from 1."""
        axes = ["layer"] * (len(self.spans) - 2) + ["row", "column"]
        parts = (
            f"{axis} {span[0] + 1}" + (f" to {span[-1] + 1}" if len(span) > 1 else "")
            for axis, span in zip(
                ["cell"] if len(self.spans) == 1 else axes, self.spans, strict=True
            )
        )
        return f"{self.field.replace('_', ' ')}: {', '.join(parts)}"


def regions_of(board: Board, shape: tuple[int, ...], action: int) -> list[Region]:
    """Those that are clicked in turn to make this action."""
    given = board.cell_of(action) if board.cell_of else None
    if given is None:
        return []
    try:
        cells = [given] if _is_one_cell(given, len(shape)) else list(given)
        return [*dict.fromkeys(Region(board.field, _spans(cell, shape)) for cell in cells)]
    except (TypeError, ValueError, IndexError):
        raise ValueError(
            f"cell_of({action}) gave {short_repr(given)}, "
            f"which is neither a cell of {board.field}, "
            f"whose shape is {shape}, nor a list of cells, nor None"
        ) from None


def _is_place(part: Any) -> bool:
    return isinstance(part, slice) or as_integer(part) is not None


def _is_one_cell(given: Any, axes: int) -> bool:
    return _is_place(given) or (len(given) == axes and all(map(_is_place, given)))


def _spans(cell: Any, shape: Sequence[int]) -> tuple[range, ...]:
    spans = []
    for part, length in zip([cell] if _is_place(cell) else cell, shape, strict=True):
        found: Any = range(length)[part]
        found = found if isinstance(found, range) else [found]
        spans.append(range(min(found), max(found) + 1))
    return tuple(spans)
