"""Value learning: the algorithm, its network, and its runs."""

import copy
import json

import numpy as np
import pytest
import safetensors
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback, StopTrainingOnMaxEpisodes

import pyramid_envs as pe
from pyramid_envs.engine import internals
from pyramid_envs.engine.loops.scripted import stakes
from pyramid_envs.engine.positions import from_bytes
from pyramid_envs.kit.inputs import MAX_INPUTS
from pyramid_envs.nn.crafted import inputs_of
from pyramid_envs.nn.evaluator import expected_returns, new_evaluator
from pyramid_envs.nn.policy_file import load_policy
from pyramid_training import TD, load_config, resume, train
from pyramid_training.runs.metrics import read_progress
from pyramid_training.td import play as td_play
from pyramid_training.td import update as td_update
from tests.evaluation.support import run_here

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


NETWORKS = {
    "crafted": {},
    "wide": {"net_arch": [128, 192]},
    "dense": {"inputs": "observation", "net_arch": [70, 130, 5]},
}


def by_torch(model, positions):
    """Expected returns of the seats that are in."""
    chances = model.policy.logits(positions).softmax(1).detach().numpy()
    share, spread = np.array([stakes(s) for s in internals.records_of(positions)]).T[..., None]
    playing = internals.are_in(positions)
    return (share + spread * (chances - 1 / playing.sum(axis=1, keepdims=True)))[playing]


@pytest.mark.parametrize("game", HARD_TABLES, ids=lambda game: game.name)
@pytest.mark.parametrize("network", NETWORKS.values(), ids=NETWORKS)
def test_torch_and_compiled_code_give_the_same_values(game, network):
    model = small(game, **network, n_steps=64).learn(4 * 1024)
    positions = from_bytes(game, model._samples.positions[-100:])
    compiled = expected_returns(new_evaluator(game, model.value_network()), positions)
    np.testing.assert_allclose(
        compiled[internals.are_in(positions)], by_torch(model, positions), atol=1e-4
    )
    np.testing.assert_allclose(model._samples.targets.sum(axis=1), 1, atol=1e-4)
    assert inputs_of(from_bytes(game, model._samples.positions))[0].shape[2] < MAX_INPUTS


@pytest.mark.parametrize("game", [pe.load("martianopoly"), *HARD_TABLES[1:4]], ids=lambda g: g.name)
@pytest.mark.parametrize("network", NETWORKS.values(), ids=NETWORKS)
def test_the_compiled_update_is_torchs(game, network, monkeypatch):
    """After a round, the moments are running means of the gradients and of their squares."""
    ours = small(game, **network, n_steps=64, batch_size=300, learning_rate=1e-3)
    ours.learn(2048, log_interval=0)
    theirs, ours.threads = copy.deepcopy(ours), 3
    ours.train()
    monkeypatch.setattr(td_update, "_has_compiled_form", lambda policy: False)
    theirs.train()
    for name, weight in ours.policy.weights.items():
        other = theirs.policy.weights[name]
        states = ours.policy.optimizer.state[weight], theirs.policy.optimizer.state[other]
        assert states[0]["exp_avg"].abs().max() > 0
        torch.testing.assert_close(*states, atol=1e-6, rtol=1e-2)
        # Weights move by 1e-3. They mostly agree to 1e-8, but rounding may tip one sample's ReLU.
        assert (weight - other).abs().mean() < 1e-5
    assert ours.logger.name_to_value == pytest.approx(theirs.logger.name_to_value, rel=1e-3)


def test_siblings_that_share_their_sums_get_the_values_that_they_would_alone():
    model = small("martianopoly", inputs="observation").learn(2048)
    positions = model.positions[model.positions.current_player == pe.CHANCE]
    evaluator = new_evaluator(model.game, model.value_network())
    alone = pe.Search(
        model.game, lambda p: (None, expected_returns(evaluator, p)), 0, method="afterstates"
    )
    shared = pe.Search(model.game, model, 0).run(positions).values
    assert shared.std() > 0.01
    np.testing.assert_allclose(shared, alone.run(positions).values, atol=1e-4)


