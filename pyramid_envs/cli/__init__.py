"""The `pyramid-envs` command. Each subcommand has a module, which imports what is heavy late."""

import os
import sys
from importlib import metadata
from typing import Annotated

import typer

from pyramid_envs.bots.base import BotError
from pyramid_envs.cli.analyse import analyse_command
from pyramid_envs.cli.benchmark import benchmark_command, report_command
from pyramid_envs.cli.evaluate import EvalCommand, eval_command
from pyramid_envs.cli.games import check_command, list_command, rules_command
from pyramid_envs.cli.play import play_command
from pyramid_envs.cli.replay import replay_command
from pyramid_envs.cli.review import review_command
from pyramid_envs.cli.score import score_command
from pyramid_envs.cli.serve import serve_command
from pyramid_envs.cli.sweep import sweep_command
from pyramid_envs.cli.tournament import tournament_command
from pyramid_envs.cli.train import train_command
from pyramid_envs.cli.warm import warm_command
from pyramid_envs.envs.registry import PLAIN_VARIABLE
from pyramid_envs.io.console import IMPORTS
from pyramid_envs.io.extras import MissingExtraError
from pyramid_envs.user_code.importing import import_code

app = typer.Typer(
    help="Five tabletop games as reinforcement-learning environments.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command("list")(list_command)
app.command("rules")(rules_command)
app.command("check")(check_command)
app.command("train")(train_command)
app.command("eval", cls=EvalCommand)(eval_command)
app.command("score")(score_command)
app.command("analyse")(analyse_command)
app.command("tournament")(tournament_command)
app.command("sweep")(sweep_command)
app.command("benchmark")(benchmark_command)
app.command("report")(report_command)
app.command("play")(play_command)
app.command("replay")(replay_command)
app.command("warm")(warm_command)
app.command("review")(review_command)
app.command("serve")(serve_command)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"pyramid-envs {metadata.version('pyramid-envs')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the release."),
    ] = False,
    imports: Annotated[
        list[str] | None,
        typer.Option(
            "--import",
            metavar="FILE",
            help="A file or module that registers your game, bot or class. May be repeated.",
        ),
    ] = None,
    plain: Annotated[
        bool, typer.Option("--plain", help="Run your game's rules as plain Python, to debug them.")
    ] = False,
) -> None:
    """The options that come before a command's name."""
    if plain:
        os.environ[PLAIN_VARIABLE] = "1"
    IMPORTS[:] = imports or ()
    for name in IMPORTS:
        import_code(name)


def main() -> None:
    try:
        app()
    except (ValueError, OSError, MissingExtraError, BotError) as error:
        named = isinstance(error, OSError) and error.filename
        cause = f"{error.filename}: {error.strerror}" if named else error  # type: ignore[union-attr]
        sys.exit(f"error: {cause}")
