"""`score`: any player's strength at one of the benchmark's tasks, on the protocol's scale."""

from dataclasses import dataclass

import numpy as np

from pyramid_envs.bots.factory import BotSpec, make_bot, name_of
from pyramid_envs.bots.own_game import game_for
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import lowest_return_in
from pyramid_envs.engine.streams import sequence
from pyramid_envs.evaluation.benchmark.tasks import DICE, OPPONENTS, TASKS, Task, task_for
from pyramid_envs.evaluation.matches.match import Match, fixed_seed, group_count, play_matches
from pyramid_envs.evaluation.matches.results import Evaluation, summarise, wins_in
from pyramid_envs.evaluation.matches.statistics import Interval, mean_interval


@dataclass(frozen=True)
class Score:
    """The result of `score`, on a scale where random play is 0 and `expert:0` is 1.

    Attributes:
        player: The player's name.
        score: Its mean return against the three opponents, on that scale.
        interval: The score's 95% interval, as `(low, high)`.
        protocol: The version of the benchmark's protocol. Scores of two versions do not compare.
        results: The match against each opponent.
    """

    player: str
    score: float
    interval: Interval
    protocol: int
    results: tuple[Evaluation, ...]

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.player} scores {self.score:z.2f} (95% interval {low:z.2f} to {high:z.2f})"


def score(
    player: BotSpec,
    game: Game | str,
    games: int | None = None,
    seed: int | None = 0,
    *,
    workers: int = 1,
    progress: bool = False,
) -> Score:
    """Score any player at one of the benchmark's tasks, against random, heuristic and expert:0.

    Args:
        player: Anything that `make_bot` takes.
        game: One of the five games, with its default options, at two seats or at its most. An
            earlier version of a game is scored under the last protocol that had it.
        games: Games against each opponent. By default, the protocol's number.
        seed: Fixes the games. The protocol's are those of seed 0.
        workers: How many processes play. The result is the same for any number.
        progress: Whether to show a progress bar.

    Returns:
        The score, with its interval and the three matches.

    Raises:
        ValueError: If the game is not one of the tasks.

    Examples:
        >>> pe.score("heuristic", "freeze_tag", games=20).score > 0
        True
    """
    task = _checked_task(game_for(game, [player]))
    return score_at(task, player, task.games if games is None else games, seed, workers, progress)


def score_at(
    task: Task,
    player: BotSpec,
    games: int,
    seed: int | None = 0,
    workers: int = 1,
    progress: bool = False,
) -> Score:
    game = task.game
    groups = group_count(game, games)
    dice = int(sequence(fixed_seed(seed), DICE).generate_state(1, np.uint64)[0])
    bot, name = make_bot(player, game), name_of(player)
    matches = [
        Match(game, (bot, make_bot(opponent, game)), (name, opponent), groups, dice)
        for opponent in OPPONENTS
    ]
    played = play_matches(matches, workers, "Scoring" if progress else None)
    by_wins = task.protocol == 1
    # The matches share their dice, so the groups with one number count as one.
    means = np.mean([wins_in(x) if by_wins else x["returned"] for x in played], axis=(0, 2))
    low, high = map(task.scaled, mean_interval(means, 0 if by_wins else lowest_return_in(game)))
    results = tuple(summarise(game, m.names, x) for m, x in zip(matches, played, strict=True))
    return Score(name, task.scaled(float(means.mean())), (low, high), task.protocol, results)


def _checked_task(game: Game) -> Task:
    if (task := task_for(game)) and task.game == game:
        return task
    seats = " or ".join(str(task.seats) for task in TASKS if task.name == game.name)
    wanted = f"with num_players={seats} and its other options as they are by default, not {game!r}"
    raise ValueError(
        f"{game.name} is scored only {wanted}; elsewhere, evaluate the win rate"
        if seats
        else f"{game.name} is not one of the benchmark's games; evaluate the win rate instead"
    )
