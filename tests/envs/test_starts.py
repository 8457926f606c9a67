"""Beginning a game at any position."""

import gymnasium
import numpy as np
import pytest

import pyramid_envs as pe
from tests.support import pick, random_walk, replayed

GAME = pe.load("freeze_tag", num_players=3)
ID = "pyramid/freeze_tag-v0"


def mid_game(game, wanted=lambda state: state.legal_actions(), after=20):
    walks = (state for seed in range(50) for state in random_walk(game, seed))
    return next(s.copy() for s in walks if len(s._moves) > after and not s.is_over and wanted(s))


def make(kind, game=GAME, **settings):
    if kind == "aec":
        return pe.env(game)
    maker = gymnasium.make if kind == "single" else gymnasium.make_vec
    return maker(f"pyramid/{game.name}-v{game.version}", **game.options, **settings)


@pytest.fixture(scope="module")
def one_seat_out():
    game = pe.load("snowman_meltdown", num_players=3)
    state = mid_game(game, lambda state: any(state.returns()) and state.legal_actions())
    return state, int(np.argmin(state.returns()))


@pytest.mark.parametrize("name", pe.list_games())
def test_every_env_starts_at_a_state_once(name):
    game = pe.load(name, num_players=3)
    state = mid_game(game)
    history, options, mover = state.history, {"state": state}, state.current_player
    aec, single, vector = make("aec", game), make("single", game), make("vector", game, num_envs=2)
    batch = pe.batch_env(game, 2, seed=0)

    aec.reset(seed=0, options=options)
    seen, info = single.reset(seed=0, options=options)
    all_seen, infos = vector.reset(seed=0, options=options)
    step = batch.reset(positions=pe.Positions([state]))
    assert aec.game_state.history == single.game_state.history == history
    assert {info["seat"], *infos["seat"], *step.current_player} == {mover}
    for observation in (aec.last()[0]["observation"], seen, *all_seen, *step.observation):
        assert np.array_equal(observation, state.observation())

    action = state.legal_actions()[0]
    for env, actions in [
        (aec, action),
        (single, action),
        (vector, [action] * 2),
        (batch, [action] * 2),
    ]:
        env.step(actions)
        env.reset(seed=1)
    assert state.history == history and options == {"state": state}
    usual = pe.env(game)
    usual.reset(seed=1)
    assert aec.game_state.history == usual.game_state.history
    assert np.array_equal(batch.reset(seed=1).observation[0], usual.last()[0]["observation"])


def test_at_a_chance_move_the_seed_rolls_the_dice():
    state, env = mid_game(GAME, lambda state: state.current_player == pe.CHANCE), pe.env(GAME)
    rolls = []
    for seed in (*range(40), 0):
        env.reset(seed=seed, options={"state": state})
        assert env.game_state.history[: len(state.history)] == state.history
        rolls.append(env.game_state.history[len(state.history)])
    assert set(rolls) == set(state.chance_outcomes()) and rolls[0] == rolls[-1]


@pytest.mark.parametrize("kind", ["single", "vector"])
def test_bots_play_up_to_a_fixed_seat_and_see_the_whole_history(kind):
    class Witness:
        def act(self, state):
            histories.append(state.history)
            return state.legal_actions()[0]

    state, histories = mid_game(GAME, lambda state: state.current_player == 0, after=300), []
    info = make(kind, seat=2, opponents=Witness()).reset(seed=0, options={"state": state})[1]
    assert info["seat"] == 2 and info["action_mask"].any()
    assert histories[0] == state.history == histories[-1][: len(state.history)]


@pytest.mark.parametrize("end_together", [False, True])
def test_a_seat_that_is_already_out_is_no_agent_unless_all_end_together(one_seat_out, end_together):
    state, out = one_seat_out
    env, rng, paid = pe.env(state.game, end_together=end_together), np.random.default_rng(0), {}
    env.reset(seed=0, options={"state": state})
    for agent in env.agent_iter():
        seen, paid[agent], terminated, truncated, _ = env.last()
        env.step(None if terminated or truncated else pick(seen["action_mask"], rng))
    returns = replayed(state.game, env.game_state.history).returns()
    assert paid == {f"player_{s}": returns[s] for s in range(3) if s != out or end_together}


