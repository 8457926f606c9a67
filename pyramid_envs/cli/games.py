"""`pyramid-envs list` and `pyramid-envs rules`."""

from typing import Annotated

import typer
from rich import box
from rich.console import Console
from rich.table import Table

from pyramid_envs.engine.game import list_games, load
from pyramid_envs.engine.inside import definition_of
from pyramid_envs.render.pages import common_page, game_page


def list_command() -> None:
    """List the games."""
    table = Table(box=box.SIMPLE_HEAD)
    table.add_column("game", no_wrap=True)
    for column in ("players", "own options", "what it is"):
        table.add_column(column)
    for name in list_games():
        spec = definition_of(load(name))
        options = ", ".join(option.name for option in spec.own_options)
        table.add_row(name, f"2-{spec.max_players}", options, spec.summary)
    Console().print(table)


def rules_command(
    name: Annotated[
        str | None, typer.Argument(metavar="GAME", help="Without it, the rules that all share.")
    ] = None,
) -> None:
    """Print a game's rules, options, observation and actions."""
    from rich.markdown import Markdown

    page, console = common_page() if name is None else game_page(name), Console()
    if console.is_terminal:
        console.print(Markdown(page))
    else:
        typer.echo(page.encode(), nl=False)
