"""The files of release 0.3, of every format, open whole, carry on and play."""

import pickle
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO

import pyramid_envs as pe
from pyramid_envs.bots.own_game import trained_on
from pyramid_envs.evaluation.matches.match import Match
from pyramid_envs.games import GAMES
from pyramid_envs.io.checksummed import read_checksummed, write_checksummed
from pyramid_training import TD, load_config, resume, train
from tests.release import support
from tests.release.support import command, logged, lost_keys, read_json, states_along

STORED = support.STORED / "0.3"
VALUES = read_json(STORED / "values.json")


@pytest.fixture(scope="module", autouse=True)
def own_game_and_network():
    runpy.run_path(str(STORED / "own.py"))
    yield
    del GAMES["stored_nim"]


@pytest.fixture(autouse=True)
def stored(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED, tmp_path / "stored"))


def assert_values_alike(name, player):
    game, pin = trained_on(player), VALUES[name]
    states = [state for state, _ in states_along(game, pin["moves"])]
    states.append(states[-1].copy())
    states[-1].play(pin["moves"].split(", ")[-1])
    found = pe.Search(game, player, 0).run(pe.Positions(states[n] for n in pin["after"]))
    np.testing.assert_allclose(found.values, pin["values"], atol=1e-4)


@pytest.mark.parametrize("name", [name for name in VALUES if name.endswith(".safetensors")])
def test_a_policy_values_alike(name):
    assert_values_alike(name, name)


@pytest.mark.parametrize("name", ["ppo_finished", "td_finished"])
def test_a_player_that_is_given_only_a_name_plays_at_its_own_version(name):
    run = f"runs/{name}"
    game = trained_on(run)
    assert game == pe.load(game.name, version=0) != pe.load(game.name)
    assert pe.make_bot(run, game.name).game == pe.Search(game.name, run, 1).game == game
    assert pe.evaluate("random", game.name, run, 2) == pe.evaluate("random", game, run, 2)
    assert pe.tournament([run, "random"], game.name, 2).game == game
    assert load_config({"game": game.name, "opponents": run}).load_game() == game
    with pytest.raises(ValueError, match=r"version=0.*transfer:"):
        pe.make_bot(run, pe.load(game.name))
    assert pe.make_bot(f"transfer:{run}", game.name).game == pe.load(game.name)


@pytest.mark.parametrize("name", ["ppo_unfinished", "td_unfinished", "own_unfinished"])
def test_an_unfinished_run_carries_on_from_where_it_stood(name):
    run = Path("runs", name)
    as_it_was = {"td.patterns": False} if name == "td_unfinished" else {}
    before, settings = logged(run), load_config(run / "config.yaml", as_it_was)
    steps, updates, weights = support.weights_at_the_first_step(resume, run)
    assert steps == 104 and min(updates) > 0
    assert np.array_equal(
        weights, support.weights_in(run / "checkpoints/step_000000000096.safetensors")
    )
    assert logged(run) == [*before, 128, 160, 192]
    assert load_config(run / "config.yaml") == settings


@pytest.mark.parametrize("name", ["ppo_finished", "td_finished"])
def test_a_finished_run_is_extended_and_loses_no_file(name):
    run = Path("runs", name)
    before, policy = logged(run), (run / "policy.safetensors").read_bytes()
    resume(run, {"total_timesteps": 224}, quiet=True)
    assert logged(run) == [*before, 224]
    assert (run / "kept/1-policy.safetensors").read_bytes() == policy


def test_a_run_keeps_the_defaults_that_it_had():
    config = {"game": "martianopoly", "num_envs": 1, "ppo": {"n_epochs": 2}}
    assert load_config(config).shaping and load_config(config).network.action_facts
    run = train(config, "sweep/setting_2/seed_0", resume=True, quiet=True)
    kept = load_config(run / "config.yaml")
    assert (kept.version, kept.shaping, kept.network.action_facts) == (0, 0, False)
    assert logged(run) == [0, 32, 64]


def test_a_saved_opponents_metrics_carry_on_under_its_label():
    run, rival = Path("runs/with_a_saved_opponent"), Path("rival.safetensors").resolve()
    shutil.copy("runs/td_finished/policy.safetensors", rival)
    (was,) = (state := read_checksummed(file := next(run.glob("*/*.state"))))["definition"][
        "evaluation.against"
    ]
    state["definition"] |= {"evaluation.against": [str(rival)], "opponents": [[str(rival), 1]]}
    state["history"]["columns"] = [x.replace(was, str(rival)) for x in state["history"]["columns"]]
    write_checksummed(file, state)
    (run / "config.yaml").write_text((run / "config.yaml").read_text().replace(was, str(rival)))
    before = logged(run, f"eval/{was}/win_rate")
    resume(run, quiet=True)
    assert logged(run, "eval/rival/win_rate")[:-1] == before
    assert "safetensors" not in (run / "progress.csv").read_text()


@pytest.mark.filterwarnings("ignore:.*out of date")
def test_a_model_with_int8_spaces_loads_plays_and_learns_on():
    env = gymnasium.make("pyramid/martianopoly-v0")
    model = MaskablePPO.load("runs/ppo_finished/model.zip", env, n_steps=8)
    assert model.observation_space.dtype == np.int8 and env.observation_space.dtype == np.float32
    as_a_model, as_a_run = (
        pe.evaluate(x, "martianopoly", games=8) for x in (model, "runs/ppo_finished")
    )
    assert (as_a_model.wins, as_a_model.mean_length) == (as_a_run.wins, as_a_run.mean_length)
    assert model.learn(8).num_timesteps == 8


