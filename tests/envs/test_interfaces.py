"""What the environments promise beyond the rules: dtypes, fresh arrays, wrappers, threads."""

import copy
import dataclasses
import pickle
import tracemalloc

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import RecordEpisodeStatistics
from pettingzoo.utils import BaseWrapper, OrderEnforcingWrapper

import pyramid_envs as pe
from pyramid_envs.engine.loops import batch as batch_loops

ID = "pyramid/freeze_tag-v0"


def arrays(step):
    return [getattr(step, f.name) for f in dataclasses.fields(step)][:-2]


def test_every_env_takes_a_dtype():
    aec = pe.env("freeze_tag", dtype=np.float32)
    aec.reset(seed=0)
    assert aec.observation_space("player_0").contains(aec.last()[0])
    for observation in (
        aec.last()[0]["observation"],
        gymnasium.make(ID, dtype="float32").reset()[0],
        gymnasium.make_vec(ID, num_envs=2, dtype=np.float32).reset()[0],
        pe.batch_env("freeze_tag", 2, dtype=np.float32).reset().observation,
    ):
        assert observation.dtype == np.float32


def test_the_batch_hands_out_fresh_arrays_and_keeps_none():
    batch, twin = (pe.batch_env("freeze_tag", 8, seed=0) for _ in range(2))
    step, _ = batch.reset(), twin.reset()
    for _ in range(5):
        for array in arrays(step):
            array[...] = 1
        previous, step = step, batch.step(batch.random_actions())
        assert all(array.all() for array in arrays(previous))
        assert all(map(np.array_equal, arrays(step), arrays(twin.step(twin.random_actions()))))


@pytest.mark.parametrize("acts", [True, False], ids=["a step", "a reset"])
def test_a_batch_is_not_done_while_another_thread_has_rows(monkeypatch, acts):
    batch, answers = pe.batch_env("freeze_tag", 2, seed=1, threads=2), []
    batch.reset()
    step_in_thread = batch_loops.step_in_thread

    def with_a_row_still_out(mine, crew, *work):
        if mine == 0:
            shares, *rest = crew
            answers.append(step_in_thread(mine, (shares[:1], *rest), *work))
            return step_in_thread(mine, crew, *work)

    monkeypatch.setattr(batch_loops, "step_in_thread", with_a_row_still_out)
    batch.step(batch.random_actions()) if acts else batch.reset()
    assert answers == [False]


@pytest.mark.parametrize("name", pe.list_games())
def test_threads_change_nothing(name):
    one, three = (pe.batch_env(name, 500, seed=1, threads=t, max_decisions=90) for t in (1, 3))
    steps = one.reset(), three.reset()
    for _ in range(200):
        assert all(map(np.array_equal, *map(arrays, steps)))
        assert steps[0].final_observations.keys() == steps[1].final_observations.keys()
        steps = one.step(one.random_actions()), three.step(three.random_actions())


@pytest.mark.parametrize("name", pe.list_games())
def test_the_batch_takes_exactly_the_actions_in_its_mask(name):
    batch = pe.batch_env(name, 1, seed=0)
    step = batch.reset()
    for _ in range(60):
        mask = step.action_mask[0]
        legal = mask.nonzero()[0]
        for action in [*(mask == 0).nonzero()[0], -1, len(mask), 2**16 + legal[0]]:
            with pytest.raises(pe.IllegalMoveError):
                batch.step([action])
        for action in legal:
            copy.deepcopy(batch).step([action])
        step = batch.step(batch.random_actions())


def test_reset_with_a_seed_starts_the_batch_over():
    batch = pe.batch_env("snowman_meltdown", 4, seed=5)
    first = batch.reset().observation
    assert not np.array_equal(batch.reset().observation, first)
    assert np.array_equal(batch.reset(seed=5).observation, first)
    assert len(np.unique([*first, *batch.reset(seed=6).observation], axis=0)) == 8


def test_random_actions_are_uniform():
    batch = pe.batch_env("freeze_tag", 1, seed=0)
    mask = batch.reset().action_mask[0]
    counts = np.bincount([batch.random_actions()[0] for _ in range(6000)], minlength=len(mask))
    assert counts / 6000 == pytest.approx(mask / mask.sum(), abs=0.02)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_copies_of_the_other_envs_play_on_identically(clone):
    gym, envs = gymnasium.make(ID), gymnasium.make_vec(ID, num_envs=3)
    batch = pe.batch_env("freeze_tag", 3, seed=0, threads=2)
    for env, step in [
        (gym, lambda env: env.step(env.action_masks().argmax())[0]),
        (envs, lambda env: env.step(env.action_masks().argmax(axis=1))[0]),
        (batch, lambda env: env.step(env.random_actions()).observation),
    ]:
        env.reset(seed=0)
        step(env)
        twin = clone(env)
        assert all(np.array_equal(step(env), step(twin)) for _ in range(8))


