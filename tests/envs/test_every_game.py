"""One suite for every game at every player count."""

import copy
import pickle

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, seed_test
from stable_baselines3.common.env_checker import check_env as check_sb3_env

import pyramid_envs as pe
from pyramid_envs.engine.internals import are_in
from pyramid_envs.engine.truncation import last_views
from tests.support import every_game, pick, random_walk, replayed

pytestmark = pytest.mark.parametrize(("name", "players"), every_game())
checkers_sample_without_masks = pytest.mark.filterwarnings("ignore:the game is forfeit")


def make_aec(name, players, **settings):
    return pettingzoo.make(
        "aec", f"pyramid/{name}-v{pe.load(name).version}", num_players=players, **settings
    )


def make_gym(name, players, **settings):
    return gymnasium.make(
        f"pyramid/{name}-v{pe.load(name).version}", num_players=players, **settings
    )


def finish(env, rng):
    """Play an AEC env to its end, and give all that it showed."""
    shown = []
    for agent in env.agent_iter():
        seen, reward, terminated, truncated, _ = env.last()
        shown.append((agent, seen["observation"].tobytes(), reward, terminated, truncated))
        env.step(None if terminated or truncated else pick(seen["action_mask"], rng))
    return shown


@pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo")  # it frowns on Dict observations
def test_pettingzoo_checks(name, players):
    api_test(make_aec(name, players, render_mode="ansi", on_illegal="raise"), num_cycles=40)
    seed_test(lambda: make_aec(name, players), num_cycles=40)


@checkers_sample_without_masks
def test_gymnasium_and_sb3_checks(name, players):
    check_env(make_gym(name, players).unwrapped, skip_render_check=players > 2)
    check_sb3_env(make_gym(name, players))


def test_it_keeps_the_promises_of_a_game(name, players):
    pe.check_game(pe.load(name, num_players=players), games=1, seed=1)


def test_masks_are_the_legal_moves_and_observations_stay_in_bounds(name, players):
    game = pe.load(name, num_players=players, max_decisions=400)
    space = pe.env(game).observation_space("player_0")["observation"]
    for seed in range(2):
        for state in random_walk(game, seed):
            legal = state.legal_actions()
            assert bool(legal) == (state.current_player not in (None, pe.CHANCE))
            assert np.flatnonzero(state.action_mask()).tolist() == legal
            assert len(set(state.legal_moves())) == len(legal)
            for seat in range(players):
                observation, mask = state._view(seat)
                assert space.contains(observation)
                assert np.flatnonzero(mask).tolist() == legal * (seat == state.current_player)
        assert sum(state.returns()) == pytest.approx(0)


@pytest.mark.parametrize("skip_forced", [False, True])
@pytest.mark.parametrize("max_decisions", [60, None])
def test_state_aec_and_batch_agree(name, players, skip_forced, max_decisions):
    game = pe.load(name, num_players=players, max_decisions=max_decisions or 1500)
    env = pe.env(game, skip_forced=skip_forced, on_illegal="raise", end_together=False)
    batch = pe.batch_env(game, num_envs=3, seed=7, skip_forced=skip_forced)
    env.reset(seed=7)  # the same dice as the batch's first env
    step = batch.reset()
    aec_paid, batch_paid, left = np.zeros(players), np.zeros(players), []
    for agent in env.agent_iter():
        seat = env.possible_agents.index(agent)
        seen, reward, terminated, truncated, _ = env.last()
        aec_paid[seat] += reward
        if terminated or truncated:
            assert not (terminated and truncated)
            assert left.count(seat) == 1
            if truncated:
                assert (step.final_observations[0][seat] == seen["observation"]).all()
                assert (step.final_masks[0][seat] == seen["action_mask"]).all()
            env.step(None)
            continue
        assert step.current_player[0] == seat == env.game_state.current_player
        assert (step.observation[0] == seen["observation"]).all()
        assert (step.action_mask[0] == seen["action_mask"]).all()
        assert seen["action_mask"].sum() > skip_forced
        actions = batch.random_actions()
        env.step(actions[0])
        step = batch.step(actions)
        batch_paid += step.rewards[0]
        left += np.flatnonzero(step.done[0]).tolist()
        assert (step.terminated[0] or step.truncated[0]) == env.game_state.is_over

    state = replayed(game, env.game_state.history)
    assert state._bytes.tobytes() == env.game_state._bytes.tobytes()
    assert step.truncated[0] == state.is_truncated != step.terminated[0]
    cut_off = state.is_truncated & are_in(pe.Positions([state]))[0]
    assert aec_paid.tolist() == np.where(cut_off, 0, state.returns()).tolist()
    assert batch_paid == pytest.approx(aec_paid, abs=1e-6)


