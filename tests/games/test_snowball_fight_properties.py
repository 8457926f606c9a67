"""What holds in every game of Snowball Fight!"""

from collections import Counter
from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pyramid_envs as pe
from pyramid_envs.engine import internals
from pyramid_envs.engine.internals import observation_high
from pyramid_envs.games.snowball_fight import rules
from pyramid_envs.games.snowball_fight.pieces import (
    COPIES,
    FOES,
    KINDS,
    PILES,
    PYRAMIDS,
    TAKE,
)
from pyramid_envs.games.snowball_fight.position import HALF
from pyramid_envs.kit.sets import set_of
from tests.support import chosen_walk, move_choices, random_walk

games = st.builds(
    pe.load,
    st.just("snowball_fight"),
    num_players=st.integers(2, 8),
    max_decisions=st.sampled_from([1, 40, 300]),
)
CONTENTS = np.array([[pyramid in pile for pyramid in range(KINDS)] for pile in PILES], int)


@given(games, move_choices())
def test_no_pyramid_appears_or_vanishes(game, choices):
    for state in chosen_walk(game, choices):
        s = state._position
        assert (s.hand.sum(axis=0) + s.melee @ CONTENTS + s.undealt == COPIES).all()
        assert min(s.hand.min(), s.melee.min(), s.undealt.min(), s.budget) >= 0
        assert s.held.tolist() == [set_of(np.flatnonzero(hand)) for hand in s.hand]
        assert s.piles.tolist() == [set_of(np.flatnonzero(h)) for h in np.split(s.melee, [HALF])]


@given(games, move_choices())
def test_between_turns_the_seats_out_are_those_with_empty_hands(game, choices):
    for state in chosen_walk(game, choices):
        s = state._position
        if s.dealt == PYRAMIDS and s.sent < 0:
            empty = ~s.hand[: game.num_players].any(axis=1)
            assert s.out == set_of(np.flatnonzero(empty))


@settings(max_examples=12)
@given(games, move_choices())
def test_observations_standings_and_the_heuristic_are_valid_everywhere(game, choices):
    bot = pe.make_bot("heuristic", game, seed=0)
    estimates = np.zeros((1, game.num_players))
    for state in chosen_walk(game, choices):
        views = np.array([state.observation(seat) for seat in range(game.num_players)])
        assert ((views >= 0) & (views <= observation_high(game))).all()
        estimates[:, : state.game.num_players] = internals.estimates(pe.Positions([state]))
        assert estimates.sum() == pytest.approx(0, abs=1e-9)
        if state.legal_actions():
            assert bot.act(state) in state.legal_actions()


def rebuilt(game, observation):
    """A position with the observer in seat 0, from the observation alone."""
    view, state = game.unflatten(observation), game.new_state()
    s = state._position
    s.undealt[:], s.dealt = 0, PYRAMIDS
    s.turn = s.player = view["turn"].argmax()
    s.out, s.seats_in = set_of(np.flatnonzero(view["seats_in"] == 0)), view["seats_in"].sum()
    for (seat, pyramid), copies in np.ndenumerate(view["hand"].reshape(-1, KINDS)):
        for _ in range(copies):
            rules.add_to_hand(s, seat, pyramid)
    for pile in np.arange(len(PILES)).repeat(view["melee"]).tolist():
        rules.add_to_melee(s, pile)
    if view["foes"].any():
        s.sent = FOES.tolist().index(set_of(np.flatnonzero(view["foes"])))
    s.budget, s.generals_due = view["budget"].item(), view["generals_due"].sum()
    return state


def what_affects_play(state):
    s, seats = state._position, np.arange(state.game.num_players)
    from_mover = np.roll(seats, -s.player).tolist()
    return (
        [(s.hand[seat].tolist(), int(s.out) >> seat & 1) for seat in from_mover],
        s.melee.tolist(),
        (s.sent >= 0 and FOES[s.sent], s.budget, s.generals_due),
        state.legal_moves(),
    )


@pytest.mark.parametrize("seats", [2, 3, 8])
def test_the_movers_observation_holds_everything_that_affects_play(seats):
    game, kinds = pe.load("snowball_fight", num_players=seats), Counter()
    for seed in range(2):
        for state in random_walk(game, seed):
            if state.legal_actions():
                twin = rebuilt(game, state.observation())
                assert what_affects_play(twin) == what_affects_play(state)
                kinds.update(move.split()[0] for move in state.legal_moves())
    assert set(kinds) == {"send", "tree", "take", "stop"}


def most_capturable(state, known):
    """By trying every order of captures."""
    s = state._position
    if s.sent < 0:
        return 0
    key = s.melee.tobytes()
    if key not in known:
        known[key] = 0
        for action in state.legal_actions()[:-1]:
            after = state.copy()
            after.apply(action)
            strength = 5 ** (PILES[action - TAKE][0] // 5)
            known[key] = max(known[key], strength + most_capturable(after, known))
    return known[key]


def test_the_observed_captures_are_the_strongest_that_can_be_made():
    game, strengths = pe.load("snowball_fight"), set()
    for state in islice(random_walk(game, 0), PYRAMIDS, 160):
        for action in set(state.legal_actions()) & set(range(5, KINDS)):
            after = state.copy()
            after.apply(action)
            observed = game.unflatten(state.observation())["capture"].ravel()[action - 5]
            assert observed == most_capturable(after, {})
            strengths.add(observed)
    assert len(strengths) > 10
