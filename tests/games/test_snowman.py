"""Snowman, rule by rule. `position((7, 5, 0), roll=2)` has p0's bottom on 7 and its belly on 5."""

import numpy as np
import pytest

import pyramid_envs as pe
from pyramid_envs.engine import internals
from pyramid_envs.games.snowman import rules
from tests.games.snowman_positions import laid_out, layout, position
from tests.support import play

both_variants = pytest.mark.parametrize("variant", ["basic", "piggyback"])


def results(*arguments, **options):
    """For each part that may move, the layout that moving it gives."""
    state = position(*arguments, **options)
    return {m.removeprefix("move "): layout(play(state.copy(), m)) for m in state.legal_moves()}


def test_the_default_is_the_basic_game_on_24_squares_with_four_suns():
    options = pe.load("snowman").options
    assert (options["variant"], options["circuit_length"]) == ("basic", 24)
    assert (options["suns"], options["play_on"]) == ([3, 9, 15, 21], False)


@pytest.mark.parametrize(("length", "suns"), [(8, []), (12, []), (16, [3, 7, 11, 15])])
def test_the_default_board_has_a_sun_three_squares_into_every_quarter(length, suns):
    assert pe.load("snowman", circuit_length=length).options["suns"] == suns


@pytest.mark.parametrize("entries", [[0, 12], [0, 18, 12], [0, 18, 12, 6]])
def test_seats_enter_clockwise_a_quarter_apart_and_two_enter_opposite(entries):
    state = pe.load("snowman", num_players=len(entries)).new_state()
    for seat, square in enumerate(entries):
        assert layout(state, seat) == (0, 0, 0)
        play(state, "roll 1", "move bottom")
        assert state._position.occupant[square] == seat


def test_the_die_shows_1_2_or_3_equally_often():
    outcomes = pe.load("snowman").new_state().chance_outcomes()
    assert outcomes == pytest.approx({"roll 1": 1 / 3, "roll 2": 1 / 3, "roll 3": 1 / 3})


@both_variants
def test_the_bottom_starts_first_and_alone(variant):
    assert results((0, 0, 0), 2, variant=variant) == {"bottom": (2, 0, 0)}


def test_in_the_basic_game_a_part_starts_once_the_one_before_has_left_the_circuit():
    assert results((24, 0, 0), 1, variant="basic") == {"bottom": (25, 0, 0)}
    assert results((25, 0, 0), 1, variant="basic") == {"bottom": (26, 0, 0), "belly": (25, 1, 0)}
    assert results((28, 24, 0), 1, variant="basic") == {"belly": (28, 25, 0)}
    assert results((28, 25, 0), 1, variant="basic") == {"belly": (28, 26, 0), "head": (28, 25, 1)}


def test_in_piggyback_a_part_starts_once_the_one_before_has_started():
    assert results((2, 0, 0), 1) == {"bottom": (3, 0, 0), "belly": (2, 1, 0)}
    assert results((2, 1, 0), 1)["head"] == (2, 1, 1)


def test_a_part_never_passes_its_own_part_ahead():
    assert results((6, 5, 0), 2).keys() == {"bottom", "head"}
    assert results((26, 24, 0), 3, variant="basic") == {}


def test_landing_on_the_part_ahead_stacks():
    assert results((7, 5, 0), 2)["belly"] == (7, 7, 0)
    assert results((26, 24, 0), 2, variant="basic")["belly"] == (26, 26, 0)


def test_a_unit_moves_as_one_is_named_by_its_lowest_part_and_never_splits_by_choice():
    assert results((5, 5, 5), 2) == {"bottom": (7, 7, 7)}
    assert results((12, 5, 5), 2) == {"bottom": (14, 5, 5), "belly": (12, 7, 7)}
    assert results((26, 26, 5), 1, variant="basic")["bottom"] == (27, 27, 5)


@both_variants
def test_the_finish_takes_an_exact_roll(variant):
    assert results((26, 26, 26), 3, variant=variant) == {}
    assert results((26, 26, 26), 2, variant=variant) == {"bottom": (28, 28, 28)}


@both_variants
def test_parts_may_reach_the_finish_singly_and_then_stay_there(variant):
    assert results((27, 0, 0), 1, variant=variant)["bottom"] == (28, 0, 0)
    assert results((28, 27, 0), 1, variant=variant) == {"belly": (28, 28, 0), "head": (28, 27, 1)}


def test_a_roll_with_no_legal_move_passes_the_turn_without_a_decision():
    state = position((27, 27, 27), 2)
    assert (state.current_player, state._position.decisions) == (pe.CHANCE, 0)
    assert play(state, "roll 1").current_player == 1


