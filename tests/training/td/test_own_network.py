"""A user's torch module gets what our networks get."""

import json
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import safetensors
import torch
from torch import nn

import pyramid_envs as pe
from pyramid_envs.engine.internals import are_in
from pyramid_envs.engine.positions import from_bytes
from pyramid_envs.nn import registered
from pyramid_envs.nn.evaluator import expected_returns, new_evaluator
from pyramid_envs.nn.policy_file import load_policy
from pyramid_training import TD, load_config, register_network, resume, train
from tests.training.td.test_td import StopAt, weights

GAME = pe.load("freeze_tag", num_players=3)
CONFIG = {
    "game": "freeze_tag",
    "options": {"num_players": 3},
    "algorithm": "td",
    "total_timesteps": 512,
    "num_envs": 16,
    "td": {"network": "noisy", "network_kwargs": {"width": 8}, "n_steps": 8, "batch_size": 64},
    "evaluation": {"games": 3, "against": "random"},
}


class Noisy(nn.Module):
    """It draws as it starts and as it learns, and has buffers of several types."""

    def __init__(self, game, width=4):
        super().__init__()
        self.shift = nn.Parameter(torch.randn(width))
        self.first = nn.Linear(game.observation_size, width)
        self.rest = nn.Sequential(
            nn.BatchNorm1d(width), nn.Dropout(), nn.Linear(width, game.num_players)
        )

    def forward(self, observation):
        return self.rest(self.first(observation) + self.shift)


@pytest.fixture(scope="module", autouse=True)
def _registered():
    register_network("noisy", Noisy)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train(CONFIG, tmp_path_factory.mktemp("own") / "run", quiet=True)


def small(network, **settings):
    return TD(network, GAME, **{"num_envs": 8, "n_steps": 8, "seed": 0, **settings})


def test_runs_resume_bit_for_bit_even_side_by_side_in_threads(run, tmp_path):
    def stopped_and_resumed(folder):
        train(CONFIG, folder, quiet=True, callback=StopAt(200))
        return weights(resume(folder, quiet=True))

    with ThreadPoolExecutor(2) as pool:
        assert [*pool.map(stopped_and_resumed, (tmp_path / "a", tmp_path / "b"))] == [
            weights(run)
        ] * 2


def test_the_file_names_the_network_and_plays_wherever_a_run_does(run):
    with safetensors.safe_open(run / "policy.safetensors", "np") as file:
        header = json.loads(file.metadata()["pyramid-envs policy"])
    assert (header["network"], header["network_kwargs"]) == ("noisy", {"width": 8})
    for player in (run, f"search:3:{run}"):
        assert pe.evaluate(player, GAME, against="random", games=3).wins >= 2  # by the standing


def test_workers_get_the_registration(run):
    one, two = (pe.evaluate(run, GAME, games=600, workers=n) for n in (1, 2))
    assert one == two


def test_an_unregistered_network_is_never_imported(run, monkeypatch):
    monkeypatch.delitem(registered.NETWORKS._entries, "noisy")
    for attempt in (lambda: load_policy(run), lambda: load_config(CONFIG)):
        with pytest.raises(ValueError, match=r"'noisy' is not registered.*--import"):
            attempt()


def test_the_command_line_takes_it_from_an_imported_file(run):
    script = run.parent / "net.py"
    script.write_text(
        "from pyramid_training import register_network\n"
        f"from {__name__} import Noisy\nregister_network('noisy', Noisy)"
    )
    command = [sys.executable, "-m", "pyramid_envs", "--import", str(script), "eval", str(run)]
    assert "heuristic" in subprocess.check_output([*command, "--games", "3"], text=True)


def test_the_seats_are_counted_from_the_viewer():
    class SecondWins(nn.Module):
        def __init__(self, game):
            super().__init__()
            self.logits = nn.Parameter(torch.tensor([0.0, 30.0, 0.0]))

        def forward(self, observation):
            return self.logits.expand(len(observation), -1)

    model = small(SecondWins, standing=False, learning_rate=1e-9).learn(256)
    positions = model.positions[model.positions.current_player >= 0]
    values = expected_returns(new_evaluator(GAME, model.value_network()), positions)
    wanted = (positions.current_player + 1) % 3
    assert len(set(wanted)) > 1
    assert (values.argmax(axis=1) == wanted).all()
    assert (model.policy.logits(positions).argmax(1).numpy() == wanted).all()
    assert isinstance(model.policy.module, SecondWins)