def test_a_target_takes_on_later_errors_but_not_the_luck_of_the_dice():
    samples = td_play.new_samples(pe.load("freeze_tag"), 3)
    samples.positions[:] = internals.bytes_of(internals.starts(pe.load("freeze_tag"), 3))
    samples.ahead[:] = np.outer([0.1, 0.6, -0.9], [1, -1])
    samples.reached[:] = np.outer([0.5, 0.3, 0.0], [1, -1])  # the first roll was worth 0.4 of luck
    samples.goes_on[:] = True, False, True  # the second move explored
    td_play.find_targets(samples, 1, 0.5, 1.0)
    np.testing.assert_allclose(2 * samples.targets[:, 0] - 1, [0.15, 0.6, -0.9], atol=1e-6)


def test_it_learns_from_scratch():
    model = TD(
        "MlpPolicy", "freeze_tag", inputs="observation", standing=False, num_envs=128, seed=0
    )
    assert pe.evaluate(model, model.game, games=100).win_rate < 0.05
    assert pe.evaluate(model.learn(1.5e5), model.game, against="random", games=100).win_rate > 0.9
    assert not model.value_network().has_standing


def test_targets_from_search_are_the_searchs_values():
    model = TD.from_policy("expert", "freeze_tag", num_envs=8, n_steps=12, simulations=20, seed=0)
    model.td_lambda, search = 0, pe.Search(model.game, model, 20)
    model.learn(1)
    positions = from_bytes(model.game, model._samples.positions)
    found, rows = search.run(positions), np.flatnonzero(positions.current_player >= 0)
    ahead = model._samples.ahead[rows, positions.current_player[rows]]
    np.testing.assert_allclose(ahead, found.action_values[rows, found.action[rows]], atol=1e-6)
    assert found.visits[rows].sum(axis=1).min() == 20


@pytest.mark.parametrize("network", NETWORKS.values(), ids=NETWORKS)
def test_threads_play_the_same_games_and_repeat_their_run(network):
    one, two, again = (small("martianopoly", **network, threads=n) for n in (1, 3, 3))
    for model in (one, two, again):
        model.learn(1)
    assert np.array_equal(one._samples.targets, two._samples.targets)
    for model in (two, again):
        model.learn(1024)
    assert np.array_equal(two.policy.parameters_to_vector(), again.policy.parameters_to_vector())


def test_another_optimizer_or_a_frozen_layer_takes_effect():
    frozen, still = small("martianopoly"), small("martianopoly")
    frozen.policy.weights["seat"].requires_grad_(False)
    still.policy.optimizer = torch.optim.SGD([still.policy.weights["logit"]])
    for model in (frozen, still):
        before = model.value_network().tensors
        after = model.learn(512).value_network().tensors
        assert np.array_equal(before["seat"], after["seat"])
        assert not np.array_equal(before["logit"], after["logit"])


def test_the_decisions_of_all_seats_are_counted():
    model = small("martianopoly").learn(1, log_interval=0)
    made = internals.records_of(model.positions)["decisions"].sum()
    assert model.logger.name_to_value["rollout/decisions"] == made > 0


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
        assert json.loads(file.metadata()["pyramid-envs policy"])["format_version"] == 4


@pytest.mark.parametrize(
    ("attempt", "complaint"),
    [
        (lambda: TD("CnnPolicy", "snowman"), "choose from MlpPolicy"),
        (lambda: small("snowman", ent_coef=0.1), "ent_coef"),
        (lambda: small("snowman", net_arch=[100, 64]), "multiple of 64"),
        (lambda: small("snowman", n_steps=2**20), "at most 4,194,304"),
        (lambda: small("snowman", threads=0), "threads"),
        (lambda: small("snowman", network_kwargs={"a": 1}), "none is named"),
        (lambda: small("snowman", network="nobody"), "not registered.*--import"),
        (lambda: small("snowman", learning_rate=lambda _: np.nan).learn(1), "learning_rate gave"),
        (lambda: small("snowman", learning_rate=lambda _: -1).learn(1), "learning_rate gave"),
        (lambda: TD("MlpPolicy", 3), "takes a game"),
        (lambda: load_config(SMALL, {"initial_policy": "heuristic"}), "start from `expert`"),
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
