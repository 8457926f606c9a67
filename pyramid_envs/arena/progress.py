"""A progress bar on standard error, drawn only where a person is watching."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console

from pyramid_envs.arena.reports import printable


@contextmanager
def progress_bar(title: str | None, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with the amount done. Without a title, nothing is shown."""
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
