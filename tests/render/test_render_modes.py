import copy
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pygame
import pytest
from gymnasium.wrappers import RecordVideo

import pyramid_envs as pe
from pyramid_envs.render.raster import pixels
from tests.support import pick


def first_action(env):
    return env.game_state.legal_actions()[0]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    "name",
    [
        name if name == "snowman" else pytest.param(name, marks=pytest.mark.full)
        for name in pe.list_games()
    ],
)
def test_pettingzoo_render_test(name):
    from pettingzoo.test import render_test

    assert set(pe.env(name).metadata["render_modes"]) == {"ansi", "rgb_array", "human"}
    render_test(lambda render_mode: pe.env(name, render_mode=render_mode))


def test_frames_follow_the_game():
    env = pe.env("freeze_tag", render_mode="rgb_array")
    env.reset(seed=0)
    before = env.render()
    env.step(first_action(env))
    assert (before.shape, before.dtype) == ((720, 1024, 3), np.uint8)
    assert before.flags.writeable
    assert (before != env.render()).any()


def test_the_vector_env_draws_each_game():
    envs = gymnasium.make_vec("pyramid/martianopoly-v1", 2, render_mode="rgb_array")
    envs.reset(seed=0)
    one, other = envs.render()
    assert (one != other).any()


def test_a_window_shows_the_position_and_the_env_still_copies():
    env = pe.env("freeze_tag", render_mode="human")
    env.reset(seed=0)
    surface = env._renderer._window.native.get_surface()
    shown = pygame.surfarray.array3d(surface).swapaxes(0, 1)
    assert (shown == pixels(env.game_state._repr_svg_())).all()
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    for each in [env, *twins]:
        each.step(first_action(each))
        each.close()
        each.close()
        assert each.game_state.history == env.game_state.history


def test_closing_one_window_leaves_its_game_and_other_windows_running():
    closed, other = envs = [pe.env("snowman", render_mode="human") for _ in range(2)]
    for env in envs:
        env.reset(seed=0)
    window = closed._renderer._window
    pygame.event.post(pygame.event.Event(pygame.WINDOWCLOSE, window=window.native))
    for env in (other, closed):
        env.step(first_action(env))
    assert window not in window._open
    assert other._renderer._window in window._open
    other.close()


WITHOUT_THE_EXTRA = """
import sys
sys.modules.update(resvg_py=None, pygame=None, PIL=None)
import gymnasium, pyramid_envs as pe
from gymnasium.utils.env_checker import check_env
from pyramid_envs.cli import main

check_env(gymnasium.make("pyramid/snowman-v1").unwrapped)
state = pe.load("snowman").new_state()
assert state._repr_svg_().startswith("<svg")
state.save("game.json")
for mode in ("rgb_array", "human"):
    try:
        env = gymnasium.make("pyramid/snowman-v1", render_mode=mode)
        print("playing", mode, env.reset(seed=0)[1]["seat"])
        env.render()
    except ImportError as error:
        print(error)
for ending in ("html", "svg", "gif", "png"):
    sys.argv[1:] = ["replay", "game.json", "--out", f"game.{ending}"]
    try:
        main()
    except SystemExit as ending:
        print(ending.code)
"""


def test_without_the_extra_checkers_pass_and_pictures_say_what_to_install(tmp_path):
    run = [sys.executable, "-c", WITHOUT_THE_EXTRA]
    result = subprocess.run(run, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.stdout.count('pip install ".[render]"') == 4, result.stderr
    assert "playing rgb_array" in result.stdout and "playing human" not in result.stdout
    assert {file.suffix for file in tmp_path.iterdir()} == {".json", ".html", ".svg"}


@pytest.mark.full
def test_gymnasium_record_video(tmp_path):
    from moviepy import VideoFileClip

    game = gymnasium.make("pyramid/freeze_tag-v0", render_mode="rgb_array", max_decisions=8)
    env, rng = RecordVideo(game, str(tmp_path / "videos")), np.random.default_rng(0)
    _, info = env.reset(seed=0)
    steps, truncated = 0, False
    while not truncated:
        *_, truncated, info = env.step(pick(info["action_mask"], rng))
        steps += 1
    env.close()
    (video,) = (tmp_path / "videos").glob("*.mp4")
    with VideoFileClip(video) as clip:
        assert (clip.size, clip.n_frames) == ([1024, 720], steps + 1)