def test_a_single_legal_move_is_still_a_decision_and_cannot_be_declined():
    state = position((0, 0, 0), 1)
    assert (state.current_player, state.legal_moves()) == (0, ["move bottom"])


def test_opponents_are_jumped_over():
    assert results((5, 0, 0), 3, opponents=[6, 7])["bottom"] == (8, 0, 0)


def test_a_unit_that_lands_on_opponents_goes_on_to_the_next_free_square():
    assert results((5, 5, 0), 1, opponents=[6, 7, 8])["bottom"] == (9, 9, 0)


def test_going_on_from_the_last_square_leads_to_the_first_finishing_square():
    assert results((21, 0, 0), 2, opponents=[23, 24])["bottom"] == (25, 0, 0)


def test_opponents_on_the_circuit_never_block_the_finishing_squares():
    assert results((24, 0, 0), 1, opponents=[1])["bottom"] == (25, 0, 0)


def test_going_on_to_ones_own_part_stacks():
    assert results((8, 5, 0), 2, opponents=[7])["belly"] == (8, 8, 0)


def test_a_part_that_lands_on_a_sun_goes_back_to_the_nearest_empty_square():
    assert results((7, 0, 0), 3)["bottom"] == (9, 0, 0)
    assert results((7, 0, 0), 3, opponents=[9])["bottom"] == (8, 0, 0)


def test_going_back_skips_other_suns():
    assert results((5, 0, 0), 3, opponents=[7], suns=[5, 7])["bottom"] == (5, 0, 0)


def test_a_move_may_end_where_it_began():
    assert results((9, 0, 0), 1)["bottom"] == (9, 0, 0)


def test_going_on_past_an_opponent_to_a_sun_sends_the_part_back_behind_the_opponent():
    assert results((7, 0, 0), 2, opponents=[9])["bottom"] == (8, 0, 0)


def test_a_sun_with_an_opponent_on_it_is_passed():
    assert results((7, 0, 0), 3, opponents=[10])["bottom"] == (11, 0, 0)


def test_only_the_top_of_a_stack_goes_back_from_a_sun():
    assert results((7, 7, 7), 3) == {"bottom": (10, 10, 9)}
    assert results((9, 9, 0), 1)["bottom"] == (10, 9, 0)


def test_a_sun_sends_a_part_back_even_from_its_own_part():
    blocked = {"opponents": [11], "suns": [9, 11]}  # so that the bottom has no move
    assert results((10, 9, 0), 1, **blocked)["belly"] == (10, 9, 0)
    assert results((10, 9, 9), 1, **blocked) == {"belly": (10, 10, 9)}


def test_a_part_never_goes_back_to_its_start():
    assert results((0, 0, 0), 1, suns=[0]) == {}
    assert results((0, 0, 0), 2, opponents=[1], suns=[1]) == {}
    assert results((0, 0, 0), 2, suns=[1]) == {"bottom": (1, 0, 0)}


def test_a_part_never_goes_back_to_or_beyond_a_sun_that_it_left():
    assert "bottom" not in results((4, 2, 0), 2, opponents=[5], suns=[3, 5])
    assert results((4, 2, 0), 2, suns=[3, 5]) == {"bottom": (5, 2, 0)}


def test_a_unit_on_a_sun_must_move_if_it_can():
    assert results((10, 7, 0), 2) == {"bottom": (12, 7, 0)}


def test_with_two_units_on_suns_either_may_move():
    assert results((16, 10, 7), 1).keys() == {"bottom", "belly"}


def test_a_unit_that_cannot_leave_its_sun_frees_the_others():
    assert results((11, 10, 5), 2).keys() == {"bottom", "head"}


def test_the_first_seat_with_three_parts_on_the_finish_wins():
    state = play(position((28, 28, 26), 2, num_players=3), "move head")
    assert (state.is_over, state.returns()) == (True, [1, -0.5, -0.5])


def test_with_play_on_winners_leave_are_skipped_and_are_paid_by_place():
    game = pe.load("snowman", num_players=4, play_on=True)
    state = laid_out(game, [(27, 27, 27)] * 4, turn=1)
    assert play(state, "roll 1", "move bottom").returns() == [0, 1, 0, 0]
    play(state, "roll 2", "roll 1", "move bottom", "roll 3", "roll 1")
    assert state.current_player == 2
    assert play(state, "move bottom").returns() == pytest.approx([-1, 1, -1 / 3, 1 / 3])
    assert state.is_over


def test_a_jammed_board_is_ended_by_max_decisions():
    game = pe.load("snowman", num_players=4, circuit_length=8, suns=[0, 2, 4, 6], max_decisions=12)
    state = laid_out(game, [(2, 0, 0)] * 4)
    for roll in (1, 2, 3) * 4:
        play(state, f"roll {roll}", "move bottom")
    assert [layout(state, seat) for seat in range(4)] == [(2, 0, 0)] * 4
    assert (state.is_truncated, state.returns()) == (True, [0] * 4)


