"""Whom `SelfPlay` has the learner meet."""

import numpy as np
import pytest

from pyramid_envs.engine.positions import are_legal
from pyramid_training import SelfPlay, make_vec_env
from tests.training.support import fast_ppo

WEIGHTS = {"past": 2, "random": 1, "latest": 1}
RANDOM, LATEST, FIRST, SECOND = range(4)


class League:
    """A model whose selves can be told apart by a mark, after that many snapshots."""

    def __init__(self, snapshots, weights=WEIGHTS):
        self.model = fast_ppo(make_vec_env("freeze_tag", 64, seed=0))
        self.batch, self.callback = (
            self.model.env.batch,
            SelfPlay(100, pool_size=2, opponents=weights, after=100, refresh_every=1),
        )
        self.callback.init_callback(self.model)
        self.callback.on_training_start({}, {})
        self.callback.take_seats(self.model.env, 1000)
        self.model.env.reset()
        for mark in range(1, snapshots + 1):
            self.learn(100, mark)

    def learn(self, steps, mark=0, games=()):
        """`games` are pairs of an opponent and the learner's return."""
        self.model.num_timesteps += steps
        self.model.policy.action_net.bias.data[0] = mark
        infos = [{"opponents": [bot], "episode": {"r": paid}} for bot, paid in games]
        self.callback.update_locals({"dones": np.ones(len(games), bool), "infos": infos})
        self.callback.on_step()
        self.callback.on_rollout_start()

    @property
    def marks(self):
        return [
            chair.bot.policy.actor[-1][1][0]
            for chair in self.batch.seated.bots[LATEST : SECOND + 1]
        ]


def test_latest_stands_in_for_an_empty_pool():
    assert League(0).batch.chances.tolist() == [0.25, 0.75]


def test_latest_follows_the_learner_and_snapshots_stay():
    league = League(2)
    league.learn(1, mark=9)
    assert league.marks == [9, 1, 2]
    assert league.batch.chances == pytest.approx([0.25] * 4)


def test_snapshots_that_beat_the_learner_are_met_more():
    league = League(2)
    league.learn(1, games=[(FIRST, -1), (SECOND, 1), (SECOND, 1), (RANDOM, -1)])
    logged = league.model.logger.name_to_value
    assert logged["rollout/return/random"] == -1 and logged["rollout/return/past"] == pytest.approx(
        1 / 3
    )
    assert league.callback.state_dict()["loss_rates"] == pytest.approx([0.51, 0.98**2 * 0.5])
    league.learn(1, games=[(FIRST, -1), (SECOND, 1)] * 1000)
    assert league.batch.chances == pytest.approx([0.25, 0.25, 0.5 * 1.01 / 1.02, 0.5 * 0.01 / 1.02])


def test_a_full_pool_drops_the_snapshot_that_is_easiest_to_beat_or_else_the_oldest():
    league = League(2)
    league.learn(100, mark=3, games=[(FIRST, -1), (SECOND, 1)])
    assert league.marks == [3, 1, 3]
    assert League(5).marks == [5, 5, 4]
    assert [bot.policy.actor[-1][1][0] for bot in League(5).callback.snapshots] == [4, 5]


@pytest.mark.parametrize("falling", [{"start": 1, "end": 0}, lambda remaining: remaining])
def test_weights_follow_their_schedules(falling):
    league = League(0, {"random": falling, "latest": {"start": 0, "end": 1}})
    assert league.batch.chances.tolist() == [1, 0]
    league.learn(50)
    assert league.batch.chances == pytest.approx([0.95, 0.05])


def test_network_opponents_move_legally_and_in_batches_however_often_they_change(monkeypatch):
    league = League(5, {"latest": 1, "past": 1})
    seated, decide, sizes = league.batch.seated, league.batch.seated.decide, []

    def checking_decide(rows, actions):
        assert are_legal(seated.positions[rows], actions).all()
        sizes.append(len(rows))
        decide(rows, actions)

    monkeypatch.setattr(seated, "decide", checking_decide)
    league.model.env.reset()
    assert sum(sizes) > 30 and len(sizes) <= 10 and len(seated.bots) == 3
