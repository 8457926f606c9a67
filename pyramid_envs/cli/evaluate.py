"""`pyramid-envs eval`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from typer.core import TyperCommand

from pyramid_envs.bots.factory import make_bot
from pyramid_envs.cli import arguments
from pyramid_envs.cli.printing import (
    check_outputs,
    console_beside,
    print_table,
    rate_cells,
    write_or_print,
)
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import definition_of
from pyramid_envs.envs.exploitability import exploitability
from pyramid_envs.evaluation.matches.evaluate import empty_folder, evaluate
from pyramid_envs.evaluation.matches.luck import luck_evaluator
from pyramid_envs.evaluation.matches.results import Evaluation, conditions, evaluations_csv
from pyramid_envs.io.console import printable
from pyramid_envs.io.file_kinds import EVALUATION
from pyramid_envs.io.results_files import as_json

USUAL_OPPONENTS = ["random", "heuristic"]


class EvalCommand(TyperCommand):
    """Lets `--less-luck` stand without its value, which typer cannot express."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words = [
            f"{word}=" if word == "--less-luck" and following.startswith("-") else word
            for word, following in zip(args, [*args[1:], "-"], strict=False)
        ]
        return super().parse_args(ctx, words)


def eval_command(
    player: Annotated[str, typer.Argument(help=arguments.PLAYER_HELP)],
    game_name: arguments.GameName = None,
    options: arguments.GameOptions = None,
    against: Annotated[
        list[str] | None,
        typer.Option(
            metavar="BOT",
            help="Who fills the other seats. Repeat it for more matches. "
            "[default: random, then heuristic]",
        ),
    ] = None,
    lineup: Annotated[
        list[str] | None,
        typer.Option(
            metavar="BOT",
            help="Instead, one for each other seat: repeat it, in playing order after the player.",
        ),
    ] = None,
    games: arguments.Games = 2000,
    seed: arguments.Seed = 0,
    deterministic: arguments.Deterministic = None,
    solve: Annotated[
        bool, typer.Option(help="Compare each move with perfect play, in a game that is solvable.")
    ] = True,
    workers: arguments.Processes = 1,
    json: arguments.JsonFile = None,
    csv: Annotated[Path | None, typer.Option(help="Write CSV to this file; - prints it.")] = None,
    save_games: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep every game's record in a new folder.")
    ] = None,
    less_luck: Annotated[
        str | None,
        typer.Option(
            metavar="[BOT]",
            help="Also take the luck of the dice out, as BOT values each roll. "
            "[default BOT: expert:0, or else heuristic]",
        ),
    ] = None,
    exploitable: Annotated[
        bool,
        typer.Option(
            "--exploitability",
            help="Also compute what a best response wins, in a small game of two seats.",
        ),
    ] = False,
) -> None:
    """Measure a player's win rate, in every seat in turn."""
    if against and lineup:
        raise ValueError("give --lineup or --against, not both")
    against = lineup or against or USUAL_OPPONENTS
    game = arguments.game_from(game_name, options, [player, *against])
    bot, *opponents = specs = [arguments.player_from(text, game) for text in (player, *against)]
    for spec in specs:
        make_bot(spec, game)  # any mistake shows before the first game
    evaluator = None
    if less_luck is not None:
        evaluator = luck_evaluator(
            arguments.player_from(less_luck, game) if less_luck else True, game
        )
    check_outputs([(json, EVALUATION), (csv, EVALUATION)], save_games)
    exact = {}
    if exploitable:
        exact["exploitability"] = exploitability(bot, game, deterministic=deterministic)
    matches = [{"lineup": opponents}] if lineup else [{"against": one} for one in opponents]
    folders = [save_games] if lineup else _record_folders(save_games, against)
    results = [
        evaluate(
            bot,
            game,
            **match,
            games=games,
            seed=seed,
            deterministic=deterministic,
            solve=solve,
            workers=workers,
            save_games=folder,
            progress=True,
            less_luck=evaluator,
        )
        for match, folder in zip(matches, folders, strict=True)
    ]
    _show(console := console_beside(json, csv), game, seed, results)
    for figure in exact.values():
        console.out(f"Exploitability: {figure:z.4f}, as a best response's mean return.")
    shared = conditions(game, seed, deterministic) | exact
    write_or_print(json, as_json("evaluation", shared | {"results": results}))
    write_or_print(csv, evaluations_csv(shared, results))


def _record_folders(folder: Path | None, against: list[str]) -> Sequence[Path | None]:
    if folder is None or len(against) == 1:
        return [folder] * len(against)
    empty_folder(folder)
    words = (re.sub(r"\W+", "_", name)[-60:] for name in against)
    return [folder / f"{number}-{word}" for number, word in enumerate(words, 1)]


def _show(console: Console, game: Game, seed: int, results: list[Evaluation]) -> None:
    first = results[0]
    console.out(
        f"{printable(first.player)} in {definition_of(game).title}: {game.num_players} players, "
        f"{first.games:,} games a match, seed {seed}. Baseline {first.baseline:.1%}."
    )
    tables = defaultdict(list)
    for result in results:
        for columns, *cells in _rows(result, any(each.ties for each in results)):
            tables[columns].append([result.against, *cells])
    for columns, rows in tables.items():
        print_table(console, ("against", *columns), rows)


def _rows(result: Evaluation, with_ties: bool) -> Iterator[tuple[Any, ...]]:
    """Each row that a match adds to a table: that table's columns, and then the cells."""
    span, paid = "95% interval", f"{result.mean_return:+z.3f}"
    counts = (f"{x:,.0f}" for x in (result.truncated, result.distinct_games, result.mean_length))
    columns = "win rate", span, "return", "truncated", "distinct", "length"
    yield columns, *rate_cells(result.win_rate, result.interval), paid, *counts
    for seat in result.by_seat:
        rate, paid = rate_cells(seat.win_rate, seat.interval), f"{seat.mean_return:+z.3f}"
        yield ("seat", "win rate", span, "return"), f"p{seat.seat}", *rate, paid
    if with_ties:
        share = rate_cells(result.win_share, result.share_interval)
        yield ("ties", "share of the wins, with ties", span), f"{result.ties:,}", *share
    if fair := result.less_luck:
        yield ("win rate less luck", span), *rate_cells(fair.win_rate, fair.interval, places=2)
    if lost := result.given_away:
        cost = rate_cells(lost.per_decision, lost.interval, places=3)
        yield ("chance given away a decision", span, "decisions"), *cost, f"{lost.decisions:,}"
