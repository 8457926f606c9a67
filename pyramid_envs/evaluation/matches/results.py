"""What a match showed, and what the files that hold such results have in common."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

import numpy as np

from pyramid_envs.bots.base import plays_likeliest
from pyramid_envs.bots.lineups import seating
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import definition_of, lowest_return_in, moves_of
from pyramid_envs.engine.state import State
from pyramid_envs.evaluation.matches.statistics import (
    Interval,
    mean_interval,
    ratio_interval,
    student_interval,
)
from pyramid_envs.io.results_files import as_csv
from pyramid_envs.kit.position import NOBODY, Array

_ROUNDING = 1e-6  # of the evaluators' float32


@dataclass(frozen=True)
class SeatResult:
    """The part of an `Evaluation` in which the player had one seat.

    Attributes:
        seat: The player's seat, from 0.
        games: How many games it played there.
        win_rate: The fraction of those that it won.
        interval: The win rate's 95% interval, as `(low, high)`.
        mean_return: Its mean return in those games.
        players: The name of the player in each seat.
    """

    seat: int
    games: int
    win_rate: float
    interval: Interval
    mean_return: float
    players: tuple[str, ...] = ()


@dataclass(frozen=True)
class GivenAway:
    """The winning chance that the player's decisions lost, compared with perfect play.

    Attributes:
        per_decision: The best move's winning chance less the chosen move's, on average.
        interval: Its 95% interval, as `(low, high)`.
        decisions: How many decisions were compared: those with more than one legal action.
    """

    per_decision: float
    interval: Interval
    decisions: int


@dataclass(frozen=True)
class LessLuck:
    """Another estimate of the same win rate, with the luck of the dice taken out.

    Attributes:
        win_rate: The estimate. Like `Evaluation.win_share`, it counts parts of shared wins.
        interval: Its 95% interval, as `(low, high)`. Between close players it is much narrower
            than the plain one.
    """

    win_rate: float
    interval: Interval


@dataclass(frozen=True)
class Evaluation:
    """The result of `evaluate`: one player's games against the same opponents.

    Rates are fractions from 0 to 1, and each interval is a 95% confidence interval, as
    `(low, high)`. Printing an `Evaluation` gives a summary in one line.

    Attributes:
        player: The player's name.
        against: The opponent's name, or a lineup's names joined with commas.
        games: How many games were played.
        wins: In how many the player alone took first place.
        win_rate: `wins / games`.
        interval: The interval of `win_rate`.
        baseline: `1 / num_players`, which equal players win if no game is truncated.
        mean_return: The player's mean return. It is 0 between equals.
        return_interval: The interval of `mean_return`.
        truncated: How many games reached `max_decisions`. They count in every figure, and are no
            win unless the player had already taken first place.
        distinct_games: How many different sequences of moves were played.
        mean_length: The mean number of decisions in a game, by all seats.
        max_length: The most decisions in one game.
        given_away: With `solve`, what the player's moves cost against perfect play; or None.
        by_seat: The results for each seat that the player took.
        lineup: The names in the other seats, in playing order after the player's.
        less_luck: With `less_luck`, the win rate with the luck of the dice taken out; or None.
        ties: In how many games the player shared the win.
        win_share: Like `win_rate`, with the player's part of each shared win added.
        share_interval: The interval of `win_share`.

    Examples:
        >>> result = pe.evaluate("heuristic", "freeze_tag", against="random", games=200)
        >>> low, high = result.interval
        >>> low > result.baseline  # so it is the stronger player
        True
    """

    player: str
    against: str
    games: int
    wins: int
    win_rate: float
    interval: Interval
    baseline: float
    mean_return: float
    return_interval: Interval
    truncated: int
    distinct_games: int
    mean_length: float
    max_length: int
    given_away: GivenAway | None
    by_seat: tuple[SeatResult, ...] = field(repr=False)
    lineup: tuple[str, ...] = ()
    less_luck: LessLuck | None = None
    ties: int = 0
    win_share: float = 0.0
    share_interval: Interval = (0.0, 1.0)

    def __str__(self) -> str:
        won = f"won {self.win_rate:.1%} of {self.games:,} games {_in_brackets(self.interval)}"
        tied = f"tied {self.ties:,}, which brings its share of the wins to {self.win_share:.1%}"
        notes = [
            *[f"{tied} {_in_brackets(self.share_interval)}"] * bool(self.ties),
            f"{self.truncated:,} truncated",
            *[f"only {self.distinct_games:,} different"] * (self.distinct_games < self.games),
        ]
        return f"{self.player} against {self.against}: {', '.join([won, *notes])}"


def _in_brackets(interval: Interval) -> str:
    return f"(95% interval {interval[0]:.1%} to {interval[1]:.1%})"


def wins_in(outcomes: Array) -> Array:
    """Whether the player won, as [group, seat]."""
    return outcomes["winner"] == np.arange(outcomes.shape[1])


def shares_in(game: Game, outcomes: Array) -> Array:
    """The player's part of each win. A truncated game has none to share out."""
    lowest = lowest_return_in(game)
    is_shared = (outcomes["winner"] == NOBODY) & ~outcomes["truncated"]
    return np.where(is_shared, (outcomes["returned"] - lowest) / (1 - lowest), wins_in(outcomes))


