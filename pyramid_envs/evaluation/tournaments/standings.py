"""What a tournament showed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import lowest_return_in
from pyramid_envs.evaluation.matches.results import Evaluation, evidence_in, summarise
from pyramid_envs.evaluation.tournaments.ratings import Rating, rate
from pyramid_envs.kit.position import Array


@dataclass(frozen=True)
class Standings:
    """The result of `tournament`.

    Attributes:
        game: The game that was played.
        ratings: One for each player, from the best down.
        cross_table: Each match's result, by the names of its players. `cross_table[a, b]` is the
            result for a, with b in all the other seats.

    Examples:
        >>> standings = pe.tournament(["random", "heuristic"], "freeze_tag", games=200)
        >>> print(standings.ratings[0].player)
        heuristic
        >>> print(standings.cross_table["heuristic", "random"].win_rate)
    """

    game: Game
    ratings: tuple[Rating, ...]
    cross_table: dict[tuple[str, str], Evaluation]


def standings_from(
    game: Game, names: Sequence[str], outcomes: Mapping[tuple[int, int], Array]
) -> Standings:
    seats = game.num_players
    lowest = lowest_return_in(game)
    scores = {  # a seat's part of all that the seats get above the lowest return
        pair: ((games["returned"] - lowest) / (-lowest * seats)).mean(axis=1)
        for pair, games in outcomes.items()
    }
    evidence = [evidence_in(game, games["digest"]) for games in outcomes.values()]
    cells = dict(outcomes)
    if seats == 2:
        cells |= {(j, i): _from_the_other_side(games) for (i, j), games in outcomes.items()}
    named = {(names[i], names[j]): cells[i, j] for i, j in sorted(cells)}
    cross_table = {pair: summarise(game, pair, games) for pair, games in named.items()}
    return Standings(game, rate(names, scores, seats, evidence), cross_table)


def _from_the_other_side(outcomes: Array) -> Array:
    theirs = outcomes[:, ::-1].copy()
    theirs["returned"] = 0.0 - theirs["returned"]
    return theirs
