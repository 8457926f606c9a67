"""`pyramid-envs tournament`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from pyramid_envs.cli import arguments
from pyramid_envs.cli.printing import console_beside, print_table
from pyramid_envs.engine.internals import definition_of
from pyramid_envs.evaluation.tournaments.standings import Standings


def tournament_command(
    players: Annotated[list[str], typer.Argument(help=f"Two or more of: {arguments.PLAYER_HELP}")],
    game_name: arguments.GameName = None,
    options: arguments.GameOptions = None,
    checkpoints: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Enter N evenly spaced checkpoints of each run."),
    ] = None,
    games: arguments.Games = 1000,
    seed: arguments.Seed = 0,
    deterministic: arguments.Deterministic = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where results go. [default: under tournaments/]"),
    ] = None,
    workers: arguments.Workers = None,
    ray: arguments.RayAddress = None,
) -> None:
    """Play every player against every other, and rate them. Run it again to carry on."""
    from pyramid_envs.evaluation.tournaments.round_robin import RoundRobin, version_begun

    entries = [entry for player in players for entry in _entries(player, checkpoints)]
    begun = version_begun(out, game_name)
    game = arguments.game_from(game_name, options, [player for _, player in entries], **begun)
    specs = [(name, arguments.player_from(player, game)) for name, player in entries]
    event = RoundRobin(specs, game, games, seed, deterministic)
    out = out or event.usual_folder()
    with arguments.resumable(out):
        _show(event.play(out, workers, ray, progress=True))
    typer.echo(f"\nIntervals for every match, and a heat map, are in {out}")


def _entries(player: str, count: int | None) -> list[tuple[str, str]]:
    """Names and paths of a run's checkpoints, up to its last. Any other player is one entry."""
    if not (count and arguments.is_path(player) and Path(player).is_dir()):
        return [(player, player)]
    files = sorted(Path(player).glob(f"checkpoints/step_{'[0-9]' * 12}.safetensors"))
    if not files:
        raise ValueError(f"{player} holds no checkpoints")
    count = min(count, len(files))
    chosen = (files[math.ceil(len(files) * place / count) - 1] for place in range(1, count + 1))
    return [(f"{Path(player)}@{int(file.stem[-12:])}", str(file)) for file in chosen]


def _show(standings: Standings) -> None:
    console, cells = console_beside(), standings.cross_table
    names = [rating.player for rating in standings.ratings]
    ranked = [f"{place}. {name}" for place, name in enumerate(names, 1)]
    sample = cells[names[0], names[1]]
    console.out(
        f"{definition_of(standings.game).title}: {standings.game.num_players} players, "
        f"{sample.games:,} games a match."
    )
    if (fewest := min(cell.distinct_games for cell in cells.values())) < sample.games:
        console.out(f"One match had only {fewest:,} different games.")
    ratings = (
        (
            label,
            f"{entry.rating:+z.0f}",
            " to ".join(f"{end:+z.0f}" for end in entry.interval),
            f"{sum(cell.truncated for cell in cells.values() if cell.player == entry.player):,}",
        )
        for label, entry in zip(ranked, standings.ratings, strict=True)
    )
    print_table(console, ("player", "rating", "95% interval", "truncated"), ratings)
    rates = (
        (label, *("" if a == b else f"{cells[a, b].win_share:.1%}" for b in names))
        for label, a in zip(ranked, names, strict=True)
    )
    places = (str(place) for place in range(1, len(names) + 1))
    print_table(
        console, (f"share of the wins (baseline {sample.baseline:.1%}) against", *places), rates
    )
