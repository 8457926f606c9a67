"""make_vec_env under each method of VecEnv, and under stable-baselines3's wrappers and tools."""

import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3 import A2C, DQN
from stable_baselines3.common import vec_env
from stable_baselines3.common.monitor import Monitor

import pyramid_envs as pe
from pyramid_training import make_vec_env
from tests.support import play

GAME = pe.load("freeze_tag", max_decisions=20)
DTYPES = [np.int8, np.uint8, np.int64, np.float16, np.float32, np.float64]


def started(count=3, **settings):
    env = make_vec_env(GAME, count, seed=0, **settings)
    env.reset()
    return env


def step(env):
    return env.step(np.argmax(env.env_method("action_masks"), axis=1))


def learn(env):
    return MaskablePPO("MlpPolicy", env, n_steps=4, batch_size=8, n_epochs=1).learn(8)


class Noting:
    def __init__(self):
        self.seats = set()

    def act(self, state):
        self.seats.add(state.current_player)
        return state.legal_actions()[0]


def test_an_illegal_action_is_replaced_and_reported():
    env = started(on_illegal="random")
    masks = env.action_masks()
    actions = np.array([masks[0].argmax(), masks[1].argmin(), masks[2].argmax()])
    _, rewards, dones, infos = env.step(actions)
    assert [info.get("illegal_action") for info in infos] == [None, actions[1], None]
    assert not rewards.any() and not dones.any()


def test_an_illegal_action_may_forfeit():
    env = started(1, on_illegal="forfeit")
    with pytest.warns(UserWarning, match="forfeit"):
        _, rewards, dones, (info,) = env.step(env.action_masks().argmin(axis=1))
    assert (rewards[0], dones[0], info["episode"]["r"]) == (-1, True, -1)


def test_a_lineup_sits_in_playing_order_after_the_learner():
    first, second = Noting(), Noting()
    env = make_vec_env("freeze_tag", 4, lineup=[first, second], seat=1, seed=0, num_players=3)
    env.reset()
    for _ in range(5):
        step(env)
    assert (first.seats, second.seats) == ({2}, {0})


def test_new_opponents_wait_for_the_next_game():
    env, bot = started(1), Noting()
    vec_env.VecCheckNan(env).set_opponents(bot)
    while not step(env)[2][0]:
        assert not bot.seats
    step(env), step(env)
    assert bot.seats
    with pytest.raises(ValueError, match="share their opponents"):
        started().env_method("set_opponents", "random", indices=[0])


@pytest.mark.parametrize(
    ("indices", "rows"),
    [(None, [0, 1, 2]), (1, [1]), (np.int64(2), [2]), (-1, [2]), ((2, 0), [2, 0]), ([], [])],
)
def test_each_env_has_its_own_attributes(indices, rows):
    env = started()
    observations = step(env)[0]
    states, seats = env.get_attr("game_state", indices), env.get_attr("seat", indices)
    assert [state.current_player for state in states] == seats
    np.testing.assert_equal([state.observation() for state in states], list(observations[rows]))
    masks = list(env.action_masks()[rows])
    np.testing.assert_equal([ask() for ask in env.get_attr("action_masks", indices)], masks)
    np.testing.assert_equal(env.env_method("action_masks", indices=indices), masks)
    assert env.get_attr("game", indices) == [GAME] * len(rows)
    assert env.env_is_wrapped(Monitor, indices) == [True] * len(rows)
    assert env.env_is_wrapped(gymnasium.wrappers.TimeLimit, indices) == [False] * len(rows)


def test_attributes_of_ones_own_can_be_set_and_ours_cannot():
    env = started()
    assert env.has_attr("action_masks") and not env.has_attr("level")
    env.set_attr("level", 1)
    env.set_attr("level", 2, indices=1)
    assert env.get_attr("level") == [1, 2, 1]
    for name in ("seat", "game", "render_mode"):
        with pytest.raises(AttributeError, match="cannot be set"):
            env.set_attr(name, None)
    for name in ("on_illegal", "max_decisions"):
        with pytest.raises(AttributeError, match="give it to a new one"):
            env.set_attr(name, 1)
    for name in ("opponents", "lineup"):
        with pytest.raises(AttributeError, match="set_opponents"):
            env.set_attr(name, "random")
    with pytest.raises(AttributeError, match="fly"):
        env.env_method("fly")
    with pytest.raises(IndexError):
        env.get_attr("seat", 3)


def test_a_seed_of_none_is_a_fresh_one_that_can_be_used_again():
    def games(env):
        env.reset()
        return [step(env)[0].tolist() for _ in range(3)]

    first, second = started(8), started(8)
    (seed, *_), _ = first.seed(None), second.seed(None)
    seen = games(first)
    assert seen != games(second)
    second.seed(seed)
    assert seen == games(second)


