"""Games to look at."""

import pyramid_envs as pe
from pyramid_envs.engine.internals import definition_of
from tests.support import random_walk


def fullest(name, **options):
    return pe.load(name, num_players=definition_of(pe.load(name)).max_players, **options)


def played_out(game, seed=0):
    *_, state = random_walk(game, seed)
    return state


def crowded_games():
    """Every game at its largest table, and the options that crowd it most."""
    return [
        *(fullest(name, max_decisions=150) for name in pe.list_games()),
        fullest("martianopoly", max_decisions=150, nests=[4, 4, 3, 3, 2, 2, 1, 1]),
        fullest("snowman", max_decisions=150, variant="piggyback", circuit_length=64),
        fullest("snowman", variant="piggyback", circuit_length=8, play_on=True),
    ]
