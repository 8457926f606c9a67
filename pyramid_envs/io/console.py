"""Showing things to a person: users' text made harmless, and a progress bar."""

import re
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console

IMPORTS: list[str] = []  # what the running command's --import flags name
# Controls, line breaks, what reverses the text around it, and what is no character at all.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """`text` without what a terminal would obey, or a picture or UTF-8 cannot hold."""
    return _UNPRINTABLE.sub("?", text)


def shell_command(*words: str) -> str:
    """A command to paste into this system's shell. Windows' shells agree only on double quotes."""
    if sys.platform == "win32":
        return " ".join(
            word if re.fullmatch(r"[\w.:\\/-]+", word) else f'"{word}"' for word in words
        )
    return shlex.join(words)


def our_command(*words: str) -> str:
    """A `pyramid-envs` command to paste, which imports what the running one did."""
    imports = (word for name in IMPORTS for word in ("--import", name))
    return shell_command("pyramid-envs", *imports, *words)


@contextmanager
def progress_bar(title: str | None, total: float) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with the amount done. It needs a title, and a terminal, to show."""
    console = Console(stderr=True)
    if title is None or not console.is_terminal:
        yield lambda done: None
        return
    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task(printable(title), total=total)
        yield lambda done: bar.update(task, completed=done)
