import json
from functools import partial
from pathlib import Path

import pytest

import pyramid_envs as pe
from pyramid_envs.evaluation.benchmark.tasks import TASKS
from pyramid_training import load_config
from pyramid_training.experiments.benchmark import baselines, stops
from pyramid_training.experiments.benchmark.launch import Benchmark
from pyramid_training.experiments.benchmark.plan import Method
from pyramid_training.experiments.benchmark.scores import read_curves
from pyramid_training.experiments.sweeps.run_log import track_of
from pyramid_training.runs.metrics import read_progress
from tests.evaluation.support import run_here
from tests.training.benchmarking import quick_scores
from tests.training.support import ROLLOUT, TINY
from tools import baselines as tool

SNOWMAN = "--games", "snowman", "--workers", 1, "--out", "out"


@pytest.fixture
def benchmark(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    quick_scores(monkeypatch)
    changes = {"total_timesteps": 4 * ROLLOUT, "options": {"max_decisions": 300}}
    Path("tiny.yaml").write_text(json.dumps(TINY | changes))
    return partial(run_here, monkeypatch, capsys, "benchmark")


@pytest.mark.parametrize(
    ("keys", "track"),
    [
        ({}, "scratch"),
        ({"network.action_facts": True, "opponents.heuristic": 0}, "scratch"),
        ({"opponents.heuristic": 0.1}, "open"),
        ({"shaping": 1}, "open"),
        ({"cancel_luck": True}, "open"),
        ({"imitation.steps": 1}, "open"),
    ],
)
def test_the_track_of_ppo_follows_from_its_keys(keys, track):
    plain = {"game": "freeze_tag", "opponents": {"latest": 1, "past": 1, "random": 1}}
    assert track_of(load_config(plain, keys)) == track


@pytest.mark.parametrize(
    ("keys", "track"),
    [
        ({"inputs": "observation", "standing": False}, "scratch"),
        ({"inputs": "observation"}, "open"),
        ({"standing": False}, "open"),
    ],
)
def test_and_so_does_that_of_td(keys, track):
    config = load_config({"game": "freeze_tag", "algorithm": "td", "td": keys})
    assert track_of(config) == track
    assert track_of(config.model_copy(update={"initial_policy": "expert"})) == "open"


def test_a_config_is_carried_to_each_table():
    configs = Benchmark(Method("freeze_tag", ["ppo.n_steps=8"]), (), 1).configs.values()
    assert [config.load_game() for config in configs] == [table.game for table in TASKS]
    assert {(config.ppo.n_steps, config.shaping) for config in configs} == {(8, 1)}
    assert {config.network.action_facts for config in configs} == {True, False}
    assert not any(config.evaluation.against for config in configs)


@pytest.mark.parametrize("name", baselines.CONFIGS)
def test_each_baseline_has_a_config_on_its_track_at_every_table(name):
    configs = Benchmark(Method(baselines.CONFIGS[name]), (), 1).configs.values()
    assert {(config.algorithm, track_of(config)) for config in configs} == {
        tuple(name.lower().split())
    }


def test_it_trains_scores_and_carries_on(benchmark):
    assert benchmark("tiny.yaml", *SNOWMAN, "--seeds", 1)[1] is None
    run = Path("out/snowman_4p/seed_0")
    before = (run / "versions.json").read_text()
    shown, error = benchmark("tiny.yaml", *SNOWMAN, "--seeds", 2)
    assert error is None and (run / "versions.json").read_text() == before
    curves = read_curves(Path("out/summary.json"))
    assert [(c.options["num_players"], c.seed) for c in curves] == [(2, 0), (2, 1), (4, 0), (4, 1)]
    curve, log = curves[2], read_progress(run / "progress.csv")
    assert curve.steps == [ROLLOUT, 2 * ROLLOUT, 4 * ROLLOUT]
    assert curve.decisions[1] == sum(log["rollout/decisions"][1:3])
    assert curve.cpu_seconds[-1] == log["time/cpu_seconds"][-1]
    assert curve.values[-1] == pe.score(run, TASKS[5].game, 4).score
    assert f"{(curves[2].values[-1] + curves[3].values[-1]) / 2:z.2f}" in shown
    assert "holds another benchmark" in benchmark("tiny.yaml", *SNOWMAN, "--set", "shaping=2")[1]
    Path("tiny.yaml").write_text(json.dumps(TINY | {"options": {}}))
    assert "has another config" in benchmark("tiny.yaml", *SNOWMAN)[1]


def test_a_budget_of_cpu_time_sizes_each_table_once(benchmark, monkeypatch):
    trials = []

    def seconds_a_round(config, rounds):
        trials.append(rounds)
        return config.options["num_players"] / 4 * (1 if len(trials) < 3 else 100)

    monkeypatch.setattr(stops, "_seconds_a_round", seconds_a_round)
    for seeds in (1, 2):
        assert benchmark("tiny.yaml", *SNOWMAN, "--cpu-seconds", 1, "--seeds", seeds)[1] is None
    ends = [curve.steps[-1] for curve in read_curves(Path("out/summary.json"))]
    assert ends == [2 * ROLLOUT] * 2 + [ROLLOUT] * 2 and len(trials) == 2


def test_a_trial_leaves_out_its_first_round(monkeypatch):
    clock = {"time/cpu_seconds": [0, 50, 51, 52]}
    monkeypatch.setattr(stops, "read_progress", lambda _: clock)
    assert stops.steps_in(load_config(TINY), 30) == 30 * ROLLOUT


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("tiny.yaml --set seed=1", "comes from --seeds"),
        ("tiny.yaml --set total_timesteps=9 --cpu-seconds 1", "comes from --cpu-seconds"),
        ("tiny.yaml --cpu-seconds nan", "must be above 0"),
        ("tiny.yaml --seeds 0", "--seeds must be"),
        ("tiny.yaml --games snowman freeze_tog", "did you mean 'freeze_tag'"),
        ("tiny.yaml snowman", "after --games"),
        ("tiny.yaml --set ppo.gama=1", "did you mean 'gamma'"),
        ("tiny.yaml --set opponents=pretrained", "at snowman_meltdown_4p"),
        ("tiny.yaml --games snowman --set options.play_on=true", "keeps the default options"),
        ("snowman_piggyback --games snowman", "keeps the default options"),
        ("{game}_missing", "no file snowman_meltdown_missing"),
    ],
)
def test_a_mistake_is_refused_before_any_training(benchmark, words, cause):
    assert cause in benchmark(*words.split(), "--out", "out")[1]
    assert not Path("out").exists()


