"""The files of release 0.2 open and carry on."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import pyramid_envs as pe
from pyramid_training import TD, resume
from tests.release import support
from tests.release.support import command, logged, lost_keys, read_json

STORED = support.STORED / "0.2"
VALUES = read_json(STORED / "pins" / "values.json")
THREE_SEATS = pe.load("snowball_fight", num_players=3)


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))


def values(game, evaluator):
    """Of every seventh position after the start of a random game, as they were pinned."""
    state, rng, kept = game.new_state(), np.random.default_rng(2), []
    while not state.is_over and len(kept) < 120:
        kept.append(state.copy())
        moves = list(state.chance_outcomes()) or state.legal_moves()
        state.play(moves[rng.integers(len(moves))])
    return pe.Search(game, evaluator, 0).run(pe.Positions(kept[::-7][:8])).values.ravel().tolist()


def pinned(path):
    return pytest.approx(VALUES[path]["values"], abs=1e-4)


@pytest.mark.parametrize(
    ("path", "game"),
    [("runs/finished", pe.load("snowman_meltdown")), ("value_network.safetensors", THREE_SEATS)],
)
def test_a_value_network_values_alike(path, game):
    assert values(game, STORED / path) == pinned(path)


def test_a_saved_model_is_whole_and_learns_on():
    model = TD.load(STORED / "td.zip")
    assert values(THREE_SEATS, model) == pinned("td.zip")
    assert (model.num_timesteps, model.n_envs, model.settings.td_lambda) == (128, 8, 0.6)
    moments = model.policy.optimizer.state.values()
    assert {float(each["step"]) for each in moments} == {8}
    assert model.learn(64, reset_num_timesteps=False).num_timesteps == 192
    assert {float(each["step"]) for each in moments} == {12}
    assert values(THREE_SEATS, model) != pinned("td.zip")


def test_an_unfinished_run_carries_on_from_where_it_stood(stored):
    run, game = Path("runs/unfinished"), pe.load("martianopoly", version=0, num_players=3)
    checkpoint, before = "runs/unfinished/checkpoints/step_000000000096.safetensors", logged(run)
    assert values(game, checkpoint) == pinned(checkpoint)
    steps, updates, weights = support.weights_at_the_first_step(resume, run)
    assert (steps, updates) == (104, {6})
    assert np.array_equal(weights, support.weights_in(checkpoint))
    assert logged(run) == [*before, 128, 160, 192]
    assert values(game, run) != pinned(checkpoint)


def test_a_finished_run_is_extended(stored):
    before = logged("runs/finished")
    resume("runs/finished", {"total_timesteps": 224}, quiet=True)
    assert logged("runs/finished") == [*before, 224]


def test_a_sweep_is_extended(stored):
    run, file = Path("sweep/setting_1/seed_0"), Path("sweep.yaml")
    before = logged(run)
    file.write_text(file.read_text() + "set: {total_timesteps: 48}\n")
    command("sweep sweep.yaml --out sweep --workers 1")
    assert logged(run) == [*before, 48]


def test_a_review_keeps_its_keys(stored):
    command("review record.json --by expert:0 --json again.json")
    assert lost_keys(read_json("again.json"), read_json("review.json")) == []