def test_the_batch_does_not_pay_again_a_seat_that_is_already_out(one_seat_out):
    state, out = one_seat_out
    batch, done = pe.batch_env(state.game, 1, seed=0), np.zeros(3, int)
    step = batch.reset(positions=pe.Positions([state]))
    while not step.terminated[0]:
        step = batch.step(batch.random_actions())
        done += step.done[0]
    assert done.tolist() == [int(seat != out) for seat in range(3)]
    assert not batch.positions.returns().any()  # the next game is a usual one


@pytest.mark.parametrize("kind", ["single", "vector"])
def test_a_fixed_seat_that_is_out_is_refused(kind, one_seat_out):
    state, out = one_seat_out
    with pytest.raises(ValueError, match=f"your seat, {out}, is already out"):
        make(kind, state.game, seat=out).reset(options={"state": state})


def test_a_start_that_never_reaches_a_decision_is_not_swapped_for_another():
    game = pe.load("snowman", max_decisions=60)
    state = mid_game(game, lambda s: s._position.decisions == 59 and len(s.legal_actions()) == 1)
    with pytest.raises(RuntimeError, match="start from an earlier position"):
        pe.env(game, skip_forced=True).reset(options={"state": state})
    with pytest.raises(RuntimeError, match="start from an earlier position"):
        pe.batch_env(game, 2, skip_forced=True).reset(positions=pe.Positions([state]))


@pytest.mark.parametrize("kind", ["aec", "single", "vector"])
def test_a_wrong_state_is_refused_and_the_game_goes_on(kind):
    env, twin = make(kind), make(kind)
    env.reset(seed=0), twin.reset(seed=0)
    for wrong, message in [
        ([*random_walk(GAME, 0)][-1], "its game is over"),
        (pe.load("freeze_tag").new_state(), "num_players=3.* not of .*num_players=2"),
        (pe.Positions([GAME.new_state()]), "must be a State"),
    ]:
        with pytest.raises(ValueError, match=message):
            env.reset(seed=1, options={"state": wrong})
    for _ in range(3):
        assert str(env.reset() or env.last()) == str(twin.reset() or twin.last())


def test_the_batch_takes_a_position_for_each_env_and_refuses_wrong_ones():
    source, batch = pe.batch_env(GAME, 4, seed=0), pe.batch_env(GAME, 4, seed=1)
    with pytest.raises(gymnasium.error.ResetNeeded):
        batch.positions  # noqa: B018
    source.reset()
    for _ in range(9):
        step = source.step(source.random_actions())
    assert np.array_equal(batch.reset(positions=source.positions).observation, step.observation)
    ended = source.positions
    ended[2] = pe.Positions([[*random_walk(GAME, 0)][-1]])
    for wrong, message in [
        (ended, "row 2: its game is over"),
        (ended[:2], "1 row or 4"),
        (GAME.new_state(), "must be Positions"),
        (pe.Positions([pe.load("snowman").new_state()]), "not of load\\('snowman'"),
    ]:
        with pytest.raises(ValueError, match=message):
            batch.reset(positions=wrong)
    assert np.array_equal(batch.positions.hashes(), source.positions.hashes())


def test_the_aec_env_has_a_state_that_does_not_turn_with_the_mover():
    env = pe.env(GAME, dtype=np.float32)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.state()
    env.reset(seed=0)
    for _ in env.agent_iter(10):
        assert env.state_space.contains(env.state()) and env.state().dtype == np.float32
        assert np.array_equal(env.state(), env.game_state.observation(0))
        env.step(env.last()[0]["action_mask"].argmax())
