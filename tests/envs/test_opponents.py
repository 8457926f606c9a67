"""Who takes the other seats, and who moves for a caller whose action is illegal."""

import pickle
from functools import partial

import gymnasium
import numpy as np
import pytest

import pyramid_envs as pe

ID = "pyramid/freeze_tag-v0"
either_env = pytest.mark.parametrize(
    "make", [partial(gymnasium.make, ID), partial(gymnasium.make_vec, ID, 1)], ids=["one", "vector"]
)


class Spy:
    def __init__(self):
        self.seats = set()

    def act(self, state):
        self.seats.add(state.current_player)
        assert state.history[0].startswith("roll")
        return state.legal_actions()[0]


def step(env):
    """Whether the game has ended."""
    return np.any(env.step(env.action_masks().argmax(axis=-1))[2:4])


@either_env
def test_a_lineup_sits_in_playing_order_after_the_caller(make):
    lineup, seats = [Spy(), Spy(), Spy()], set()
    env = make(lineup=lineup, num_players=4, max_decisions=20)
    for seed in range(12):
        for spy in lineup:
            spy.seats.clear()
        seats.add(seat := np.ravel(env.reset(seed=seed)[1]["seat"])[0])
        while not step(env):
            pass
        assert [spy.seats for spy in lineup] == [{(seat + after) % 4} for after in (1, 2, 3)]
    assert len(seats) == 4


@either_env
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"lineup": ["random"]}, "one bot for each other seat, which is 2 with num_players=3"),
        ({"lineup": "ab"}, "one bot for each other seat"),
        ({"lineup": ["random", "huristic"]}, "did you mean"),
        ({"lineup": ["random"] * 2, "opponents": "random"}, "lineup or opponents, not both"),
    ],
)
def test_a_wrong_lineup_is_refused(make, settings, message):
    with pytest.raises(ValueError, match=message):
        make(num_players=3, **settings)
    with pytest.raises(ValueError, match=message):
        make(num_players=3).set_opponents(**settings)


@either_env
@pytest.mark.parametrize("as_lineup", [False, True])
def test_new_opponents_take_their_seats_with_the_next_game(make, as_lineup):
    env, twin, spy = make(max_decisions=20), make(max_decisions=20), Spy()
    env.reset(seed=0), twin.reset(seed=0)
    env.set_opponents("random")
    env.set_opponents(lineup=[spy]) if as_lineup else env.set_opponents(spy)
    while not step(env) & step(twin):
        assert np.array_equal(env.action_masks(), twin.action_masks())
    assert not spy.seats
    env.reset()
    for _ in range(3):
        step(env)
    assert spy.seats


class Rememberer:
    def reset(self, seed):
        self.seen = []

    def act(self, state):
        assert state.history[: len(self.seen)] == self.seen
        self.seen = state.history
        return state.legal_actions()[-1]


def test_replaced_opponents_keep_their_memory_until_they_leave_and_are_then_let_go():
    envs = gymnasium.make_vec(ID, 4, opponents=Rememberer(), max_decisions=12)
    envs.reset(seed=0)
    for _ in range(40):
        envs.set_opponents([Rememberer(), "random"])
        envs = pickle.loads(pickle.dumps(envs))
        step(envs)
        assert len(envs._batch.seated.bots) <= 2 + 4


@pytest.mark.filterwarnings("error")
def test_an_illegal_action_can_be_replaced_by_a_random_one_without_moving_the_dice():
    env, plain, played = pe.env("freeze_tag", on_illegal="random"), pe.env("freeze_tag"), []
    for seed in (*range(60), 0):
        env.reset(seed=seed), plain.reset(seed=seed)
        legal, wrong = env.game_state.legal_moves(), int(env.last()[0]["action_mask"].argmin())
        env.step(wrong)
        assert env.infos["player_0"] == {"illegal_action": wrong}
        played.append(legal.index(env.game_state.history[1]))
        plain.step(plain.game_state.legal_actions()[played[-1]])
        assert env.game_state.history == plain.game_state.history
    assert len(set(played)) > 3 and played[0] == played[-1]


@either_env
@pytest.mark.filterwarnings("error")
def test_only_the_step_of_a_replaced_action_reports_it(make):
    env = make(on_illegal="random")
    env.reset(seed=0)
    for _ in range(4):
        wrong = env.action_masks().argmin(axis=-1)
        _, reward, terminated, _, info = env.step(wrong)
        assert info["illegal_action"] == wrong and not terminated and not reward
        assert "illegal_action" not in env.step(env.action_masks().argmax(axis=-1))[4]
    with pytest.raises(pe.IllegalMoveError, match="not a whole number from 0 to 173"):
        env.step(wrong + 174)


def test_the_vector_envs_replacements_are_uniform():
    state = pe.load("freeze_tag").new_state()
    state.play("roll sm")
    envs = gymnasium.make_vec(ID, 3000, on_illegal="random", render_mode="ansi")
    envs.reset(seed=0, options={"state": state})
    envs.step(envs.action_masks().argmin(axis=1))
    counts = np.bincount(envs._batch.seated._logs[:, 2])[state.legal_actions()]
    assert counts / 3000 == pytest.approx(1 / len(counts), abs=0.025)
