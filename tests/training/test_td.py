"""Value learning: the algorithm, its network, and its runs."""

import json

import numpy as np
import pytest
import safetensors
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback, StopTrainingOnMaxEpisodes

import pyramid_envs as pe
from pyramid_envs.bots.networks.evaluator import evaluate_rows, network_evaluator
from pyramid_envs.bots.networks.policy_file import load_policy
from pyramid_envs.engine import inside
from pyramid_envs.kit.inputs import MAX_INPUTS
from pyramid_training import TD, load_config, resume, train
from pyramid_training.learners import td_loops
from pyramid_training.networks.value import listed_sums, padded_sums
from pyramid_training.runs.metrics import read_progress
from tests.arena.support import run_here

SMALL = {
    "algorithm": "td",
    "game": "freeze_tag",
    "total_timesteps": 2048,
    "num_envs": 32,
    "td": {"n_steps": 8, "batch_size": 64},
    "checkpoint_every": 512,
    "evaluation": {"games": 8, "against": "heuristic"},
}
HARD_TABLES = [
    pe.load("freeze_tag", num_players=3),
    pe.load("snowman_meltdown", num_players=4),
    pe.load("snowball_fight", num_players=8),
    pe.load("snowman", num_players=4, variant="piggyback", circuit_length=64, play_on=True),
    pe.load("martianopoly", num_players=4, nests=[4, 4, 3, 3, 2, 2, 1, 1]),
    pe.load("martianopoly", max_decisions=3),
]


def small(game, **settings):
    return TD("MlpPolicy", game, **{"num_envs": 16, "n_steps": 16, "seed": 0, **settings})


class StopAt(BaseCallback):
    def __init__(self, steps):
        super().__init__()
        self.steps, self.events = steps, []

    def _on_rollout_end(self):
        self.events.append(self.num_timesteps)

    def _on_step(self):
        return self.num_timesteps < self.steps


def weights(run):
    return {key: value.tolist() for key, value in load_policy(run).tensors.items()}


def test_it_learns_to_beat_the_standing_that_it_starts_from():
    model = TD("MlpPolicy", "snowman_meltdown", num_envs=256, batch_size=256, seed=0)
    assert isinstance(model, BaseAlgorithm)
    start = pe.make_bot(model, model.game)
    assert pe.evaluate(model.learn(1e5), model.game, against=start, games=400).interval[0] > 0.55


@pytest.mark.parametrize("game", HARD_TABLES, ids=lambda game: game.name)
@pytest.mark.parametrize("net_arch", [[64, 64], [128, 192]])
def test_torch_and_compiled_code_give_the_same_values(game, net_arch):
    model = small(game, net_arch=net_arch, n_steps=64).learn(8 * 1024)
    before, samples = model.positions[:], model._samples
    model.collect(model._init_callback(None))
    rows = np.flatnonzero(~before.is_over & (inside.records_of(before)["decisions"] > 0))
    playing, following = (torch.tensor(part[rows]) for part in (samples.playing, samples.following))
    chances = model.policy(samples.inputs[rows], playing, following).softmax(1).detach().numpy()
    share, spread = samples.stakes[rows].T[..., None]
    by_torch = share + spread * (chances - 1 / playing.numpy().sum(axis=1, keepdims=True))
    compiled = np.empty((len(rows), game.num_players))
    evaluate_rows(network_evaluator(model.value_network()), inside.bytes_of(before[rows]), compiled)
    assert len(rows)
    np.testing.assert_allclose(compiled[playing], by_torch[playing], atol=1e-4)
    np.testing.assert_allclose(samples.targets.sum(axis=1), 1, atol=1e-4)
    assert samples.inputs["count"].max() < MAX_INPUTS


def test_the_seat_layer_is_the_same_on_any_device():
    model = small("martianopoly").learn(256)
    inputs, w = model._samples.inputs.ravel(), model.policy.weights
    found = []
    for layer in (listed_sums, padded_sums):
        sums = layer(inputs, w["seat"], w["seat_bias"])
        found.append(
            [sums, *torch.autograd.grad(sums.square().mean(), [w["seat"], w["seat_bias"]])]
        )
    torch.testing.assert_close(*found)


def test_a_target_takes_on_later_errors_but_not_the_luck_of_the_dice():
    samples = td_loops.new_samples(3, 2)
    samples.playing[:], samples.stakes[:] = True, (0, 2)
    samples.ahead[:] = np.outer([0.1, 0.6, -0.9], [1, -1])
    samples.reached[:] = np.outer([0.5, 0.3, 0.0], [1, -1])  # the first roll was worth 0.4 of luck
    samples.goes_on[:] = True, False, True  # the second move explored
    td_loops.find_targets(samples, 1, 0.5, 1.0)
    np.testing.assert_allclose(2 * samples.targets[:, 0] - 1, [0.15, 0.6, -0.9], atol=1e-6)


def test_callbacks_and_the_logger_work_and_no_global_generator_is_touched(capsys):
    states = torch.get_rng_state(), np.random.get_state()[1]
    callback = StopAt(600)
    model = small("snowman", verbose=1, learning_rate=lambda left: left / 100)
    assert model.learn(10_000, callback, log_interval=1).num_timesteps == 768
    assert callback.events == [256, 512, 768]
    assert "td_error" in capsys.readouterr().out
    assert model.policy.optimizer.param_groups[0]["lr"] == pytest.approx((1 - 0.0512) / 100)
    assert torch.equal(states[0], torch.get_rng_state())
    assert np.array_equal(states[1], np.random.get_state()[1])


