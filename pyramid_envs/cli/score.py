"""`pyramid-envs score`."""

from dataclasses import asdict
from typing import Annotated

import typer

from pyramid_envs.bots.factory import make_bot
from pyramid_envs.bots.fingerprints import bot_fingerprint
from pyramid_envs.bots.text import TextBot
from pyramid_envs.cli import arguments
from pyramid_envs.cli.printing import (
    check_outputs,
    console_beside,
    percent_span,
    print_table,
    write_or_print,
)
from pyramid_envs.engine.internals import versioned_title
from pyramid_envs.evaluation.benchmark.scoring import score
from pyramid_envs.evaluation.benchmark.tasks import task_for
from pyramid_envs.evaluation.matches.results import Evaluation, conditions
from pyramid_envs.io.console import printable
from pyramid_envs.io.file_kinds import SCORE
from pyramid_envs.io.results_files import as_json


def score_command(
    player: Annotated[str, typer.Argument(help=arguments.PLAYER_HELP)],
    game_name: arguments.GameName = None,
    options: arguments.GameOptions = None,
    games: Annotated[
        int | None, typer.Option(help="Games against each opponent. [default: the protocol's]")
    ] = None,
    seed: arguments.Seed = 0,
    workers: arguments.Processes = 1,
    json: arguments.JsonFile = None,
) -> None:
    """Score a player on the benchmark's scale, where random play is 0 and expert:0 is 1."""
    game = arguments.game_from(game_name, options, [player])
    if (task := task_for(game)) and "max_decisions" not in arguments.parse_options(options):
        game = task.game  # whatever the player's training cut games short at
    bot = arguments.player_from(player, game)
    check_outputs([(json, SCORE)])
    identity = bot_fingerprint(made := make_bot(bot, game))
    bot = made if isinstance(made, TextBot) else bot  # whose counts are wanted
    found = score(
        bot,
        game,
        games,
        seed,
        workers=workers,
        progress=True,
    )
    console = console_beside(json)
    where = f"{versioned_title(game)}, {game.num_players} players, protocol {found.protocol}"
    console.out(printable(f"{where}: {found}"), highlight=False)
    columns = "against", "games", "win rate", "95% interval", "mean return", "truncated"
    print_table(console, columns, map(_row, found.results))
    content = conditions(game, seed, True) | {"fingerprint": identity} | asdict(found)
    if isinstance(made, TextBot) and made.asked:
        content |= {"asked": made.asked, "unreadable": made.unreadable}
        console.out(
            f"{made.unreadable:,} of {made.asked:,} moves were made at random, as unreadable."
        )
    write_or_print(json, as_json("score", content))


def _row(result: Evaluation) -> tuple[str, ...]:
    rate, span = f"{result.win_rate:.1%}", percent_span(result.interval)
    paid = f"{result.mean_return:+z.3f}"
    return result.against, f"{result.games:,}", rate, span, paid, f"{result.truncated:,}"
