"""Each rule and ruling of Snowman Meltdown, what its seats see, and its bot's good sense."""

import numpy as np
import pytest

import pyramid_envs as pe
from pyramid_envs.engine import internals
from tests.games.snowman_meltdown_positions import TILES, coins, laid, position, seen, snowmen
from tests.support import play


def moves(state):
    return set(state.legal_moves())


def landings(state):
    return {move.split()[3] for move in moves(state) if move.startswith("move")}


def clock(state, seat=0):
    return state._position.clock[seat]


def choice(state):
    return state.action_name(pe.make_bot("heuristic", state.game, seed=0).act(state))


# Set-up


@pytest.mark.parametrize("num_players", [2, 3, 4])
def test_all_sixteen_tiles_are_drawn_whatever_the_player_count(num_players):
    state = pe.load("snowman_meltdown", num_players=num_players).new_state()
    for count, tile in enumerate(TILES):
        assert state.chance_outcomes() == dict.fromkeys(TILES[count:], 1 / (16 - count))
        state.play(tile)
    assert state.current_player == 0


def test_each_seat_has_six_coins_and_a_full_snowman_on_each_tile_of_its_suit():
    state = laid()
    assert snowmen(state, 0) == "a1:3 b1:3 c1:3 d1:3"
    assert snowmen(state, 1) == "a2:3 b2:3 c2:3 d2:3"
    assert coins(state) == [6, 6]


def test_the_suits_option_gives_each_seat_its_suit():
    state = laid(suits=("arms", "suns"))
    assert state.game.options["suits"] == ["arms", "suns"]
    assert snowmen(state, 0) == "a4:3 b4:3 c4:3 d4:3"
    assert snowmen(state, 1) == "a1:3 b1:3 c1:3 d1:3"


@pytest.mark.parametrize(
    ("suits", "cause"),
    [
        (["suns", "suns"], "suits must all be different, but 'suns'"),
        (["suns"], "suits must be a list of 2"),
        (["suns", "moons", "arms"], "suits must be a list of 2"),
        ("sm", "suits must be a list of 2"),
        (["suns", "moon"], "suits 'moon' .did you mean 'moons'"),
        (["suns", ["moons"]], "unknown entry in suits"),
    ],
)
def test_invalid_suits_are_refused_by_name(suits, cause):
    with pytest.raises(ValueError, match=cause):
        pe.load("snowman_meltdown", suits=suits)


# Moving


@pytest.mark.parametrize(
    ("cell", "expected"),
    [("b1", {"b2", "b4"}), ("b2", {"a2", "c2"}), ("b3", {"a4", "c2"}), ("b4", {"a3", "c1"})],
)
def test_a_snowman_goes_either_way_along_its_tiles_axis_and_the_edges_wrap(cell, expected):
    suits = ["arms", "moons"] if cell == "b1" else ["suns", "moons"]
    assert landings(position(f"{cell}:3", "d2:3", suits=suits)) == expected


@pytest.mark.parametrize(("cell", "expected"), [("c2", {"a2"}), ("d2", {"a2", "c2"})])
def test_the_tiles_value_is_the_distance(cell, expected):
    assert landings(position(f"{cell}:3", "a4:3")) == expected


def test_a_null_tile_of_another_suit_is_a_trap():
    assert moves(position("a2:3", "a4:3")) == {"melt a2 3"}


def test_one_more_or_less_is_free_on_your_own_suit():
    state = position("c1:3", "a4:3")
    assert landings(state) == {"c2", "c3", "c4"}
    assert coins(play(position("c1:3", "a4:3", coins=[1]), "move c1 3 c2")) == [1, 0]


def test_one_more_or_less_costs_a_coin_on_another_suit():
    state = play(position("b2:3", "a4:3", coins=[2]), "move b2 3 d2")
    assert coins(state) == [1, 0]


def test_your_own_suit_and_a_coin_do_not_add_up_to_two():
    assert "a3" not in landings(position("a1:3", "a4:3", coins=[6]))


