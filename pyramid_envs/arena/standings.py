"""What a tournament showed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pyramid_envs.arena.ratings import Rating, rate
from pyramid_envs.arena.results import Evaluation, summarise, wins_in
from pyramid_envs.engine.game import Game
from pyramid_envs.kit.position import NOBODY, Array


@dataclass(frozen=True)
class Standings:
    """`ratings` runs from the best down. `cross_table[a, b]` is a, with b in the other seats."""

    game: Game
    ratings: tuple[Rating, ...]
    cross_table: dict[tuple[str, str], Evaluation]


def standings_from(
    game: Game, names: Sequence[str], outcomes: Mapping[tuple[int, int], Array]
) -> Standings:
    seats = game.num_players
    scores = {
        pair: (wins_in(games) + (games["winner"] == NOBODY) / seats).mean(axis=1)  # a draw
        for pair, games in outcomes.items()
    }
    cells = dict(outcomes)
    if seats == 2:
        cells |= {(j, i): _from_the_other_side(games) for (i, j), games in outcomes.items()}
    named = {(names[i], names[j]): cells[i, j] for i, j in sorted(cells)}
    cross_table = {pair: summarise(game, pair, games) for pair, games in named.items()}
    return Standings(game, rate(names, scores, seats), cross_table)


def _from_the_other_side(outcomes: Array) -> Array:
    theirs = outcomes[:, ::-1].copy()
    theirs["returned"] = 0.0 - theirs["returned"]
    return theirs
