import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import pyramid_envs as pe
from pyramid_envs.io.files import cache_folder
from pyramid_training import train
from pyramid_training.runs.metrics import read_progress
from tests.parallel.ray_cluster import two_nodes

EXAMPLES = Path(__file__).parents[1] / "examples"


def output_of(name, capsys):
    runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
    return capsys.readouterr().out


def lowest_win_rate(output):
    return float(re.search(r"interval ([\d.]+)%", output)[1]) / 100


def test_aec_loop(capsys):
    rewards = re.findall(r"player_\d leaves with (\S+)", output_of("aec_loop", capsys))
    assert sorted(rewards) == ["+1.0", "-0.5", "-0.5"]


def test_own_bot(capsys):
    order = re.findall(r"player='(\w+)'", output_of("own_bot", capsys))
    assert order == ["heuristic", "sprinter", "random"]


@pytest.mark.parametrize(("name", "chance"), [("maskable_ppo", 1 / 2), ("self_play", 1 / 3)])
def test_training_examples_learn(name, chance, capsys):
    assert lowest_win_rate(output_of(name, capsys)) > chance


def before_and_after(name, capsys, **settings):
    """The two intervals that an example prints."""
    runpy.run_path(str(EXAMPLES / f"{name}.py"))["main"](**settings)
    found = re.findall(r"interval ([\d.]+)% to ([\d.]+)%", capsys.readouterr().out)
    return [(float(low), float(high)) for low, high in found]


def test_a_short_run_changes_the_network(capsys):
    before, after = before_and_after("clone_expert", capsys, steps=40)
    assert before != after


@pytest.mark.full
def test_the_expert_teaches_a_network_to_hold_the_heuristic(capsys):
    before, after = before_and_after("clone_expert", capsys)
    assert after[0] > max(before[1], 50)


def test_attention_over_seats_learns_at_three_and_plays_at_four(capsys):
    three, four = before_and_after("seat_attention", capsys)
    assert three[0] > 100 / 3 and four[0] > 100 / 4


def test_a_convolutional_network_learns_from_yaml(tmp_path):
    runpy.run_path(str(EXAMPLES / "conv_value.py"))
    shorter = {"total_timesteps": 6e4, "evaluation.against": []}
    run = train(EXAMPLES / "conv_value.yaml", tmp_path, shorter, quiet=True)
    assert pe.evaluate(run, "freeze_tag", against="random", games=100).interval[0] > 0.5


@pytest.mark.full
@pytest.mark.parametrize("name", ["tianshou_dqn", "torchrl_ppo"])
def test_other_frameworks_learn_with_three_seats_and_elimination(name, capsys):
    output = output_of(name, capsys)
    returns = re.search(r"returns: \[(.*)\]", output)[1].replace(",", " ").split()
    assert sorted(map(float, returns)) == [-0.5, -0.5, 1]
    assert lowest_win_rate(output) > 1 / 3


@pytest.mark.full
def test_rllib_passes_its_own_check_and_learns_with_three_seats(tmp_path):
    pytest.importorskip("ray.rllib")
    with two_nodes() as (address, _):
        settings = {
            "RAY_ADDRESS": address,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # stay on 127.0.0.1
            "HOME": str(tmp_path),  # for its logs
            "PYRAMID_ENVS_CACHE": str(cache_folder()),
        }
        done = subprocess.run(
            [sys.executable, EXAMPLES / "rllib_ppo.py"],
            env=os.environ | settings,
            capture_output=True,
            text=True,
            check=False,
        )
    assert done.returncode == 0, done.stderr[-3000:]
    assert "Traceback" not in done.stderr  # RLlib only logs a failure of its check
    assert lowest_win_rate(done.stdout) > 1 / 3


@pytest.mark.full
def test_rllibs_check_of_an_env_passes_whichever_action_it_draws():
    checks = pytest.importorskip("ray.rllib.utils.pre_checks.env")
    from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv

    for name in pe.list_games():
        env = PettingZooEnv(pe.env(name, num_players=3, on_illegal="random"))
        for _ in range(10):
            checks.check_multiagent_environments(env)
            assert not env.env.game_state.is_over


@pytest.mark.full
def test_optuna_finds_settings_and_prunes_others():
    study = runpy.run_path(str(EXAMPLES / "tune_with_optuna.py"))["main"](trials=8, steps=150_000)
    assert {trial.state.name for trial in study.trials} == {"COMPLETE", "PRUNED"}
    assert study.best_value > study.best_trial.intermediate_values[0]


@pytest.mark.full
@pytest.mark.parametrize("name", ["snowman_dqn", "freeze_tag_cnn"])
def test_the_shipped_sb3_configs_learn(name, tmp_path):
    progress = read_progress(train(name, tmp_path, quiet=True) / "progress.csv")
    assert progress["eval/heuristic/low"][-1] > progress["eval/heuristic/high"][0] + 0.1