@pytest.mark.parametrize("cell", ["a1", "b1", "a2", "b2"])
def test_a_distance_of_zero_or_less_is_no_move(cell):
    assert cell not in landings(position(f"{cell}:3", "a4:3", coins=[6]))


def test_a_distance_of_four_lands_on_the_same_cell_and_can_strike_there():
    state = play(position("d1:3", "d1:2"), "move d1 3 d1")
    assert moves(state) == {"attack p1 2"}


def test_one_cell_in_any_direction_costs_a_coin():
    state = position("a2:3", "a4:3", coins=[1])
    assert landings(state) == {"d1", "a1", "b1", "d2", "b2", "d3", "a3", "b3"}
    assert coins(play(state, "move a2 3 d3")) == [0, 0]


def test_a_move_costs_nothing_when_there_is_a_free_way_to_the_same_cell():
    assert coins(play(position("d2:3", "a4:3", coins=[1]), "move d2 3 a2")) == [1, 0]


def test_a_cell_holds_any_number_of_snowmen_and_two_alike_are_one_choice():
    state = position("b2:3 b2:3 b2:1 c2:2", "a4:3")
    assert [move for move in state.legal_moves() if move.startswith("melt b2")] == [
        "melt b2 3",
        "melt b2 1",
    ]
    assert snowmen(play(state, "move b2 3 c2"), 0) == "b2:1 b2:3 c2:2 c2:3"


# Melting and the clock


def test_you_may_melt_instead_of_moving():
    state = play(position("b2:3 c2:1", "b4:3"), "melt b2 3")
    assert (snowmen(state, 0), state.current_player) == ("b2:2 c2:1", 1)


def test_a_snowman_melted_to_nothing_is_gone():
    assert snowmen(play(position("b2:3 c2:1", "b4:3"), "melt c2 1"), 0) == "b2:3"


def test_a_move_that_meets_no_opponent_advances_the_clock():
    assert clock(play(position("b2:3 c2:3", "b4:3", clocks=[1]), "move b2 3 c2")) == 2


def test_a_voluntary_melt_advances_the_clock():
    assert clock(play(position("b2:3", "b4:3", clocks=[2]), "melt b2 3")) == 3


def test_landing_on_an_opponent_resets_the_clock():
    assert clock(play(position("b2:3", "c2:3", clocks=[2]), "move b2 3 c2")) == 0


def test_a_clock_at_three_forces_a_melt_which_resets_it():
    state = position("b2:3 a1:2", "c2:3", coins=[6], clocks=[3])
    assert moves(state) == {"melt b2 3", "melt a1 2"}
    assert clock(play(state, "melt a1 2")) == 0


# Attacks and holdups


def test_you_must_pick_one_opposing_snowman_where_you_land():
    state = position("b2:3 c2:2", "c2:3 c2:3 c2:1 a1:2", "c2:2", coins=[0, 0, 1])
    state.play("move b2 3 c2")
    assert moves(state) == {"attack p1 3", "attack p1 1", "attack p2 2", "holdup p2 2"}


def test_an_attack_melts_one_snowman_by_one():
    state = play(position("b2:3", "c2:3 c2:3"), "move b2 3 c2", "attack p1 3")
    assert (snowmen(state, 1), state.current_player) == ("c2:2 c2:3", 1)


def test_a_melt_beside_an_opponent_strikes_nobody():
    state = play(position("b2:3", "b2:3"), "melt b2 3")
    assert (snowmen(state, 1), state.current_player) == ("b2:3", 1)


def held_up(victim="c2:3"):
    return play(position("b2:3", "b4:3", victim, coins=[0, 0, 2]), "move b2 3 c2")


def test_the_owner_answers_a_holdup_out_of_turn():
    state = play(held_up(), "holdup p2 3")
    assert (state.current_player, moves(state)) == (2, {"pay", "refuse"})


