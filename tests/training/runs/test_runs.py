"""What a run learns, and what it leaves in its folder."""

import dataclasses
import io
import random
import runpy
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch
from rich.console import Console
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from threadpoolctl import threadpool_info, threadpool_limits

import pyramid_envs as pe
from pyramid_envs.engine.internals import definition_of
from pyramid_envs.nn.policy_file import load_policy
from pyramid_training import load_config, make_vec_env, train
from pyramid_training.experiments.sweeps.run_log import track_of
from pyramid_training.runs.metrics import STEPS, read_progress
from tests.training.support import ROLLOUT, TINY, command, logged, outcome, weights

pytestmark = pytest.mark.usefixtures("no_pictures")


def test_a_run_folder_holds_the_config_curve_and_policies(finished):
    assert load_config(finished / "config.yaml") == load_config(TINY)
    assert torch.__version__ in (finished / "versions.json").read_text()
    assert (finished / "learning_curve.png").read_bytes().startswith(b"\x89PNG")
    assert load_policy(finished).shaping == 0.5
    assert weights(finished) == weights(finished, "checkpoints/step_000000000384.safetensors")
    assert len(list(finished.glob("checkpoints/*.safetensors"))) == 6
    assert len(list(finished.glob("checkpoints/*.state"))) == 2


def test_every_metric_is_logged_in_the_csv_and_for_tensorboard(finished):
    events = EventAccumulator(str(finished / "tensorboard")).Reload()
    metrics = read_progress(finished / "progress.csv")
    assert set(events.Tags()["scalars"]) == set(metrics)
    for metric in metrics:
        shown = {event.step: event.value for event in events.Scalars(metric)}
        assert shown == pytest.approx(logged(finished, metric), rel=1e-4)


def test_evaluation_begins_at_step_0_and_imitation_comes_before_ppo(finished):
    assert list(logged(finished, "eval/random/win_rate")) == [0, 128, 256, 384]
    assert list(logged(finished, "imitation/policy_loss")) == [64, 128]
    assert list(logged(finished, "rollout/pool_size").values()) == [0, 1, 2, 2, 2, 2]
    rates = list(logged(finished, "train/learning_rate").values())
    assert rates == pytest.approx([3e-3, 1.75e-3, 1.525e-3, 1.05e-3, 0.575e-3, 1e-4])


def test_a_round_counts_the_decisions_of_all_seats_with_the_forced_ones(tmp_path):
    def in_progress(model):
        return sum(state._position.decisions for state in model.env.get_attr("game_state"))

    class Counting(BaseCallback):
        def _on_training_start(self):
            self.first = in_progress(self.model)

        def _on_step(self):
            return True

    counting, changes = Counting(), {"game": "snowball_fight", "evaluation.against": []}
    run = train(TINY, tmp_path, changes, quiet=True, callback=counting)
    games, decisions = (sum(logged(run, f"rollout/{x}").values()) for x in ("games", "decisions"))
    assert games and set(logged(run, "rollout/truncated").values()) == {1}
    assert decisions == 30 * games + in_progress(counting.model) - counting.first


def test_the_best_policy_is_the_one_with_the_highest_return(tmp_path, monkeypatch):
    returns = iter([0.1, 0.2, 0.9, 0.3])

    def rigged(*args, **kwargs):
        return dataclasses.replace(pe.evaluate(*args, **kwargs), mean_return=next(returns))

    monkeypatch.setattr("pyramid_training.sb3.evaluation.evaluate", rigged)
    run = train(TINY, tmp_path, quiet=True)
    best = weights(run, "best.safetensors")
    assert best == weights(run, "checkpoints/step_000000000256.safetensors") != weights(run)


def test_the_seed_alone_fixes_a_run(finished, tmp_path):
    def global_generators():
        return random.getstate(), repr(np.random.get_state()), torch.get_rng_state().tolist()

    torch.manual_seed(123)
    before = global_generators()
    assert outcome(train(TINY, tmp_path / "same", quiet=True)) == outcome(finished)
    assert global_generators() == before
    assert weights(train(TINY, tmp_path / "other", {"seed": 1}, quiet=True)) != weights(finished)


def test_runs_in_threads_leave_each_other_and_the_process_alone(finished, tmp_path):
    def blas_threads():
        return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}

    def beside():
        return train(TINY, tmp_path / "beside", {"threads": 2}, quiet=True, callback=wait_for_ours)

    def wait_for_ours(*_):
        began.set()
        return ours_began.wait(60)

    def outlast_it(*_):
        ours_began.set()
        other.result()
        seen.add(torch.get_num_threads())
        return True

    def draw():
        while not stop.wait(1e-4):
            torch.rand(1), np.random.random(), random.random()

    seen, (began, ours_began, stop) = set(), (threading.Event() for _ in range(3))
    before = torch.get_num_threads()
    with threadpool_limits(3, "blas"), ThreadPoolExecutor() as pool:
        pool.submit(draw)
        try:
            other = pool.submit(beside)
            assert began.wait(60)
            ours = train(TINY, tmp_path / "ours", quiet=True, callback=outlast_it)
        finally:
            stop.set()
        assert (seen, blas_threads(), torch.get_num_threads()) == ({1}, {3}, before)
    assert outcome(ours) == outcome(finished)


def test_torchs_default_dtype_does_not_change_a_run(finished, tmp_path):
    torch.set_default_dtype(torch.float64)
    try:
        assert weights(train(TINY, tmp_path, quiet=True)) == weights(finished)
    finally:
        torch.set_default_dtype(torch.float32)


