import gymnasium
import numpy as np
import pytest
from stable_baselines3 import DQN
from stable_baselines3.common.vec_env import VecNormalize

import pyramid_envs as pe
from pyramid_training import make_vec_env
from tests.support import random_walk

torch = pytest.importorskip("torch")
sb3 = pytest.importorskip("stable_baselines3")
contrib = pytest.importorskip("sb3_contrib")

GAME = pe.load("freeze_tag", max_decisions=60)


def model_of(algorithm, policy="MlpPolicy", **settings):
    env = gymnasium.make("pyramid/freeze_tag-v0")
    return algorithm(policy, env, seed=0, device="cpu", **settings)


def test_a_maskable_model_plays_what_it_predicts():
    model = model_of(contrib.MaskablePPO)
    bot = pe.make_bot(model, GAME)
    for state in random_walk(GAME, 0):
        if state.legal_actions():
            mask = state.action_mask().astype(bool)
            predicted, _ = model.predict(state.observation(), action_masks=mask, deterministic=True)
            assert bot.act(state) == predicted


@pytest.mark.parametrize(
    ("algorithm", "settings"),
    [
        (contrib.MaskablePPO, {}),
        (sb3.PPO, {}),
        (sb3.A2C, {}),
        (sb3.DQN, {"buffer_size": 8}),
        (contrib.QRDQN, {"buffer_size": 8}),
    ],
)
def test_a_model_plays_legal_games_and_its_training_is_undisturbed(algorithm, settings, tmp_path):
    model = model_of(algorithm, **settings)
    model.policy.set_training_mode(True)
    generator = torch.get_rng_state()
    result = pe.evaluate(model, GAME, model, games=4, deterministic=False, save_games=tmp_path)
    assert result.player == algorithm.__name__
    assert [pe.load_record(file).is_over for file in tmp_path.iterdir()] == [True] * 4
    assert model.policy.training
    assert np.array_equal(generator, torch.get_rng_state())


def test_a_model_enters_a_tournament_and_is_told_from_its_later_self(tmp_path):
    model = model_of(contrib.MaskablePPO)
    assert len(pe.tournament([model, "random"], GAME, games=4, out=tmp_path).ratings) == 2
    model.policy.action_net.bias.data += 1
    with pytest.raises(ValueError, match="before a change of 'MaskablePPO'"):
        pe.tournament([model, "random"], GAME, games=4, out=tmp_path)


def test_a_model_for_another_game_is_refused():
    with pytest.raises(ValueError, match="takes observations of shape"):
        pe.make_bot(model_of(sb3.PPO), "snowman")


def test_a_recurrent_model_plays_what_it_predicts_with_a_memory_for_each_seat():
    model = model_of(contrib.RecurrentPPO, "MlpLstmPolicy")
    bot, recalled = pe.make_bot(model, GAME), 0
    for _ in range(2):
        bot.reset(0)
        memories = {0: None, 1: None}
        for state in (s for s in random_walk(GAME, 0) if len(s.legal_actions()) > 1):
            seat, seen = state.current_player, state.observation()
            predicted, memories[seat] = model.predict(seen, memories[seat], deterministic=True)
            action = bot.act(state)
            assert action == predicted or predicted not in state.legal_actions()
            np.testing.assert_allclose(bot._seats[seat].memory, memories[seat], atol=1e-6)
            recalled += 1
    assert recalled > 20
    assert pe.evaluate(model, GAME, model, games=4).games == 4


def test_a_model_behind_vec_normalize_sees_what_it_was_trained_on():
    env = VecNormalize(make_vec_env(GAME, 8, seed=0, dtype=np.float32), clip_obs=3)
    model = contrib.MaskablePPO("MlpPolicy", env, n_steps=8, n_epochs=1, seed=0).learn(64)
    bot, unwrapped = pe.make_bot(model, GAME), pe.make_bot(model.policy, GAME)
    states = [state.copy() for state in random_walk(GAME, 0) if state.legal_actions()]
    seen = env.normalize_obs(np.array([state.observation() for state in states]))
    masks = np.array([state.action_mask() for state in states], bool)
    predicted = model.predict(seen, action_masks=masks, deterministic=True)[0].tolist()
    assert list(map(bot.act, states)) == predicted != list(map(unwrapped.act, states))


def test_a_model_that_gives_values_plays_its_best_even_as_an_opponent():
    game = pe.load("freeze_tag")
    model = DQN("MlpPolicy", make_vec_env(game, 1, on_illegal="random"), buffer_size=10, seed=0)
    positions = pe.Positions([s.copy() for s in random_walk(game, 0) if s.legal_actions()])
    best, as_opponent = (pe.make_bot(model, game, deterministic=d) for d in (True, False))
    assert (best.act_batch(positions) == as_opponent.act_batch(positions)).all()
