"""All that works with our five works with a registered game, with no more code."""

import json
import pickle
import subprocess
import sys
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo
import pyspiel
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test

import pyramid_envs as pe
import pyramid_envs.openspiel
import pyramid_training
from tests.evaluation.support import finish, run_here, start
from tests.own_games.conftest import succeeding
from tests.parallel.ray_cluster import two_nodes
from tests.support import play, random_walk

TAKE = "s.heap -= action + 1"
SHORT_RUN = {"game": "nim", "total_timesteps": 512, "num_envs": 8, "evaluation": {"games": 4}}


@pytest.fixture
def command(nim_file, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return partial(succeeding, monkeypatch, capsys, "--import", nim_file())


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore:the game is forfeit")
def test_the_envs(nim):
    game = nim()
    api_test(pettingzoo.make("aec", "pyramid/nim-v0", render_mode="ansi"), num_cycles=30)
    check_env(gymnasium.make("pyramid/nim-v0").unwrapped)
    envs = gymnasium.make_vec("pyramid/nim-v0", 4, opponents="random")
    envs.reset(seed=0)
    assert sum(envs.step(np.zeros(4, int))[2].sum() for _ in range(12)) >= 4
    batch = pe.batch_env(game, 4, threads=2)
    batch.reset()
    steps = [batch.step(np.zeros(4, int)) for _ in range(21)]
    assert steps[-1].rewards.tolist() == [[1, -1]] * 4
    children = pe.Positions([game.new_state()]).children().positions
    assert children.observation().tolist() == [[20, 1], [19, 1], [18, 1]]


def test_openspiel_knows_a_game_that_is_registered_later(nim, example):
    nim(), example("pig")
    for name in ("pyramid_nim", "pyramid_pig(players=3)"):
        game = pickle.loads(pickle.dumps(pyspiel.load_game(name)))
        pyspiel.random_sim_test(game, num_sims=1, serialize=False, verbose=False)
    assert (game.num_players(), game.max_chance_outcomes()) == (3, 6)


def test_the_default_heuristic_takes_a_win_and_is_otherwise_random(nim):
    game = nim()
    bot, state = pe.make_bot("heuristic", game, 0), game.new_state()
    assert {bot.act(state) for _ in range(30)} == {0, 1, 2}
    play(state, *["Take 3"] * 6)
    assert {bot.act(state) for _ in range(30)} == {2}


@pytest.mark.parametrize("bot", ["mcts", "search:400:heuristic"])
def test_a_search_sees_a_win_several_moves_off(nim, bot):
    state = play(nim().new_state(), *["Take 3"] * 3, "Take 2")
    assert state.action_name(pe.make_bot(bot, state.game, 0).act(state)) == "Take 2"


@pytest.mark.parametrize("bot", ["expert", "pretrained"])
def test_there_is_no_shipped_network(nim, bot):
    with pytest.raises(ValueError, match="train"):
        pe.make_bot(bot, nim())


def test_a_tie_pays_the_seats_still_in_alike(nim):
    ending = "eliminate(s, 0)\n    return tie(s)"
    state = play(
        nim(TAKE, ending, "title=", "max_players=3, title=", num_players=3).new_state(), "Take 1"
    )
    assert (state.returns(), state.is_over, state.is_truncated) == ([-0.5, 0.25, 0.25], True, False)


def test_the_default_text_shows_the_fields(example):
    state = play(example("connect_four").new_state(), "column 4", "column 4", "column 1")
    assert str(state).splitlines()[-3:] == [". . . 1 . . .", "0 . . 0 . . .", "p1 to move"]
    state = play(example("pig").new_state(), "roll", "die 5", "hold", "roll", "die 3")
    assert str(state) == "turn total: 3\nscore: p0 5, p1 0\np1 to move"


def test_a_games_words_stay_text_in_its_picture(nim):
    state = play(nim("Take 1", "<b>&", '"Nim"', '"<i>"').new_state(), "<b>&")
    assert "&lt;b&gt;&amp;" in state._repr_svg_()
    assert "<b>" not in state._repr_svg_() and "<i>" not in state._repr_svg_()


def test_workers_get_a_game_that_they_could_not_import(nim):
    game = nim(TAKE, "take(s, action)", more="@rule\ndef take(s, n, by=1): s.heap -= n + by")
    here, there = (pe.evaluate("heuristic", game, "random", 1100, workers=n) for n in (1, 2))
    assert here == there


@pytest.mark.full
def test_and_so_do_rays(nim_file, tmp_path):
    words = ["--import", nim_file(), "tournament", "heuristic", "random", "--game", "nim"]
    with two_nodes() as (address, _):
        finish(start(tmp_path, *words, "--ray", address, "--out", "there"))
    finish(start(tmp_path, *words, "--workers", "1", "--out", "here"))
    assert len({(tmp_path / out / "results.json").read_text() for out in ("there", "here")}) == 1


@pytest.mark.parametrize("algorithm", [pytest.param("ppo", marks=pytest.mark.full), "td"])
def test_training_and_resuming(nim, tmp_path, algorithm):
    game, config = nim(), SHORT_RUN | {"algorithm": algorithm}
    run = pyramid_training.train(config, tmp_path / "run", quiet=True)
    before = (run / "policy.safetensors").read_bytes()
    pyramid_training.resume(run, {"total_timesteps": 1024}, quiet=True)
    assert (run / "policy.safetensors").read_bytes() != before
    assert pe.evaluate(f"search:50:{run}", game, "random", 40).win_rate > 0.7


@pytest.mark.full
def test_a_sweep(nim_file, tmp_path):
    sweep = {"config": SHORT_RUN | {"algorithm": "td"}, "seeds": [0, 1]}
    (tmp_path / "sweep.yaml").write_text(json.dumps(sweep))
    finish(start(tmp_path, "--import", nim_file(), "sweep", "sweep.yaml", "--workers", "2"))
    assert len(list(tmp_path.rglob("policy.safetensors"))) == 2


def test_the_commands(command, monkeypatch):
    assert "nim" in command("list")
    assert "| 0 | `heap` | 1 | 21 | Matches left. |" in command("rules", "nim")
    assert "no fault" in command("check", "nim", "--games", "5")
    assert "heuristic" in command(
        "tournament", "random", "heuristic", "--game", "nim", "--workers", "1"
    )
    typed = iter(["take  2", *["1"] * 20])
    monkeypatch.setattr("builtins.input", lambda _: next(typed))
    assert "Game over" in command("play", "nim", "--save", "game.json", "--seed", "0")
    assert "1. p0: Take 2" in command("replay", "game.json")
    command("replay", "game.json", "--out", "game.html")
    command("replay", "game.json", "--out", "game.png")
    assert Path("game.png").read_bytes().startswith(b"\x89PNG")
    assert "p0" in command("review", "game.json")


def test_a_record_names_its_game_and_imports_nothing(nim, nim_file, tmp_path):
    *_, state = random_walk(nim(), 0)
    state.save(tmp_path / "game.json")
    assert pe.load_record(tmp_path / "game.json").history == state.history
    (tmp_path / "nim.py").write_text(nim_file().read_text())
    process = start(tmp_path, "replay", "game.json")
    said = "".join(filter(None, process.communicate()))
    assert process.returncode == 1
    assert "unknown game 'nim'" in said and "--import" in said


@pytest.mark.parametrize(
    ("edits", "said"),
    [
        (("import numpy", "import nompy"), "line 1): ModuleNotFoundError"),
        (("class Position(Header):", "class Position(Header)"), "SyntaxError"),
        ((TAKE, "raise RuntimeError('no')"), "apply_action (nim.py, line 18): RuntimeError: no"),
    ],
)
def test_a_command_explains_a_mistake_without_a_traceback(
    nim_file, monkeypatch, capsys, edits, said
):

    assert said in run_here(monkeypatch, capsys, "--import", nim_file(*edits), "check", "nim")[1]


def test_an_entry_point_is_found_and_imported_only_when_loaded(nim_file, tmp_path):
    (tmp_path / "their_nim.py").write_text(nim_file().read_text())
    (info := tmp_path / "theirs-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: theirs\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[pyramid_envs.games]\nnim = their_nim\nidle = json\n")
    program = """
import subprocess
import sys, gymnasium, pytest, pyramid_envs as pe
assert "nim" in pe.list_games() and "their_nim" not in sys.modules
assert gymnasium.make("pyramid/nim-v0").action_space.n == 3
pytest.raises(ValueError, pe.load, "idle").match("json does not register a game called idle")
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


LARGE = """
class Large(Header):
    taken = stored(np.bool_, 64, 64)

def list_them(s, legal):
    for i in range(1024):
        legal[i] = 32_766 - 31 * i
    return 1024

def take(s, action):
    s.taken[-1, action % 64] = True
    if s.decisions == 2:
        return win(s, action % 2)
    s.player = s.turn = 1 - s.turn

def see(s, seat, view):
    view[:] = s.taken.ravel()

PARTS = dict(title="Large", position=Large, actions=[f"a{n}" for n in range(32_767)], observe=see,
    legal_actions=list_them, apply_action=take, features=[Feature("taken", (64, 64), 1)])
"""


@pytest.mark.full
def test_a_game_at_the_limits(nim):
    game = nim(more=LARGE)
    batch = pe.batch_env(game, 2)
    assert batch.reset().action_mask.sum() == 2 * 1024
    assert batch.step([32_766, 32_735]).observation.argmax(axis=1).tolist() == [4094, 4063]
    assert len(pe.Positions([game.new_state()]).children().positions) == 1024
    for bot in ("mcts:20", "search:20:heuristic"):
        assert pe.evaluate(bot, game, "random", 2).by_seat[0].win_rate == 1
