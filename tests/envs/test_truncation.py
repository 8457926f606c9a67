"""A truncated step pays nothing, and gives a decision of the seat's own to bootstrap from."""

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

import pyramid_envs as pe
from pyramid_envs.engine.internals import are_in
from pyramid_envs.engine.truncation import next_decisions
from pyramid_training import make_vec_env
from tests.support import pick

# By the limit a seat is often out, so that the others have a share.
OPTIONS = {"num_players": 3, "max_decisions": 90}
GAME, ID = pe.load("snowman_meltdown", **OPTIONS), "pyramid/snowman_meltdown-v0"
PIGGYBACK = {"snowman": {"variant": "piggyback"}}  # in the basic game, choices are few


def picks(masks, rng):
    return np.array([pick(mask, rng) for mask in masks])


def aec_cuts(rng):
    env = pe.env(GAME)
    while True:
        env.reset(seed=int(rng.integers(2**32)))
        for agent in env.agent_iter():
            seen, reward, terminated, truncated, _ = env.last()
            if truncated:
                yield reward, seen["action_mask"], env.game_state.returns()[int(agent[-1])]
            env.step(None if terminated or truncated else pick(seen["action_mask"], rng))


def single_cuts(rng):
    env = gymnasium.make(ID, opponents="random", **OPTIONS)
    info = env.reset(seed=0)[1]
    while True:
        _, reward, terminated, truncated, info = env.step(pick(info["action_mask"], rng))
        if truncated:
            assert np.array_equal(env.action_masks(), info["action_mask"])
            yield reward, info["action_mask"], env.game_state.returns()[info["seat"]]
        if terminated or truncated:
            info = env.reset()[1]


def vector_cuts(rng):
    envs = gymnasium.make_vec(ID, 16, opponents="random", **OPTIONS)
    infos = envs.reset(seed=0)[1]
    while True:
        _, rewards, _, truncated, infos = envs.step(picks(infos["action_mask"], rng))
        shares = envs._batch.seated.positions.returns()[np.arange(16), infos["seat"]]
        yield from zip(
            *(x[truncated] for x in (rewards, infos["action_mask"], shares)), strict=True
        )


def batch_cuts(rng):
    batch = pe.batch_env(GAME, 16, seed=0)
    batch.reset()
    while True:
        step = batch.step(batch.random_actions())
        for row, masks in step.final_masks.items():
            ending = batch._batch.endings[row]
            for seat in np.flatnonzero(are_in(ending)[0]):
                yield step.rewards[row, seat], masks[seat], ending.returns()[0, seat]


def sb3_cuts(rng):
    env = make_vec_env(GAME, 16, opponents="random", seed=0)
    env.reset()
    while True:
        _, rewards, _, infos = env.step(picks(env.action_masks(), rng))
        for reward, info in zip(rewards, infos, strict=True):
            if info.get("TimeLimit.truncated"):
                yield reward, info["terminal_action_mask"], info["episode"]["r"]


@pytest.mark.parametrize("cuts", [aec_cuts, single_cuts, vector_cuts, batch_cuts, sb3_cuts])
def test_a_truncated_step_pays_nothing_and_has_a_mask_of_its_own(cuts):
    seen = cuts(np.random.default_rng(0))
    rewards, masks, shares = map(np.array, zip(*(next(seen) for _ in range(80)), strict=True))
    assert shares.any() and not rewards.any()
    assert masks.any(axis=1).all() and masks.all(axis=1).mean() < 0.3


@pytest.mark.parametrize("name", pe.list_games())
@pytest.mark.parametrize("skip_forced", [False, True])
def test_each_seat_is_shown_a_decision_of_its_own(name, skip_forced):
    batch = pe.batch_env(name, 8, seed=0, max_decisions=7, **PIGGYBACK.get(name, {}))
    batch.reset()
    while not batch.step(batch.random_actions()).truncated.all():
        pass
    seats = np.arange(8) % 2
    ahead = next_decisions(batch._batch.endings, seats, skip_forced)
    assert np.array_equal(ahead.current_player, seats) and not ahead.returns().any()
    assert (ahead.action_mask().sum(axis=1) > skip_forced).all()


def test_a_seat_that_was_about_to_decide_sees_just_that_decision():
    cut, whole = (pe.env("snowball_fight", max_decisions=limit) for limit in (9, 99))
    for env in (cut, whole):
        env.reset(seed=0)
        for _ in range(9):
            env.step(env.last()[0]["action_mask"].argmax())
    agent = whole.agent_selection
    assert cut.truncations[agent]
    np.testing.assert_equal(cut.observe(agent), whole.observe(agent))


@pytest.mark.parametrize("mode", ["vector_entry_point", "sync"])
def test_a_vector_env_never_asks_for_an_action_under_an_empty_mask(mode):
    envs = gymnasium.make_vec(ID, 4, mode, num_players=3)
    assert envs.metadata["autoreset_mode"] == AutoresetMode.NEXT_STEP
    infos, endings = envs.reset(seed=0)[1], 0
    while endings < 8:
        assert infos["action_mask"].any(axis=1).all()
        _, _, terminated, _, infos = envs.step(infos["action_mask"].argmax(axis=1))
        endings += terminated.sum()
