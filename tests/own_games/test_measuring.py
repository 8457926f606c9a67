"""What measures our games measures a user's."""

import json
from pathlib import Path

import pytest

import pyramid_envs as pe
from pyramid_training.experiments.benchmark.scores import read_curves
from tests.evaluation.support import run_here

TIED_AT_FOUR = "    s.player =", "    if s.heap == 4:\n        return tie(s)\n    s.player ="


def test_an_analysis_counts_ties_and_climbs_to_a_search(nim):
    found = pe.analyse(nim(*TIED_AT_FOUR), by="random", games=400)
    assert found.tie_interval[0] < 0.5 < found.tie_interval[1]  # steps of 2, on average
    assert sum(found.seat_shares) + found.tie_share == pytest.approx(1)
    assert list(found.action_use) == ["Take 1", "Take 2", "Take 3"]
    assert list(found.ladder)[-1] == "mcts:400 against mcts:50"


def test_luck_is_judged_by_a_function_of_the_users(example):
    game = example("pig")

    def lead(positions):
        seen = game.unflatten(positions.observation(0, float))
        held = seen["score"] + seen["turn"] * seen["turn_total"]
        return None, ((held[:, 0] - held[:, 1]) / 40).clip(-1, 1)[:, None] * [1, -1]

    found = pe.evaluate("heuristic", game, "random", 200, less_luck=lead)
    low, high = found.less_luck.interval
    assert low < pe.evaluate("heuristic", game, "random", 4000, seed=1).win_rate < high
    assert high - low < found.interval[1] - found.interval[0]


def test_a_benchmark_gives_win_rates_and_no_score(nim, tmp_path, monkeypatch, capsys):
    with pytest.raises(ValueError, match="not one of the benchmark's games"):
        pe.score("random", nim())
    monkeypatch.chdir(tmp_path)
    config = {"algorithm": "td", "total_timesteps": 64, "num_envs": 4, "evaluation": {"games": 4}}
    Path("c.yaml").write_text(json.dumps(config))
    words = "benchmark c.yaml --games nim --seeds 1 --steps 500 --out out".split()
    shown, error = run_here(monkeypatch, capsys, *words)
    assert error is None and "The final win rate" in shown
    assert [curve.against for curve in read_curves(Path("out/summary.json"))] == [
        "random",
        "heuristic",
    ]