def test_the_update_has_the_gradient_of_the_loss_by_seat():
    class Linear(nn.Linear):
        def __init__(self, game):
            super().__init__(game.observation_size, game.num_players)

    settings = {"num_envs": 8, "n_steps": 128, "batch_size": 1024, "standing": True, "seed": 0}
    game = pe.load("snowman_meltdown", num_players=3)
    model = TD(Linear, game, learning_rate=lambda _: 0, **settings).learn(1)
    positions, targets = from_bytes(game, model._samples.positions), model._samples.targets
    assert not are_in(positions).all()
    loss = nn.functional.cross_entropy(model.policy.logits(positions), torch.tensor(targets))
    parameters = [*model.policy.parameters()]
    for parameter, wanted in zip(parameters, torch.autograd.grad(loss, parameters), strict=True):
        torch.testing.assert_close(parameter.grad, wanted)


def test_a_model_is_saved_and_opened_again(run, tmp_path):
    model = TD.from_policy(run, num_envs=8, seed=0)
    assert {k: x.tolist() for k, x in model.value_network().tensors.items()} == weights(run)
    model.learn(1).save(tmp_path / "model.zip")
    ends = [
        each.learn(1).policy.parameters_to_vector()
        for each in (model, TD.load(tmp_path / "model.zip"))
    ]
    assert np.array_equal(*ends)


def test_threads_that_share_a_device_play_the_same_games(monkeypatch):
    alone = small(Noisy, simulations=2).learn(1)
    monkeypatch.setattr(TD, "_playing_threads", 3)
    shared = small(Noisy, simulations=2).learn(1)
    np.testing.assert_allclose(shared._samples.targets, alone._samples.targets, atol=1e-5)


@pytest.mark.parametrize(
    ("side_effect", "callers"),
    [
        (lambda module: None, 2),
        (lambda module: torch.rand(1), 1),
        (lambda module: setattr(module, "last", object()), 1),
        (lambda module: module.rest[0].running_mean.add_(1), 1),
    ],
)
def test_two_threads_ask_a_module_only_if_their_order_cannot_show(side_effect, callers):
    asked = set()

    class Watched(Noisy):
        def forward(self, observation):
            side_effect(self)
            asked.add((threading.get_ident(), len(observation) <= 512))
            return super().forward(observation)

    threads = torch.get_num_threads()
    small(Watched, num_envs=256, n_steps=2, threads=2).learn(1)
    assert len(asked) == callers and all(is_small for _, is_small in asked)
    assert torch.get_num_threads() == threads


@pytest.mark.parametrize(("dropout", "rows"), [(0, {128, 64}), (0.5, {128})])
def test_two_threads_share_a_minibatch_unless_the_module_draws(dropout, rows):
    sizes = set()

    class Dropping(nn.Linear):
        def __init__(self, game):
            super().__init__(game.observation_size, game.num_players)

        def forward(self, observation):
            sizes.update([len(observation)] * self.training)
            return super().forward(nn.functional.dropout(observation, dropout, self.training))

    def learnt(threads):
        model = small(Dropping, num_envs=64, batch_size=128, threads=threads).learn(1)
        return model.policy.parameters_to_vector()

    shared = learnt(2)
    assert sizes == rows and (learnt(2) == shared).all()
    np.testing.assert_allclose(shared, learnt(1), atol=1e-4)


@pytest.mark.parametrize(
    ("forward", "complaint"),
    [
        (lambda x: x[:, :1], r"Faulty.forward must give .* = \(2, 3\), not shape \(2, 1\)"),
        (lambda x: (x, x), "must give a tensor"),
        (lambda x: x[:, :3] / 0, "Faulty gave logits that are NaN"),
        (lambda x: x[:, :3] * (np.nan if x.any() else 1), "Faulty gave logits that are NaN"),
        (lambda x: x @ x, "Faulty.forward raised RuntimeError"),
    ],
)
def test_a_faulty_network_is_named(forward, complaint):
    class Faulty(Noisy):
        def forward(self, observation):
            return forward(observation)

    with pytest.raises(ValueError, match=complaint):
        small(Faulty).learn(1)


@pytest.mark.parametrize(
    ("attempt", "complaint"),
    [
        (lambda: small(Noisy, network_kwargs={"depth": 1}), r"Noisy\(game, depth=1\) raised"),
        (lambda: small(Noisy, net_arch=[8]), "network_kwargs"),
        (lambda: small(Noisy, inputs="crafted"), "takes the observation"),
        (lambda: small(Noisy(GAME)), "subclass of torch.nn.Module"),
        (lambda: register_network("a b", Noisy), "name"),
    ],
)
def test_misuse_is_refused(attempt, complaint):
    with pytest.raises(ValueError, match=complaint):
        attempt()
