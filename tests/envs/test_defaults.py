"""What an ordinary program gets without reading any note."""

import pickle
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.wrappers import RescaleObservation
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv

import pyramid_envs as pe
from pyramid_training import TD, make_vec_env
from tests.support import pick

ID = "pyramid/freeze_tag-v0"


def test_every_gymnasium_space_is_float32_and_the_batch_stays_int8():
    aec = pe.env("freeze_tag")
    spaces = [
        aec.observation_space("player_0")["observation"],
        aec.state_space,
        gymnasium.make_vec(ID, 2).observation_space,
        *(x.observation_space for x in (gymnasium.make(ID), make_vec_env("freeze_tag", 2))),
        TD("MlpPolicy", "freeze_tag", num_envs=2).observation_space,
    ]
    assert {space.dtype for space in spaces} == {np.dtype(np.float32)}
    assert pe.batch_env("freeze_tag", 2).reset().observation.dtype == np.int8
    assert gymnasium.make(ID, dtype=np.int8).reset()[0].dtype == np.int8


def test_a_space_pickles_as_gymnasiums_own():
    space = gymnasium.make(ID).observation_space
    assert b"pyramid" not in pickle.dumps(space) and pickle.loads(pickle.dumps(space)) == space
    assert space != gymnasium.make(ID, dtype=np.int8, num_players=3).observation_space


def test_rescaling_keeps_every_count():
    plain, scaled = (gymnasium.make("pyramid/snowball_fight-v0") for _ in range(2))
    seen = RescaleObservation(scaled, 0.0, 1.0).reset(seed=0)[0]
    assert np.allclose(seen, plain.reset(seed=0)[0] / plain.observation_space.high)


def test_making_an_env_changes_no_other_library():
    before = dict(vars(BaseCallback))
    for env in (gymnasium.make(ID), make_vec_env("freeze_tag", 2)):
        env.reset()
    assert dict(vars(BaseCallback)) == before
    assert not hasattr(BaseCallback.on_training_start, "__wrapped__")


def test_a_loop_that_stops_at_the_first_ending_pays_every_seat():
    env, rng = pe.env("snowman_meltdown", num_players=4), np.random.default_rng(0)
    env.reset(seed=0)
    while not any(env.terminations.values()):
        env.step(pick(env.last()[0]["action_mask"], rng))
    assert sorted(env.rewards.values()) == pytest.approx([-1 / 3] * 3 + [1])


@pytest.mark.parametrize(
    ("make", "action"), [(gymnasium.make, 0), (lambda id: gymnasium.make_vec(id, 2), [0, 0])]
)
def test_ignoring_the_masks_warns_once_and_names_the_remedy(make, action):
    env = make(ID)
    with warnings.catch_warnings(record=True, action="always") as said:
        for seed in range(5):
            env.reset(seed=seed)
            assert "illegal_action" in env.step(action)[4]
    (warning,) = said
    assert "MaskablePPO" in str(warning.message) and "on_illegal" in str(warning.message)


def test_a_vec_env_that_refuses_an_action_names_the_remedy():
    (env := make_vec_env("freeze_tag", 2)).reset()
    with pytest.raises(pe.IllegalMoveError, match=r"MaskablePPO.*on_illegal"):
        env.step(np.zeros(2, int))


class Asked:
    times = 0

    def act(self, state):
        self.times += 1
        return state.legal_actions()[0]


@pytest.mark.parametrize("wrap", [lambda env: env, Monitor])
def test_set_attr_of_a_dummy_vec_env_takes_effect(wrap):
    envs, bot = DummyVecEnv([lambda: wrap(gymnasium.make(ID))] * 4), Asked()
    envs.set_attr("opponents", bot)
    envs.set_attr("seat", 1)
    envs.reset()
    assert [info["seat"] for info in envs.reset_infos] == envs.get_attr("seat") == [1] * 4
    assert bot.times >= 4


@pytest.mark.parametrize("wrap", [lambda env: env, Monitor])
def test_set_attr_refuses_what_is_fixed(wrap):
    envs = DummyVecEnv([lambda: wrap(gymnasium.make(ID))])
    with pytest.raises(AttributeError, match="num_players"):
        envs.set_attr("num_players", 3)
        envs.reset()
