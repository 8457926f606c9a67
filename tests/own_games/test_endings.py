"""Endings other than one winner, tables of more than two, and loaded dice."""

from collections import Counter

import numpy as np
import pytest

import pyramid_envs as pe
from pyramid_envs.engine.internals import compiled_game, header_of
from pyramid_envs.engine.loops.calls import at
from pyramid_envs.engine.loops.scripted import draw_with_luck
from pyramid_envs.engine.streams import new_streams
from pyramid_envs.kit import (
    CHANCE,
    NOBODY,
    Feature,
    GameDefinition,
    Header,
    divide,
    eliminate,
    entry,
    finish,
    stored,
    tie,
    win,
)

FINISH, DIVIDE, FINISH_A_LIST, DIVIDE_A_LIST, TIE, TWO_WIN, WIN_AND_TIE, OUT_WINS = range(8)
OUT_TWICE, TOO_FEW = 8, 9


class Position(Header):
    numbers = stored(np.float64, 4, per_seat=True)
    loser = stored(np.int8)


def every_ending(s, legal):
    for action in range(10):
        legal[action] = action
    return 10


def end(s, action):
    if s.loser != NOBODY:
        eliminate(s, s.loser)
    listed = [int(s.numbers[seat] > 2) for seat in range(s.num_players)]
    if action == FINISH:
        finish(s, s.numbers)
    elif action == DIVIDE:
        divide(s, s.numbers)
    elif action == FINISH_A_LIST:
        finish(s, listed)
    elif action == DIVIDE_A_LIST:
        divide(s, listed)
    elif action == TOO_FEW:
        finish(s, s.numbers[:2])
    elif action == OUT_TWICE:
        eliminate(s, s.loser)
    else:
        if action != TIE:
            win(s, 1)
        if action == TWO_WIN:
            win(s, 2)
        tie(s)


def observe(s, seat, view):
    view[0] = s.player == seat


PARTS = dict(  # noqa: C408
    title="Endings",
    min_players=3,
    max_players=4,
    position=Position,
    actions=[f"ending {number}" for number in range(10)],
    legal_actions=every_ending,
    apply_action=end,
    features=[Feature("mine", (1,), 1)],
    observe=observe,
)


@pytest.fixture(params=[False, pytest.param(True, marks=pytest.mark.full)], ids=["", "plain"])
def ended(request):
    pe.register("endings", GameDefinition(**PARTS), plain=request.param)

    def play(action, numbers=(0, 0, 0, 0), loser=NOBODY):
        state = pe.load("endings", num_players=4).new_state()
        header_of(state).numbers, header_of(state).loser = numbers, loser
        state.apply(action)
        return state

    return play


ENDINGS = {
    "the highest score": (FINISH, [-3, -1, -2, -9], NOBODY, [0, 1, 0, 0], "p1 wins"),
    "partners": (FINISH, [5, 2, 5, 2], NOBODY, [1, 0, 1, 0], "p0 and p2 share the win"),
    "equal scores": (FINISH, [2, 2, 2, 2], NOBODY, [1, 1, 1, 1], "it is a tie"),
    "the leader is out": (FINISH, [9, 2, 5, 2], 0, [0, 0, 1, 0], "p2 wins"),
    "a list of scores": (FINISH_A_LIST, [3, 4, 5, 0], NOBODY, [1, 1, 1, 0], "p0, p1 and p2 share"),
    "stakes": (DIVIDE, [1, 2, 3, 4], NOBODY, [1, 2, 3, 4], "p3 wins the most"),
    "stakes of those in": (DIVIDE, [1, 0, -7, 0.5], 2, [2, 0, 0, 1], "p0 and p3 share"),
    "one stake": (DIVIDE, [0, 0, 0, 0.1], NOBODY, [0, 0, 0, 1], "p3 wins"),
    "a list of stakes": (DIVIDE_A_LIST, [0, 4, 5, 0], NOBODY, [0, 1, 1, 0], "p1 and p2 share"),
    "a tie of those in": (TIE, [0, 0, 0, 0], 3, [1, 1, 1, 0], "p0, p1 and p2 share"),
}


@pytest.mark.parametrize(
    ("action", "numbers", "loser", "parts", "said"), ENDINGS.values(), ids=ENDINGS
)
def test_an_ending_divides_one_win(ended, action, numbers, loser, parts, said):
    state, shares = ended(action, numbers, loser), np.divide(parts, sum(parts))
    assert state.is_over and not state.is_truncated
    assert state.returns() == pytest.approx((4 * shares - 1) / 3, abs=1e-15)
    assert header_of(state).winner == (shares.argmax() if shares.max() == 1 else NOBODY)
    assert said in str(state)


