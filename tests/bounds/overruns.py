"""The bounds checks are really in force. Only test_bounds_checked.py runs these, with them on."""

from dataclasses import replace

import numpy as np
import pytest

import pyramid_envs as pe
from pyramid_envs.engine.compiled_game import CompiledGame
from pyramid_envs.engine.internals import definition_of
from pyramid_envs.kit import rule
from pyramid_training.sb3.sparse import layer_loops as sparse_loops
from tests.support import play


@rule
def pay_a_seat_that_is_not_there(s, action):
    s.returns[len(s.returns)] = 1.0


pay_a_seat_that_is_not_there.__module__ = "pyramid_envs.games"  # a user's is always checked


def step_a_batch(state):
    batch = pe.batch_env(state.game, 2)
    batch.reset()
    batch.step(batch.random_actions())


LOOPS = {
    "state": lambda state: state.apply(state.legal_actions()[0]),
    "positions": lambda state: pe.Positions([state]).children(),
    "batch": step_a_batch,
    "playouts": lambda state: pe.random_playouts(state.game, 1),
    "tables": lambda state: pe.evaluate("random", state.game, "random", games=2),
    "search": lambda state: pe.make_bot("mcts:20", state.game).act(state),
}


@pytest.mark.parametrize("loop", LOOPS.values(), ids=LOOPS)
def test_an_overrun_in_a_rule_that_is_called_by_address_is_reported(loop):
    game = pe.load("freeze_tag")
    game._compiled = CompiledGame(
        replace(definition_of(game), apply_action=pay_a_seat_that_is_not_there), game.options
    )
    state = play(game.new_state(), "roll s")
    with pytest.raises(IndexError, match="out of bounds"):
        loop(state)


def test_an_overrun_in_a_sparse_loop_is_reported():
    units, wanted = np.zeros((1, 1, 64), np.float32), (np.array([0, 2]), np.zeros(2, np.uint32))
    last = sparse_loops.Layer(units, units[0])
    with pytest.raises(IndexError, match="out of bounds"):
        sparse_loops.find_outputs(units, last, wanted, np.zeros(2, np.float32)[:1])
