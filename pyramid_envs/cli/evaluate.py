"""`pyramid-envs eval`."""

import re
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
    percent_span,
    print_table,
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
        console.out(
            f"Exploitability: {figure:z.4f}, as a best response's mean return.", highlight=False
        )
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
        f"{first.games:,} games a match, seed {seed}. Baseline {first.baseline:.1%}.",
        highlight=False,
    )
    columns = "against", "win rate", "95% interval", "return", "truncated", "distinct", "length"
    print_table(console, columns, map(_summary, results))
    print_table(console, ("against", "seat", "win rate", "95% interval", "return"), _seats(results))
    if any(result.ties for result in results):
        columns_of_ties = "against", "ties", "share of the wins, with ties", "95% interval"
        print_table(console, columns_of_ties, map(_ties, results))
    if fair := list(_less_luck(results)):
        print_table(console, ("against", "win rate less luck", "95% interval"), fair)
    if audited := list(_audits(results)):
        cost = "chance given away a decision"
        print_table(console, ("against", cost, "95% interval", "decisions"), audited)


def _summary(result: Evaluation) -> tuple[str, ...]:
    return (
        result.against,
        f"{result.win_rate:.1%}",
        percent_span(result.interval),
        f"{result.mean_return:+z.3f}",
        f"{result.truncated:,}",
        f"{result.distinct_games:,}",
        f"{result.mean_length:,.0f}",
    )


def _ties(result: Evaluation) -> tuple[str, ...]:
    share, span = f"{result.win_share:.1%}", percent_span(result.share_interval)
    return result.against, f"{result.ties:,}", share, span


def _seats(results: list[Evaluation]) -> Iterator[tuple[str, ...]]:
    for result in results:
        for seat in result.by_seat:
            rate, span = f"{seat.win_rate:.1%}", percent_span(seat.interval)
            yield result.against, f"p{seat.seat}", rate, span, f"{seat.mean_return:+z.3f}"


def _less_luck(results: list[Evaluation]) -> Iterator[tuple[str, ...]]:
    for result in results:
        if fair := result.less_luck:
            yield result.against, f"{fair.win_rate:.2%}", percent_span(fair.interval, places=2)


def _audits(results: list[Evaluation]) -> Iterator[tuple[str, ...]]:
    for result in results:
        if lost := result.given_away:
            span = percent_span(lost.interval, places=3)
            yield result.against, f"{lost.per_decision:.3%}", span, f"{lost.decisions:,}"