def test_paying_hands_over_a_coin_which_can_buy_a_field_at_once():
    state = play(held_up(), "holdup p2 3", "pay")
    assert (coins(state), snowmen(state, 2)) == ([1, 0, 1], "c2:3")
    assert (state.current_player, moves(state)) == (0, {"field c2", "end"})


def test_refusing_melts_the_snowman_and_play_goes_on_from_the_mover():
    state = play(held_up(), "holdup p2 3", "refuse")
    assert (coins(state), snowmen(state, 2), state.current_player) == ([0, 0, 2], "c2:2", 1)


def test_a_seat_without_coins_cannot_be_held_up():
    assert moves(play(position("b2:3", "c2:3"), "move b2 3 c2")) == {"attack p1 3"}


# Force fields


def test_a_field_goes_on_a_cell_with_your_snowman_and_costs_a_coin():
    state = play(position("b2:3 c2:1 d4:2", "b4:3", coins=[1]), "move b2 3 c2")
    assert sorted(state.legal_moves()) == ["end", "field c2", "field d4"]
    assert coins(play(state.copy(), "end")) == [1, 0]
    assert coins(play(state, "field d4")) == [0, 0]


@pytest.mark.parametrize("move", ["melt b2 3", "move b2 3 b3"])
def test_a_field_may_follow_a_melt_or_a_paid_move(move):
    assert "end" in moves(play(position("b2:3", "b4:3", coins=[2]), move))


def test_without_a_coin_the_turn_ends_by_itself():
    assert play(position("b2:3", "b4:3", coins=[1]), "move b2 3 b3").current_player == 1


def test_opponents_may_pass_over_a_field_but_not_land_under_it():
    state = play(position("c2:3", "b2:3", coins=[1]), "melt c2 3", "field c2")
    assert landings(state) == {"a2", "d2"}


def test_a_field_bars_even_the_cell_that_you_start_from():
    state = play(position("d2:3", "d2:3", coins=[1]), "melt d2 3")
    assert "d2" in landings(play(state.copy(), "end"))
    assert "d2" not in landings(play(state, "field d2"))


def test_two_seats_may_shield_the_same_cell():
    state = position("c2:3", "c2:3", "b2:3", coins=[1, 1])
    play(state, "melt c2 3", "field c2", "melt c2 3", "field c2", "melt b2 3")
    assert state._position.field.tolist() == [-1, 6, -1, -1]


def test_your_field_disappears_when_your_turn_begins():
    state = play(position("c2:3", "b2:3", coins=[1]), "melt c2 3", "field c2")
    assert "c2" in landings(play(state, "melt b2 3", "melt c2 2"))


# Going out


def test_the_last_seat_in_wins_at_once():
    state = play(position("b2:3", "c2:1", coins=[3]), "move b2 3 c2", "attack p1 1")
    assert (state.is_over, state.returns()) == (True, [1, -1])


def test_a_seat_without_snowmen_is_paid_and_skipped():
    state = play(position("b2:3", "c2:1", "b4:3"), "move b2 3 c2", "attack p1 1")
    assert (state.current_player, state.returns()) == (2, [0, -0.5, 0])


def test_refusing_with_your_last_piece_puts_you_out():
    state = play(held_up("c2:1"), "holdup p2 1", "refuse")
    assert (state.current_player, state.returns()) == (1, [0, 0, -0.5])


def test_melting_your_last_piece_puts_you_out_with_no_field():
    state = play(position("b2:1", "c2:3", "b4:3", coins=[6]), "melt b2 1")
    assert (state.current_player, state.returns()) == (1, [-0.5, 0, 0])


def test_the_decision_limit_truncates_even_in_a_holdup():
    state = position("b2:3", "c2:3", coins=[0, 1], max_decisions=2)
    play(state, "move b2 3 c2", "holdup p1 3")
    assert (state.is_truncated, state.returns()) == (True, [0, 0])


# Actions, observations and text


