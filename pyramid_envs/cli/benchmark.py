"""`pyramid-envs benchmark` and `pyramid-envs report`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

from pyramid_envs.cli import arguments
from pyramid_envs.cli.printing import print_table
from pyramid_envs.cli.sweep import raise_failures, tell
from pyramid_envs.evaluation.benchmark.tasks import STEPS
from pyramid_envs.io.console import our_command, printable
from pyramid_envs.io.extras import require
from pyramid_envs.user_code.importing import import_code


def benchmark_command(
    learner: Annotated[
        str,
        typer.Argument(
            help="FILE.py:FUNCTION, or a YAML file or a shipped config, in whose name {game} and "
            "{seats} stand for the task's."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the runs go.")],
    more_games: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="GAME")] = None,
    seeds: Annotated[int, typer.Option(metavar="N", help="Runs at each task.")] = 3,
    games: Annotated[
        list[str] | None,
        typer.Option(metavar="GAME ...", help="Some of the five, or your own. [default: the five]"),
    ] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Override a key for every task."),
    ] = None,
    name: Annotated[
        str | None, typer.Option(help="What reports call the method. [default: the folder's name]")
    ] = None,
    track: Annotated[
        str | None,
        typer.Option(
            help="model-free, with-model or open. [default: a config's narrowest; or else open]"
        ),
    ] = None,
    steps: Annotated[
        float | None,
        typer.Option(metavar="N", help=f"Each run's budget. [default: {STEPS:,}]"),
    ] = None,
    cpu_seconds: Annotated[
        float | None, typer.Option(metavar="S", help="A budget in CPU time, in place of steps.")
    ] = None,
    workers: arguments.Workers = None,
    ray: arguments.RayAddress = None,
) -> None:
    """Run a learner at each of the benchmark's tasks, and score it. Run it again to carry on."""
    if more_games and not games:
        raise ValueError("a benchmark takes one LEARNER; name games after --games")
    launch = require("pyramid_training.experiments.benchmark.launch", "train", "a benchmark")
    named = games and [*games, *(more_games or ())]
    given = name, track, steps, cpu_seconds, seeds, named or None, overrides or ()
    benchmark = launch.Benchmark(_learner_from(learner), *given)
    with arguments.resumable(out):
        curves, failures = benchmark.run(out, workers, ray, lambda news: tell(printable(news)))
    if curves:
        report = _reports().Report(curves)
        _show(report.tables(), [*report.cautions(), *benchmark.warnings(curves)])
        command = our_command("report", str(out), "--out", str(out / "report"))
        typer.echo(f"\nFor the curves, and the baselines beside them: {command}")
    raise_failures(failures)


def report_command(
    folders: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="Runs, sweeps or benchmarks.")
    ],
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where the report goes.")],
    score: Annotated[
        bool, typer.Option(help="Score the runs and sweeps that are at the benchmark's tasks.")
    ] = True,
    workers: arguments.Workers = None,
) -> None:
    """Write the tables and figures for a paper, beside the shipped baselines."""
    _show(*_reports().write_report(folders, out, score, workers))
    typer.echo(f"\nThe report is {out / 'report.md'}")


def _learner_from(text: str) -> Any:
    """Only here, on the command line, may a text name code to run."""
    module, colon, name = text.rpartition(":")
    if text.endswith(".py"):
        raise ValueError(f"name the function too, as in {text}:learn")
    if not (colon and name.isidentifier()) or Path(text).exists():
        return text
    if not callable(learn := getattr(import_code(module), name, None)):
        raise ValueError(f"{module} has no function {name}")
    return learn


def _reports() -> Any:
    return require("pyramid_training.experiments.reports.writing", "train", "a report")


def _show(tables: Iterable[Any], notes: Iterable[str]) -> None:
    for table in tables:
        typer.echo(f"\n{table.caption}", nl=False)
        print_table(Console(), table.rows[0], table.rows[1:])
    typer.echo("\n".join(["", *map(printable, notes)]))