@pytest.mark.parametrize("name", ["td.zip", "td_linear.zip", "td_own.zip"])
def test_a_saved_td_model_is_whole_and_learns_on(name):
    model = TD.load(name)
    assert_values_alike(name, model)
    assert (model.num_timesteps, model.n_envs, model.settings.td_lambda) == (128, 8, 0.6)
    assert model.note == "a user's own attribute" and not model.positions.is_over.all()
    assert len(set(model.positions.hashes().tolist())) > 1  # its games in progress
    assert model.learn(64, reset_num_timesteps=False).num_timesteps == 192
    assert {float(each["step"]) for each in model.policy.optimizer.state.values()} == {12}


def test_a_td_models_schedule_is_kept_unless_it_is_code():
    rates = map(TD.load("td_linear.zip").lr_schedule, (1, 0.75, 0.2))
    assert list(rates) == pytest.approx([0.004, 0.0025, 0.001])
    with pytest.warns(UserWarning, match="learning_rate was a function"):
        model = TD.load("td_lambda.zip")
    assert_values_alike("td_lambda.zip", model)
    assert model.lr_schedule(1) == pytest.approx(0.001)


def test_a_record_and_a_pickled_state_keep_their_version():
    state = pe.load_record("record.json")
    assert state.game == pe.load("martianopoly", version=0)
    assert state.history == read_json("record.json")["moves"]
    unpickled = pickle.loads(Path("state.pickle").read_bytes())
    assert (unpickled.game, str(unpickled)) == (state.game, str(state))


@pytest.mark.parametrize(
    ("file", "line"),
    [
        ("review.json", "review record.json --by expert:0"),
        ("results.json", "eval runs/td_finished --against random --games 2 --no-solve"),
        ("score.json", "score runs/td_finished --games 2"),
        ("analysis.json", "analyse snowman --games 16"),
    ],
)
def test_results_keep_their_keys(file, line):
    command(f"{line} --json again.json")
    assert lost_keys(read_json("again.json"), read_json(file)) == []


@pytest.fixture
def played(monkeypatch):
    groups, play = [], Match.play
    monkeypatch.setattr(Match, "play", lambda m, some: groups.append(some) or play(m, some))
    return groups


def test_a_finished_tournament_plays_nothing_again(played):
    before = read_json("tournaments/finished/results.json")
    command("tournament random heuristic --game martianopoly --games 16 --out tournaments/finished")
    now = read_json("tournaments/finished/results.json")
    assert played == [] and lost_keys(now, before) == []
    assert [x["wins"] for x in now["results"]] == [x["wins"] for x in before["results"]]


def test_an_unfinished_tournament_carries_on_in_its_usual_folder(played):
    options = "--option circuit_length=8 --option version=0"
    command(f"tournament random mcts:2 --game snowman {options} --games 16 --workers 1")
    assert played == [range(4, 8)]
    assert len(list(Path("tournaments").glob("snowman-*/results.json"))) == 1


def test_a_sweep_carries_on_and_gains_a_seed_with_the_defaults_that_it_had():
    file = Path("sweep.yaml")
    file.write_text(file.read_text().replace("[0]", "[0, 1]"))
    command("sweep sweep.yaml --out sweep --workers 1")
    summary = read_json("sweep/summary.json")
    assert summary["failed"] == {} and [row["seeds"] for row in summary["results"]] == [[0, 1]] * 2
    assert load_config("sweep/setting_1/seed_1/config.yaml").version == 0


def test_a_finished_benchmark_trains_nothing_again_and_reports(played):
    before = read_json("benchmark/summary.json")["runs"]
    command("benchmark method.yaml --games snowman --seeds 1 --workers 1 --out benchmark")
    now = read_json("benchmark/summary.json")["runs"]
    assert played == [] and [x["values"] for x in now] == [x["values"] for x in before]
    command("report benchmark --out paper")
    assert "Snowman v0, 4 seats" in Path("paper/report.md").read_text()


@pytest.mark.full
def test_an_unfinished_benchmark_carries_on():
    out = "benchmark_unfinished"
    command(f"benchmark method.yaml --games snowman --seeds 1 --workers 1 --out {out}")
    now, before = (read_json(f"{each}/summary.json")["runs"] for each in (out, "benchmark"))
    assert [x["options"] for x in now] == [x["options"] for x in before]
    assert now[0]["values"] == pytest.approx(before[0]["values"], abs=0.05)


def test_a_model_that_a_callback_saved_loads_and_learns_on():
    code = f"""
import numpy as np, torch
from sb3_contrib import MaskablePPO
model = MaskablePPO.load({str(STORED / "callback_model.zip")!r})
policy = type(model.policy).load({str(STORED / "callback_policy.pt")!r})
assert policy.action_net.weight.shape == model.policy.action_net.weight.shape
moments = model.policy.optimizer.state.items()
assert moments and all(x["exp_avg"].stride() == weight.stride() for weight, x in moments)
import pyramid_envs as pe, pyramid_training
model.set_env(pyramid_training.make_vec_env("freeze_tag", 2))
assert pe.evaluate(model.learn(8), "freeze_tag", games=2).games == 2
"""
    subprocess.run([sys.executable, "-c", code], check=True)
