"""`pyramid-envs list`, `rules` and `check`."""

from typing import Annotated

import typer
from rich import box
from rich.console import Console
from rich.table import Table

from pyramid_envs.cli import arguments
from pyramid_envs.engine.checking.promises import check_random_games, player_counts_of
from pyramid_envs.engine.game import list_games, load
from pyramid_envs.engine.internals import definition_of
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
        seats = "-".join(map(str, dict.fromkeys((spec.min_players, spec.max_players))))
        table.add_row(name, seats, options, spec.summary.partition("\n")[0])
    Console(markup=False).print(table)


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


def check_command(
    name: Annotated[str, typer.Argument(metavar="GAME")],
    options: arguments.GameOptions = None,
    games: Annotated[
        int, typer.Option(min=1, help="Random games for each number of players.")
    ] = 100,
    seed: arguments.Seed = 0,
) -> None:
    """Test a game's promises in random play: with these options, or with each number of seats."""
    for game in player_counts_of(arguments.game_from(name, options) if options else name):
        checked = check_random_games(game, games, seed)
        typer.echo(
            f"{definition_of(game).title}, {game.num_players} players: no fault in "
            f"{games:,} games, of {checked.decisions / games:,.0f} decisions on average; "
            f"{checked.truncated:,} were truncated."
        )