def summarise(game: Game, names: tuple[str, ...], outcomes: Array) -> Evaluation:
    """`names` are the player's, and then one opponent's or a lineup's."""
    seatings = [tuple(names[i] for i in row) for row in seating(len(names), game.num_players)]
    wins, returns = wins_in(outcomes), outcomes["returned"]
    shares, evidence = shares_in(game, outcomes), evidence_in(game, outcomes["digest"])
    interval = partial(mean_interval, evidence=evidence)
    with_luck = "luck" in (outcomes.dtype.names or ())
    return Evaluation(
        player=names[0],
        against=", ".join(names[1:]),
        games=wins.size,
        wins=int(wins.sum()),
        win_rate=float(wins.mean()),
        interval=interval(wins.mean(axis=1)),
        baseline=1 / game.num_players,
        mean_return=float(returns.mean()),
        return_interval=interval(returns.mean(axis=1), lowest_return_in(game)),
        truncated=int(outcomes["truncated"].sum()),
        distinct_games=len(np.unique(outcomes["digest"])),
        mean_length=float(outcomes["decisions"].mean()),
        max_length=int(outcomes["decisions"].max()),
        given_away=_given_away(outcomes),
        by_seat=tuple(_seat_result(game, outcomes, *each) for each in enumerate(seatings)),
        lineup=seatings[0][1:],
        less_luck=_less_luck(shares, outcomes["luck"], evidence) if with_luck else None,
        ties=int(((shares > 0) & ~wins).sum()),
        win_share=float(shares.mean()),
        share_interval=interval(shares.mean(axis=1)),
    )


def _seat_result(game: Game, outcomes: Array, seat: int, players: tuple[str, ...]) -> SeatResult:
    wins, own = wins_in(outcomes)[:, seat] * 1.0, outcomes[:, seat]
    interval = mean_interval(wins, evidence=evidence_in(game, own["digest"]))
    mean_return = float(own["returned"].mean())
    return SeatResult(seat, len(wins), float(wins.mean()), interval, mean_return, players)


def _given_away(outcomes: Array) -> GivenAway | None:
    amounts, counts = outcomes["given_away"].sum(axis=1), outcomes["choices"].sum(axis=1)
    if not (decisions := int(counts.sum())):
        return None
    return GivenAway(float(amounts.sum() / decisions), ratio_interval(amounts, counts), decisions)


def _less_luck(wins: Array, luck: Array, evidence: float) -> LessLuck:
    """Student's interval rests on the spread. Where that says nothing, the plain rate stands."""
    groups = (wins - luck).mean(axis=1)
    if np.ptp(groups) < _ROUNDING or np.abs(luck).max() < _ROUNDING or np.ptp(wins) == 0:
        return LessLuck(float(wins.mean()), mean_interval(wins.mean(axis=1), evidence=evidence))
    rate, low, high = np.clip([groups.mean(), *student_interval(groups)], 0, 1).tolist()
    return LessLuck(rate, (low, high))


def digest_of(end: State) -> int:
    """Of a game's moves, as 64 bits."""
    moves = np.array(moves_of(end), "<i2").tobytes()
    return int.from_bytes(hashlib.blake2b(moves, digest_size=8).digest())


def evidence_in(game: Game, digests: Array) -> float:
    """The share of these games, or rows of games, that count as separate trials.

    Dice make each a fresh trial, even if it comes out like another. Without them, two players who
    seldom vary show how they do in a few lines of play, however often those are repeated.
    """
    distinct = len(np.unique(digests, axis=0))
    return 1.0 if definition_of(game).chance_names and distinct > 1 else distinct / len(digests)


def conditions(game: Game, seed: int, deterministic: bool | None) -> dict[str, Any]:
    """What, besides the players, decides how matches come out."""
    return {
        "game": game.name,
        "version": game.version,
        "options": game.options,
        "seed": seed,
        "deterministic": plays_likeliest(deterministic, game),
    }


def evaluations_csv(shared: Mapping[str, Any], results: Iterable[Evaluation]) -> str:
    return as_csv([{**shared, **_flat(result)} for result in results])


def _flat(result: Evaluation) -> dict[str, Any]:
    row, lost = asdict(result), result.given_away
    row["win_rate_low"], row["win_rate_high"] = row.pop("interval")
    row["mean_return_low"], row["mean_return_high"] = row.pop("return_interval")
    row["win_share_low"], row["win_share_high"] = row.pop("share_interval")
    row["given_away"] = lost and lost.per_decision
    row["given_away_low"], row["given_away_high"] = lost.interval if lost else (None, None)
    del row["by_seat"], row["lineup"], row["less_luck"]
    row |= {f"win_rate_p{seat.seat}": seat.win_rate for seat in result.by_seat}
    row["lineup"] = list(result.lineup)
    if fair := result.less_luck:
        row["less_luck"] = fair.win_rate
        row["less_luck_low"], row["less_luck_high"] = fair.interval
    return row