def test_the_baselines_are_written_from_the_runs_so_far(benchmark, monkeypatch):
    Path("page.md").write_text("<!-- generated: baselines -->\n<!-- end -->")
    monkeypatch.setattr(baselines, "FILE", Path("baselines.json"))
    monkeypatch.setattr(tool, "PAGE", Path("page.md"))
    monkeypatch.setattr(tool, "FIGURE", Path("figure.png"))
    tool.collect(Path("runs"))
    assert not Path("baselines.json").exists()
    benchmark("tiny.yaml", *SNOWMAN[:-1], "runs/td_open", "--seeds", 1)
    Path("runs/td_open/snowman_4p/seed_0/scores.json").unlink()
    tool.collect(Path("runs"))
    assert [curve.method for curve in baselines.shipped_baselines()] == ["TD open"]
    assert "1 of the 90 runs" in Path("page.md").read_text() and Path("figure.png").exists()


def test_the_page_tells_of_the_baselines_that_ship_and_of_the_protocol():
    page = tool.PAGE.read_text(encoding="utf-8")
    assert tool.current_page() == page
    for table in TASKS:
        zero, one = (wins / table.games / 3 for wins in (table.random_wins, table.expert_wins))
        assert f"| {table.seats} | {table.games:,} | {zero:.1%} | {one:.1%} |" in page