@pytest.mark.parametrize("skip_forced", [False, True])
def test_gymnasium_agrees_with_state(name, players, skip_forced):
    env = make_gym(name, players, opponents="random", skip_forced=skip_forced, max_decisions=600)
    rng = np.random.default_rng(0)
    for seed in range(3):
        observation, info = env.reset(seed=seed)
        seat, ended, total = info["seat"], False, 0.0
        while not ended:
            assert env.game_state.current_player == seat
            assert (observation == env.game_state.observation(seat)).all()
            assert (info["action_mask"] == env.game_state.action_mask()).all()
            assert info["action_mask"].sum() > skip_forced
            observation, reward, terminated, truncated, info = env.step(
                pick(env.action_masks(), rng)
            )
            ended, total = terminated or truncated, total + reward
        state = replayed(env.game, env.game_state.history)
        last = last_views(pe.Positions([state]), skip_forced)[0][0, seat] if truncated else None
        assert (observation == (last if truncated else state.observation(seat))).all()
        assert total == (0 if truncated else state.returns()[seat])
        assert truncated <= state.is_truncated


def test_the_vector_env_agrees_with_state(name, players):
    envs = gymnasium.make_vec(
        f"pyramid/{name}-v{pe.load(name).version}",
        num_envs=3,
        num_players=players,
        max_decisions=300,
        skip_forced=True,
        render_mode="ansi",  # keeps each game's moves
    )
    rng, endings = np.random.default_rng(0), 0
    observations, info = envs.reset(seed=0)
    while endings < 3:
        actions = [pick(mask, rng) if mask.any() else -5 for mask in info["action_mask"]]
        observations, rewards, terminated, truncated, info = envs.step(actions)
        assert envs.observation_space.contains(observations)
        assert not rewards[~(terminated | truncated)].any()
        for row in np.flatnonzero(terminated | truncated):
            state = replayed(envs.game, envs._batch.seated.state(row).history)
            seat, endings = info["seat"][row], endings + 1
            assert (observations[row] == state.observation(seat)).all()
            assert rewards[row] == state.returns()[seat]
            assert truncated[row] == (state.is_truncated and not state._position.out >> seat & 1)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_made_in_mid_turn_plays_on_identically(name, players, clone):
    env, rng = make_aec(name, players, max_decisions=80), np.random.default_rng(0)
    env.reset(seed=3)
    for _ in range(7):
        env.step(pick(env.last()[0]["action_mask"], rng))
    twin = clone(env)
    assert finish(twin, np.random.default_rng(1)) == finish(env, np.random.default_rng(1))
    assert twin.game_state.history == env.game_state.history


def test_equal_seeds_give_equal_games_and_other_seeds_do_not(name, players):
    def games(seed):
        env = make_aec(name, players, max_decisions=60)
        env.reset(seed=seed)
        first = finish(env, np.random.default_rng(0))
        env.reset()
        return first, finish(env, np.random.default_rng(0))

    first, second = games(0)
    assert (first, second) == games(0)
    assert first != second
    assert first != games(1)[0]
    assert games(None) != games(None)


def test_a_record_replays(name, players, tmp_path):
    *_, state = random_walk(pe.load(name, num_players=players, max_decisions=40), 0)
    state.save(tmp_path / "game.json")
    loaded = pe.load_record(tmp_path / "game.json")
    assert (loaded.game, loaded.history, str(loaded)) == (state.game, state.history, str(state))


def test_random_playouts(name, players):
    game = pe.load(name, num_players=players)
    playouts = pe.random_playouts(game, games=20, seed=0)
    assert playouts.returns.shape == (20, players)
    assert playouts.returns.sum(axis=1) == pytest.approx(0)
    assert playouts.moves > playouts.decisions > 20
    assert playouts.moves == pe.random_playouts(game, games=20, seed=0).moves
    assert playouts.moves != pe.random_playouts(game, games=20, seed=1).moves
