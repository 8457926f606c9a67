from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import pyramid_envs as pe
from pyramid_envs.games.freeze_tag.board import REAL
from pyramid_envs.games.freeze_tag.rules import NONE
from pyramid_envs.kit.sets import set_of
from tests.support import chosen_walk, move_choices

games = st.builds(
    pe.load, st.just("freeze_tag"), num_players=st.integers(2, 4), max_decisions=st.integers(1, 150)
)


@given(games, move_choices())
def test_no_piece_appears_or_vanishes_and_stacks_stay_in_order(game, choices):
    bot = pe.make_bot("heuristic", game, seed=0)
    for state in chosen_walk(game, choices):
        s = state._position
        pieces = Counter(int(p) for p in (*s.top, *s.frozen, s.lifted) if p != NONE)
        assert max(pieces.values()) <= 2
        for seat in range(game.num_players):
            assert sum(pieces[3 * seat + size] for size in range(3)) + s.escaped[seat] == 6
            assert state.observation(seat).max() == 1
        stacked = s.frozen != NONE
        assert (s.top[stacked] % 3 <= s.frozen[stacked] % 3).all()
        assert s.stacks == set_of(np.flatnonzero(stacked))
        assert s.uncovered.tolist() == [set_of(np.flatnonzero(s.top == p)) for p in range(12)]
        if state.legal_actions():
            assert bot.act(state) in state.legal_actions()


@given(games, move_choices())
def test_the_position_can_be_rebuilt_from_the_movers_observation(game, choices):
    n = game.num_players
    for state in chosen_walk(game, choices):
        if not state.legal_actions():
            continue
        s, me, seen = state._position, state.current_player, game.unflatten(state.observation())
        seats = [(me + other) % n for other in range(n)]
        for feature, actual in [("uncovered", s.top), ("frozen", s.frozen)]:
            rebuilt = np.full(25, NONE)
            for other, size, cell in np.argwhere(seen[feature].reshape(n, 3, 25)):
                rebuilt[REAL[s.side[me], cell]] = 3 * seats[other] + size
            assert (rebuilt == actual).all()
        lifted = [3 * seats[other] + size for other, size in np.argwhere(seen["lifted"])]
        assert (lifted or [NONE]) == [s.lifted]
        assert set_of(np.flatnonzero(seen["to_move"])) == s.to_move
        assert (seen["escaped"].sum(axis=1) == s.escaped[seats]).all()
        assert ((s.side[me] + 1 + seen["side"].argmax(axis=1)) % 4 == s.side[seats[1:]]).all()
