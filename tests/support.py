"""What the tests share."""

import numpy as np
import pytest
from hypothesis import strategies as st

import pyramid_envs as pe
from pyramid_envs.engine.internals import definition_of


def play(state, *moves):
    for move in moves:
        state.play(move)
    return state


def random_walk(game, seed):
    """Yield one State at every point of a random game, the end included."""
    rng = np.random.default_rng(seed)
    state = game.new_state()
    yield state
    while not state.is_over:
        if state.current_player == pe.CHANCE:
            state.sample_chance(rng)
        else:
            state.apply(rng.choice(state.legal_actions()))
        yield state


@st.composite
def move_choices(draw):
    """Input for `chosen_walk`: Hypothesis picks the first moves, and a seed picks the rest."""
    return draw(st.lists(st.integers(0, 255), max_size=120)), draw(st.integers(0, 2**32))


def chosen_walk(game, choices):
    """Like `random_walk`, for a game drawn by `move_choices`. Checks the shared laws."""
    picks, seed = iter(choices[0]), np.random.default_rng(choices[1])
    state = game.new_state()
    yield state
    while not state.is_over:
        moves = list(state.chance_outcomes()) or state.legal_moves()
        assert moves, "whoever is to move has a legal move"
        assert len(set(moves)) == len(moves)
        state.play(moves[next(picks, int(seed.integers(2**30))) % len(moves)])
        yield state
    assert abs(sum(state.returns())) < 1e-9


def every_game():
    """Each game at each player count, as pytest parameters."""
    return [
        pytest.param(name, players, id=f"{name}-{players}")
        for name in pe.list_games()
        for players in range(2, definition_of(pe.load(name)).max_players + 1)
    ]


def pick(mask, rng):
    return rng.choice(np.flatnonzero(mask))


def replayed(game, moves):
    return play(game.new_state(), *moves)
