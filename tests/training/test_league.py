"""Who the learner meets."""

import numpy as np
import pytest

from pyramid_envs.bots.networks.policy import Policy
from pyramid_envs.engine.loops.seated import CALLER
from pyramid_envs.engine.positions import are_legal
from pyramid_training.learners.league import League
from pyramid_training.learners.vec_env import Endings
from tests.training.support import ppo_games

WEIGHTS = {"past": 2, "random": 1, "latest": 1}
RANDOM, LATEST, FIRST, SECOND = range(4)


@pytest.fixture
def env():
    return ppo_games("freeze_tag", 64)


def policy(game, mark):
    """It likes high action numbers, legal or not, and can be told apart by `mark`."""
    weight = np.zeros((game.num_actions, game.observation_size), np.float32)
    bias = mark + np.arange(game.num_actions, dtype=np.float32)
    return Policy(game, [(weight, bias)], [], "relu")


def marks(env):
    return [bot.policy.actor[0][1][0] for bot in env.batch.tables.bots[LATEST:]]


def with_snapshots(env, count, weights=WEIGHTS):
    league = League(env.batch, weights, 2, policy(env.game, 0))
    for mark in range(1, count + 1):
        league.seat_latest(policy(env.game, mark))
        league.take_snapshot()
    return league


def endings(*games):
    """From pairs of an opponent and the learner's return."""
    seating = np.array([[CALLER, opponent] for opponent, _ in games])
    return Endings(None, np.array([paid for _, paid in games]), None, None, seating, None, None)


def test_latest_stands_in_for_an_empty_pool(env):
    with_snapshots(env, 0)
    assert env.batch.chances.tolist() == [0.25, 0.75]


def test_latest_follows_the_learner_and_snapshots_stay(env):
    with_snapshots(env, 2).seat_latest(policy(env.game, 9))
    assert marks(env) == [9, 1, 2]
    assert env.batch.chances == pytest.approx([0.25] * 4)


def test_snapshots_that_beat_the_learner_are_met_more(env):
    league = with_snapshots(env, 2)
    means = league.record(endings((FIRST, -1), (SECOND, 1), (SECOND, 1), (RANDOM, -1)))
    assert means == {"random": -1, "past": pytest.approx(1 / 3)}
    assert league.loss_rates == pytest.approx([0.98 * 0.5 + 0.02, 0.98**2 * 0.5])
    league.record(endings(*[(FIRST, -1), (SECOND, 1)] * 1000))
    assert env.batch.chances == pytest.approx([0.25, 0.25, 0.5 * 1.01 / 1.02, 0.5 * 0.01 / 1.02])


def test_a_full_pool_drops_the_snapshot_that_is_easiest_to_beat(env):
    league = with_snapshots(env, 2)
    league.record(endings((FIRST, -1), (SECOND, 1)))
    league.seat_latest(policy(env.game, 3))
    league.take_snapshot()
    assert marks(env) == [3, 1, 3]


def test_no_snapshots_are_kept_unless_past_is_an_opponent(env):
    assert with_snapshots(env, 2, {"latest": 1}).snapshots == []


def test_network_opponents_move_legally_and_in_batches(env, monkeypatch):
    with_snapshots(env, 1, {"latest": 1, "past": 1})
    tables, decide, sizes = env.batch.tables, env.batch.tables.decide, []

    def checking_decide(rows, actions):
        assert are_legal(tables.positions[rows], actions).all()
        sizes.append(len(rows))
        decide(rows, actions)

    monkeypatch.setattr(tables, "decide", checking_decide)
    env.reset()
    assert sum(sizes) > 30 and len(sizes) <= 8