def test_the_last_square_of_the_longest_circuit_works_like_any_other():
    state = position((61, 0, 0), 3, circuit_length=64, suns=[63])
    seen = state.game.unflatten(state.observation())
    assert seen["suns_ahead"][rules.BOTTOM, rules.BOTTOM].tolist() == [1, 0, 0]
    assert layout(play(state, "move bottom")) == (63, 0, 0)


@pytest.mark.parametrize(
    ("state", "effects"),
    [
        (((5, 5, 0), 1, [6]), {"carries", "hops"}),
        (((7, 7, 0), 3), {"carries", "melts"}),
        (((9, 0, 0), 1), {"melts", "stays"}),
        (((27, 0, 0), 1), {"arrives"}),
        (((27, 24, 0), 3), {"stacks"}),
    ],
)
def test_the_observation_flags_a_moves_effects(state, effects):
    state = position(*state)
    flags = state.game.unflatten(state.observation())["effects"][state.legal_actions()[0]]
    names = np.array(["legal", "carries", "hops", "melts", "stays", "stacks", "arrives"])
    assert set(names[flags == 1]) == {"legal", *effects}


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"variant": "piggy-back"}, "variant 'piggy-back' .did you mean 'piggyback'"),
        ({"circuit_length": 4}, "circuit_length must be a whole number from 8 to 64"),
        ({"circuit_length": 10**9}, "circuit_length must be a whole number from 8 to 64"),
        ({"circuit_length": 22}, "circuit_length must be a multiple of 4"),
        ({"suns": [3, 4]}, "suns must not be adjacent, but 3 and 4"),
        ({"suns": [0, 23]}, "suns must not be adjacent, but 23 and 0"),
        ({"suns": [3, 3]}, "suns lists square 3 more than once"),
        ({"suns": [24]}, "suns must be a whole number from 0 to 23"),
        ({"suns": [-1]}, "suns must be a whole number from 0 to 23"),
        ({"suns": [2.5]}, "suns must be a whole number"),
        ({"suns": "3 9"}, "suns must be a list"),
        ({"suns": 3}, "suns must be a list"),
        ({"suns": range(10**12)}, "suns must be a list"),
        ({"play_on": "yes"}, "play_on must be true or false"),
        ({"num_players": 5}, "num_players"),
    ],
)
def test_invalid_options_are_refused_by_name(options, complaint):
    with pytest.raises(ValueError, match=complaint):
        pe.load("snowman", **options)


@pytest.mark.parametrize("suns", [(9, 3), np.array([3, 9]), range(3, 10, 6)])
def test_suns_may_come_in_any_order_and_any_kind_of_list(suns):
    assert pe.load("snowman", suns=suns) == pe.load("snowman", suns=[3, 9])


def test_the_text_shows_the_board_and_where_each_move_leads():
    text = str(position((26, 7, 7), 3, opponents=[9]))
    assert "0o^   .     1O    .     .     ." in text
    assert "p0 (start, 0 to 23, f1 to f3, finish): bottom f2, belly 6, head 6" in text
    assert "move belly: belly to 9*, head to 7" in text


@pytest.mark.parametrize(
    ("state", "move"),
    [
        pytest.param(((7, 5, 5), 2), "move belly", id="stacks"),
        pytest.param(((13, 7, 5), 2), "move head", id="stacks the rear"),
        pytest.param(((20, 18, 5), 1), "move head", id="brings up a straggler"),
        pytest.param(((25, 5, 0), 3, (), "basic"), "move belly", id="spends rolls on the circuit"),
        pytest.param(((25, 9, 0), 1, (), "basic"), "move bottom", id="wastes no roll on a sun"),
    ],
)
def test_the_heuristic(state, move):
    state = position(*state)
    assert len(state.legal_moves()) > 1
    assert state.action_name(pe.make_bot("heuristic", state.game, seed=0).act(state)) == move


@pytest.mark.parametrize(("variant", "floor"), [("basic", 0.52), ("piggyback", 0.82)])
def test_the_heuristic_beats_random(variant, floor):
    game = pe.load("snowman", variant=variant)
    assert pe.evaluate("heuristic", game, against="random", games=4000).win_rate >= floor


def test_a_whole_snowman_stands_better_than_scattered_parts_that_are_further_on():
    state = laid_out(pe.load("snowman", variant="piggyback"), [(11, 8, 5), (5, 5, 5)])
    estimates = np.zeros((1, 2))
    estimates[:, : state.game.num_players] = internals.estimates(pe.Positions([state]))
    assert estimates[0, 1] > 0 > estimates[0, 0]
