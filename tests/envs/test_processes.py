"""Environments in other processes."""

import subprocess
import sys
from functools import partial

import gymnasium
import numpy as np
import pytest
from stable_baselines3.common.vec_env import SubprocVecEnv

import pyramid_envs as pe

make_env = partial(gymnasium.make, "pyramid_envs:pyramid/freeze_tag-v0")


def make_env_after_threads():
    batch = pe.batch_env("freeze_tag", 8, threads=2)
    batch.reset()
    batch.step(batch.random_actions())
    return make_env()


def start(code, **settings):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", code], **pipes, **settings)


def finish(process):
    out, err = process.communicate(timeout=300)
    assert process.returncode == 0, err
    return out.strip(), err


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_subprocess_vector_envs_agree_with_one_process_after_threads(method):
    local = make_env_after_threads()
    first, info = local.reset(seed=0)
    action = info["action_mask"].argmax()
    second = local.step(action)[0]

    envs = gymnasium.vector.AsyncVectorEnv([make_env_after_threads], context=method)
    try:
        assert np.array_equal(envs.reset(seed=0)[0], [first])
        assert np.array_equal(envs.step([action])[0], [second])
    finally:
        envs.close()

    sb3_envs = SubprocVecEnv([make_env_after_threads], start_method=method)
    try:
        sb3_envs.seed(0)
        assert np.array_equal(sb3_envs.reset(), [first])
        assert np.array_equal(sb3_envs.env_method("action_masks"), [info["action_mask"]])
        assert np.array_equal(sb3_envs.step([action])[0], [second])
    finally:
        sb3_envs.close()


def test_the_envs_need_no_torch_and_load_only_the_game_in_use():
    code = """
import sys
sys.modules["torch"] = None
import gymnasium, pyramid_envs as pe
pe.batch_env("freeze_tag", 2).reset()
gymnasium.make("pyramid/freeze_tag-v0").reset()
gymnasium.make_vec("pyramid/freeze_tag-v0", 2).reset()
print(*{name.split(".")[2] for name in sys.modules if name.startswith("pyramid_envs.games.")})
"""
    assert finish(start(code))[0] == "freeze_tag"