def test_actions_go_by_slot_tallest_first_and_then_by_cell():
    state = position("b2:1 d1:3", "b4:3")
    cells = [file + rank for rank in "1234" for file in "abcd"]
    assert [state.action_name(cell) for cell in range(16)] == [f"move d1 3 {to}" for to in cells]
    assert state.action_name(16 + 6) == "move b2 1 c2"
    assert state.action_name(32) == "move with empty slot 2"


def test_opponents_are_numbered_clockwise_from_the_mover():
    first = play(position("b2:3", "c2:3", "b4:3"), "move b2 3 c2")
    last = play(position("c2:3", "b4:3", "b2:3"), "melt c2 3", "melt b4 3", "move b2 3 c2")
    assert (first.legal_moves(), last.legal_moves()) == (["attack p1 3"], ["attack p0 2"])
    assert first.legal_actions()[0] - last.legal_actions()[0] == 2  # one height apart


def test_a_move_that_melts_away_the_only_threat_is_seen_to_be_safe():
    def open_to_no_strike(height):
        return seen(position("b2:3 a2:3", f"c2:{height} a4:3"))["moves"][0, 1, 2, 2]  # b2 to c2

    assert (open_to_no_strike(1), open_to_no_strike(2)) == (1, 0)


def test_the_field_that_stops_the_last_strike_is_pointed_out():
    view = seen(play(position("c2:3 b4:3", "b2:3", coins=[1]), "melt c2 3"))
    assert view["slots"][:, 3:5].tolist() == [[0, 0], [1, 1], [0, 0], [0, 0]]
    assert view["exposed"][:4].tolist() == [1, 0, 1, 0]


def test_the_text_shows_all_that_a_player_needs():
    state = position("b2:3 d4:2 d4:1", "c2:3", coins=[2, 1], clocks=[0, 3])
    text = str(play(state, "move b2 3 c2", "holdup p1 3"))
    for part in ["m2 -", "p0:21", "p0 (suns): 2 coins", "must melt", "holds up p1's", "3 on c2"]:
        assert part in text
    assert "p0:21 field" in str(play(state, "refuse", "field d4"))


# The heuristic bot


def test_the_bot_takes_a_free_strike():
    assert choice(position("b3:3", "a4:3 a1:3")) == "move b3 3 a4"


def test_the_bot_ends_out_of_reach():
    assert choice(position("b2:3", "c1:3 b1:3 d3:3", suits=["suns", "arms"])) == "move b2 3 c2"


def test_the_bot_holds_up_and_refuses():
    state = play(position("b2:3", "c2:3 b4:3", coins=[3, 3]), "move b2 3 c2")
    assert choice(state) == "holdup p1 3"
    assert choice(play(state, "holdup p1 3")) == "refuse"


def test_the_bot_attacks_a_last_piece_and_pays_for_its_own():
    state = play(position("b2:3", "c2:1", coins=[3, 3]), "move b2 3 c2")
    assert choice(state) == "attack p1 1"
    assert choice(play(state, "holdup p1 1")) == "pay"


def test_the_bot_buys_a_field_only_when_it_is_needed():
    assert choice(play(position("c2:2", "b2:3", coins=[2]), "melt c2 2")) == "field c2"
    assert choice(play(position("c4:2", "b2:3", coins=[2]), "melt c4 2")) == "end"


def test_the_standing_favours_the_seat_with_more_pieces_and_coins():
    def estimate(state):
        estimates = np.zeros((1, 2))
        estimates[:, : state.game.num_players] = internals.estimates(pe.Positions([state]))
        return estimates[0, 0]

    behind, level = position("b2:1", "b4:3"), position("b2:3", "b4:3")
    assert estimate(behind) < estimate(level) < estimate(position("b2:3", "b4:3", coins=[2]))


def test_the_bot_beats_random_play():
    result = pe.evaluate("heuristic", pe.load("snowman_meltdown"), against="random", games=400)
    assert result.win_rate >= 0.99
