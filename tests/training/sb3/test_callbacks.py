"""SelfPlay and EvaluateAgainst, and the algorithms that they serve."""

import csv

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.wrappers import TransformObservation
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common import env_util
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import SubprocVecEnv, VecFrameStack, VecMonitor, VecNormalize

import pyramid_envs as pe
from pyramid_training import EvaluateAgainst, SelfPlay, make_vec_env
from tests.support import play

GAME = pe.load("freeze_tag", max_decisions=12)
ID = "pyramid/freeze_tag-v0"
ON_POLICY = {"n_steps": 8, "batch_size": 32, "n_epochs": 1}
ALGORITHMS = {
    MaskablePPO: ON_POLICY,
    PPO: ON_POLICY,
    A2C: {"n_steps": 8},
    DQN: {"buffer_size": 256, "learning_starts": 8, "batch_size": 8},
    RecurrentPPO: ON_POLICY,
}


def model_of(algorithm=MaskablePPO, env=None):
    env = env or make_vec_env(GAME, 4, on_illegal="random")
    policy, shape = "MlpPolicy", {"net_arch": [8]}
    if algorithm is RecurrentPPO:
        policy, shape = "MlpLstmPolicy", shape | {"lstm_hidden_size": 8}
    return algorithm(policy, env, policy_kwargs=shape, seed=0, **ALGORITHMS[algorithm])


def flat(network):
    return torch.cat([parameter.detach().flatten() for parameter in network.parameters()])


def plays(bot):
    """Its probabilities at one position."""
    state = play(GAME.new_state(), "roll sm")
    bot.reset(0)
    return getattr(bot, "_seats", [bot])[0].probabilities(pe.Positions([state]))


class Counting:
    def __init__(self):
        self.decisions = 0

    def act(self, state):
        self.decisions += 1
        return state.legal_actions()[0]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_any_algorithm_trains_against_frozen_copies_of_itself(algorithm):
    first = Counting()
    model = model_of(algorithm, make_vec_env(GAME, 4, opponents=first, on_illegal="random"))
    untrained = plays(pe.make_bot(model, GAME))
    self_play = SelfPlay(every=32, refresh_every=32)
    evaluation = EvaluateAgainst("random", every=100, games=4)
    model.learn(128, callback=[self_play, evaluation])
    oldest, *later = map(plays, self_play.snapshots)
    np.testing.assert_allclose(oldest, untrained, atol=1e-6)
    np.testing.assert_allclose(later[-1], plays(pe.make_bot(model, GAME)), atol=1e-6)
    assert len(later) == 4 and np.abs(later[-1] - oldest).max() > 1e-6
    assert list(evaluation.results) == [100, 128]
    assert evaluation.results[128] == pe.evaluate(model, GAME, "random", games=4)

    in_the_first_games = first.decisions
    model.learn(64, callback=self_play, reset_num_timesteps=False)
    assert 0 < in_the_first_games == first.decisions


def test_the_pool_keeps_the_newest_copies_and_shares_out_the_weights(monkeypatch):
    model, pools, mine = model_of(), [], Counting()
    monkeypatch.setattr(model.env, "set_opponents", pools.append)
    weights = {"latest": 3, "past": 2, mine: 1}
    self_play = SelfPlay(16, pool_size=2, opponents=weights, refresh_every=1)
    model.learn(96, callback=self_play)
    assert [list(pool.values()) for pool in pools] == [[1, 3, 2], [1, 3, 1, 1], [1, 3, 1, 1]]
    assert all(next(iter(pool)) is mine for pool in pools) and len(self_play.snapshots) == 2