def test_the_librarys_own_callbacks_count_games_and_steps():
    stop = StopTrainingOnMaxEpisodes(2)
    model = small("freeze_tag").learn(10**6, stop, progress_bar=True)
    assert 2 * 16 <= stop.n_episodes < 3 * 16
    assert model.num_timesteps < 10**4
    assert small("freeze_tag").learn(10**6, lambda *_: None).num_timesteps == 256


def test_equal_weights_give_equal_files(tmp_path):
    model, contents = small("freeze_tag"), set()
    for _ in range(12):
        model.save_policy(tmp_path / "policy.safetensors")
        contents.add((tmp_path / "policy.safetensors").read_bytes())
    assert len(contents) == 1


def test_a_model_is_saved_both_ways(tmp_path):
    model = small("snowman").learn(512)
    model.save(tmp_path / "model.zip")
    model.save_policy(tmp_path / "policy.safetensors")
    loaded = TD.load(tmp_path / "model.zip")
    tensors = loaded.value_network().tensors
    assert {key: value.tolist() for key, value in tensors.items()} == weights(tmp_path)
    assert loaded.learn(256, reset_num_timesteps=False).num_timesteps == 768
    with safetensors.safe_open(tmp_path / "policy.safetensors", "np") as file:
        assert json.loads(file.metadata()["pyramid-envs policy"])["format_version"] == 2


@pytest.mark.parametrize(
    ("attempt", "complaint"),
    [
        (lambda: TD("CnnPolicy", "snowman"), "choose from MlpPolicy"),
        (lambda: small("snowman", ent_coef=0.1), "ent_coef"),
        (lambda: small("snowman", net_arch=[100, 64]), "multiple of 64"),
        (lambda: small("snowman").predict(np.zeros(392)), "make_bot"),
        (lambda: pe.make_bot(small("snowman"), "freeze_tag"), "is for game='snowman'"),
    ],
)
def test_misuse_is_refused(attempt, complaint):
    with pytest.raises(ValueError, match=complaint):
        attempt()


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train(SMALL, tmp_path_factory.mktemp("td") / "run", quiet=True)


def test_a_run_has_what_every_run_has(run):
    assert {"best.safetensors", "learning_curve.png", "tensorboard"} <= {
        f.name for f in run.iterdir()
    }
    progress = read_progress(run / "progress.csv")
    assert {"train/td_error", "eval/heuristic/win_rate"} <= set(progress)
    assert load_config(run / "config.yaml") == load_config(SMALL)
    for player in (run, f"search:20:{run}"):
        assert pe.evaluate(player, "freeze_tag", against="random", games=10).wins == 10


def test_the_command_line_takes_a_search_over_a_run_and_a_live_model(
    run, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    maker = "from pyramid_training import TD\ndef make(game): return TD('MlpPolicy', game)"
    (tmp_path / "own_td.py").write_text(maker)
    words = "eval", f"search:2:{run}", "--against", "own_td:make", "--games", 2
    shown, error = run_here(monkeypatch, capsys, *words)
    assert error is None and "Freeze Tag" in shown


def test_a_run_is_the_algorithm_with_its_settings(run):
    model = TD("MlpPolicy", "freeze_tag", num_envs=32, seed=0, **SMALL["td"]).learn(2048)
    assert {key: value.tolist() for key, value in model.value_network().tensors.items()} == weights(
        run
    )


def test_a_run_that_died_resumes_bit_for_bit(run, tmp_path):
    class Dies(StopAt):
        def _on_step(self):
            assert self.num_timesteps < self.steps
            return True

    with pytest.raises(AssertionError):
        train(SMALL, tmp_path / "run", quiet=True, callback=Dies(1400))
    assert weights(resume(tmp_path / "run", quiet=True)) == weights(run)


def test_a_run_starts_from_another(run, tmp_path):
    config = SMALL | {"initial_policy": run, "total_timesteps": 1, "td": {"learning_rate": 1e-9}}
    second = load_policy(train(config, tmp_path / "run", quiet=True))
    np.testing.assert_allclose(
        second.tensors["logit"], load_policy(run).tensors["logit"], atol=1e-6
    )
    with pytest.raises(ValueError, match=r"td\.net_arch"):
        load_config(config, {"td.net_arch": [128, 64]})
    with pytest.raises(ValueError, match="algorithm: td"):
        load_config({"game": "freeze_tag", "initial_policy": run})
    with pytest.raises(ValueError, match="algorithm: ppo"):
        load_config(config, {"initial_policy": "pretrained"})


@pytest.mark.parametrize(
    "setting", [{"ppo.n_steps": 4}, {"opponents": "random"}, {"shaping": 1}, {"network.actor": 8}]
)
def test_ppos_keys_are_refused_by_name(setting):
    key = next(iter(setting)).partition(".")[0]
    with pytest.raises(ValueError, match=rf"{key}.*is for `algorithm: ppo`"):
        load_config(SMALL, setting)


def test_tds_keys_are_refused_with_their_line(tmp_path):
    (tmp_path / "config.yaml").write_text("game: snowman\n\ntd:\n  n_steps: 4\n")
    with pytest.raises(ValueError, match=r"line 3.*td.*is for `algorithm: td`"):
        load_config(tmp_path / "config.yaml")
