"""`pyramid-envs review`."""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from rich.console import Console

from pyramid_envs.bots.factory import make_bot
from pyramid_envs.bots.search import Search
from pyramid_envs.cli.arguments import player_from
from pyramid_envs.cli.printing import print_table
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import moves_of
from pyramid_envs.engine.records import read_record
from pyramid_envs.engine.state import State
from pyramid_envs.evaluation.review.reviewers import Reviewer, usual_reviewer
from pyramid_envs.evaluation.review.verdicts import Verdict, costliest, measure, report, verdicts
from pyramid_envs.io.console import printable
from pyramid_envs.io.file_kinds import REVIEW, check_output, write_output
from pyramid_envs.io.results_files import as_json
from pyramid_envs.render.figures import percent
from pyramid_envs.render.replay import Replay

_DECISIONS_LISTED = 10
_MOMENTS_LISTED = 11


def review_command(
    record: Annotated[Path, typer.Argument(metavar="RECORD", help="A saved game.")],
    by: Annotated[
        str | None,
        typer.Option(
            metavar="BOT",
            help="Who values the moves: a built-in bot, a run, a policy file or module:function.",
            show_default="expert",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option("--json", metavar="FILE", help="Write every value here too.")
    ] = None,
) -> None:
    """Value every legal move of a saved game, and rank the costliest decisions."""
    if out:
        check_output(out, REVIEW)
    saved = read_record(record)
    length = len(moves_of(saved.state))
    reviewer = _reviewer(by, saved.state.game)
    replay = Replay(saved, 0, length)
    print(f"{replay.title}, {length:,} moves, reviewed by {printable(reviewer.name)}")
    print(*replay.seating, sep="\n", end="\n" if replay.seating else "")
    reviewed = _review_aloud(saved.state, reviewer, length)
    _print_costliest(costliest(reviewed))
    if out:
        write_output(out, as_json("review", report(saved, reviewer, reviewed)))
        print(f"\nWrote {out}")


def _reviewer(name: str | None, game: Game) -> Reviewer:
    if name is None:
        name, excuse = usual_reviewer(game)
        if excuse:
            typer.echo(excuse, err=True)
    spec = player_from(name, game)
    if isinstance(spec, str):
        return Reviewer.called(spec, game)
    if not isinstance(bot := make_bot(spec, game), Search):
        raise ValueError(f"{name} cannot value moves: it must give a pe.Search or a TD model")
    return Reviewer.searching(name, bot)


def _review_aloud(state: State, reviewer: Reviewer, length: int) -> list[Verdict]:
    """Print the chances at each tenth of the game as they are found, then each seat's losses."""
    moments, seats = np.linspace(0, length, _MOMENTS_LISTED).round(), range(state.game.num_players)
    print(f"\n{measure(state.game).capitalize()}:\n")
    _print_row("after move", [f"p{seat}" for seat in seats])
    reviewed = []
    for verdict in verdicts(state, reviewer):
        reviewed.append(verdict)
        if verdict.number in moments:
            _print_row(str(verdict.number), list(map(percent, verdict.chances)))
    losses = [sum(verdict.loss for verdict in reviewed if verdict.seat == seat) for seat in seats]
    _print_row("lost in all", list(map(percent, losses)))
    return reviewed


def _print_row(name: str, cells: list[str]) -> None:
    print(f"{name:<11}", *(f"{cell:>7}" for cell in cells), flush=True)


def _print_costliest(ranked: list[Verdict]) -> None:
    if not ranked:
        print("\nNo decision cost as much as 1%.")
        return
    rows = [
        [
            f"{verdict.number}. p{verdict.seat}",
            *(
                f"{move} ({percent(verdict.alternatives[move])})"
                for move in (verdict.played, verdict.best)
            ),
            percent(verdict.loss),
            str(verdict.grade),
        ]
        for verdict in ranked[:_DECISIONS_LISTED]
    ]
    print(f"\nThe costliest decisions ({len(rows)} of {len(ranked)} that cost 1% or more):")
    print_table(Console(), ["move", "played", "better", "cost", "grade"], rows)
