"""`pyramid-envs analyse`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

from pyramid_envs.bots.own_game import game_for
from pyramid_envs.cli import arguments
from pyramid_envs.cli.printing import check_outputs, console_beside, print_table, write_or_print
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import definition_of
from pyramid_envs.evaluation.analysis import figures
from pyramid_envs.evaluation.analysis.measuring import Analysis, analyses
from pyramid_envs.evaluation.analysis.picture import picture
from pyramid_envs.evaluation.matches.statistics import Estimate
from pyramid_envs.io.checks import one_of
from pyramid_envs.io.console import printable
from pyramid_envs.io.extras import require
from pyramid_envs.io.file_kinds import ANALYSIS, PICTURE, write_output
from pyramid_envs.io.results_files import as_json
from pyramid_envs.render.raster import png

_ACTIONS_NAMED = 8


def analyse_command(
    name: Annotated[str, typer.Argument(metavar="GAME")],
    options: arguments.GameOptions = None,
    compare: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="Set the game beside itself with these changed."),
    ] = None,
    by: Annotated[str, typer.Option(metavar="BOT", help="Who takes every seat.")] = "heuristic",
    games: Annotated[int, typer.Option(help="Games in each setting.")] = 10_000,
    seed: arguments.Seed = 0,
    json: arguments.JsonFile = None,
    drawn: Annotated[
        Path | None, typer.Option("--picture", metavar="FILE", help="Draw it as .svg or .png.")
    ] = None,
) -> None:
    """Measure a game's balance, length, choices and luck, and what an option changes."""
    given, changes = arguments.parse_options(options), arguments.parse_options(compare, "--compare")
    settings = [game_for(name, [by], **x) for x in [given, given | changes][: 1 + bool(changes)]]
    if changes and settings[0] == settings[1]:
        raise ValueError("--compare changes nothing: the game has those options already")
    kind = drawn and one_of("file ending for --picture", drawn.suffix.lower(), (".svg", ".png"))
    if kind == ".png":
        require("resvg_py", "render", "A PNG")
    check_outputs([(json, ANALYSIS), (drawn, PICTURE)])
    bots = [arguments.player_from(by, game) for game in settings]
    found = analyses(settings, bots, games, seed, progress=True)
    shared = _written(settings[0], [key for key in given if key not in changes])
    title = ", ".join(filter(None, [definition_of(settings[0]).title, shared]))
    title += f": {games:,} games by {by}"
    if (distinct := min(each.distinct_games for each in found)) < games:
        title += f", only {distinct:,} different"
    names = [_written(game, list(changes)) for game in settings]
    _show(console_beside(json), title, names, found)
    content = {"game": settings[0].name, "version": settings[0].version, "seed": seed}
    content |= {"settings": found, "differences": _differences(found)}
    write_or_print(json, as_json("analysis", content))
    if drawn:
        svg = picture(title, names, found)
        write_output(drawn, png(svg) if kind == ".png" else svg)


def _written(game: Game, keys: Sequence[str]) -> str:
    values = game.options | {"version": game.version}
    return ", ".join(f"{key}={values[key]}".lower() for key in keys)


def _differences(found: Sequence[Analysis]) -> dict[str, dict[str, Any]]:
    compared = figures.side_by_side(found) if len(found) > 1 else {}
    return {ask: {row.label: row.difference for row in rows} for ask, rows in compared.items()}


def _show(console: Console, title: str, names: list[str], found: Sequence[Analysis]) -> None:
    console.out(printable(f"{title}. In brackets are 95% intervals."))
    compared = len(found) > 1
    for question, rows in figures.side_by_side(found).items():
        form = ",.1f" if question == figures.LENGTHS else ".1%"
        cells = (
            [row.label, *(_cell(each, form) for each in row.estimates)]
            + ([_cell(row.difference, f"+z{form}")] if compared else [])
            for row in rows
        )
        console.out(f"\n{question}", style="bold", end="")
        print_table(console, ["", *names, "difference"] if compared else ["", ""], cells)
    for name, each in zip(names, found, strict=True):
        unused = each.unused_actions
        listed = ", ".join(unused[:_ACTIONS_NAMED]) or "none"
        more = f" and {len(unused) - _ACTIONS_NAMED} more" * (len(unused) > _ACTIONS_NAMED)
        line = f"On offer but never taken{name and f', with {name}'}: {listed}{more}"
        console.out("\n" + printable(line))


def _cell(found: Estimate | None, form: str) -> str:
    if found is None:
        return "-"
    if found.interval[0] == found.interval[1]:
        return format(found.value, form)
    low, high = (format(end, form).rstrip("%") for end in found.interval)
    return f"{found.value:{form}} ({low} to {high})"