def test_evaluating_and_saving_do_not_disturb_training(finished, tmp_path):
    changes = {"evaluation.against": [], "checkpoint_every": 1e6}
    assert weights(train(TINY, tmp_path, changes, quiet=True)) == weights(finished)


def test_model_zip_is_the_same_policy_in_plain_sb3(tmp_path):
    run = train(TINY, tmp_path, {"game": "snowball_fight"}, quiet=True)
    assert b"pyramid_" not in zipfile.ZipFile(run / "model.zip").read("data")
    env = make_vec_env("snowball_fight", 8, seed=0)
    model, policy = MaskablePPO.load(run / "model.zip", env, device="cpu"), load_policy(run)
    observations, masks = env.reset(), env.action_masks()
    assert observations.max() > 1  # so that the scaling matters
    theirs = model.policy.get_distribution(torch.tensor(observations), masks).distribution.probs
    np.testing.assert_allclose(
        theirs.detach(), policy.probabilities(observations, masks), atol=1e-6
    )
    assert model.learn(ROLLOUT).num_timesteps == ROLLOUT


def test_a_saved_policy_can_be_the_start_the_opponent_and_the_teacher(finished, tmp_path):
    path = str(finished)
    changes = {"initial_policy": path, "opponents": [path], "evaluation.against": [path]}
    frozen = {"imitation": {"bot": path, "learning_rate": 1e-12}, "policy_dtype": "float16"}
    run = train(TINY, tmp_path, changes | frozen, quiet=True)
    (weight, _), (expected, _) = (load_policy(each).actor[0] for each in (run, finished))
    np.testing.assert_allclose(weight, expected, atol=1e-3)
    assert len(weights(run)["actor.0.weight"]) == 2 * weight.size
    assert logged(run, f"rollout/return/{finished.name}")


@pytest.mark.parametrize("name", pe.list_games())
def test_every_game_trains_by_self_play_at_its_largest_table(name, tmp_path):
    options = {"num_players": definition_of(pe.load(name)).max_players, "max_decisions": 150}
    changes = {"game": name, "options": options, "opponents": ["latest", "past"]}
    run = train(TINY, tmp_path, changes, quiet=True)
    assert load_policy(run).game == pe.load(name, **options)
    assert weights(run) != weights(run, "checkpoints/step_000000000128.safetensors")


@pytest.mark.parametrize("imitation", [None, {"steps": 1e6}], ids=["ppo", "imitation"])
def test_a_short_run_learns_to_beat_random(imitation, tmp_path):
    config = {
        "game": "freeze_tag",
        "total_timesteps": 40_000,
        "num_envs": 64,
        "opponents": "random",
        "network": {"actor": [32], "critic": [32]},
        "ppo": {"learning_rate": 0.005},
        "shaping": 1,
        "imitation": imitation,
        "evaluation": {"against": "random", "games": 100, "deterministic": False},
    }
    first, last = logged(train(config, tmp_path, quiet=True), "eval/random/win_rate").values()
    assert first < 0.65 and last > 0.95


@pytest.mark.full
def test_the_smallest_config_wins_95_percent_against_random(tmp_path):
    run = train({"game": "freeze_tag", "total_timesteps": 3e5}, tmp_path, quiet=True)
    assert pe.evaluate(run, "freeze_tag", against="random", games=2000).win_rate >= 0.95


def test_the_bar_shows_speed_time_left_and_win_rates(tmp_path, monkeypatch):
    screen = io.StringIO()
    terminal = {"file": screen, "force_terminal": True, "width": 120, "_environ": {}}
    monkeypatch.setattr(
        "pyramid_training.runs.display.Console", lambda **k: Console(**k | terminal)
    )
    train(TINY, tmp_path / "[red]")
    assert all(text in screen.getvalue() for text in ("steps/s", "left", "% v random", "[red]"))


def test_the_command_numbers_its_run_folders(finished, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for number in (1, 2):
        assert command(monkeypatch, finished / "config.yaml", "--set", "total_timesteps=1") == 0
        assert str(Path("runs", f"freeze_tag_{number}", "policy")) in capsys.readouterr().err
    assert list(logged(Path("runs", "freeze_tag_2"), STEPS)) == [0, ROLLOUT]


def test_the_scripts_train_and_evaluate(finished, tmp_path, monkeypatch, capsys):
    def run(script, *arguments):
        monkeypatch.setattr("sys.argv", [script, *map(str, arguments)])
        runpy.run_path(str(Path(__file__).parents[3] / "training" / script), run_name="__main__")

    run("train.py", finished / "config.yaml", "--out", tmp_path, "--set", "seed=0")
    assert weights(tmp_path) == weights(finished)
    run("evaluate.py", tmp_path, "--games", 4)
    printed = capsys.readouterr().out
    assert "random" in printed and "heuristic" in printed


@pytest.mark.parametrize("name", pe.list_games())
def test_a_scratch_config_uses_no_help_and_trains_at_the_largest_table(name, tmp_path):
    seats = definition_of(pe.load(name)).max_players
    short = {"total_timesteps": 1, "num_envs": 4, "ppo.n_steps": 8, "evaluation.against": []}
    config = load_config(f"{name}_ppo_scratch", short | {"options.num_players": seats})
    assert track_of(config) == "model-free"
    run = train(config, tmp_path, quiet=True)
    assert load_policy(run).game.num_players == seats and logged(run, "train/loss")


@pytest.mark.full
def test_ppo_learns_to_beat_the_heuristic_from_scratch(tmp_path):
    shorter = {"total_timesteps": 1.5e6, "evaluation.against": []}
    run = train("freeze_tag_ppo_scratch", tmp_path, shorter, quiet=True)
    assert pe.evaluate(run, "freeze_tag", games=1000).interval[0] > 0.5
