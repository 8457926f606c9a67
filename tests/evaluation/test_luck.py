"""Taking luck out of a win rate narrows its interval, and does not move it."""

import csv
import json
import tracemalloc

import numpy as np
import pytest

import pyramid_envs as pe
from pyramid_envs.evaluation.matches.luck import luck_evaluator
from pyramid_envs.evaluation.matches.match import Match
from pyramid_envs.evaluation.matches.results import summarise
from pyramid_envs.evaluation.matches.statistics import student_quantile

NAMES = "heuristic", "random"


@pytest.mark.parametrize(
    ("freedom", "tabled"), [(1, 12.7062), (2, 4.3027), (9, 2.2622), (100, 1.984), (10**6, 1.96)]
)
def test_students_quantile_is_the_tabled_one(freedom, tabled):
    assert student_quantile(freedom) == pytest.approx(tabled, abs=5e-4)


@pytest.fixture(scope="module")
def with_luck():
    """A game, 1,200 seed groups with their luck, and the true win rate."""
    game = pe.load("snowman")
    bots = tuple(pe.make_bot(name, game) for name in NAMES)
    outcomes = Match(game, bots, NAMES, 1200, 0, evaluator=luck_evaluator(True, game)).play(
        range(1200)
    )
    return game, outcomes, pe.evaluate(NAMES[0], game, NAMES[1], 20_000, seed=1).win_rate


@pytest.mark.parametrize("groups", [3, 20])
def test_intervals_cover_the_truth_even_with_few_games(with_luck, groups, monkeypatch):
    game, outcomes, truth = with_luck
    monkeypatch.setattr(
        "pyramid_envs.evaluation.matches.statistics._DRAWS", 200
    )  # of the plain intervals

    def coverage():
        matches = outcomes.reshape(-1, groups, 2)
        found = (summarise(game, NAMES, match).less_luck.interval for match in matches)
        return np.mean([low <= truth <= high for low, high in found])

    assert 0.9 <= coverage() < 1
    monkeypatch.setattr(
        "pyramid_envs.evaluation.matches.statistics.student_quantile", lambda _: 1.96
    )
    assert groups > 3 or coverage() < 0.85  # which is why it takes Student's


@pytest.mark.parametrize("evaluator", ["expert:0", "heuristic"])
def test_a_few_games_less_luck_agree_with_many(evaluator):
    game = pe.load("snowman", num_players=3)
    few = pe.evaluate("random", game, games=120, less_luck=evaluator)
    low, high = few.less_luck.interval
    assert low < pe.evaluate("random", game, games=9000, seed=1).win_rate < high
    assert evaluator == "heuristic" or high - low < (few.interval[1] - few.interval[0]) / 2
    assert few.wins == pe.evaluate("random", game, games=120).wins


@pytest.mark.parametrize(
    ("game", "against", "games"),
    [
        ("snowman_meltdown", "heuristic", 8),  # no rolls
        ("freeze_tag", "random", 8),  # all won
        ("snowman", "heuristic", 8),  # every group alike
        ("snowman", "random", 2),  # one group
    ],
)
def test_where_the_spread_says_nothing_the_plain_rate_stands(game, against, games):
    found = pe.evaluate("heuristic", game, against, games, less_luck=True)
    assert (found.less_luck.win_rate, found.less_luck.interval) == (found.win_rate, found.interval)


def test_the_flag_takes_an_evaluator_or_none(cli):
    match = "eval heuristic --game martianopoly --against random --games 12".split()

    def found(*flags):
        return json.loads(cli(*match, *flags)[0])["results"][0]["less_luck"]

    usual = found("--less-luck", "--json", "-")
    assert usual == found("--json", "-", "--less-luck")
    assert usual == found("--less-luck", "expert:0", "--json", "-")
    assert usual != found("--less-luck=heuristic", "--json", "-")
    assert found("--json", "-") is None
    (row,) = csv.DictReader(cli(*match, "--csv", "-", "--less-luck")[0].splitlines())
    assert float(row["less_luck_low"]) == usual["interval"][0]
    assert "unknown evaluator 'random'" in cli(*match, "--less-luck", "random")[1]


def test_memory_follows_the_legal_moves_and_not_the_actions():
    def peak(less_luck):
        tracemalloc.start()
        pe.evaluate("random", game, "random", games=512, less_luck=less_luck)
        return tracemalloc.get_traced_memory()[1], tracemalloc.stop()

    game = pe.load("freeze_tag", max_decisions=4)
    pe.evaluate("random", game, "random", games=2, less_luck="heuristic")
    a_table_by_action = 512 * 6 * game.num_actions * 16  # for each outcome of each game's roll
    assert peak("heuristic")[0] - peak(None)[0] < a_table_by_action / 4
