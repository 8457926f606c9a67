"""Searches and learners go by each seat's share, where partners win together."""

import numpy as np
import pytest

import pyramid_envs as pe
from pyramid_envs.engine.internals import starts
from pyramid_envs.engine.partners import partners
from pyramid_envs.engine.streams import new_streams
from pyramid_envs.nn.dense import DenseNetwork, dense_shapes
from pyramid_envs.nn.evaluator import new_evaluator
from pyramid_envs.nn.policy import Policy
from pyramid_training.td import play as td_play
from tests.support import play

# Nim for four. Whoever takes the last match wins, with the seat opposite.
PAIRS = (
    *("return win(s, s.turn)", "return finish(s, [(n - s.turn) % 2 == 0 for n in range(4)])"),
    *("1 - s.turn", "seat_after(s, s.turn, 1)", "title=", "min_players=4, title="),
)
WIN = 1 / 3


def with_heap(game, heap):
    return play(game.new_state(), *["Take 1"] * (21 - heap))


@pytest.mark.full
def test_partners_are_those_who_are_always_paid_alike(nim):
    assert partners(nim(*PAIRS)).tolist() == [[1, 0, 1, 0], [0, 1, 0, 1]] * 2
    first_always_wins = nim("win(s, s.turn)", "win(s, 0)", *PAIRS[2:])
    assert partners(first_always_wins).tolist() == np.eye(4).tolist()


@pytest.mark.parametrize(
    ("bot", "heap", "move"),
    [("heuristic", 3, "Take 3"), ("mcts", 6, "Take 2"), ("search:400:heuristic", 6, "Take 2")],
)
def test_a_bot_plays_for_its_side(nim, bot, heap, move):
    """From 6, the only win is the one that the partner completes."""
    state = with_heap(nim(*PAIRS), heap)
    chosen = {pe.make_bot(bot, state.game, seed).act(state) for seed in range(5)}
    assert [*map(state.action_name, chosen)] == [move]


@pytest.mark.parametrize("method", ["puct", "afterstates"])
def test_no_estimate_outbids_the_win_of_a_pair(nim, method):
    state = with_heap(nim(*PAIRS), 3)
    mine = np.where(np.arange(4) % 2 == state.current_player % 2, 0.9, -0.9)

    def hopeful(positions):
        return np.tile([0.6, 0.2, 0.2], (len(positions), 1)), np.tile(mine, (len(positions), 1))

    found = pe.Search(state.game, hopeful, 8, method=method).run(pe.Positions([state]))
    assert found.action[0] == 2 and found.values.max() <= np.float32(WIN)


def test_a_critic_speaks_for_the_partner_too(nim):
    game = nim(*PAIRS)

    def constant(*outputs):
        return [(np.zeros((len(outputs), 2), np.float32), np.array(outputs, np.float32))]

    policy = Policy(game, constant(0, 0, 0), constant(0.25), "relu")
    values = policy.priors_and_values(pe.Positions([with_heap(game, 20)]))[1]
    assert values.tolist() == [[-0.25, 0.25, -0.25, 0.25]]


@pytest.mark.parametrize(
    ("ending", "shares"),
    [
        (PAIRS[1], [0.5, 0, 0.5, 0]),
        pytest.param(
            "return divide(s, (1, 2, 3, 4))", [0.1, 0.2, 0.3, 0.4], marks=pytest.mark.full
        ),
    ],
)
def test_tds_targets_are_the_shares(nim, ending, shares):
    game = nim(PAIRS[0], ending, *PAIRS[2:], "= 21\n", "= 1\n")
    blank = {name: np.zeros(shape, np.float32) for name, shape in dense_shapes(game, [1]).items()}
    evaluator, samples = (
        new_evaluator(game, DenseNetwork(game, blank)),
        td_play.new_samples(game, 1),
    )
    td_play.play([evaluator], starts(game, 1), new_streams(0, 1), samples, 0, 0.0)
    td_play.find_targets(samples, 1, 0.5, 1.0)
    assert samples.targets[0] == pytest.approx(shares, abs=1e-6)
