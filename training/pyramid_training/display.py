"""What a person sees while a run trains."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn


class Display:
    """A progress bar on a terminal, and a line for each evaluation anywhere."""

    def __init__(self, quiet: bool = False) -> None:
        self._quiet = quiet
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False)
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

    def say(self, text: str) -> None:
        if not self._quiet:
            self._console.print(text, soft_wrap=True)

    def warn(self, text: str) -> None:
        self._console.print(f"warning: {text}", soft_wrap=True)

    @contextmanager
    def bar(self, steps: int, total: int) -> Iterator[None]:
        self._bar.reset(self._task, total=total, completed=steps, speed=0, wins="")
        with self._bar:
            yield

    def advance(self, steps: int, speed: float) -> None:
        self._bar.update(self._task, completed=steps, speed=speed)

    def show_win_rates(self, steps: int, win_rates: Mapping[str, float]) -> None:
        wins = ", ".join(f"{rate:.1%} v {label(name)}" for name, rate in win_rates.items())
        self._bar.update(self._task, wins=wins)
        self.say(f"step {steps:>11,}: wins {wins}")


def label(player: str) -> str:
    """A bot's name, or the end of a policy's path."""
    return "/".join(Path(player).parts[-2:])
