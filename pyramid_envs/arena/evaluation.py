"""`evaluate`: how often a player wins, and how sure that is."""

import os
from functools import partial
from pathlib import Path

import numpy as np

from pyramid_envs.arena.match import Match, group_count
from pyramid_envs.arena.results import Evaluation, summarise
from pyramid_envs.bots.factory import BotSpec, make_bot, name_of
from pyramid_envs.core.errors import flag, whole_number
from pyramid_envs.core.game import Game, as_game
from pyramid_envs.core.streams import sequence


def evaluate(
    bot: BotSpec,
    game: Game | str,
    against: BotSpec = "heuristic",
    games: int = 2000,
    seed: int | None = 0,
    *,
    deterministic: bool = True,
    solve: bool = False,
    workers: int = 1,
    save_games: str | os.PathLike[str] | None = None,
    progress: bool = False,
) -> Evaluation:
    """Play `bot` in every seat in turn, on paired seeds, with `against` in all the other seats.

    Each may be anything that `make_bot` takes. `games` is rounded up to a multiple of the seats.
    Policies sample their moves if `deterministic` is False. With `solve`, a game that has an exact
    solution also yields `given_away`. `save_games` names a new or empty folder for the records.
    """
    from pyramid_envs.arena.jobs import run_jobs

    game = as_game(game)
    groups = group_count(game, games)
    make = partial(make_bot, game=game, deterministic=flag("deterministic", deterministic))
    match = Match(
        game,
        (make(bot), make(against)),
        (name_of(bot), name_of(against)),
        groups,
        whole_number("seed", sequence(None).entropy if seed is None else seed, 0),
        audited=flag("solve", solve) and _solve(game),
        records=None if save_games is None else empty_folder(Path(save_games)),
    )
    jobs = [partial(match.play, batch) for batch in match.batches()]
    played = dict(run_jobs(jobs, workers, title=f"Against {match.names[1]}" if progress else None))
    return summarise(game, match.names, np.concatenate([played[i] for i in range(len(jobs))]))


def empty_folder(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise ValueError(f"{folder} is not empty: choose a new folder for the games")
    return folder


def _solve(game: Game) -> bool:
    """Solve the game now if that can be done, so that workers find the solution waiting."""
    from pyramid_envs.bots.optimal import is_solvable, solution_for

    if solvable := is_solvable(game):
        solution_for(game)
    return solvable
