"""`Search` and `expert` give what they gave in release 0.2, and its files open and carry on."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

import pyramid_envs as pe
from pyramid_envs.cli import app
from pyramid_training import TD, load_config, resume
from tests.release import searches
from tests.release.programs import differences, game_facts, read_json

SEARCHES, GAMES, VALUES = (
    read_json(searches.STORED / "pins" / f"{name}.json") for name in ("searches", "games", "values")
)
STEPS = "time/total_timesteps"
THREE_SEATS = pe.load("snowball_fight", num_players=3)


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(searches.STORED, tmp_path / "stored"))


def assert_same(found, pinned):
    for key, pin in pinned.items():
        assert found[key] == (pytest.approx(pin, abs=1e-4) if "values" in key else pin), key


@pytest.mark.parametrize("label", searches.TABLES)
def test_a_search_finds_what_it_found(label):
    now = searches.searches(searches.table(label))
    assert list(now) == list(SEARCHES[label])
    for name, pinned in SEARCHES[label].items():
        assert_same(now[name], pinned)


@pytest.mark.parametrize("label", searches.TABLES)
def test_expert_plays_the_same_game(label):
    assert searches.expert_games(searches.table(label)) == GAMES[label]


@pytest.mark.parametrize(
    ("path", "game"),
    [("runs/finished", pe.load("snowman_meltdown")), ("value_network.safetensors", THREE_SEATS)],
)
def test_a_value_network_values_alike(path, game):
    assert_same(searches.found(game, searches.STORED / path, 0), VALUES[path])


def test_a_saved_model_is_whole_and_learns_on():
    model = TD.load(searches.STORED / "td.zip")
    assert_same(searches.found(THREE_SEATS, model, 0), VALUES["td.zip"])
    assert (model.num_timesteps, model.n_envs, model.settings.td_lambda) == (128, 8, 0.6)
    moments = model.policy.optimizer.state.values()
    assert {float(each["step"]) for each in moments} == {8}
    assert model.learn(64, reset_num_timesteps=False).num_timesteps == 192
    assert {float(each["step"]) for each in moments} == {12}
    assert searches.found(THREE_SEATS, model, 0)["values"] != VALUES["td.zip"]["values"]


def test_an_unfinished_run_carries_on_from_where_it_stood(stored):
    run, seen = Path("runs/unfinished"), []
    game, before = load_config(run / "config.yaml").load_game(), game_facts(run)
    checkpoint = "runs/unfinished/checkpoints/step_000000000096.safetensors"

    def note(local, _):
        model = local["self"]
        updates = {float(each["step"]) for each in model.policy.optimizer.state.values()}
        seen.append((model.num_timesteps, updates, searches.found(game, model, 0)))
        return True

    resume(run, quiet=True, callback=note)
    assert seen[0][:2] == (104, {6})
    assert_same(seen[0][2], VALUES[checkpoint])
    assert game_facts(run)[STEPS] == [*before[STEPS], 128, 160, 192]
    first, last = load_file(checkpoint), load_file(run / "policy.safetensors")
    assert first.keys() == last.keys()
    assert not np.array_equal(first["logit"], last["logit"])


def test_a_finished_run_is_extended(stored):
    run = Path("runs/finished")
    before = game_facts(run)[STEPS]
    resume(run, {"total_timesteps": 224}, quiet=True)
    assert game_facts(run)[STEPS] == [*before, 224]


def test_a_sweep_is_extended(stored):
    run, file = Path("sweep/setting_1/seed_0"), Path("sweep.yaml")
    before = game_facts(run)[STEPS]
    file.write_text(file.read_text() + "set: {total_timesteps: 48}\n")
    app("sweep sweep.yaml --out sweep --workers 1".split(), standalone_mode=False)
    assert game_facts(run)[STEPS] == [*before, 48]


def test_the_same_command_writes_the_same_review(stored):
    pinned = read_json(Path("review.json"))
    app("review record.json --by expert:20 --json review.json".split(), standalone_mode=False)
    now = read_json(Path("review.json"))
    assert now["format_version"] >= pinned.pop("format_version")
    assert differences(now, pinned) == []
