"""What a game says about a field that is a board, and the cells that each move is clicked on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

from pyramid_envs.io.checks import as_integer, short_repr


@dataclass(frozen=True)
class Board:
    """Says how an array in the position is drawn as a board, and how its moves are clicked.

    Give a list of these to `GameDefinition` as `boards`. Row 0 is drawn at the top.

    Attributes:
        field: The name of the position's field that holds the board.
        empty: The value of a cell with nothing on it.
        pieces: From a cell's value to the seat whose piece it is. Other values stay numbers.
        cell_of: A function from an action to the index of the cell that is clicked to make it.
            A slice in the index stands for a whole row or column, as in `np.s_[:, 3]`. It may also
            give a list of cells to click in turn, such as from and to; or None, for a button.
        rows: The names of the rows, such as `"87654321"`.
        columns: The names of the columns, such as `"abcdefgh"`.

    Examples:
        >>> Board("grid", empty=0, pieces={1: 0, 2: 1}, cell_of=lambda action: divmod(action, 3))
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
        layers = len(self.spans) - 2
        axes = ["cell"] if len(self.spans) == 1 else [*["layer"] * layers, "row", "column"]
        parts = (
            f"{axis} {span[0] + 1}" + (f" to {span[-1] + 1}" if len(span) > 1 else "")
            for axis, span in zip(axes, self.spans, strict=True)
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
