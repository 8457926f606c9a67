import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import pyramid_envs as pe
from pyramid_envs.evaluation.matches.statistics import Estimate, mean_interval, quantile_interval
from tests.support import random_walk


class LastAction:
    def act_batch(self, positions):
        masks = positions.action_mask()
        return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)


def test_the_shares_sum_to_one_and_the_lengths_to_the_games():
    found = pe.analyse(pe.load("freeze_tag", num_players=3, max_decisions=70), games=30)
    assert 0 < found.truncated_share < 1
    assert sum(found.seat_shares) + found.tie_share + found.truncated_share == pytest.approx(1)
    lengths = np.repeat(list(found.length_counts), list(found.length_counts.values()))
    assert (len(lengths), lengths.max(), lengths.mean()) == (30, 70, found.mean_length)
    assert found.length_percentiles[50].value == np.median(lengths)


def test_snowmans_figures_agree_with_other_ways_to_find_them():
    game = pe.load("snowman", version=0)
    found = pe.analyse(game, by="random", games=600)
    low, high = found.seat_intervals[0]
    assert low < (pe.random_playouts(game, 100_000, 0).returns[:, 0] > 0).mean() < high
    legal = [len(state.legal_actions()) for seed in range(40) for state in random_walk(game, seed)]
    real = sum(count > 1 for count in legal) / sum(count > 0 for count in legal)
    assert found.real_choices.value == pytest.approx(real, abs=0.03)
    alike = [share.value for share in found.same_result.values()]
    assert alike == sorted(alike) and alike[0] == pytest.approx(0.5, abs=0.07) and alike[-1] > 0.7
    assert list(found.ladder)[::2] == ["heuristic against random", "expert:0 against mcts:50"]


def test_without_dice_a_bot_that_never_varies_repeats_itself_and_leaves_actions_unused():
    found = pe.analyse("snowman_meltdown", LastAction(), games=4)
    assert all(share.value == 1 for share in found.same_result.values())
    assert found.action_use["field b2"].value == 0 < found.action_use["field b2"].interval[1]
    assert found.action_use["end"].value == 1
    assert any(name.startswith("field") for name in found.unused_actions)
    assert "end" not in found.unused_actions


def test_a_difference_has_newcombes_interval():
    """His example, of 56/70 less 48/80, from their Wilson intervals."""
    gap = Estimate(0.8, (0.6918, 0.8770)) - Estimate(0.6, (0.4905, 0.7004))
    assert (gap.value, *gap.interval) == pytest.approx((0.2, 0.0524, 0.3339), abs=2e-4)


def test_the_intervals_of_percentiles_and_of_differences_cover_the_truth(monkeypatch):
    monkeypatch.setattr("pyramid_envs.evaluation.matches.statistics._DRAWS", 1000)
    rng, quantiles, gaps = np.random.default_rng(0), [], []
    for sample in rng.random((200, 2, 200)):
        low, high = quantile_interval(sample[0], 0.95)
        quantiles.append(low <= 0.95 <= high)
        first, second = (
            Estimate(x.mean(), mean_interval(x)) for x in (sample < [[0.5], [0.3]]) * 1
        )
        low, high = (first - second).interval
        gaps.append(low <= 0.2 <= high)
    assert 0.92 < np.mean(quantiles) < 1 and 0.92 < np.mean(gaps) < 1


def test_the_command_sets_two_settings_side_by_side(cli):
    words = "analyse snowman --option circuit_length=8 --compare num_players=3 --games 6".split()
    shown, error = cli(*words, "--json", "a.json", "--picture", "a.svg")
    saved = json.loads(Path("a.json").read_text())
    two, three = saved["settings"]
    assert error is None and [len(each["seat_intervals"]) for each in (two, three)] == [2, 3]
    assert two["options"] | {"num_players": 3} == three["options"]
    assert (
        two["mean_length"] == pe.analyse(pe.load("snowman", **two["options"]), games=6).mean_length
    )
    gap = saved["differences"]["How many decisions does a game take?"]["mean"]
    assert gap["value"] == three["mean_length"] - two["mean_length"]
    assert f"{gap['value']:+.1f} ({gap['interval'][0]:+.1f} to" in shown
    assert "mcts:400 against mcts:50" in shown  # there is no expert for this board
    assert {"num_players=3", "p2 wins"} <= {*ElementTree.parse("a.svg").getroot().itertext()}


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--compare num_players=2", "changes nothing"),
        ("--compare play_on", "--compare takes KEY=VALUE"),
        ("--compare play_om=true", "did you mean 'play_on'"),
        ("--compare circuit_length=8 --by expert", "expert has no network"),
        ("--games 1", "games must be a whole number from 2"),
        ("--picture a.jpg", "choose from .svg, .png"),
        ("--json own_bots.py", "choose another name"),
    ],
)
def test_a_mistake_is_refused_before_any_game(cli, monkeypatch, flags, cause):
    monkeypatch.setattr("pyramid_envs.evaluation.analysis.measuring.GameStudy", None)
    assert cause in cli("analyse", "snowman", *flags.split())[1]
