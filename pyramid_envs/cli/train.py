"""`pyramid-envs train`."""

from pathlib import Path
from typing import Annotated

import typer

from pyramid_envs.io.extras import require


def train_command(
    config: Annotated[
        str | None,
        typer.Argument(metavar="CONFIG", help="A YAML file, or the name of a shipped config."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run folder. Default: runs/GAME_N.")
    ] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Override a key, such as ppo.n_steps=64."),
    ] = None,
    resume: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Carry on with the run in this folder.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Check the config and print it, resolved.")
    ] = False,
    quiet: Annotated[bool, typer.Option("--quiet", help="Show no progress.")] = False,
) -> None:
    """Train an agent by PPO or by value learning."""
    if resume and (config or out):
        raise ValueError("--resume takes neither CONFIG nor --out: the run folder has both")
    runs = require("pyramid_training.runs.launch", "train", "training")
    source = runs.run_config(resume) if resume else config
    if not source:
        raise ValueError("give a CONFIG, such as freeze_tag, or --resume DIR")
    resolved = require("pyramid_training.config.loading", "train", "training").load_config(
        source, overrides or ()
    )
    if dry_run:
        typer.echo(resolved.to_yaml(), nl=False)
        return
    try:
        runs.train(resolved, resume or out, resume=bool(resume), quiet=quiet)
    except runs.TrainingStopped as stop:
        typer.echo(stop, err=True)
        raise typer.Exit(stop.exit_code) from None
