"""What a match showed."""

from dataclasses import dataclass, field

import numpy as np

from pyramid_envs.arena.statistics import Interval, mean_interval, ratio_interval, student_interval
from pyramid_envs.bots.lineups import seating
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.inside import header_of
from pyramid_envs.kit.position import Array
from pyramid_envs.kit.seats import lowest_return

_ROUNDING = 1e-6  # of the evaluators' float32


@dataclass(frozen=True)
class SeatResult:
    """The games in which the player had one seat."""

    seat: int
    games: int
    win_rate: float
    interval: Interval
    mean_return: float
    players: tuple[str, ...] = ()  # who sat in each seat


@dataclass(frozen=True)
class GivenAway:
    """The winning chance that the player's unforced decisions lost against perfect play."""

    per_decision: float
    interval: Interval
    decisions: int


@dataclass(frozen=True)
class LessLuck:
    """Another estimate of the same win rate, with the luck of the dice taken out."""

    win_rate: float
    interval: Interval


@dataclass(frozen=True)
class Evaluation:
    """One player's results against the same opponents. Rates are fractions; intervals are 95%."""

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
    lineup: tuple[str, ...] = ()  # the other seats, in playing order after the player's
    less_luck: LessLuck | None = None

    def __str__(self) -> str:
        low, high = self.interval
        return (
            f"{self.player} against {self.against}: won {self.win_rate:.1%} of {self.games:,} "
            f"games (95% interval {low:.1%} to {high:.1%}), {self.truncated:,} truncated"
        )


def wins_in(outcomes: Array) -> Array:
    """Whether the player won, as [group, seat]."""
    return outcomes["winner"] == np.arange(outcomes.shape[1])


def summarise(game: Game, names: tuple[str, ...], outcomes: Array) -> Evaluation:
    """`names` are the player's, and then one opponent's or a lineup's."""
    tables = [tuple(names[i] for i in row) for row in seating(len(names), game.num_players)]
    wins, returns = wins_in(outcomes), outcomes["returned"]
    with_luck = "luck" in (outcomes.dtype.names or ())
    return Evaluation(
        player=names[0],
        against=", ".join(names[1:]),
        games=wins.size,
        wins=int(wins.sum()),
        win_rate=float(wins.mean()),
        interval=mean_interval(wins.mean(axis=1)),
        baseline=1 / game.num_players,
        mean_return=float(returns.mean()),
        return_interval=mean_interval(
            returns.mean(axis=1), float(lowest_return(header_of(game.new_state())))
        ),
        truncated=int(outcomes["truncated"].sum()),
        distinct_games=len(np.unique(outcomes["digest"])),
        mean_length=float(outcomes["decisions"].mean()),
        max_length=int(outcomes["decisions"].max()),
        given_away=_given_away(outcomes),
        by_seat=tuple(map(_seat_result, range(game.num_players), wins.T * 1.0, returns.T, tables)),
        lineup=tables[0][1:],
        less_luck=_less_luck(wins, outcomes["luck"]) if with_luck else None,
    )


def _seat_result(seat: int, wins: Array, returns: Array, players: tuple[str, ...]) -> SeatResult:
    return SeatResult(
        seat, len(wins), float(wins.mean()), mean_interval(wins), float(returns.mean()), players
    )


def _given_away(outcomes: Array) -> GivenAway | None:
    amounts, counts = outcomes["given_away"].sum(axis=1), outcomes["choices"].sum(axis=1)
    if not (decisions := int(counts.sum())):
        return None
    return GivenAway(float(amounts.sum() / decisions), ratio_interval(amounts, counts), decisions)


def _less_luck(wins: Array, luck: Array) -> LessLuck:
    """Student's interval rests on the spread. Where that says nothing, the plain rate stands."""
    groups = (wins - luck).mean(axis=1)
    if np.ptp(groups) < _ROUNDING or np.abs(luck).max() < _ROUNDING or np.ptp(wins * 1) == 0:
        return LessLuck(float(wins.mean()), mean_interval(wins.mean(axis=1)))
    rate, low, high = np.clip([groups.mean(), *student_interval(groups)], 0, 1).tolist()
    return LessLuck(rate, (low, high))
