"""Wrong arguments and calls give a clear error, or the documented forfeit, and corrupt nothing."""

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded

import pyramid_envs as pe

ID = "pyramid/freeze_tag-v0"
NOT_ACTIONS = [-1, 174, 2**40, 10**30, 1.0, np.float32(2), "3", None, True, [1], np.array([1, 2])]


def illegal(mask):
    return int(np.flatnonzero(mask == 0)[0])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"game": "freeze_tga"}, "did you mean 'freeze_tag'"),
        ({"game": None}, "unknown game None"),
        ({"players": 3}, "option 'players'.*did you mean 'num_players'"),
        ({"num_players": 5}, "num_players must be a whole number from 2 to 4, not 5"),
        ({"num_players": 2.0}, "num_players"),
        ({"max_decisions": 0}, "max_decisions"),
        ({"max_decisions": 10**5000}, "max_decisions.*a huge number"),
        ({"version": 1}, "no version 1"),
        ({"dtype": "text"}, "dtype"),
        ({"skip_forced": "no"}, "skip_forced"),
    ],
)
@pytest.mark.parametrize("make", [pe.env, pe.batch_env])
def test_bad_arguments_are_named(make, arguments, message):
    with pytest.raises(ValueError, match=message):
        make(**{"game": "freeze_tag", **arguments})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seat": 2}, "seat"),
        ({"on_illegal": "ignore"}, "on_illegal"),
        ({"render_mode": "vr"}, "render_mode"),
        ({"opponents": "huristic"}, "did you mean 'heuristic'"),
        ({"opponents": {"random": -1}}, "weights"),
        ({"opponents": {"random": 10**400}}, "weights"),
        ({"opponents": []}, "at least one bot"),
        ({"opponents": 3}, "not a bot"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*render_mode")
@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_bad_gymnasium_arguments_are_named(make, arguments, message):
    with pytest.raises(ValueError, match=message):
        make(ID, **arguments)


@pytest.mark.parametrize("num_envs", [0, -1, 2.5, 10**12])
def test_an_impossible_num_envs_is_refused(num_envs):
    with pytest.raises(ValueError, match="num_envs"):
        pe.batch_env("freeze_tag", num_envs=num_envs)


def test_a_batch_larger_than_memory_is_refused(monkeypatch):
    monkeypatch.setattr("pyramid_envs.parallel.hardware.total_memory", lambda: 2**24)
    with pytest.raises(ValueError, match=r"num_envs=100,000 needs about .* GiB"):
        pe.batch_env("freeze_tag", num_envs=100_000)


@pytest.mark.parametrize("action", NOT_ACTIONS, ids=repr)
def test_what_is_not_an_action_raises_and_changes_nothing(action):
    aec, gym = pe.env("freeze_tag"), gymnasium.make(ID)
    aec.reset(seed=0)
    gym.reset(seed=0)
    own = aec.game_state.copy()
    for step, state in [
        (aec.step, aec.game_state),
        (gym.step, gym.game_state),
        (own.apply, own),
    ]:
        before = str(state), state.history
        with pytest.raises(pe.IllegalMoveError, match="not a whole number from 0 to 173"):
            step(action)
        assert (str(state), state.history) == before
        step(np.uint8(state.legal_actions()[0]))
        assert len(state.history) > len(before[1])


def test_an_illegal_action_forfeits_by_default():
    env = pe.env("freeze_tag", num_players=3)
    env.reset(seed=0)
    action = illegal(env.last()[0]["action_mask"])
    with pytest.warns(UserWarning, match="forfeits the game"):
        env.step(action)
    assert env.rewards == {"player_0": -0.5, "player_1": 0.25, "player_2": 0.25}
    assert all(env.terminations.values()) and not any(env.truncations.values())
    assert env.infos["player_0"] == {"illegal_action": action}


def test_an_illegal_action_can_raise_instead():
    env = gymnasium.make(ID, on_illegal="raise")
    _, info = env.reset(seed=0)
    with pytest.raises(pe.IllegalMoveError, match=env.game_state.legal_moves()[0]):
        env.step(illegal(info["action_mask"]))
    assert not env.step(info["action_mask"].argmax())[2]


def test_the_vector_env_forfeits_only_the_offender():
    envs = gymnasium.make_vec(ID, num_envs=2)
    masks = envs.reset(seed=0)[1]["action_mask"]
    with pytest.warns(UserWarning, match="forfeits the game"):
        _, rewards, terminated, _, info = envs.step([masks[0].argmax(), illegal(masks[1])])
    assert rewards.tolist() == [0, -1]
    assert terminated.tolist() == info["_illegal_action"].tolist() == [False, True]


@pytest.mark.parametrize("bad", ["masked", -1, 174, 2**16, 2**63 - 1, 10**30, 0.5, None])
def test_one_bad_action_stops_a_whole_batch_step(bad):
    batch, twin = (pe.batch_env("freeze_tag", num_envs=4, seed=0) for _ in range(2))
    envs = gymnasium.make_vec(ID, num_envs=4, on_illegal="raise")
    twin.reset()
    all_masks = batch.reset().action_mask, envs.reset(seed=0)[1]["action_mask"]
    for env, masks in zip((batch, envs), all_masks, strict=True):
        good = masks.argmax(axis=1).tolist()
        with pytest.raises(pe.IllegalMoveError, match=r"env 3|4 integers"):
            env.step([*good[:3], illegal(masks[3]) if bad == "masked" else bad])
        with pytest.raises(pe.IllegalMoveError, match="shape"):
            env.step(good[:3])
    assert (envs.action_masks() == all_masks[1]).all()
    good = all_masks[0].argmax(axis=1)
    assert (batch.step(good).observation == twin.step(good).observation).all()


def test_calls_before_reset():
    aec, gym, batch = pe.env("freeze_tag"), gymnasium.make(ID), pe.batch_env("freeze_tag", 1)
    envs = gymnasium.make_vec(ID, num_envs=1)
    calls = [aec.last, aec.agent_iter, aec.render, gym.action_masks, batch.random_actions]
    calls += [lambda: aec.step(0), lambda: gym.step(0), lambda: aec.observe("player_0")]
    for call in [*calls, lambda: batch.step([0]), lambda: envs.step([0]), envs.action_masks]:
        with pytest.raises(ResetNeeded, match="reset"):
            call()


def test_steps_after_the_end():
    aec = pe.env("freeze_tag", max_decisions=1)
    gym = gymnasium.make(ID, max_decisions=1, seat=0)
    aec.reset(seed=0)
    aec.step(aec.game_state.legal_actions()[0])
    with pytest.raises(ValueError, match="None"):
        aec.step(0)
    aec.step(None)
    aec.step(None)
    assert gym.step(gym.reset(seed=0)[1]["action_mask"].argmax())[2:4] == (False, True)
    for env in (aec, gym):
        with pytest.raises(ResetNeeded, match="reset"):
            env.step(0)
        env.reset()
        assert not env.game_state.is_over


def test_reset_gives_up_on_games_that_never_reach_a_decision():
    options = {"max_decisions": 1, "skip_forced": True}  # Snowman's first decision is forced
    for env in (
        pe.env("snowman", **options),
        pe.batch_env("snowman", 2, **options),
        gymnasium.make(ID, max_decisions=1, seat=1),
        gymnasium.make_vec(ID, num_envs=2, max_decisions=1, seat=1),
    ):
        with pytest.raises(RuntimeError, match="1,000 games in a row"):
            env.reset()


def test_reset_draws_again_when_a_game_ends_before_the_first_decision():
    env = gymnasium.make(ID, max_decisions=1)
    assert {env.reset(seed=seed)[1]["seat"] for seed in range(10)} == {0}
