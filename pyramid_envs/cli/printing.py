"""Results for the terminal, and for the files that flags name."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from pyramid_envs.evaluation.matches.statistics import Interval
from pyramid_envs.io.console import printable
from pyramid_envs.io.file_kinds import check_output, write_output

_STANDARD_OUTPUT = Path("-")
_UNLIMITED = 10_000


def print_table(console: Console, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """A name, then figures. Cells are plain text, and are never cut short to fit the window."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, show_edge=False)
    table.show_header = any(columns)
    for number, column in enumerate(columns):
        table.add_column(Text(printable(column)), justify="right" if number else "left")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    table.width = console.measure(table, options=console.options.update_width(_UNLIMITED)).maximum
    console.print("", table, crop=False)


def rate_cells(rate: float, interval: Interval, places: int = 1) -> tuple[str, str]:
    return f"{rate:.{places}%}", percent_span(interval, places)


def percent_span(interval: Interval, places: int = 1) -> str:
    return " to ".join(f"{end:.{places}%}" for end in interval)


def check_outputs(files: Iterable[tuple[Path | None, str]], folder: Path | None = None) -> None:
    """Before the work: each file with its kind, and a folder that is also to be written."""
    taken = [folder.resolve(), *folder.resolve().parents] if folder else []
    for file, kind in files:
        if file is None:
            continue
        if file.resolve() in taken:
            raise ValueError(f"cannot write to {file}: it is a folder or another output")
        if file != _STANDARD_OUTPUT:
            check_output(file, kind)
        taken.append(file.resolve())


def console_beside(*files: Path | None) -> Console:
    """Tables give way where a file is to be printed."""
    return Console(stderr=_STANDARD_OUTPUT in files, highlight=False)


def write_or_print(file: Path | None, text: str) -> None:
    if file == _STANDARD_OUTPUT:
        sys.stdout.write(text)
    elif file:
        write_output(file, text)
