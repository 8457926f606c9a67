"""The runs, policies, records, model and results that release 0.1 wrote mean what they meant."""

import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file

import pyramid_envs as pe
from pyramid_training import resume
from tests.release import programs
from tests.release.programs import STORED, differences, read_json

RESUMED, POLICIES, RECORDS, MODEL = (
    read_json(STORED / "pins" / f"{name}.json")
    for name in ("resumed", "policies", "records", "model")
)
# Far above what another processor's rounding does, and far below what one wrong position does.
WEIGHT_TOLERANCE = 2e-5


@pytest.mark.parametrize("name", RESUMED)
def test_an_unfinished_run_ends_as_it_would_have(name, tmp_path):
    run = shutil.copytree(STORED / "runs" / name, tmp_path / name)
    assert not (run / "policy.safetensors").exists()
    resume(run, quiet=True)
    assert differences(programs.game_facts(run), RESUMED[name]) == []
    weights = load_file(run / "policy.safetensors")
    for key, pinned in load_file(STORED / "policies" / f"{name}.safetensors").items():
        np.testing.assert_allclose(weights[key], pinned, rtol=0, atol=WEIGHT_TOLERANCE, err_msg=key)


@pytest.mark.parametrize("name", POLICIES)
def test_a_policy_makes_the_same_moves(name):
    path, pin = STORED / "policies" / f"{name}.safetensors", POLICIES[name]
    assert differences(programs.play_policy(path, **pin["game"]), pin["play"]) == []


@pytest.mark.parametrize("name", RECORDS)
def test_a_record_gives_the_same_game_and_saves_again(name, tmp_path):
    path = STORED / "records" / f"{name}.json"
    assert differences(programs.read_record(path), RECORDS[name]) == []
    pe.load_record(path).save(tmp_path / "again.json")
    assert differences(programs.read_record(tmp_path / "again.json"), RECORDS[name]) == []


def test_a_model_with_action_facts_loads_and_predicts_alike():
    now = programs.model_predictions(STORED / "model.zip")
    assert now["actions"] == MODEL["actions"]
    for key in ("chances", "values"):
        np.testing.assert_allclose(now[key], MODEL[key], rtol=0, atol=1e-5, err_msg=key)


def test_the_same_command_writes_the_same_results(tmp_path):
    programs.write_results(tmp_path / "results.json")
    now, pinned = read_json(tmp_path / "results.json"), read_json(STORED / "results.json")
    assert now["format_version"] >= pinned.pop("format_version")
    del pinned["package_version"]
    assert differences(now, pinned) == []
