"""What the learner is shown and paid."""

import copy

import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from sb3_contrib import MaskablePPO

import pyramid_envs as pe
from pyramid_envs.engine import internals
from pyramid_envs.engine.truncation import last_views, next_decisions
from pyramid_envs.kit.seats import win
from pyramid_training import VecShaping, make_vec_env
from tests.support import play


def env_at(state, skip_forced=True, shaping=0, gamma=1):
    """One game at `state`, with the learner in seat 0 against random bots."""
    env = make_vec_env(state.game, 1, opponents="random", seat=0, seed=0, skip_forced=skip_forced)
    env.reset()
    env.load_state_dict(env.state_dict() | {"positions": state._bytes})
    return VecShaping(env, shaping, gamma=gamma)


def step(env, action=None):
    action = env.action_masks()[0].argmax() if action is None else action
    plain = copy.deepcopy(env.venv).step(np.array([action]))
    observations, rewards, dones, infos = env.step(np.array([action]))
    np.testing.assert_equal((observations, dones, infos), (plain[0], *plain[2:]))
    assert env.shaping or rewards == plain[1]
    return observations[0], rewards[0], dones[0], infos[0]


def random_actions(env, rng):
    masks = env.action_masks()
    return (rng.random(masks.shape) + masks).argmax(axis=1)


def snowman(nearly_home, **options):
    """Seat 0 has rolled 1. The seat `nearly_home` needs a 1 to finish."""
    state = pe.load("snowman", **options).new_state()
    finish = state.game.options["circuit_length"] + 4
    state._position.progress[nearly_home] = finish, finish, finish - 1
    return play(state, next(iter(state.chance_outcomes())))


@pytest.mark.parametrize(("seats", "loss"), [(2, -1), (3, -1 / 2), (4, -1 / 3)])
def test_a_loss_on_anothers_turn_is_paid_to_the_learners_last_decision(seats, loss):
    env = env_at(snowman(nearly_home=1, num_players=seats))
    _, reward, done, info = step(env)  # the learner's later moves are all forced
    assert done and reward == pytest.approx(loss)
    assert info["episode"] == {"r": pytest.approx(loss), "l": 1}
    assert not info["TimeLimit.truncated"]


def test_a_learner_that_leaves_as_the_winner_is_paid_at_once():
    env = env_at(snowman(nearly_home=0, num_players=3, play_on=True))
    _, reward, done, info = step(env)
    assert (reward, done, info["TimeLimit.truncated"]) == (1, True, False)


def test_an_eliminated_learner_is_paid_while_the_others_play_on(monkeypatch):
    env = make_vec_env("snowman_meltdown", 16, seed=0, num_players=4)
    env.reset()
    rng, restart, left = np.random.default_rng(0), env.batch.restart, []

    def noting_restart(rows):
        left.append(~env.batch.seated.positions.is_over)
        restart(rows)

    monkeypatch.setattr(env.batch, "restart", noting_restart)
    paid = []
    for _ in range(300):
        _, rewards, dones, _ = env.step(random_actions(env, rng))
        assert not rewards[~dones].any()
        paid += rewards[dones & left[-1]].tolist()
    assert len(paid) > 10
    assert paid == pytest.approx([-1 / 3] * len(paid))


def test_each_of_several_decisions_in_a_row_is_a_step():
    state = play(pe.load("freeze_tag").new_state(), "roll sm")
    env = env_at(state)
    action = next(a for a in state.legal_actions() if state.action_name(a) == "b1-b2")
    observation, reward, done, _ = step(env, action)
    state.apply(action)
    assert (state.current_player, reward, done) == (0, 0, False)
    np.testing.assert_array_equal(observation, state.observation(0))
    np.testing.assert_array_equal(env.action_masks()[0], state.action_mask())


def test_truncation_pays_no_share_and_shows_the_learners_own_view():
    state = snowman(nearly_home=1, num_players=3, play_on=True, max_decisions=1)
    win(state._position, 1)  # which leaves -0.5 each for the other two
    env = env_at(state, skip_forced=False)
    _, reward, done, info = step(env)
    state.apply(state.legal_actions()[0])
    assert (reward, done, info["TimeLimit.truncated"]) == (0, True, True)
    assert info["episode"]["r"] == -0.5
    observations, masks = last_views(pe.Positions([state]), skip_forced=False)
    np.testing.assert_array_equal(info["terminal_observation"], observations[0, 0])
    np.testing.assert_array_equal(info["terminal_action_mask"], masks[0, 0])


