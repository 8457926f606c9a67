"""Environments in other processes, and the cache of compiled code that they share."""

import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from stable_baselines3.common.vec_env import SubprocVecEnv

import pyramid_envs as pe

make_env = partial(gymnasium.make, "pyramid_envs:pyramid/freeze_tag-v0")
PLAYOUT = "import pyramid_envs as pe; print(pe.random_playouts('freeze_tag', 3, 0).moves)"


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


def test_the_cache_is_shared_kept_out_of_the_install_and_never_stale(tmp_path):
    install = tmp_path / "install" / "pyramid_envs"
    shutil.copytree(Path(pe.__file__).parent, install, ignore=shutil.ignore_patterns("__pycache__"))
    files = sorted(install.rglob("*"))
    variables = {"PYRAMID_ENVS_CACHE": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    run = partial(start, PLAYOUT, cwd=install.parent, env={**os.environ, **variables})
    expected = str(pe.random_playouts("freeze_tag", 3, 0).moves)

    together = [finish(process) for process in [run(), run(), run()]]
    assert {moves for moves, _ in together} == {expected}
    assert any("compiling Freeze Tag" in said for _, said in together)
    assert finish(run()) == (expected, "")
    assert sorted(install.rglob("*")) == files

    helper = install / "core" / "position.py"  # not the file of the function that is cached
    helper.write_text(helper.read_text().replace("    seat += steps\n", "    seat += 0\n"))
    moves, said = finish(run())
    assert moves != expected
    assert "compiling" in said


def test_an_unusable_cache_folder_is_passed_over(tmp_path, monkeypatch):
    from pyramid_envs.support.files import cache_folder

    (tmp_path / "file").touch()
    monkeypatch.setenv("PYRAMID_ENVS_CACHE", str(tmp_path / "file" / "cache"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "usual"))
    assert cache_folder.__wrapped__() == tmp_path / "usual" / "pyramid-envs"


def test_each_compiled_entry_has_one_signature():
    """Two processes that cache different signatures of one function can corrupt Numba's index."""
    gymnasium.make_vec("pyramid/freeze_tag-v0", np.int32(2), skip_forced=True).reset(seed=0)
    gymnasium.make_vec("pyramid/freeze_tag-v0", 1, render_mode="ansi").reset()
    entries = {
        f"{name}.{key}": len(value.signatures)
        for name, module in list(sys.modules.items())
        if name.startswith("pyramid_envs.games.")
        for key, value in vars(module).items()
        if hasattr(value, "nopython_signatures")
    }
    assert max(entries.values()) == 1, entries
