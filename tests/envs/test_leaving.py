"""Seats that leave before the end, as losers or as winners."""

import numpy as np
import pytest

import pyramid_envs as pe
from pyramid_envs.engine.internals import definition_of
from tests.support import pick

LEAVING = {
    "snowman_meltdown": {},
    "snowball_fight": {},
    "martianopoly": {},
    "snowman": {"play_on": True},
}
GAMES = [
    pytest.param(pe.load(name, num_players=n, **options), id=f"{name}-{n}")
    for name, options in LEAVING.items()
    for n in range(3, definition_of(pe.load(name)).max_players + 1)
]


def first_to_leave(env, seed):
    """Play until a seat leaves, and give that seat."""
    rng = np.random.default_rng(seed)
    env.reset(seed=seed)
    while not any(env.last(observe=False)[2:4]):
        env.step(pick(env.last()[0]["action_mask"], rng))
    return env.possible_agents.index(env.agent_selection), rng


@pytest.mark.parametrize("game", GAMES)
def test_every_seat_can_go_out_first_and_the_rest_play_on(game):
    env, seen_first = pe.env(game, on_illegal="raise", end_together=False), set()
    for seed in range(2000):
        seat, rng = first_to_leave(env, seed)
        if seat in seen_first or env.game_state.is_over:
            continue
        seen_first.add(seat)
        paid, departures = np.zeros(game.num_players), []
        for agent in env.agent_iter():
            index = env.possible_agents.index(agent)
            seen, reward, terminated, truncated, _ = env.last()
            assert index not in departures
            assert env.observation_space(agent).contains(seen)
            paid[index] += reward
            if terminated or truncated:
                departures.append(index)
                assert seen["action_mask"].any() == truncated
            env.step(None if terminated or truncated else pick(seen["action_mask"], rng))
        assert departures[0] == seat
        assert sorted(departures) == list(range(game.num_players))
        assert paid.tolist() == env.game_state.returns()
        assert paid[seat] == (1 if game.options.get("play_on") else -1 / (game.num_players - 1))
        if len(seen_first) == game.num_players:
            break
    assert seen_first == set(range(game.num_players))


@pytest.mark.parametrize("game", GAMES)
def test_the_batch_pays_each_seat_once_a_game(game):
    batch = pe.batch_env(game, num_envs=64, seed=0)
    batch.reset()
    paid, left = np.zeros((2, 64, game.num_players))
    games = early = 0
    while games < 100:
        step = batch.step(batch.random_actions())
        ended = step.terminated | step.truncated
        paid, left = paid + step.rewards, left + step.done
        assert not step.rewards[~step.done].any()
        assert (left[ended] == 1).all()
        assert np.allclose(paid[ended].sum(axis=1), 0, atol=1e-6)
        paid[ended] = left[ended] = 0
        assert not left[np.arange(64), step.current_player].any()
        games, early = games + ended.sum(), early + step.done[~ended].sum()
    assert early


def test_a_forfeit_after_a_departure_keeps_the_returns_at_zero_sum():
    env = pe.env("snowman", num_players=4, play_on=True, end_together=False)
    winner, _ = first_to_leave(env, 0)
    env.step(None)
    offender = env.game_state.current_player
    with pytest.warns(UserWarning, match="forfeit"):
        env.step(np.flatnonzero(env.last()[0]["action_mask"] == 0)[0])
    expected = np.zeros(4)
    expected[[winner, offender]] = 1, -1
    assert env.game_state.returns() == expected.tolist()


@pytest.mark.parametrize("name", ["snowman_meltdown", "martianopoly"])
def test_end_together_keeps_every_seat_until_the_game_is_over(name):
    env, rng = pe.env(name, num_players=4), np.random.default_rng(0)
    env.reset(seed=0)
    someone_left_early = False
    while not env.game_state.is_over:
        assert env.agents == env.possible_agents
        assert not any(env.terminations.values()) and not any(env.rewards.values())
        someone_left_early |= any(env.game_state.returns())
        env.step(pick(env.last()[0]["action_mask"], rng))
    assert someone_left_early
    assert all(env.terminations.values())
    assert list(env.rewards.values()) == env.game_state.returns()