def test_stepping_leaks_nothing():
    batch = pe.batch_env("freeze_tag", 256, seed=0, max_decisions=50)
    batch.reset()
    tracemalloc.start()
    try:
        in_use = []
        for _ in range(2):
            for _ in range(300):
                batch.step(batch.random_actions())
            in_use.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert in_use[1] - in_use[0] < 10_000


def test_single_seat_goes_through_the_users_wrappers():
    class Doubled(BaseWrapper):
        def observe(self, agent):
            seen = super().observe(agent)
            return {**seen, "observation": seen["observation"] * 2}

        def last(self, observe=True):
            seen, reward, *rest = super().last(observe)
            return seen, reward * 2, *rest

    env = pe.single_seat(Doubled(OrderEnforcingWrapper(pe.env("freeze_tag"))), seat=1)
    observation, _ = env.reset(seed=0)
    assert (observation == 2 * env.game_state.observation(1)).all()
    terminated = False
    while not terminated:
        _, reward, terminated, _, _ = env.step(env.action_masks().argmax())
    assert reward == -2


def test_single_seat_refuses_other_envs():
    with pytest.raises(ValueError, match=r"made by pyramid_envs\.env"):
        pe.single_seat(gymnasium.make(ID))


def test_a_seat_is_drawn_for_each_game():
    env = gymnasium.make(ID, num_players=3)
    assert {env.reset(seed=seed)[1]["seat"] for seed in range(20)} == {0, 1, 2}
    envs = gymnasium.make_vec(ID, num_envs=30, num_players=3)
    assert set(envs.reset(seed=0)[1]["seat"]) == {0, 1, 2}


def test_the_vector_env_restarts_on_the_step_after_an_ending():
    envs = RecordEpisodeStatistics(gymnasium.make_vec(ID, num_envs=2, max_decisions=1, seat=0))
    masks = envs.reset(seed=0)[1]["action_mask"]
    _, _, terminated, truncated, info = envs.step(masks.argmax(axis=1))
    assert truncated.all() and not terminated.any() and info["action_mask"].any(axis=1).all()
    assert info["episode"]["l"].tolist() == [1, 1]
    _, rewards, _, truncated, info = envs.step([-7, 10**6])
    assert not truncated.any() and not rewards.any() and info["action_mask"].any(axis=1).all()


def test_the_vector_env_can_restart_in_the_same_step():
    settings = {"num_envs": 2, "max_decisions": 1, "seat": 0}
    late = gymnasium.make_vec(ID, **settings)
    prompt = gymnasium.make_vec(ID, **settings, autoreset_mode=AutoresetMode.SAME_STEP)
    late.reset(seed=0)
    actions = prompt.reset(seed=0)[1]["action_mask"].argmax(axis=1)
    observations, _, _, truncated, info = prompt.step(actions)
    assert truncated.all() and info["_final_obs"].all()
    assert np.array_equal(np.stack(info["final_obs"]), late.step(actions)[0])
    assert np.array_equal(observations, late.step(actions)[0])


def test_a_users_bot_in_the_vector_env_is_reset_and_sees_its_own_game():
    class Follower:
        def reset(self, seed):
            self.seen = []

        def act(self, state):
            assert state.history[: len(self.seen)] == self.seen
            self.seen = state.history
            return state.legal_actions()[-1]

    envs = gymnasium.make_vec(ID, num_envs=3, opponents=Follower(), max_decisions=200)
    envs.reset(seed=0)
    endings = sum(sum(envs.step(envs.action_masks().argmax(axis=1))[2:4]) for _ in range(250))
    assert endings.all()


def test_unflatten_gives_named_views_of_one_observation_or_many():
    game = pe.load("freeze_tag")
    observations = pe.batch_env(game, 3, seed=0).reset().observation
    views = game.unflatten(observations)
    assert views["uncovered"].shape == (3, 2, 3, 5, 5)
    assert np.shares_memory(views["uncovered"], observations)
    assert game.unflatten(observations[0])["stacks"][0].tolist() == [0, 1, 1, 1, 0]
    with pytest.raises(ValueError, match="entries"):
        game.unflatten(observations[:, 1:])
