"""The runs, policies, records, model and results that release 0.1 wrote mean what they meant."""

import random
import shutil

import numpy as np
import pytest
from sb3_contrib import MaskablePPO

import pyramid_envs as pe
from pyramid_training import make_vec_env, resume
from tests.release import support
from tests.release.support import command, logged, lost_keys, read_json, states_along

STORED = support.STORED / "0.1"
POLICIES, RECORDS, MODEL = (
    read_json(STORED / "pins" / f"{name}.json") for name in ("policies", "records", "model")
)


@pytest.mark.parametrize("name", sorted(run.name for run in (STORED / "runs").iterdir()))
def test_an_unfinished_run_carries_on_from_where_it_stood(name, tmp_path):
    run = shutil.copytree(STORED / "runs" / name, tmp_path / name)
    (checkpoint,) = run.glob("checkpoints/*.safetensors")
    before = logged(run)
    steps, updates, weights = support.weights_at_the_first_step(resume, run)
    assert 288 < steps < 2 * 288 and min(updates) > 0
    np.testing.assert_allclose(weights, support.weights_in(checkpoint), rtol=1e-3, atol=1e-7)
    assert logged(run)[: before.index(288) + 1] == before[: before.index(288) + 1]
    assert logged(run)[-1] > 288 and (run / "policy.safetensors").exists()


@pytest.mark.parametrize("name", POLICIES)
def test_a_policy_makes_the_same_moves(name):
    pin = POLICIES[name]
    game = pe.load(pin["game"]["name"], version=0, **pin["game"]["options"])
    bot = pe.make_bot(STORED / "policies" / f"{name}.safetensors", game)
    decisions = [
        (state, move)
        for state, move in states_along(game, pin["play"]["likeliest"]["moves"])
        if state.legal_actions()
    ]
    assert decisions
    assert [state.action_name(bot.act(state)) for state, _ in decisions] == [
        m for _, m in decisions
    ]


@pytest.mark.parametrize("name", RECORDS)
def test_a_record_gives_the_same_game_and_saves_again(name, tmp_path):
    pe.load_record(STORED / "records" / f"{name}.json").save(tmp_path / "again.json")
    state, pin = pe.load_record(tmp_path / "again.json"), RECORDS[name]
    assert state.game == pe.load(pin["game"], version=0, **pin["options"])
    assert ", ".join(state.history).startswith(pin["moves"]) and len(state.history) == pin["length"]
    assert (state.is_over, state.is_truncated) == (pin["over"], pin["truncated"])
    assert state.returns() == pytest.approx(pin["returns"], abs=1e-6)
    assert state.legal_moves() == pin["legal moves"]


def test_a_model_with_int8_spaces_loads_beside_todays_env_and_predicts_alike():
    model = MaskablePPO.load(STORED / "model.zip", make_vec_env("freeze_tag", 2), device="cpu")
    state, rng, chosen = pe.load("freeze_tag").new_state(), random.Random(20), []
    bot = pe.make_bot(model, "freeze_tag")

    def any_of(items):
        return items[int(rng.random() * len(items))]

    for _ in MODEL["actions"]:
        while state.current_player == pe.CHANCE:
            state.play(any_of(sorted(state.chance_outcomes())))
        chosen.append(bot.act(state))
        seen, _ = model.policy.obs_to_tensor(state.observation())
        value = MODEL["values"][len(chosen) - 1]
        assert model.policy.predict_values(seen).item() == pytest.approx(value, abs=1e-5)
        state.apply(any_of(state.legal_actions()))
    assert chosen == MODEL["actions"]


def test_results_keep_their_keys(tmp_path):
    command(f"eval random --game martianopoly --games 2 --json {tmp_path}/results.json")
    assert lost_keys(read_json(tmp_path / "results.json"), read_json(STORED / "results.json")) == []
