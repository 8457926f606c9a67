"""Freeze Tag, rule by rule. `position(c3="M0/L1")` puts p0's medium on p1's large."""

import pytest

import pyramid_envs as pe
from pyramid_envs.games.freeze_tag import rules
from pyramid_envs.games.freeze_tag.board import CELLS, cell_name
from pyramid_envs.games.freeze_tag.text import _cell
from tests.support import play

NUMBERS = {cell_name(cell): cell for cell in range(CELLS)}


def position(players=2, turn=0, escaped=0, **cells):
    state = pe.load("freeze_tag", num_players=players).new_state()
    s = state._position
    s.top[:] = s.frozen[:] = rules.NONE
    s.uncovered[:] = s.stacks = 0
    s.turn, s.escaped[turn] = turn, escaped
    for name, stack in cells.items():
        for size, seat in reversed(stack.split("/")):
            rules.put_down(s, rules.piece_of(int(seat), "SML".index(size)), NUMBERS[name])
    return state


def board(state):
    cells = {name: _cell(state._position, cell) for name, cell in NUMBERS.items()}
    return {name: stack for name, stack in cells.items() if stack != "."}


def moves(state):
    return set(state.legal_moves())


def test_stacks_start_large_to_small_from_each_seats_right():
    rows = ["d1 c1 b1", "a2 a3 a4", "b5 c5 d5", "e4 e3 e2"]
    assert board(pe.load("freeze_tag", num_players=4).new_state()) == {
        cell: f"{size}{seat}/{size}{seat}"
        for seat, row in enumerate(rows)
        for size, cell in zip("LMS", row.split(), strict=True)
    }


def test_two_players_sit_opposite_and_three_leave_the_east_empty():
    assert board(pe.load("freeze_tag").new_state())["c5"] == "M1/M1"
    three = board(pe.load("freeze_tag", num_players=3).new_state())
    assert (three["a3"], three["c5"], "e3" in three) == ("M1/M1", "M2/M2", False)


def test_the_die_has_six_equally_likely_faces():
    faces = {f"roll {face}": 1 / 6 for face in ("s", "m", "l", "sm", "sl", "ml")}
    assert position().chance_outcomes() == faces


def test_a_piece_of_the_size_rolled_steps_one_cell_in_any_direction():
    state = play(position(c3="M0", a1="S0"), "roll m")
    assert moves(state) == {f"c3-{to}" for to in "b2 b3 b4 c2 c4 d2 d3 d4".split()}


def test_two_sizes_both_move_in_either_order():
    state = play(position(a1="S0", e1="L0"), "roll sl")
    assert {move[:2] for move in moves(state)} == {"a1", "e1"}
    assert {move[:2] for move in moves(play(state, "e1-e2"))} == {"a1"}
    assert play(state, "a1-a2").current_player == pe.CHANCE
    assert state._position.turn == 1


@pytest.mark.parametrize("below", ["M0", "L0", "M1", "L1"])
def test_landing_on_a_piece_as_large_or_larger_freezes_it(below):
    assert board(play(position(a1="M0", a2=below), "roll m", "a1-a2")) == {"a2": f"M0/{below}"}


def test_a_frozen_piece_cannot_move_so_the_roll_is_lost():
    state = play(position(c3="S1/M0"), "roll m")
    assert (state.current_player, state._position.turn) == (pe.CHANCE, 1)


def test_the_other_size_still_moves_when_one_is_frozen():
    assert moves(play(position(c3="S1/M0", a1="L0"), "roll ml")) == {"a1-a2", "a1-b1", "a1-b2"}


def test_a_piece_freed_by_the_first_move_must_make_the_second():
    state = play(position(a1="S0/M0"), "roll sm", "a1-a2")
    assert moves(state) == {"a1-b1", "a1-b2"}


def test_no_landing_on_a_stack_of_two_or_on_your_own_smaller_piece():
    assert moves(play(position(a1="M0", a2="L1/L1", b1="S0"), "roll m")) == {"a1-b2"}


def test_a_piece_with_nowhere_to_land_loses_its_move():
    state = play(position(a1="L0", a2="L1/L1", b1="S0", b2="M0"), "roll l")
    assert state.current_player == pe.CHANCE


def test_landing_on_a_smaller_opponent_lifts_it_for_the_mover_to_drop_anywhere():
    state = play(position(a1="L0", a2="S1", e5="M1/M1"), "roll l", "a1-a2")
    assert state.current_player == 0
    assert moves(state) == {f"drop {cell}" for cell in NUMBERS if cell != "e5"}


def test_the_drop_comes_before_the_second_move():
    state = play(position(a1="L0", a2="S1", e1="M0"), "roll ml", "a1-a2")
    assert all(move.startswith("drop") for move in moves(state))
    assert moves(play(state, "drop c5")) == {"e1-d1", "e1-d2", "e1-e2"}


def test_a_drop_is_judged_by_the_lifted_pieces_colour():
    state = play(position(a1="L0", a2="M1", c3="S0", d4="S1"), "roll l", "a1-a2")
    assert "drop c3" in moves(state)
    assert "drop d4" not in moves(state)


def test_a_drop_can_lift_another_piece_even_the_movers_but_never_takes_it_off():
    state = play(position(a1="L0", a2="M1", c5="S0"), "roll l", "a1-a2", "drop c5")
    assert all(move.startswith("drop") for move in moves(state))
    assert board(play(state, "drop e5")) == {"a2": "L0", "c5": "M1", "e5": "S0"}


def test_a_captive_can_freeze_its_captor():
    assert board(play(position(a1="L0", a2="S1"), "roll l", "a1-a2", "drop a2")) == {"a2": "S1/L0"}


@pytest.mark.parametrize(("seat", "row"), list(enumerate("5e1a")))
def test_a_piece_leaves_only_from_its_far_row(seat, row):
    for cell in NUMBERS:
        state = play(position(4, seat, **{cell: f"S{seat}"}), "roll s")
        assert (f"{cell}-off" in moves(state)) == (row in cell)


def test_the_third_piece_off_wins_at_once_even_in_mid_turn():
    assert not play(position(3, escaped=1, c5="S0"), "roll s", "c5-off").is_over
    state = play(position(3, escaped=2, c5="S0", a1="L0"), "roll sl", "c5-off")
    assert state.is_over and not state.is_truncated
    assert state.returns() == [1, -0.5, -0.5]


def test_max_decisions_truncates_before_the_next_roll():
    state = play(pe.load("freeze_tag", max_decisions=1).new_state(), "roll s", "b1-b2")
    assert state.is_over and state.is_truncated
    assert state.returns() == [0, 0]


def test_a_win_on_the_last_decision_is_no_truncation():
    state = position(escaped=2, c5="S0")
    state._position.max_decisions = 1
    assert not play(state, "roll s", "c5-off").is_truncated


def test_an_action_number_means_the_same_from_every_seat():
    states = [play(position(4, s, c3=f"S{s}"), "roll s") for s in range(4)]
    forward = states[0].legal_actions()[states[0].legal_moves().index("c3-c4")]
    assert [s.action_name(forward) for s in states] == ["c3-c4", "c3-d3", "c3-c2", "c3-b3"]


def chosen(state):
    return state.action_name(pe.make_bot("heuristic", state.game, seed=0).act(state))


def test_the_heuristic_advances_freezes_and_sends_captives_back():
    assert chosen(play(position(c2="S0", a5="L1"), "roll s")).endswith("3")
    assert chosen(play(position(c2="S0", d3="L1"), "roll s")) == "c2-d3"
    assert chosen(play(position(c2="L0", d3="S1"), "roll l", "c2-d3")).endswith("5")