def estimate(state):
    return internals.estimates(pe.Positions([state]))[0, 0]


def test_shaping_changes_a_games_discounted_return_only_by_its_first_potential():
    state = play(pe.load("freeze_tag").new_state(), "roll s", "b1-b2", "roll s")
    state = play(state, state.legal_moves()[0], "roll sm")
    state._position.escaped[1] = 1
    env, rng = env_at(state, shaping=0.5, gamma=0.99), np.random.default_rng(0)
    rewards, done = [], False
    while not done:
        _, reward, done, info = step(env, random_actions(env, rng)[0])
        rewards.append(reward)
    assert np.count_nonzero(rewards) > 10 and estimate(state) < -0.1
    discounts = 0.99 ** np.arange(len(rewards))
    expected = discounts[-1] * info["episode"]["r"] - 0.5 * estimate(state)
    assert abs(info["episode"]["r"]) == 1
    assert discounts @ rewards == pytest.approx(expected, abs=1e-5)


def test_shaping_at_truncation_uses_the_standing_and_not_the_share():
    cut, uncut = (snowman(nearly_home=1, max_decisions=limit) for limit in (1, 2))
    _, reward, _, _ = step(env_at(cut, shaping=2, gamma=0.9, skip_forced=False))
    before = estimate(uncut)
    cut.apply(cut.legal_actions()[0])
    after = internals.estimates(next_decisions(pe.Positions([cut]), np.array([0]), False))[0, 0]
    assert after < -0.5
    assert reward == pytest.approx(2 * (0.9 * after - before))


def test_seats_and_opponents_are_drawn_for_each_game():
    opponents = {"random": 3, "heuristic": 1}
    env = make_vec_env("freeze_tag", 2000, opponents=opponents, seed=0, num_players=4)
    env.reset()
    seating = env.batch.seated.seating
    np.testing.assert_allclose(np.bincount(env.batch.seats) / 2000, 0.25, atol=0.04)
    assert np.mean(seating[seating >= 0] == 0) == pytest.approx(0.75, abs=0.03)


def test_a_seed_fixes_the_games_and_no_array_is_reused():
    def seen(env):
        rng = np.random.default_rng(0)
        return np.array([env.reset(), *(env.step(random_actions(env, rng))[0] for _ in range(5))])

    reseeded = make_vec_env("freeze_tag", 8)
    reseeded.seed(1)
    first = seen(make_vec_env("freeze_tag", 8, seed=1))
    assert np.array_equal(first, seen(reseeded))
    assert not np.array_equal(first, seen(make_vec_env("freeze_tag", 8, seed=2)))
    assert not np.array_equal(first[-1], first[-2])


def test_misuse_is_refused_and_changes_nothing():
    env = make_vec_env("freeze_tag", 2, seed=0)
    with pytest.raises(ResetNeeded):
        env.step(np.zeros(2, int))
    env.reset()
    before = internals.bytes_of(env.batch.seated.positions).tobytes()
    masks = env.action_masks()
    for actions in ([masks[0].argmax(), masks[1].argmin()], [-1, 10**9], [0.5, 1], [0]):
        with pytest.raises(pe.IllegalMoveError):
            env.step(np.array(actions))
    assert internals.bytes_of(env.batch.seated.positions).tobytes() == before


def test_plain_maskable_ppo_needs_no_wrapper():
    env = make_vec_env("freeze_tag", 16, seed=0, max_decisions=60)
    model = MaskablePPO("MlpPolicy", env, n_steps=32, batch_size=256, n_epochs=1, device="cpu")
    model.learn(1024)
    assert {game["r"] for game in model.ep_info_buffer} == {-1, 0}


def test_cancelling_luck_takes_noise_out_of_the_rewards_and_leaves_their_mean():
    def rewards(cancel_luck):
        env = VecShaping(make_vec_env("martianopoly", seed=0), gamma=1, cancel_luck=cancel_luck)
        env.reset()
        return np.array([env.step(env.action_masks().argmax(axis=1))[1] for _ in range(100)])

    plain, cancelled = rewards(False), rewards(True)
    luck = plain - cancelled
    assert abs(luck.mean()) < 4 * luck.std() / luck.size**0.5
    assert cancelled.std() < 0.7 * plain.std()