def test_options_start_the_next_games_from_a_state_once():
    env, state = started(), play(GAME.new_state(), "roll s", "b1-b2", "roll sm")
    env.set_options([{}, {"state": state}, {"unknown": 1}])
    seen = env.reset()
    assert [np.array_equal(row, state.observation()) for row in seen] == [False, True, False]
    assert env.reset_infos[1] == {"seat": state.current_player}
    env.set_options({"state": state})
    assert (env.reset() == state.observation()).all()
    assert not (env.reset() == state.observation()).all(axis=1).any()
    for options in ([{}], {"state": pe.load("snowman").new_state()}):
        with pytest.raises(ValueError):
            env.set_options(options)


def test_the_games_are_rendered():
    env = started(2, render_mode="rgb_array")
    first, second = env.get_images()
    assert np.array_equal(env.render(), np.concatenate([first, second]))
    assert not np.array_equal(first, second)
    env = started(2, render_mode="ansi")
    assert env.render() == "\n\n".join(map(str, env.get_attr("game_state")))
    with pytest.warns(UserWarning, match="no `render_mode`"):
        assert started().render() is None


@pytest.mark.full
def test_the_librarys_recorder_films_them(tmp_path):
    env = make_vec_env(GAME, 2, render_mode="rgb_array")
    env = vec_env.VecVideoRecorder(env, tmp_path, lambda step: step == 0, video_length=2)
    env.reset(), step(env), step(env), env.close()
    assert [file.suffix for file in tmp_path.iterdir()] == [".mp4"]


MAKERS = {
    "ours": lambda dtype: make_vec_env(GAME, 2, dtype=dtype, on_illegal="random"),
    "the library's": lambda dtype: vec_env.DummyVecEnv(
        [lambda: gymnasium.make("pyramid/freeze_tag-v0", dtype=dtype, on_illegal="random")] * 2
    ),
}


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
@pytest.mark.parametrize("dtype", DTYPES)
def test_normalised_observations_reach_the_update_whole_or_are_refused(dtype, make):
    env = vec_env.VecCheckNan(vec_env.VecNormalize(make(dtype)))
    if dtype in (np.float32, np.float64):
        assert (learn(env).rollout_buffer.observations % 1 != 0).any()
    else:
        with pytest.raises(ValueError, match=r"rounds VecNormalize's .* float32"):
            pe.make_bot(learn(env), GAME)


@pytest.mark.filterwarnings("ignore:.*precision lowered")
def test_other_peoples_envs_are_not_guarded():
    started()
    cart = gymnasium.wrappers.DtypeObservation(gymnasium.make("CartPole-v1"), np.float16)
    env = vec_env.VecNormalize(vec_env.DummyVecEnv([lambda: cart]))
    assert A2C("MlpPolicy", env).learn(5).num_timesteps == 5


@pytest.mark.filterwarnings("ignore:DQN would round.*where a game is truncated")
def test_vec_normalize_over_int8_is_allowed_where_nothing_is_rounded():
    learn(vec_env.VecNormalize(MAKERS["ours"](np.int8), norm_obs=False))
    env = vec_env.VecNormalize(MAKERS["ours"](np.int8))
    model = DQN("MlpPolicy", env, buffer_size=64).learn(16)  # it stores the raw observations
    assert (model.replay_buffer.sample(8, env).observations % 1 != 0).any()


@pytest.mark.filterwarnings("ignore:The environment is already wrapped")
@pytest.mark.parametrize("dtype", DTYPES)
def test_the_other_wrappers_pass_every_number_on(dtype):
    plain, env = make_vec_env(GAME, 2, seed=0), make_vec_env(GAME, 2, seed=0, dtype=dtype)
    env = vec_env.VecFrameStack(vec_env.VecCheckNan(vec_env.VecMonitor(env), True), 2)
    before, ended = plain.reset(), 0
    env.reset()
    for _ in range(15):
        (now, _, dones, infos), (stacked, _, _, theirs) = step(plain), step(env)
        assert np.array_equal(stacked, np.hstack([before * ~dones[:, None], now]))
        for row in np.flatnonzero(dones):
            last = np.hstack([before[row], infos[row]["terminal_observation"]])
            assert np.array_equal(theirs[row]["terminal_observation"], last)
            assert theirs[row]["episode"]["l"] == infos[row]["episode"]["l"]
        before, ended = now, ended + dones.sum()
    assert ended and stacked.dtype == dtype


@pytest.mark.filterwarnings("error")
def test_evaluate_policy_gives_the_games_own_returns_under_scaled_rewards():
    env = vec_env.VecNormalize(make_vec_env("snowman", 4, seed=0), norm_obs=False)
    returns, _ = evaluate_policy(MaskablePPO("MlpPolicy", env), env, 8, return_episode_rewards=True)
    assert set(map(abs, returns)) == {1}
