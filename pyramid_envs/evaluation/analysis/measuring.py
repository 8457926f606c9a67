"""`analyse`, and what it finds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from pyramid_envs.bots.factory import BotSpec, make_bot, name_of
from pyramid_envs.bots.own_game import game_for
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import definition_of, lowest_return_in
from pyramid_envs.evaluation.analysis.games import CUTS, TIE, TRUNCATED, GameStudy
from pyramid_envs.evaluation.matches.evaluate import evaluate
from pyramid_envs.evaluation.matches.luck import has_expert
from pyramid_envs.evaluation.matches.match import MAX_GAMES, fixed_seed
from pyramid_envs.evaluation.matches.results import evidence_in
from pyramid_envs.evaluation.matches.statistics import (
    Estimate,
    Interval,
    mean_interval,
    quantile_interval,
    ratio_interval,
    student_interval,
)
from pyramid_envs.io.checks import whole_number
from pyramid_envs.io.console import progress_bar
from pyramid_envs.kit.position import Array

PERCENTILES = (5, 50, 95)

_GAMES_TO_A_RUNG_GAME = 25  # searches are slow, so each rung gets one game in so many,
_FEWEST_RUNG_GAMES = 40  # but not fewer than this


@dataclass(frozen=True)
class Analysis:
    """The result of `analyse`: a game's balance, length, choices and luck.

    Shares are fractions from 0 to 1, and each interval is a 95% confidence interval, as
    `(low, high)`. An `Estimate` has a `value` and an `interval`. The figures about choices, actions
    and replays come from the first 1,000 games.

    Attributes:
        options: The game's options, defaults included.
        by: The name of the bot that took every seat.
        games: How many games it played.
        seat_shares: For each seat, the share of the games that it won alone.
        seat_intervals: The interval of each of those.
        tie_share: The share of the games in which the win was shared.
        tie_interval: The interval of `tie_share`.
        truncated_share: The share of the games that reached `max_decisions` with no winner.
        truncated_interval: The interval of `truncated_share`.
        mean_length: The mean number of decisions in a game, by all seats.
        length_interval: The interval of `mean_length`.
        length_percentiles: The 5th, 50th and 95th percentiles of the length, under those numbers.
        length_counts: For each length, how many games had it.
        real_choices: The share of the decisions that had more than one legal action.
        action_use: For each kind of action, named by an example, how often it was taken from a
            real choice that offered it. None if no choice did.
        unused_actions: The names of the actions that were offered and never taken.
        ladder: Each bot's share of the wins against the next weaker one, among `random`,
            `heuristic`, `mcts:50`, and `expert:0` or else `mcts:400`. A game with secrets has only
            the first two.
        same_result: How often a game ends with the same winners when it is played again with new
            dice. The key is the share of its decisions that was kept: 0, 0.25, 0.5, 0.75 or 0.9.
        distinct_games: How many different sequences of moves were played.
        seat_returns: Each seat's mean return, which also counts shared wins.

    Examples:
        >>> analysis = pe.analyse("freeze_tag", games=200)
        >>> print(analysis.seat_shares, analysis.real_choices.value)
    """

    options: dict[str, Any]
    by: str
    games: int
    seat_shares: tuple[float, ...]
    seat_intervals: tuple[Interval, ...]
    tie_share: float
    tie_interval: Interval
    truncated_share: float
    truncated_interval: Interval
    mean_length: float
    length_interval: Interval
    length_percentiles: dict[int, Estimate]
    length_counts: dict[int, int] = field(repr=False)
    real_choices: Estimate
    action_use: dict[str, Estimate | None]
    unused_actions: tuple[str, ...]
    ladder: dict[str, Estimate]
    same_result: dict[float, Estimate]
    distinct_games: int
    seat_returns: tuple[Estimate, ...]


def analyse(
    game: Game | str,
    by: BotSpec = "heuristic",
    games: int = 10_000,
    seed: int | None = 0,
    *,
    progress: bool = False,
) -> Analysis:
    """Measure a game's balance, length, choices and luck, as its designer would want to.

    One bot takes every seat. To show how much skill counts, a few more games are played between
    bots of rising strength.

    Args:
        game: A `Game`, or a game's name.
        by: The bot that takes every seat. It may be anything that `make_bot` takes.
        games: How many games it plays, from 2 to 10,000,000.
        seed: The same seed gives the same games. None draws a fresh one.
        progress: Whether to show a progress bar.

    Returns:
        The figures, each with its 95% interval.

    Examples:
        >>> analysis = pe.analyse(pe.load("freeze_tag", num_players=3), games=200)
        >>> print(analysis.seat_shares, analysis.mean_length)
    """
    return analyses([game_for(game, [by])], [by], games, seed, progress)[0]


def analyses(
    settings: Sequence[Game], bys: Sequence[BotSpec], games: int, seed: int | None, progress: bool
) -> list[Analysis]:
    """Of several settings, each with its own bot, and all with the same ladder."""
    games, seed = whole_number("games", games, 2, MAX_GAMES), fixed_seed(seed)
    bots = list(map(make_bot, bys, settings))
    top = "expert:0" if all(map(has_expert, settings)) else "mcts:400"
    searches = [] if any(game.has_secrets for game in settings) else ["mcts:50", top]
    rungs = ["random", "heuristic", *searches]
    found = []
    for game, by, bot in zip(settings, bys, bots, strict=True):
        study = GameStudy(game, bot, games, seed)
        with progress_bar(f"Playing {definition_of(game).title}" if progress else None, 1) as show:
            study.play(show)
        ladder = _ladder(game, rungs, games, seed, progress)
        found.append(_summary(game, name_of(by), study, ladder))
    return found


def _ladder(
    game: Game, rungs: Sequence[str], games: int, seed: int, progress: bool
) -> dict[str, Estimate]:
    count = max(games // _GAMES_TO_A_RUNG_GAME, min(games, _FEWEST_RUNG_GAMES))
    results = (
        evaluate(stronger, game, weaker, count, seed, progress=progress)
        for weaker, stronger in pairwise(rungs)
    )
    return {
        f"{r.player} against {r.against}": Estimate(r.win_share, r.share_interval) for r in results
    }


def _summary(game: Game, by: str, study: GameStudy, ladder: dict[str, Estimate]) -> Analysis:
    evidence = evidence_in(game, study.digests)
    studied = evidence_in(game, study.digests[: len(study.choices)])
    ways, lowest = (TIE, TRUNCATED, *range(game.num_players)), lowest_return_in(game)
    ties, truncated, *seats = (_mean(study.results == result, evidence) for result in ways)
    lengths, (low, high) = study.lengths, student_interval(study.lengths, evidence)
    kinds = definition_of(game).action_groups(game.options)
    return Analysis(
        options=game.options,
        by=by,
        games=len(lengths),
        seat_shares=tuple(seat.value for seat in seats),
        seat_intervals=tuple(seat.interval for seat in seats),
        tie_share=ties.value,
        tie_interval=ties.interval,
        truncated_share=truncated.value,
        truncated_interval=truncated.interval,
        mean_length=float(lengths.mean()),
        length_interval=(max(low, 0.0), min(high, game.options["max_decisions"])),
        length_percentiles={
            p: Estimate(
                float(np.percentile(lengths, p)), quantile_interval(lengths, p / 100, evidence)
            )
            for p in PERCENTILES
        },
        length_counts={n: count for n, count in enumerate(np.bincount(lengths).tolist()) if count},
        real_choices=_ratio(study.choices, lengths[: len(study.choices)], studied)
        or Estimate(0, (0, 1)),
        action_use={
            kind.example: _ratio(taken, offered, studied)
            for kind, taken, offered in zip(kinds, study.taken.T, study.offered.T, strict=True)
            if kind.size
        },
        unused_actions=tuple(study.names[a] for a in sorted(study.names.keys() - study.used)),
        ladder=ladder,
        same_result={
            cut: _mean(x, studied) for cut, x in zip(CUTS, study.same_result.T, strict=True)
        },
        distinct_games=len(np.unique(study.digests)),
        seat_returns=tuple(_mean(returns, evidence, lowest) for returns in study.returns.T),
    )


def _mean(values: Array, evidence: float, lowest: float = 0.0) -> Estimate:
    return Estimate(float(values.mean()), mean_interval(values * 1.0, lowest, evidence=evidence))


def _ratio(amounts: Array, counts: Array, evidence: float) -> Estimate | None:
    """The unit is the game. Never and always have no spread to make an interval from."""
    if not counts.any():
        return None
    if amounts.sum() in (0, counts.sum()):
        return _mean(amounts[counts > 0] > 0, evidence)
    return Estimate(float(amounts.sum() / counts.sum()), ratio_interval(amounts, counts, evidence))
