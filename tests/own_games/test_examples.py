"""The example games, and the tutorial."""

import re
import runpy
import shlex
from pathlib import Path

import numpy as np
import pyspiel
import pytest

import pyramid_envs as pe
from benchmarks.own_strength import OptimalPig
from pyramid_envs.engine.internals import header_of
from pyramid_training import load_config, train
from tests.own_games.conftest import EXAMPLES, succeeding
from tests.support import play
from tests.web.serving import Server, record

TUTORIAL = (EXAMPLES.parents[1] / "docs" / "adding-a-game.md").read_text("utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", TUTORIAL, re.DOTALL)


@pytest.mark.parametrize(
    ("name", "most"), [("pig", 60), ("connect_four", 80), ("whist", 120), ("cant_stop", 180)]
)
def test_an_example_is_short(name, most):
    assert len((EXAMPLES / f"{name}.py").read_text().splitlines()) <= most


@pytest.mark.parametrize(("name", "share"), [("pig", 0.05), ("connect_four", 0.2)])
def test_td_explores_more_in_a_game_with_no_chance_unless_told(example, name, share):
    example(name)
    assert load_config(EXAMPLES / f"{name}.yaml").td.exploration(1) == share
    assert load_config(EXAMPLES / f"{name}.yaml", {"td.exploration": 0}).td.exploration(1) == 0


@pytest.mark.parametrize(
    ("name", "seats", "games"),
    [("connect_four", 2, 1000), ("pig", 2, 1000), ("pig", 3, 50), ("pig", 4, 50)],
)
def test_an_example_agrees_with_openspiel_move_for_move(example, name, seats, games):
    game, rng = example(name, num_players=seats), np.random.default_rng(0)
    theirs = pyspiel.load_game(name, {"players": seats} if name == "pig" else {})
    endings = set()
    for _ in range(games):
        state, other = game.new_state(), theirs.new_initial_state()
        while not other.is_terminal():
            moves = other.legal_actions()
            assert (state.current_player, state._choices()) == (other.current_player(), moves)
            move = moves[int(rng.random() * len(moves))]
            state._make(move)
            other.apply_action(move)
        assert state.is_over
        assert state.returns() == other.returns()
        endings.add(tuple(state.returns()))
    assert len(endings) == seats + (name == "connect_four")  # which has ties


@pytest.mark.full
def test_cant_stops_dice_are_four_fair_ones(example):
    odds = example("cant_stop").new_state().chance_outcomes()
    assert [odds[f"dice {dice}"] * 6**4 for dice in ("1 1 1 1", "1 1 2 2", "1 2 3 4")] == [1, 6, 24]


@pytest.mark.full
def test_in_cant_stop_three_runners_climb_and_a_roll_that_moves_none_loses_the_turn(example):
    state = play(example("cant_stop").new_state(), "dice 1 2 3 4")
    assert state.legal_moves() == ["climb 3 and 7", "climb 4 and 6", "climb 5 and 5"]
    play(state, "climb 3 and 7", "roll", "dice 1 1 6 6")
    assert state.legal_moves() == ["climb 2", "climb 12", "climb 7 and 7"]
    play(state, "climb 2", "roll", "dice 6 6 6 6", "dice 1 1 1 1")
    assert state.current_player == 1 and not header_of(state).steps.any()


@pytest.mark.full
def test_in_cant_stop_a_claim_closes_a_column_and_three_win(example):
    state = example("cant_stop", num_players=3).new_state()
    lost_turn = "dice 1 1 1 1"
    play(state, "dice 1 1 1 1", "climb 2 and 2", "roll", "dice 1 1 1 1", "climb 2", "stop")
    play(state, lost_turn, lost_turn, "dice 6 6 6 6", "climb 12 and 12", "stop", *[lost_turn] * 2)
    play(state, "dice 6 6 6 6", "climb 12", *["roll", "dice 1 1 2 2", "climb 3 and 3"] * 2)
    assert play(state, "roll", "dice 1 1 2 2", "climb 3", "stop").returns() == [1, -0.5, -0.5]


def test_in_whist_suit_is_followed_spades_trump_and_partners_win_together(example):
    state = example("whist").new_state()
    hands = [
        "ten hearts, jack hearts, queen hearts, king hearts, ace clubs",
        "ace hearts, ten clubs, jack clubs, queen clubs, king clubs",
        "ten spades, jack spades, queen spades, king spades, ace spades",
        "ten diamonds, jack diamonds, queen diamonds, king diamonds, ace diamonds",
    ]
    for cards in zip(*(hand.split(", ") for hand in hands), strict=True):
        play(state, *(f"deal the {card.replace(' ', ' of ')}" for card in cards))
    assert play(state, "ten of hearts").legal_moves() == ["ace of hearts"]
    assert play(state, "ace of hearts", "ten of spades", "ace of diamonds").current_player == 2
    while not state.is_over:
        state.apply(state.legal_actions()[0])
    assert state.returns() == [1 / 3, -1 / 3, 1 / 3, -1 / 3]


@pytest.mark.full
@pytest.mark.parametrize(("name", "gain"), [("whist", 0.03), ("cant_stop", 0.5)])
def test_an_example_is_checked_trained_and_played_in_workers(example, tmp_path, name, gain):
    game = example(name)
    pe.check_game(name, 5)
    run = train(EXAMPLES / f"{name}.yaml", tmp_path / "run", {"total_timesteps": 5e5}, quiet=True)
    assert pe.evaluate(run, game, "random", 4000, workers=2).return_interval[0] > gain


@pytest.mark.full
def test_the_benchmarks_optimal_pig_has_the_known_value(example):
    optimal = OptimalPig()
    assert optimal.chance[0, 0, 0] == pytest.approx(0.5306, abs=1e-4)
    first = pe.evaluate(optimal, example("pig"), optimal, 40_000).by_seat[0]
    assert first.interval[0] < optimal.chance[0, 0, 0] < first.interval[1]


def test_the_tutorials_code_runs(tmp_path):
    (tmp_path / "nim.py").write_text("\n".join(blocks("python")))
    runpy.run_path(str(tmp_path / "nim.py"))
    pe.check_game("nim", 10)
    assert pe.load("nim").options["heap"] == 21


def test_the_tutorial_leads_to_a_game_against_a_trained_agent(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("nim.py").write_text(blocks("python")[0])
    Path("nim.yaml").write_text(blocks("yaml")[0])
    *commands, serve = (shlex.split(line)[1:] for line in blocks("sh")[0].splitlines())
    said = [succeeding(monkeypatch, capsys, *words) for words in commands]
    assert "no fault" in said[0]
    assert float(re.search(r"heuristic\D+([\d.]+)%", said[-1])[1]) > 90

    with Server(tmp_path, before=serve[: serve.index("serve")]) as server:
        tab = server.open(record("nim", ["runs/nim", "human"]))
        tab.ask("advance")
        assert tab.moves == ["take 1"]  # the one move that wins
