"""A model that learnt behind a wrapper is refused, wherever it becomes a bot."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import (
    FlattenObservation,
    NormalizeObservation,
    RescaleObservation,
    StickyAction,
    TransformAction,
    TransformObservation,
)
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN
from stable_baselines3.common.vec_env import VecNormalize

import pyramid_envs as pe
from pyramid_training import make_vec_env

ID = "pyramid/freeze_tag-v0"
WIDE = spaces.Box(-200, 200, (pe.load("freeze_tag").observation_size,))


def trained(env):
    small = {"n_steps": 4, "batch_size": 4, "n_epochs": 1, "policy_kwargs": {"net_arch": [4]}}
    return MaskablePPO("MlpPolicy", env, seed=0, **small).learn(4)


def reloaded(model, folder, env=None):
    model.save(folder / "model")
    return type(model).load(folder / "model", env)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda env: RescaleObservation(env, np.float32(-1), np.float32(1)),
        NormalizeObservation,
        lambda env: TransformObservation(env, lambda seen: seen / 2, env.observation_space),
        lambda env: TransformObservation(env, lambda seen: 1 - seen, env.observation_space),
    ],
)
def test_it_is_refused_live_and_loaded(wrap, tmp_path):
    model = trained(wrap(gymnasium.make(ID)))
    for each in (model, reloaded(model, tmp_path)):
        for use in (
            lambda bot: pe.evaluate(bot, "freeze_tag", games=2),
            lambda bot: pe.tournament([bot, "random"], "freeze_tag", 2),
            lambda bot: gymnasium.make(ID, opponents=bot),
        ):
            with pytest.raises(ValueError, match=r"behind a wrapper.*features extractor"):
                use(each)


def test_a_wrapper_that_keeps_the_bounds_and_whole_numbers_is_found_in_a_live_env():
    env = gymnasium.make(ID)
    flipped = TransformObservation(env, lambda x: env.observation_space.high - x, None)
    with pytest.raises(ValueError, match="ObservationWrapper"):
        pe.make_bot(trained(flipped), "freeze_tag")


def test_a_wrapper_is_found_beneath_a_harmless_one():
    reordered = TransformObservation(gymnasium.make(ID), lambda seen: seen[::-1], None)
    with pytest.raises(ValueError, match="ObservationWrapper"):
        pe.make_bot(trained(FlattenObservation(reordered)), "freeze_tag")


def test_a_wrapper_that_renumbers_actions_is_found_in_a_live_env():
    env = gymnasium.make(ID, on_illegal="random")
    swapped = TransformAction(env, lambda action: {7: 9, 9: 7}.get(int(action), action), None)
    with pytest.raises(ValueError, match="ActionWrapper"):
        pe.make_bot(trained(swapped), "freeze_tag")


@pytest.mark.parametrize(
    "wrap",
    [
        FlattenObservation,
        lambda env: TransformObservation(env, np.copy, WIDE),
        lambda env: TransformAction(env, int, None),
        lambda env: StickyAction(env, 0.25),
    ],
)
def test_a_wrapper_that_changes_nothing_is_let_be(wrap):
    model = trained(wrap(gymnasium.make(ID, on_illegal="random")))
    assert pe.evaluate(model, "freeze_tag", games=2).games == 2


def test_a_model_needs_its_vec_normalize(tmp_path):
    model = trained(env := VecNormalize(make_vec_env("freeze_tag", 2)))
    assert pe.evaluate(reloaded(model, tmp_path, env), "freeze_tag", games=2).games == 2
    for bare in (None, make_vec_env("freeze_tag", 2)):
        with pytest.raises(ValueError, match=r"VecNormalize\.load"):
            pe.make_bot(reloaded(model, tmp_path, bare), "freeze_tag")


def test_one_that_only_normalised_rewards_does_not(tmp_path):
    model = trained(VecNormalize(make_vec_env("freeze_tag", 2), norm_obs=False))
    assert pe.evaluate(reloaded(model, tmp_path), "freeze_tag", games=2).games == 2


def test_a_replay_buffer_is_told_from_a_lost_vec_normalize(tmp_path):
    def loaded(wrap):
        env = make_vec_env("freeze_tag", 2, on_illegal="random")
        model = DQN("MlpPolicy", wrap(env), buffer_size=16, policy_kwargs={"net_arch": [4]})
        return reloaded(model.learn(8), tmp_path)

    assert pe.evaluate(loaded(lambda env: env), "freeze_tag", games=2).games == 2
    with pytest.raises(ValueError, match="VecNormalize"):
        pe.make_bot(loaded(VecNormalize), "freeze_tag")


def test_rounded_normalised_observations_are_refused():
    model = trained(VecNormalize(make_vec_env("freeze_tag", 2, dtype=np.int8)))
    with pytest.raises(ValueError, match="rounds VecNormalize's observations to int8"):
        pe.make_bot(model, "freeze_tag")
