"""The network on the observation, with the patterns that it finds there."""

import copy

import numpy as np
import pytest
import torch

import pyramid_envs as pe
from pyramid_envs.engine.positions import from_bytes
from pyramid_envs.nn.evaluator import expected_returns, new_evaluator
from pyramid_envs.nn.tuples import tuples_of
from pyramid_training import TD, load_config, resume, train
from pyramid_training.td import update as td_update
from pyramid_training.td.model_file import read_model, write_model


@pytest.fixture
def model(example):
    small = {"num_envs": 16, "n_steps": 64, "seed": 0, "learning_rate": 1e-3}
    return TD("MlpPolicy", example("connect_four"), **small).learn(4096)


def test_n_tuples_are_the_default_on_a_board(example, model):
    assert model.settings.patterns
    lines, squares, codes = 69, 30, 3**4
    assert model.policy.weights["weight_0"].shape == (85 + (lines + squares) * codes, 64)
    assert not any(tuples_of(example(name)) for name in ("whist", "cant_stop", "pig"))
    bare = {"game": "connect_four", "algorithm": "td"}
    assert not load_config(bare, {"game": "pig"}).td.patterns
    with pytest.raises(ValueError, match="patterns: they need"):
        load_config(bare, {"game": "pig", "td.patterns": True})


def test_overlaps_count_where_two_planes_meet():
    game = pe.load("freeze_tag")
    state = game.new_state()
    state.play("roll s")
    policy = TD("MlpPolicy", game, inputs="observation", num_envs=1).policy
    counts = policy._counts(policy._overlaps, torch.tensor(state.observation()[None]).float())
    seen = game.unflatten(state.observation())
    planes = np.concatenate([seen[x].reshape(-1, 25) for x in ("uncovered", "frozen", "stacks")])
    meetings = (planes @ planes.T)[np.triu_indices(len(planes))]
    assert meetings.any() and counts[0, : len(meetings)].tolist() == meetings.clip(0, 2).tolist()


def test_half_of_the_units_see_the_mirror_image(model):
    states = [model.game.new_state() for _ in range(2)]
    for column in (0, 1, 1, 3, 2, 6, 2, 2):
        states[0].apply(column)
        states[1].apply(6 - column)
    sums = model.policy._with_tuples(
        tuples_of(model.game), torch.tensor(pe.Positions(states).observation()).float()
    )
    torch.testing.assert_close(sums[0], sums[1].roll(64))
    assert not torch.allclose(sums[0], sums[1])


def test_compiled_code_gives_torchs_values_and_update(model, monkeypatch):
    positions = from_bytes(model.game, model._samples.positions[-100:])
    chances = model.policy.logits(positions).softmax(1).detach().numpy()
    compiled = expected_returns(new_evaluator(model.game, model.value_network()), positions)
    np.testing.assert_allclose(compiled, 2 * chances - 1, atol=1e-4)
    ahead = pe.Search(model.game, model, 0).run(positions[0])  # which goes from sibling to sibling
    children = positions[0].children()
    one_by_one = expected_returns(
        new_evaluator(model.game, model.value_network()), children.positions
    )
    mine = one_by_one[:, positions.current_player[0]]
    np.testing.assert_allclose(ahead.action_values[0, children.move], mine, atol=1e-3)

    theirs = copy.deepcopy(model)
    model.train()
    monkeypatch.setattr(td_update, "_has_compiled_form", lambda policy: False)
    theirs.train()
    for name, weight in model.policy.weights.items():
        torch.testing.assert_close(weight, theirs.policy.weights[name], atol=1e-4, rtol=0)


def test_they_are_kept_in_its_files(model, tmp_path):
    model.save_policy(tmp_path / "policy.safetensors")
    model.save(tmp_path / "model.zip")
    positions = from_bytes(model.game, model._samples.positions[-50:])
    sources = model, tmp_path / "policy.safetensors", TD.load(tmp_path / "model.zip")
    first, *others = (pe.Search(model.game, x, 0).run(positions).values for x in sources)
    assert all(np.array_equal(first, each) for each in others)
    assert TD.from_policy(tmp_path / "policy.safetensors").settings.patterns


def test_a_model_from_before_they_came_has_none(example, tmp_path):
    model = TD("MlpPolicy", example("connect_four"), patterns=False, num_envs=4)
    model.save(tmp_path / "model.zip")
    older = read_model(tmp_path / "model.zip")
    del older["settings"]["patterns"]
    write_model(tmp_path / "model.zip", older)
    assert TD.load(tmp_path / "model.zip").settings == model.settings


def test_a_run_from_before_they_came_resumes_without_them(example, tmp_path):
    example("connect_four")
    config = {"game": "connect_four", "algorithm": "td", "total_timesteps": 64, "num_envs": 4}
    run = train(config, tmp_path, {"td.patterns": False, "evaluation.against": []}, quiet=True)
    (run / "config.yaml").write_text(
        (run / "config.yaml").read_text().replace("patterns: false", "")
    )
    (run / "versions.json").unlink()
    assert not TD.from_policy(resume(run, {"total_timesteps": 128}, quiet=True)).settings.patterns
