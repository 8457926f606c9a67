"""What a person sees while a run trains."""

from collections.abc import Collection, Iterator, Mapping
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
        wins = ", ".join(
            f"{rate:.1%} v {label(name, win_rates)}" for name, rate in win_rates.items()
        )
        self._bar.update(self._task, wins=wins)
        self.say(f"step {steps:>11,}: wins {wins}")


def label(player: str, among: Collection[str]) -> str:
    """A bot's name, or as much of the end of a policy's path as tells it from the others."""
    parts, others = Path(player).parts, [Path(name).parts for name in among if name != player]
    for length in range(2, len(parts)):
        if all(other[-length:] != parts[-length:] for other in others):
            return "/".join(parts[-length:])
    return player
