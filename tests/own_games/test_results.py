"""Ties count for their share, and repeated games for no more than they show."""

import runpy

import numpy as np
import pytest

import pyramid_envs as pe
from pyramid_envs.evaluation.matches.results import Evaluation
from pyramid_training import train
from pyramid_training.runs.metrics import read_progress
from tests.evaluation.support import run_here

# Each seat in turn stays or folds. Those who stay share the win.
STAKES = """
import numpy as np, pyramid_envs as pe
from pyramid_envs.kit import *

def legal_actions(s, legal):
    legal[0], legal[1] = 0, 1
    return 2

def apply_action(s, action):
    if action == 1:
        eliminate(s, s.turn)
    if s.seats_in > 1 and s.turn == s.num_players - 1:
        tie(s)
    elif s.seats_in > 1:
        s.player = s.turn = s.turn + 1

def observe(s, seat, view):
    view[0] = s.turn == seat

pe.register("stakes", GameDefinition(
    title="Stakes", position=Header, actions=["stay", "fold"], legal_actions=legal_actions,
    apply_action=apply_action, observe=observe, features=[Feature("mine", (1,), 1)], min_players=3))
"""


class Always:
    def __init__(self, action):
        self.action = action

    def act_batch(self, positions):
        return np.full(len(positions), self.action)


STAYS, FOLDS = Always(0), Always(1)


@pytest.fixture(autouse=True)
def stakes(tmp_path_factory, forget_registered_games):
    (file := tmp_path_factory.getbasetemp() / "stakes.py").write_text(STAKES)
    runpy.run_path(str(file))


def test_an_evaluation_tells_ties_from_losses():
    tied, lost = (pe.evaluate(bot, "stakes", STAYS, 30) for bot in (STAYS, FOLDS))
    assert (tied.wins, tied.ties, tied.win_share) == (0, 30, pytest.approx(1 / 3))
    assert (lost.wins, lost.ties, lost.win_share) == (0, 0, 0)
    assert "tied 30, which brings its share of the wins to 33.3%" in str(tied)
    assert "tied" not in str(lost)
    assert pe.evaluate(STAYS, "stakes", lineup=[STAYS, FOLDS], games=3).win_share == 0.5


def test_the_command_shows_ties(monkeypatch, capsys):
    said, _ = run_here(monkeypatch, capsys, "eval", "random", "--game", "stakes", "--games", 30)
    assert "share of the wins, with ties" in said


def test_ratings_go_by_the_return():
    found = pe.tournament({"folds": FOLDS, "random": "random", "stays": STAYS}, "stakes", 300)
    assert [entry.player for entry in found.ratings] == ["stays", "random", "folds"]


def test_one_game_played_again_and_again_is_one_trial():
    few, many = (pe.evaluate(STAYS, "stakes", FOLDS, games) for games in (3, 3000))
    assert many.interval == pytest.approx(few.interval) and many.interval[0] < 0.05
    assert many.by_seat[0].interval == pytest.approx(few.by_seat[0].interval)
    assert "only 3 different" in str(many)
    low, high = pe.tournament({"a": STAYS, "b": FOLDS}, "stakes", 3000).ratings[0].interval
    assert high - low > 200


def test_with_dice_each_game_is_a_trial():
    low, high = pe.evaluate("random", pe.load("snowman", max_decisions=1), games=2000).interval
    assert high - low < 0.01


def test_an_analysis_counts_ties_and_distinct_games():
    found = pe.analyse("stakes", by=STAYS, games=200)
    assert (found.tie_share, found.distinct_games) == (1, 1)
    assert found.tie_interval[0] < 0.05 and found.length_interval[1] > 100
    assert [seat.value for seat in found.seat_returns] == pytest.approx([0] * 3)


def test_the_best_checkpoint_has_the_highest_return(tmp_path, monkeypatch):
    """The second wins less often than the first, but ties the rest."""
    results = iter([(0.4, -0.2), (0.1, 0.1), (0.3, -0.4)])
    evaluate = pe.evaluate

    def invented(*arguments, **keywords):
        rate, paid = next(results)
        found = vars(evaluate(*arguments, **keywords))
        return Evaluation(**found | {"win_rate": rate, "mean_return": paid})

    monkeypatch.setattr("pyramid_training.sb3.evaluation.evaluate", invented)
    every = {"total_timesteps": 16, "checkpoint_every": 8, "num_envs": 2, "td": {"n_steps": 4}}
    evaluation = {"every": 8, "games": 3, "against": "random"}
    config = every | {"game": "stakes", "algorithm": "td", "evaluation": evaluation}
    run = train(config, tmp_path, quiet=True)
    second = run / "checkpoints/step_000000000008.safetensors"
    assert (run / "best.safetensors").read_bytes() == second.read_bytes()
    assert len(read_progress(run / "progress.csv")["eval/random/share"]) == 3
