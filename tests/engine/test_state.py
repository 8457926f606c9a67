import pickle
from collections import Counter

import numpy as np
import pytest

import pyramid_envs as pe
from tests.support import play, random_walk


@pytest.fixture
def state():
    return pe.load("freeze_tag").new_state()


def test_a_new_state_waits_for_chance(state):
    assert state.current_player == pe.CHANCE
    assert state.legal_actions() == state.legal_moves() == state.history == []
    assert not state.action_mask().any()
    with pytest.raises(pe.IllegalMoveError, match="chance is to move, with roll s, "):
        state.apply(0)
    with pytest.raises(ValueError, match="no seat is to move"):
        state.observation()


def test_an_illegal_move_lists_the_legal_ones(state):
    play(state, "roll s")
    assert state.chance_outcomes() == {}
    with pytest.raises(pe.IllegalMoveError, match=r"'c1-c2' is illegal for p0; legal: b1-a1 \(3\)"):
        state.play("c1-c2")
    with pytest.raises(pe.IllegalMoveError, match="a chance move is illegal"):
        state.sample_chance(np.random.default_rng(0))
    assert state.history == ["roll s"]


def test_nothing_moves_after_the_end():
    *_, state = random_walk(pe.load("freeze_tag", max_decisions=3), 0)
    assert state.current_player is None
    for attempt in (lambda: state.play("roll s"), lambda: state.apply(0)):
        with pytest.raises(pe.IllegalMoveError, match="the game is over"):
            attempt()


@pytest.mark.parametrize("seat", [-1, 2, 0.0, "0"])
def test_an_observation_needs_a_real_seat(state, seat):
    with pytest.raises(ValueError, match="seat must be"):
        state.observation(seat)


def test_copies_are_independent(state):
    play(state, "roll s")
    for twin in (state.copy(), pickle.loads(pickle.dumps(state))):
        assert play(twin, "b1-b2").history == ["roll s", "b1-b2"]
    assert (state.history, state.current_player) == (["roll s"], 0)


def test_a_games_options_cannot_be_changed_from_outside():
    game = pe.load("snowman")
    game.options["suns"].clear()
    assert game == pe.load("Snowman") != pe.load("snowman", suns=[])


def test_chance_is_weighted_by_the_copies_left_in_python_and_in_compiled_code():
    state = play(pe.load("martianopoly").new_state(), *[f"nest {c}" for c in "rygb" * 5])
    rng, expected = np.random.default_rng(0), state.chance_outcomes()
    sampled = Counter(state.copy().sample_chance(rng) for _ in range(4000))
    assert {roll: n / 4000 for roll, n in sampled.items()} == pytest.approx(expected, abs=0.02)

    env, compiled = pe.env("martianopoly"), Counter()
    for seed in range(1500):
        env.reset(seed=seed)
        compiled[state._name(env.game_state._moves[20])] += 1
    assert {roll: n / 1500 for roll, n in compiled.items()} == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("name", pe.list_games())
def test_every_action_has_a_name_in_every_position(name):
    game = pe.load(name, num_players=3, max_decisions=30)
    for number, state in enumerate(random_walk(game, 0)):
        if number % 7 == 0 or state.is_over:
            assert all(state.action_name(action) for action in range(game.num_actions))


def test_chance_is_sampled_with_a_generator_not_a_seed():
    state = pe.load("freeze_tag").new_state()
    with pytest.raises(ValueError, match="default_rng"):
        state.sample_chance(0)
    assert state.history == []
