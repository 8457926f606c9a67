"""What TD inherits from stable-baselines3 works, or says what to use."""

import base64
import io
import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import VecMonitor

import pyramid_envs as pe
from pyramid_envs.nn.policy_file import save_policy
from pyramid_training import TD, make_vec_env
from tests.training.td.test_td import NETWORKS, small

GAME = pe.load("martianopoly", num_players=3)


def vector(model):
    return model.policy.parameters_to_vector().tolist()


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    small(GAME).learn(512).save(path := tmp_path_factory.mktemp("td") / "model.zip")
    return path


@pytest.mark.parametrize("network", NETWORKS.values(), ids=NETWORKS)
@pytest.mark.parametrize("env", [None, GAME])
def test_a_model_that_is_saved_and_loaded_equals_one_left_alone(network, env, tmp_path):
    alone = small(GAME, **network).learn(512)
    alone.save(tmp_path / "model.zip")
    loaded = TD.load(tmp_path / "model.zip", env)
    assert vector(loaded.learn(512, reset_num_timesteps=False)) == vector(
        alone.learn(512, reset_num_timesteps=False)
    )


@pytest.mark.parametrize(
    ("changes", "steps"),
    [
        ({"n_envs": 300}, 300 * 16),
        ({"num_envs": 3}, 3 * 16),
        ({"n_steps": 3}, 3 * 16),
        ({"custom_objects": {"n_envs": 40, "n_steps": 2}}, 80),
        ({"custom_objects": {"dice": np.zeros(1)}}, 256),
    ],
)
def test_what_is_given_to_load_takes_effect(saved, changes, steps):
    assert TD.load(saved, **changes).learn(1).num_timesteps == steps


def test_load_takes_an_env_a_seed_and_a_learning_rate(saved):
    assert TD.load(saved, make_vec_env(GAME, 24)).learn(1).num_timesteps == 24 * 16
    assert TD.load(saved, pe.env(GAME)).n_envs == 16
    before = vector(TD.load(saved))
    assert vector(TD.load(saved, learning_rate=lambda _: 0).learn(1)) == before
    assert vector(TD.load(saved, custom_objects={"learning_rate": 0.0}).learn(1)) == before
    ends = [vector(TD.load(saved, **given).learn(1)) for given in ({"seed": 1}, {"seed": 1}, {})]
    assert ends[0] == ends[1] != ends[2] != vector(TD.load(saved, force_reset=True).learn(1))


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"net_arch": [128, 64]}, "weights depend on"),
        ({"inputs": "observation"}, "weights depend on"),
        ({"ent_coef": 1}, "ent_coef"),
        ({"n_envs": 0}, "num_envs"),
        ({"n_envs": 2**20}, "at most 4,194,304"),
        ({"env": "snowman"}, "is for game='martianopoly'"),
        ({"env": "martianopoly"}, r"table has shape \(3, 64, 64\)"),
    ],
)
def test_what_load_cannot_heed_is_refused(saved, changes, complaint):
    with pytest.raises(ValueError, match=complaint):
        TD.load(saved, **changes)


def test_attributes_take_effect_or_are_refused(saved):
    model = TD.load(saved)
    model.n_envs, model.n_steps, model.learning_rate = 50, 2, 0.125
    assert model.learn(1).num_timesteps == 100
    assert model.policy.optimizer.param_groups[0]["lr"] == 0.125
    model.game = pe.load("snowman")
    with pytest.raises(ValueError, match="set_env"):
        model.learn(1)


def test_set_env_moves_the_weights_to_another_table(saved):
    model, four = TD.load(saved), pe.load("martianopoly", num_players=4)
    before = vector(model)
    model.set_env(four)
    assert vector(model) == before
    assert model.learn(1).positions.game == four
    assert model.observation_space.shape == (four.observation_size,)
    with pytest.raises(ValueError, match="VecMonitor would have no effect"):
        model.set_env(VecMonitor(make_vec_env(four, 2)))


def test_a_short_run_logs_its_last_round(tmp_path):
    model = small(GAME)
    model.set_logger(configure(str(tmp_path), ["csv"]))
    model.learn(512)
    header, row = (line.split(",") for line in (tmp_path / "progress.csv").read_text().split())
    assert dict(zip(header, row, strict=True))["time/total_timesteps"] == "512"
    assert "train/loss" in header


@pytest.mark.parametrize("network", NETWORKS.values(), ids=NETWORKS)
def test_a_policy_saves_and_loads(network, tmp_path):
    model = small(GAME, **network).learn(1)
    model.policy.save(tmp_path / "policy.pt")
    loaded = type(model.policy).load(tmp_path / "policy.pt")
    assert loaded.parameters_to_vector().tolist() == vector(model)


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e38])
@pytest.mark.parametrize("network", NETWORKS.values(), ids=NETWORKS)
def test_a_diverged_model_neither_plays_nor_learns(network, value):
    model = small(GAME, **network).learn(1)
    with torch.no_grad():
        for weight in model.policy.parameters():
            weight.fill_(value)
    attempts = [
        lambda: pe.evaluate(model, GAME, games=3),
        lambda: pe.Search(GAME, model, 50).run(model.positions),
        lambda: model.learn(1),
    ]
    for attempt in attempts:
        with pytest.raises(ValueError, match="finite"):
            attempt()


def test_a_diverged_model_replaces_no_file(saved, tmp_path):
    model, path = TD.load(saved), tmp_path / "policy.safetensors"
    model.save_policy(path)
    before = saved.read_bytes(), path.read_bytes()
    with torch.no_grad():
        model.policy.weights["logit"].fill_(1e6)
        with pytest.raises(ValueError, match="not finite"):
            save_policy(model.value_network(), path, np.float16)
        model.policy.weights["logit"].fill_(np.nan)
    for attempt in (lambda: model.save(saved), lambda: model.save_policy(path)):
        with pytest.raises(ValueError, match="not finite"):
            attempt()
    assert (saved.read_bytes(), path.read_bytes()) == before


def test_a_saved_model_holds_no_pickle(saved, monkeypatch):
    assert zipfile.ZipFile(saved).namelist() == ["data", "arrays.safetensors"]
    assert b":serialized:" not in saved.read_bytes()
    monkeypatch.setattr(torch, "load", None)
    assert TD.load(saved.with_suffix("")).num_timesteps == 512


def test_a_learning_rate_function_is_kept_as_its_values():
    small(GAME, learning_rate=lambda left: 0.01 * left**2).save(file := io.BytesIO())
    assert TD.load(file).lr_schedule(0.3) == pytest.approx(0.0009, rel=1e-4)


def test_an_old_file_cannot_run_code(tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "touched",)

    old = zipfile.ZipFile(Path(__file__).parents[2] / "stored/0.3/td.zip")
    data = json.loads(old.read("data"))
    data["game"][":serialized:"] = base64.b64encode(pickle.dumps(Touch())).decode()
    with zipfile.ZipFile(tmp_path / "td.zip", "w") as archive:
        for name in old.namelist():
            archive.writestr(name, json.dumps(data) if name == "data" else old.read(name))
    with pytest.raises(ValueError, match=r"it would run pathlib"):
        TD.load(tmp_path / "td.zip")
    assert not (tmp_path / "touched").exists()
