"""The recipes that take a run's networks and metrics to other tools."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import pyramid_envs as pe
from pyramid_envs.nn.evaluator import expected_returns, new_evaluator
from pyramid_envs.nn.policy_file import load_policy
from pyramid_training import train
from pyramid_training.runs.metrics import read_progress
from tests.training.support import TINY, logged

EXAMPLES = Path(__file__).parents[3] / "examples"
TINY_TD = {"game": "freeze_tag", "algorithm": "td", "num_envs": 64, "total_timesteps": 2e4}

pytestmark = [pytest.mark.full, pytest.mark.usefixtures("no_pictures")]


def exported(run):
    import onnxruntime

    runpy.run_path(str(EXAMPLES / "export_onnx.py"))["export"](run, run / "net.onnx")
    session = onnxruntime.InferenceSession(run / "net.onnx", providers=["CPUExecutionProvider"])
    return lambda rows: session.run(None, {"observation": rows.observation(dtype=np.float32)})[0]


def in_play(game, count):
    batch = pe.batch_env(game, count, seed=0)
    batch.reset()
    for _ in range(21):
        batch.step(batch.random_actions())
    return batch.positions


@pytest.mark.parametrize("action_facts", [False, True])
def test_a_ppo_policy_gives_the_same_logits_in_onnx(action_facts, tmp_path):
    run = train(TINY, tmp_path, {"network.action_facts": action_facts}, quiet=True)
    policy, logits = load_policy(run), exported(run)
    for positions in (in_play(policy.game, count) for count in (1, 50)):
        legal = positions.action_mask() == 1
        ours = policy.logits(positions.observation(), legal)
        assert np.ptp(ours[legal]) > 1e-3
        np.testing.assert_allclose(logits(positions)[legal], ours[legal], atol=1e-6)


def test_a_value_network_gives_the_same_winning_chances_in_onnx(tmp_path):
    settings = {"td.inputs": "observation", "td.standing": False, "evaluation.against": []}
    run = train(TINY_TD, tmp_path, settings | {"options.num_players": 3}, quiet=True)
    network, logits = load_policy(run), exported(run)
    for positions in (in_play(network.game, count) for count in (1, 50)):
        seats = (positions.current_player[:, None] + np.arange(3)) % 3
        returns = expected_returns(new_evaluator(network.game, network), positions)
        ours = np.take_along_axis((2 * returns + 1) / 3, seats, axis=1)  # a loss pays -1/2
        odds = np.exp(logits(positions))
        assert np.ptp(ours) > 1e-3
        np.testing.assert_allclose(odds / odds.sum(axis=1, keepdims=True), ours, atol=1e-5)


def test_a_network_on_crafted_inputs_is_refused(tmp_path):
    with pytest.raises(ValueError, match="inputs: observation"):
        exported(train(TINY_TD, tmp_path, {"evaluation.against": []}, quiet=True))


def test_mlflow_gets_every_metric(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    mlflow = runpy.run_path(str(EXAMPLES / "track_with_mlflow.py"))["mlflow"]
    (run,), tracked = Path("runs").iterdir(), mlflow.last_active_run().info.run_id
    assert logged(run, "eval/heuristic/win_rate") and logged(run, "rollout/games")
    for metric in read_progress(run / "progress.csv"):
        history = mlflow.MlflowClient().get_metric_history(tracked, metric)
        assert {x.step: x.value for x in history} == pytest.approx(logged(run, metric), rel=1e-5)
