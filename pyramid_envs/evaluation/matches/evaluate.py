"""`evaluate`: one player's results against others."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from pyramid_envs.bots.factory import BotSpec, make_bot, name_of
from pyramid_envs.bots.lineups import checked_lineup
from pyramid_envs.bots.own_game import game_for
from pyramid_envs.engine.game import Game
from pyramid_envs.evaluation.matches.luck import luck_evaluator
from pyramid_envs.evaluation.matches.match import Match, fixed_seed, group_count, play_matches
from pyramid_envs.evaluation.matches.results import Evaluation, summarise
from pyramid_envs.io.checks import as_path, flag
from pyramid_envs.io.files import make_folder


def evaluate(
    bot: BotSpec,
    game: Game | str,
    against: BotSpec = "heuristic",
    games: int = 2000,
    seed: int | None = 0,
    *,
    lineup: Sequence[BotSpec] | None = None,
    deterministic: bool = True,
    solve: bool = False,
    workers: int = 1,
    save_games: str | os.PathLike[str] | None = None,
    progress: bool = False,
    less_luck: BotSpec = None,
) -> Evaluation:
    """Play `bot` in every seat in turn, on paired seeds, with `against` in all the other seats.

    Or `lineup` has a bot for each other seat, in playing order after that of `bot`.
    Each may be anything that `make_bot` takes. `games` goes up until the seats share it evenly.
    Policies sample their moves if `deterministic` is False. With `solve`, a game that has an exact
    solution also yields `given_away`. `save_games` names a new or empty folder for the records.
    `less_luck` is the evaluator of the rolls, for a second win rate with their luck taken out.
    """
    game = game_for(game, [bot, against, lineup])
    groups = group_count(game, games)
    others = [against] if lineup is None else checked_lineup(lineup, game, "against", against)
    make = partial(make_bot, game=game, deterministic=flag("deterministic", deterministic))
    match = Match(
        game,
        tuple(map(make, (bot, *others))),
        tuple(map(name_of, (bot, *others))),
        groups,
        fixed_seed(seed),
        audited=flag("solve", solve) and _solve(game),
        evaluator=None if less_luck in (None, False) else luck_evaluator(less_luck, game),
        records=None if save_games is None else empty_folder(as_path(save_games)),
    )
    title = f"Against {', '.join(match.names[1:])}" if progress else None
    (outcomes,) = play_matches([match], workers, title)
    return summarise(game, match.names, outcomes)


def empty_folder(folder: Path) -> Path:
    make_folder(folder)
    if any(folder.iterdir()):
        raise ValueError(f"{folder} is not empty: choose a new folder for the games")
    return folder


def _solve(game: Game) -> bool:
    """Solve the game now if that can be done, so that workers find the solution waiting."""
    from pyramid_envs.bots.optimal import is_solvable, solution_for

    if solvable := is_solvable(game):
        solution_for(game)
    return solvable