REFUSED = {
    "two winners": (TWO_WIN, [0] * 4, NOBODY, "already ended"),
    "a tie after a win": (WIN_AND_TIE, [0] * 4, NOBODY, "already ended"),
    "a winner who is out": (OUT_WINS, [0] * 4, 1, "p1 is already out"),
    "out twice": (OUT_TWICE, [0] * 4, 2, "p2 is already out"),
    "too few scores": (TOO_FEW, [0] * 4, NOBODY, "4 seats need as many numbers, not 2"),
    "a score that is none": (FINISH, [0, np.nan, 0, 0], NOBODY, "score of p1 is not a number"),
    "no stakes": (DIVIDE, [0, 0, 0, 1], 3, "no seat that is still in has a weight"),
    "a debt": (DIVIDE, [1, -1, 0, 1], NOBODY, "weight of p1 must be .* not -1"),
    "an endless stake": (DIVIDE, [1, np.inf, 0, 1], NOBODY, "weight of p1 must be .* not inf"),
}


@pytest.mark.parametrize(("action", "numbers", "loser", "said"), REFUSED.values(), ids=REFUSED)
def test_an_ending_that_makes_no_sense_is_refused(ended, action, numbers, loser, said):
    with pytest.raises(ValueError, match=rf"end \(test_endings.py, line \d+\): .*{said}"):
        ended(action, numbers, loser)


def test_a_table_starts_at_min_players():
    pe.register("endings", GameDefinition(**PARTS))
    assert pe.load("endings").num_players == 3
    with pytest.raises(ValueError, match="num_players must be a whole number from 3 to 4"):
        pe.load("endings", num_players=2)
    assert GameDefinition(**PARTS | {"min_players": 4, "max_players": None}).max_players == 4


def roll(s, action):
    s.player = CHANCE


def some_outcomes(s, outcomes):
    outcomes[0], outcomes[1], outcomes[2], outcomes[3] = 3, 0, 2, 0
    return 4


def rolled_seat_wins(s, outcome):
    win(s, outcome)


@pytest.mark.parametrize(
    ("listing", "odds"), [(None, [1.5, 2.5, 0, 6]), (some_outcomes, [3, 0, 0, 6])]
)
def test_chance_goes_by_its_weights_everywhere(listing, odds):
    weights = [1.5, 2.5, 0, 6]
    dice = {"chance_names": list("abcd"), "chance_weights": weights, "chance_outcomes": listing}
    moves = {"apply_action": roll, "apply_chance": rolled_seat_wins}
    pe.register("dice", GameDefinition(**PARTS | dice | moves))
    game, chances = pe.load("dice", num_players=4), np.divide(odds, sum(odds))
    state, rng = game.new_state(), np.random.default_rng(0)
    state.apply(0)
    exact = {name: chance for name, chance in zip("abcd", chances, strict=True) if chance}
    assert state.chance_outcomes() == pytest.approx(exact)
    assert pe.Positions([state]).children().probability == pytest.approx([*exact.values()])
    drawn = Counter(state.copy().sample_chance(rng) for _ in range(2000))
    assert {name: count / 2000 for name, count in drawn.items()} == pytest.approx(exact, abs=0.04)
    wins = (pe.random_playouts(game, 20_000, 0).returns == 1).mean(axis=0)
    assert wins == pytest.approx(chances, abs=0.015) and wins[2] == 0


@entry
def luck_of_a_roll(rules, heuristic, position, dice):
    return draw_with_luck(rules, heuristic, at(position, 0), dice[0], 0)


@pytest.mark.full
def test_luck_is_reckoned_by_the_weights():
    dice = {"chance_names": ["p0", "p1"], "chance_weights": [3, 1], "apply_action": roll}
    pe.register("dice", GameDefinition(**PARTS | DICE | dice))
    state = pe.load("dice").new_state()
    state.apply(0)
    parts = compiled_game(state.game).rules, compiled_game(state.game).heuristic
    drawn, luck = luck_of_a_roll(*parts, state._bytes, new_streams(0, 1))
    assert luck == (1, -0.5)[drawn] - (0.75 * 1 + 0.25 * -0.5)


DICE = {"chance_names": ["a", "b"], "apply_chance": rolled_seat_wins}


@pytest.mark.parametrize(
    ("parts", "said"),
    [
        ({"min_players": 1}, "min_players .* from 2 to 8"),
        ({"max_players": 2}, "max_players .* from 3 to 8"),
        ({"max_players": 5}, "numbers is per_seat, so its first length must be at least"),
        ({"chance_weights": [1]}, "chance_weights needs chance_names"),
        (DICE | {"chance_weights": [1]}, "has 1 weights, but chance_names has 2"),
        (DICE | {"chance_weights": {"a": 1, "b": 2}}, "must be a list of numbers"),
        (DICE | {"chance_weights": [1, -1]}, "that of 'b' is -1"),
        (DICE | {"chance_weights": [np.nan, 1]}, "that of 'a' is nan"),
        (DICE | {"chance_weights": [0, 0]}, "a weight above 0"),
    ],
)
def test_a_definition_is_checked(parts, said):
    with pytest.raises(ValueError, match=said):
        GameDefinition(**PARTS | parts)
