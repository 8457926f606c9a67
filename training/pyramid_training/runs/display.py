"""What a person sees while a run trains."""

import io
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TextIO, cast

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn


class _Screen:
    """Standard error, where a closed pipe or a full disk loses the text and nothing else."""

    def __init__(self) -> None:
        self._stream = sys.stderr or io.StringIO()

    def write(self, text: str) -> None:
        with suppress(OSError):
            self._stream.write(text)

    def flush(self) -> None:
        with suppress(OSError):
            self._stream.flush()

    def __getattr__(self, name: str) -> object:
        return getattr(self._stream, name)


class Display:
    """A progress bar on a terminal, and a line for each evaluation anywhere."""

    def __init__(self, quiet: bool = False) -> None:
        self._quiet = quiet
        screen = cast(TextIO, _Screen())
        self._console = Console(file=screen, markup=False, highlight=False, emoji=False)
        self._bar = Progress(
            BarColumn(bar_width=16),
            TaskProgressColumn(),
            TextColumn("{task.fields[speed]:,.0f} steps/s"),
            TimeRemainingColumn(compact=True),
            TextColumn("left  {task.fields[wins]}", markup=False),
            console=self._console,
            transient=True,
            refresh_per_second=2,
            disable=quiet or not self._console.is_terminal,
        )
        self._task = self._bar.add_task("", speed=0, wins="")
        self._warned_of: set[str] = set()

    def say(self, text: str) -> None:
        if not self._quiet:
            self._console.print(text, soft_wrap=True)

    def warn(self, text: str) -> None:
        self._console.print(f"warning: {text}", soft_wrap=True)

    @contextmanager
    def warning_of_failure(self) -> Iterator[None]:
        """Around the writing of a log, whose failure is worth one warning and never the run."""
        try:
            yield
        except OSError as error:
            if str(error) not in self._warned_of:
                self._warned_of.add(str(error))
                self.warn(f"{error}; training goes on without it")

    @contextmanager
    def bar(self, steps: int, total: int) -> Iterator[None]:
        self._bar.reset(self._task, total=total, completed=steps, speed=0, wins="")
        with self._bar:
            yield

    def advance(self, steps: int, speed: float) -> None:
        self._bar.update(self._task, completed=steps, speed=speed)

    def show_win_rates(self, steps: int, win_rates: Mapping[str, float]) -> None:
        wins = ", ".join(f"{rate:.1%} v {name}" for name, rate in win_rates.items())
        self._bar.update(self._task, wins=wins)
        self.say(f"step {steps:>11,}: wins {wins}")
