"""`score`: any player's strength at one of the benchmark's tasks, on the protocol's scale."""

from dataclasses import dataclass

import numpy as np

from pyramid_envs.bots.factory import BotSpec, make_bot, name_of
from pyramid_envs.bots.own_game import game_for
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.streams import sequence
from pyramid_envs.evaluation.benchmark.tasks import DICE, OPPONENTS, TASKS, VERSION, Task, task_for
from pyramid_envs.evaluation.matches.match import Match, fixed_seed, group_count, play_matches
from pyramid_envs.evaluation.matches.results import Evaluation, summarise, wins_in
from pyramid_envs.evaluation.matches.statistics import Interval, mean_interval


@dataclass(frozen=True)
class Score:
    """Random play is 0 and `expert:0` is 1. The interval is 95%."""

    player: str
    score: float
    interval: Interval
    protocol: int  # its version
    results: tuple[Evaluation, ...]  # against each opponent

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
    """Play `games` games against each of the protocol's opponents: by default, the protocol's."""
    game = game_for(game, [player])
    task = _checked_task(game)
    groups = group_count(game, task.games if games is None else games)
    dice = int(sequence(fixed_seed(seed), DICE).generate_state(1, np.uint64)[0])
    bot, name = make_bot(player, game), name_of(player)
    matches = [
        Match(game, (bot, make_bot(opponent, game)), (name, opponent), groups, dice)
        for opponent in OPPONENTS
    ]
    played = play_matches(matches, workers, "Scoring" if progress else None)
    # The matches share their dice, so the groups with one number count as one.
    rates = np.mean([wins_in(outcomes) for outcomes in played], axis=(0, 2))
    low, high = map(task.scaled, mean_interval(rates))
    results = (summarise(game, m.names, found) for m, found in zip(matches, played, strict=True))
    return Score(name, task.scaled(float(rates.mean())), (low, high), VERSION, tuple(results))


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
