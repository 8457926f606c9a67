"""`pyramid-envs sweep`."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

from pyramid_envs.cli import arguments
from pyramid_envs.cli.printing import print_table
from pyramid_envs.io.console import printable
from pyramid_envs.io.extras import require


def sweep_command(
    file: Annotated[Path, typer.Argument(help="A YAML file with configs, seeds and a grid.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where the runs go. [default: sweeps/NAME]")
    ] = None,
    workers: arguments.Workers = None,
    ray: arguments.RayAddress = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check every setting, and list them.")
    ] = False,
) -> None:
    """Train a grid of settings and seeds, and compare them. Run it again to carry on."""
    sweeping = require("pyramid_training.experiments.sweeps.launch", "train", "a sweep")
    out = out or Path("sweeps", file.stem)
    sweep = require(
        "pyramid_training.experiments.sweeps.sweep_file", "train", "a sweep"
    ).load_sweep(file, out)
    for setting in sweep.settings:
        typer.echo(printable(f"{setting.name}: {setting.label}"))
    typer.echo(f"{len(sweep.settings) * len(sweep.seeds)} runs, with seeds {sweep.seeds}")
    if dry_run:
        return
    with arguments.resumable(out):
        spreads, failures = sweeping.run_sweep(sweep, out, workers, ray, tell)
    if spreads:
        columns = "setting", "against", "seeds", "mean return", "mean win rate", "std", "min", "max"
        best_first = sorted(spreads, key=lambda x: (x.row()["against"], -x.row()["mean_return"]))
        print_table(Console(), columns, map(_row, best_first))
        typer.echo(f"\nThe runs, a summary and a plot are in {out}")
    raise_failures(failures)


def raise_failures(failures: dict[str, str]) -> None:
    if failures:
        causes = (f"\n{name}: {cause}" for name, cause in sorted(failures.items()))
        raise ValueError(f"these runs failed, and are left out of the results:{''.join(causes)}")


def tell(news: str) -> None:
    print(news, file=sys.stderr)  # looked up now: a progress bar stands in for standard error


def _row(spread: Any) -> tuple[str, ...]:
    row = spread.row()
    figures = (
        "" if row[key] is None else f"{row[key]:.1%}" for key in ("mean", "std", "min", "max")
    )
    seeds, paid = str(len(row["seeds"])), f"{row['mean_return']:+z.3f}"
    return spread.setting.label, row["against"], seeds, paid, *figures