def test_evaluation_is_logged_and_does_not_disturb_training(tmp_path):
    alone = model_of().learn(64)
    model, evaluation = model_of(), EvaluateAgainst("random", 20, 2, deterministic=False)
    model.set_logger(configure(str(tmp_path), ["csv"]))
    assert torch.equal(flat(model.learn(64, callback=evaluation).policy), flat(alone.policy))
    rows = csv.DictReader((tmp_path / "progress.csv").read_text().splitlines())
    log = [row for row in rows if row["eval/random/win_rate"]]
    assert [int(row["time/total_timesteps"]) for row in log] == [20, 40, 60, 64]
    assert [float(row["eval/random/high"]) for row in log] == pytest.approx(
        [result.interval[1] for result in evaluation.results.values()]
    )


@pytest.mark.parametrize("algorithm", [MaskablePPO, DQN])
def test_behind_vec_normalize_each_copy_keeps_the_moments_of_its_day(algorithm):
    env = VecNormalize(make_vec_env(GAME, 4, dtype=np.float32, on_illegal="random"))
    self_play = SelfPlay(32, refresh_every=1)
    model_of(algorithm, env).learn(64, callback=[self_play, EvaluateAgainst(games=2)])
    counts = [round(bot.normaliser.moments.count) for bot in self_play.snapshots]
    assert counts == [8, 36, 68]


@pytest.mark.parametrize("kind", [None, pytest.param(SubprocVecEnv, marks=pytest.mark.full)])
def test_they_work_in_the_librarys_own_vec_envs(kind):
    first, settings = Counting(), {"max_decisions": 12, "render_mode": None}
    env = env_util.make_vec_env(
        f"pyramid_envs:{ID}", 2, env_kwargs=settings | {"opponents": first}, vec_env_cls=kind
    )
    evaluation = EvaluateAgainst(games=2)
    model_of(env=env).learn(64, callback=[SelfPlay(32), evaluation])
    env.close()
    assert first.decisions <= 2 * 12 and list(evaluation.results) == [64]


WRAPPED = {
    "stacked": lambda: VecFrameStack(make_vec_env(GAME, 4), 2),
    "halved": lambda: TransformObservation(gymnasium.make(ID, dtype=float), lambda x: x / 2, None),
}


@pytest.mark.parametrize("make", WRAPPED.values(), ids=WRAPPED)
@pytest.mark.parametrize("callback", [SelfPlay, EvaluateAgainst])
def test_a_wrapper_that_changes_observations_is_refused_at_once(callback, make):
    model = model_of(env=make())
    with pytest.raises(ValueError, match="a wrapper other than VecNormalize"):
        model.learn(64, callback=callback())
    assert model.num_timesteps == model.n_envs


@pytest.mark.filterwarnings("ignore:The environment is already wrapped")
def test_a_wrapper_that_leaves_observations_alone_is_not():
    evaluation = EvaluateAgainst(games=2)
    model_of(env=VecMonitor(make_vec_env(GAME, 4))).learn(32, callback=[SelfPlay(), evaluation])
    assert list(evaluation.results) == [32]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: SelfPlay(0), "every"),
        (lambda: SelfPlay(pool_size=0), "pool_size"),
        (lambda: SelfPlay(opponents="heuristic"), "must map names to weights"),
        (lambda: SelfPlay(opponents={"latest": "1"}), "must be numbers"),
        (lambda: SelfPlay(opponents={"latest": 0}), "not all 0"),
        (lambda: SelfPlay(opponents={"heurstic": 1}), "did you mean"),
        (lambda: EvaluateAgainst("heurstic"), "did you mean"),
        (lambda: EvaluateAgainst(games=0), "games"),
    ],
)
def test_a_mistake_is_refused_by_the_first_step(make, cause):
    model = model_of()
    with pytest.raises(ValueError, match=cause):
        model.learn(64, callback=make())
    assert model.num_timesteps <= 4


@pytest.mark.filterwarnings("ignore:You have specified a mini-batch")
def test_another_kind_of_env_is_refused():
    with pytest.raises(ValueError, match="needs a model that learns a pyramid-envs game"):
        model_of(PPO, gymnasium.make("CartPole-v1")).learn(8, callback=SelfPlay())
