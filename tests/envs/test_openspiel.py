import pickle
import subprocess
import sys

import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms import mcts
from open_spiel.python.observation import make_observation

import pyramid_envs as pe
import pyramid_envs.openspiel
from pyramid_envs.engine.internals import definition_of

EXTREMES = [
    (name, n) for name in pe.list_games() for n in (2, definition_of(pe.load(name)).max_players)
]


@pytest.mark.parametrize(("name", "players"), EXTREMES)
def test_random_sim_test(name, players):
    game = pyspiel.load_game(f"pyramid_{name}", {"players": players, "max_decisions": 150})
    assert game.num_players() == players
    pyspiel.random_sim_test(game, num_sims=2, serialize=True, verbose=False)


@pytest.mark.parametrize("name", pe.list_games())
def test_mcts_bot_plays_a_game_that_our_state_replays(name):
    game = pyspiel.load_game(f"pyramid_{name}(max_decisions=12)")
    rng = np.random.RandomState(0)
    bot = mcts.MCTSBot(game, 2, 4, mcts.RandomRolloutEvaluator(1, rng), random_state=rng)
    state, ours = game.new_initial_state(), pe.load(name, max_decisions=12).new_state()
    while not state.is_terminal():
        if state.is_chance_node():
            outcomes, chances = zip(*state.chance_outcomes(), strict=True)
            action = rng.choice(outcomes, p=chances)
        else:
            assert state.observation_tensor() == ours.observation().tolist()
            action = bot.step(state)
        ours.play(state.action_to_string(action))
        state.apply_action(action)
    assert ours.is_over
    assert state.returns() == ours.returns()


def test_list_options_are_written_as_text():
    game = pyspiel.load_game("pyramid_snowman(circuit_length=8,suns=[2;6])")
    assert game.game.options["suns"] == [2, 6]
    assert pickle.loads(pickle.dumps(game)).game == game.game
    assert pyspiel.load_game("pyramid_snowman(suns=[])").game.options["suns"] == []
    assert pyspiel.load_game("pyramid_snowman(circuit_length=16)").game == pe.load(
        "snowman", circuit_length=16
    )


@pytest.mark.parametrize("kind", ["game", "state"])
def test_a_pickle_opens_in_a_process_that_has_imported_nothing(kind):
    game = pyspiel.load_game("pyramid_snowman(players=3)")
    state = game.new_initial_state().child(2)
    playing = {"game": ".new_initial_state().child(2)", "state": ""}[kind]
    code = (
        f"import pickle, sys; print(pickle.load(sys.stdin.buffer){playing}.observation_tensor(2))"
    )
    pickled = pickle.dumps({"game": game, "state": state}[kind])
    shown = subprocess.check_output([sys.executable, "-c", code], input=pickled)
    assert shown.decode().strip() == str(state.observation_tensor(2))


def test_an_illegal_action_is_refused():
    state = pyspiel.load_game("pyramid_freeze_tag").new_initial_state()
    with pytest.raises(pe.IllegalMoveError):
        state.apply_action(99)
    assert state.history() == []


def test_an_observer_gives_what_its_kind_asks_for():
    game = pyspiel.load_game("pyramid_freeze_tag")
    state = game.new_initial_state()
    state.apply_action(0)

    def seen(**kind):
        observer = make_observation(game, pyspiel.IIGObservationType(**kind))
        observer.set_from(state, 1)
        return observer.string_from(state, 1), observer.tensor

    text, tensor = seen(perfect_recall=False)
    assert text == str(state) and tensor.tolist() == state.game_state.observation(1).tolist()
    assert seen(perfect_recall=True)[0] == state.history_str()
    for recall in (False, True):
        assert seen(perfect_recall=recall, public_info=False) == ("", None)
    assert game.make_observer({}) is not None
    with pytest.raises(ValueError, match="no parameters"):
        make_observation(game, params={"depth": 2})


def test_a_state_cannot_be_put_out_of_step_or_asked_to_name_what_is_not_there():
    state = pyspiel.load_game("pyramid_freeze_tag").new_initial_state()
    with pytest.raises(ValueError, match="read-only"):
        state.game_state.play("roll s")
    for player, action in [(0, 174), (0, -5), (2, 0), (pyspiel.PlayerId.CHANCE, 99)]:
        with pytest.raises(ValueError, match="must be a whole number"):
            state.action_to_string(player, action)
