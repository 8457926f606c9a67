import math

import numpy as np
import pytest

import pyramid_envs as pe
from pyramid_envs.evaluation.matches.match import Match
from pyramid_envs.evaluation.matches.results import wins_in
from pyramid_envs.evaluation.matches.statistics import mean_interval, ratio_interval
from pyramid_envs.evaluation.tournaments.ratings import rate


def holds(interval, value):
    return interval[0] <= value <= interval[1]


@pytest.mark.parametrize(
    ("wins", "trials", "exact"),
    [
        (0, 1, (0, 0.975)),
        (10, 10, (0.025**0.1, 1)),
        (5, 10, (0.1871, 0.8129)),
        (81, 263, (0.2527, 0.3676)),
    ],
)
def test_wins_and_losses_alone_get_the_clopper_pearson_interval(wins, trials, exact):
    assert mean_interval((np.arange(trials) < wins) * 1.0) == pytest.approx(exact, abs=0.005)


def test_groups_that_all_split_evenly_still_leave_room_for_a_rare_exception():
    unseen = 1 - 0.025 ** (1 / 100)
    expected = 0.5 - unseen / 2, 0.5 + unseen / 2
    assert mean_interval(np.full(100, 0.5)) == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize("groups", [1, 3, 12])
def test_small_samples_are_covered_at_every_true_rate_even_if_a_group_wins_or_loses_whole(groups):
    intervals = [mean_interval((np.arange(groups) < wins) * 1.0) for wins in range(groups + 1)]
    for p in np.linspace(0.001, 0.999, 200):
        chances = (
            math.comb(groups, wins) * p**wins * (1 - p) ** (groups - wins)
            for wins, interval in enumerate(intervals)
            if holds(interval, p)
        )
        assert sum(chances) >= 0.95


@pytest.mark.parametrize(("name", "seats"), [("freeze_tag", 2), ("snowman", 3)])
def test_equal_players_intervals_hold_an_even_share_about_95_times_in_100(name, seats):
    game = pe.load(name, num_players=seats, **({"circuit_length": 8} if seats == 3 else {}))
    bots = (pe.make_bot("random", game),) * 2
    match = Match(game, bots, ("a", "b"), groups=250 * 60, seed=0)
    outcomes = np.concatenate([match.play(batch) for batch in match.batches()])
    assert not outcomes["truncated"].any()
    samples = wins_in(outcomes).mean(axis=1).reshape(250, 60)
    assert 0.93 <= np.mean([holds(mean_interval(s), 1 / seats) for s in samples]) <= 0.995


def test_a_ratio_of_clustered_amounts_is_covered_about_95_times_in_100():
    rng = np.random.default_rng(0)
    counts = rng.integers(1, 30, (1000, 200))
    amounts = counts * rng.uniform(0, 0.02, counts.shape)
    covered = [holds(interval, 0.01) for interval in map(ratio_interval, amounts, counts)]
    assert 0.93 <= np.mean(covered) <= 0.97


def test_one_group_says_nothing_about_a_ratio():
    assert ratio_interval(np.array([0.1]), np.array([5])) == (0, 1)


@pytest.mark.parametrize(("seats", "share"), [(2, 10 / 11), (4, 10 / 13)])
def test_a_player_ten_times_as_strong_is_rated_400_higher(seats, share):
    strong, weak = rate(["weak", "strong"], {(1, 0): np.full(20_000, share)}, seats)
    assert (strong.player, strong.rating, weak.rating) == (
        "strong",
        pytest.approx(200, abs=0.1),
        pytest.approx(-200, abs=0.1),
    )


def test_clean_sweeps_get_finite_ratings_with_wide_intervals():
    ratings = rate("abc", dict.fromkeys([(0, 1), (0, 2), (1, 2)], np.ones(50)), 2)
    assert [rating.player for rating in ratings] == ["a", "b", "c"]
    assert all(100 < high - low < 5000 for low, high in (rating.interval for rating in ratings))


@pytest.mark.full
def test_rating_intervals_hold_the_true_ratings_about_95_times_in_100():
    truth, rng, covered = {"a": 150, "b": -30, "c": -120}, np.random.default_rng(0), []
    values = list(truth.values())
    for _ in range(150):
        luck = rng.random(100)  # shared by all matches, as the dice are
        scores = {}
        for i, j in [(0, 1), (0, 2), (1, 2)]:
            chance = 1 / (1 + 10 ** ((values[j] - values[i]) / 400))
            scores[i, j] = ((luck < chance) * 1.0 + (rng.random(100) < chance)) / 2
        covered += [holds(r.interval, truth[r.player]) for r in rate("abc", scores, 2)]
    assert 0.91 <= np.mean(covered) <= 0.985
