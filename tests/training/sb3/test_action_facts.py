"""Weighing action facts is one function in torch, dense or sparse, and in NumPy."""

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO

import pyramid_envs as pe
from pyramid_envs.bots.policies import PolicyBot
from pyramid_envs.nn.policy import action_facts
from pyramid_envs.nn.policy_file import load_policy
from pyramid_training import load_config, train
from pyramid_training.sb3.mlp import plain_policy
from pyramid_training.sb3.sparse.packing import SparseBot, sampling_bot
from tests.support import play
from tests.training.support import assert_sparse_is_dense, fast_ppo

GAMES = [
    pe.load("freeze_tag", num_players=3),
    pe.load("snowman_meltdown"),
    pe.load("martianopoly", num_players=3, nests=[4, 4, 3, 3, 2, 2, 1, 1]),
]


def sample(game):
    batch = pe.batch_env(game, 64, seed=0)
    batch.reset()
    for _ in range(45):
        step = batch.step(batch.random_actions())
    return step.observation, step.action_mask, batch.random_actions()


@pytest.mark.parametrize("game", GAMES, ids=lambda game: game.name)
def test_sparse_dense_and_numpy_agree(game):
    policy = fast_ppo(game, facts=True).policy
    policy.action_net.weight.data.normal_(generator=torch.Generator().manual_seed(0))
    observations, masks, actions = sample(game)
    log_probs = assert_sparse_is_dense(policy, observations, actions, masks)[1]
    chances = plain_policy(policy, game).probabilities(observations, masks)
    np.testing.assert_allclose(chances[range(64), actions], np.exp(log_probs), atol=1e-4)


@pytest.mark.parametrize("name", pe.list_games())
def test_the_leagues_quick_bot_draws_what_the_policys_own_bot_does(name):
    game = pe.load(name)
    policy, batch = pe.make_bot("pretrained", game).policy, pe.batch_env(game, 100, seed=0)
    quick, plain = sampling_bot(policy), PolicyBot(policy, game, 0, deterministic=False)
    assert isinstance(quick, SparseBot)
    batch.reset()
    for _ in range(10):
        actions = quick.act_batch(batch.positions)
        np.testing.assert_equal(actions, plain.act_batch(batch.positions))
        batch.step(actions)


def test_a_moves_facts_are_about_its_own_cells():
    game = pe.load("freeze_tag")
    state = play(game.new_state(), "roll s", "b1-b2", "roll s", "d5-d4", "roll m")
    facts = dict(zip(state.legal_moves(), action_facts(game)[state.legal_actions()], strict=True))
    seen = {move: np.flatnonzero(state.observation()[row]).tolist() for move, row in facts.items()}
    assert seen["c1-c2"] == [1, 4]  # my medium moves, and frees my medium
    assert seen["c1-d2"] == seen["c1-c2"]
    assert (action_facts(game)[-1, :9] == -1).all()  # a drop comes from no cell


def test_a_run_saves_and_exports_the_same_policy(tmp_path):
    config = {
        "game": "martianopoly",
        "total_timesteps": 512,
        "num_envs": 16,
        "network": {"actor": [16], "critic": [8], "action_facts": True},
        "evaluation": {"against": []},
    }
    run = train(config, tmp_path / "run", quiet=True)
    ours, exported = load_policy(run), MaskablePPO.load(run / "model.zip", device="cpu")
    assert ours.weighs_facts
    observations, masks, _ = sample(ours.game)
    theirs = exported.policy.get_distribution(torch.as_tensor(observations), masks).distribution
    np.testing.assert_allclose(
        ours.probabilities(observations, masks), theirs.probs.detach(), atol=1e-5
    )


def test_a_game_without_facts_is_refused():
    with pytest.raises(ValueError, match=r"network\.action_facts: Snowman has no action facts"):
        load_config({"game": "snowman", "network": {"action_facts": True}})
