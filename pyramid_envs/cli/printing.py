"""Tables of results for the terminal."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from pyramid_envs.arena.statistics import Interval
from pyramid_envs.support.console import printable

_UNLIMITED = 10_000


def print_table(console: Console, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """A name, then figures. Cells are plain text, and are never cut short to fit the window."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    for number, column in enumerate(columns):
        table.add_column(Text(printable(column)), justify="right" if number else "left")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    table.width = console.measure(table, options=console.options.update_width(_UNLIMITED)).maximum
    console.print("", table, crop=False)


def percent_span(interval: Interval, places: int = 1) -> str:
    return " to ".join(f"{end:.{places}%}" for end in interval)
