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
    deterministic: bool | None = None,
    solve: bool = False,
    workers: int = 1,
    save_games: str | os.PathLike[str] | None = None,
    progress: bool = False,
    less_luck: BotSpec = None,
) -> Evaluation:
    """Measure how often a player wins against the same opponents.

    The player takes each seat in turn on the same dice, so that no seat's advantage counts.

    Args:
        bot: The player: a bot's name, the path of a run or a policy file, a model, or an object
            with `act` or `act_batch`. It may be anything that `make_bot` takes.
        game: A `Game`, or a game's name.
        against: The bot that takes all the other seats.
        games: How many games to play, up to 10,000,000. It is raised if need be, so that the
            player has each seat equally often.
        seed: The same seed gives the same games. None draws a fresh one.
        lineup: In place of `against`, one bot for each other seat, in playing order after the
            player's.
        deterministic: If False, policies on both sides sample their moves instead of playing the
            likeliest. By default they sample only in a game with secrets.
        solve: Whether to compare each of the player's moves with perfect play, in a game that has
            an exact solution. The result is in `given_away`.
        workers: The number of processes. Each gets a copy of your bot and of the globals that it
            reads, so these must be picklable. The result is the same for any number, unless your
            bot carries what it learns in one game into the next.
        save_games: A new or empty folder in which to keep each game's record, as
            `GROUP-pSEAT.json`.
        progress: Whether to show a progress bar.
        less_luck: An evaluator of positions, such as `"expert:0"`, or True for the best that
            ships. It values each roll of the dice, for a second win rate with their luck taken out.

    Returns:
        The win rate with its 95% interval, and the match's other figures.

    Raises:
        BotError: A bot raised an error, moved illegally or answered in the wrong shape.

    Examples:
        >>> result = pe.evaluate("heuristic", "freeze_tag", against="random", games=200)
        >>> print(result.win_rate, result.interval)
    """
    game = game_for(game, [bot, against, lineup])
    groups = group_count(game, games)
    others = [against] if lineup is None else checked_lineup(lineup, game, "against", against)
    make = partial(make_bot, game=game, deterministic=deterministic)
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
