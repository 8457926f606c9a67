"""Each rule and ruling of Martianopoly, what its seats see, and its bot's good sense."""

import numpy as np
import pytest

import pyramid_envs as pe
from tests.games.martianopoly_positions import centre, hand, position, tops
from tests.support import play

VARIATION = [4, 4, 3, 3, 2, 2, 1, 1]
TO_LOT_2 = "roll 1 2"  # from OG


def moves(state):
    return set(state.legal_moves())


def to_roll(state):
    assert state.current_player == pe.CHANCE
    return state._position.turn


def reaching_og(*hands, allowance, **layout):
    """Seat 0 has just landed on OG itself, where nothing but the allowance happens."""
    low = max(1, allowance - 4)
    state = position(*hands, squares=[28 - allowance], **layout)
    return play(state, f"roll {low} {allowance - low}")


def next_to_tree(top, *hands, **options):
    return play(position(*hands, trees={2: top}, **options), TO_LOT_2)


def seen(state, seat=0):
    return state.game.unflatten(state.observation(seat))


def bot_moves(state):
    """Let the bot play until the dice are due, and give its moves."""
    bot, made = pe.make_bot("heuristic", state.game, seed=0), []
    while state.legal_actions():
        made.append(state.action_name(bot.act(state)))
        state.play(made[-1])
    return made


# Set-up and dice


def test_nests_are_drawn_from_those_left_and_fill_the_lots_in_order():
    state = play(pe.load("martianopoly", nests=[1, 2, 17]).new_state(), "nest r", "nest y")
    assert state.chance_outcomes() == pytest.approx({"nest y": 1 / 18, "nest g": 17 / 18})
    assert tops(state) == ({0: "r3", 1: "y3"}, {})


def test_everyone_starts_on_og_with_nothing_and_seat_0_rolls_first():
    state = pe.load("martianopoly", num_players=4).new_state()
    play(state, *[f"nest {colour}" for colour in "rygb" * 5])
    assert to_roll(state) == 0 and "roll 1 1" in state.chance_outcomes()
    assert [hand(state, seat) for seat in range(4)] == [""] * 4
    assert state._position.square.tolist() == [0] * 4


def test_the_variation_has_eight_colours():
    outcomes = pe.load("martianopoly", nests=VARIATION).new_state().chance_outcomes()
    expected = {f"nest {c}": count / 20 for c, count in zip("rygbkwop", VARIATION, strict=True)}
    assert outcomes == pytest.approx(expected)


def test_unequal_dice_are_twice_as_likely_as_doubles():
    expected = {f"roll {a} {b}": (1 + (a < b)) / 16 for b in range(1, 5) for a in range(1, b + 1)}
    assert position("", "").chance_outcomes() == expected


@pytest.mark.parametrize(("square", "lot"), [(6, 5), (8, 5), (9, 6), (13, 10), (22, 15), (27, 0)])
def test_next_to_is_orthogonal_so_a_corner_lot_has_two_squares(square, lot):
    state = position("", "", squares=[square - 3], nests=dict.fromkeys(range(20), "r3"))
    play(state, "roll 1 2")
    assert [lot for lot, top in tops(state)[0].items() if top == "r2"] == [lot]


# The allowance from nests


def test_reaching_og_gives_the_total_in_top_pieces():
    state = reaching_og("", "", allowance=5, nests={4: "r3", 9: "y3"})
    assert moves(state) == {"collect 4", "collect 9"}
    play(state, "collect 4")
    assert moves(state) == {"collect 4"}
    play(state, "collect 4")
    assert (hand(state, 0), to_roll(state)) == ("r2 r3", 1)


def test_the_allowance_is_settled_before_the_square():
    state = play(position("", "", squares=[27], nests={1: "r3", 9: "y3"}), "roll 1 2")
    assert hand(state, 0) == ""
    play(state, "collect 1")
    assert hand(state, 0) == "r2 r3"


def test_a_badly_divided_allowance_forfeits_its_remainder():
    state = reaching_og("", "", allowance=3, nests={4: "r1", 9: "y3"})
    play(state, "collect 4")
    assert (hand(state, 0), to_roll(state)) == ("r1", 1)


def test_there_is_no_decision_when_no_top_piece_fits():
    state = reaching_og("", "r1", allowance=2, nests={4: "r3"})
    assert (hand(state, 0), state.current_player) == ("", pe.CHANCE)


@pytest.mark.parametrize("allowance", [4, 7])
def test_nests_that_all_fit_are_taken_at_once_and_nobody_is_robbed(allowance):
    state = reaching_og("", "g1", allowance=allowance, nests={4: "r2", 9: "y1"})
    assert (hand(state, 0), hand(state, 1), to_roll(state)) == ("r1 r2 y1", "g1", 1)


# Robbing


def test_without_nests_any_opponent_may_be_robbed_even_one_with_nothing():
    state = reaching_og("", "r1", "", allowance=3)
    assert moves(state) == {"rob p1", "rob p2"}
    play(state, "rob p2")
    assert (hand(state, 0), to_roll(state)) == ("", 1)


def test_the_robber_chooses_pieces_while_one_fits():
    state = play(reaching_og("", "r3 y2 y2 g3", allowance=4), "rob p1")
    assert (state.current_player, moves(state)) == (0, {"take r3", "take y2", "take g3"})
    play(state, "take y2")
    assert moves(state) == {"take y2"}


def test_the_robber_forfeits_a_remainder_too_small_for_any_piece():
    state = play(reaching_og("", "r3 y2 y2", allowance=4), "rob p1", "take r3")
    assert (hand(state, 0), hand(state, 1), to_roll(state)) == ("r3", "y2 y2", 1)


def test_a_hand_that_fits_is_taken_whole_and_its_owner_stays_in():
    state = play(reaching_og("", "r3 y2", allowance=5), "rob p1")
    assert (hand(state, 0), hand(state, 1), to_roll(state)) == ("r3 y2", "", 1)


def test_what_was_robbed_counts_on_the_square_reached():
    state = position("", "r2 r3", squares=[27], trees={1: "r3"})
    play(state, "roll 1 2", "rob p1", "take r2")
    assert (hand(state, 0), tops(state)[1]) == ("", {1: "r2"})


# Corners


def test_liaj_ends_the_turn_despite_doubles_and_costs_the_next():
    state = play(position("", "", squares=[3]), "roll 2 2")
    assert [to_roll(state), *(to_roll(play(state, "roll 1 2")) for _ in range(2))] == [1, 1, 0]


def test_og_ot_liaj_goes_back_to_liaj_without_allowance_and_costs_two_turns():
    state = play(position("", "r1", squares=[17]), "roll 2 2")
    assert (state._position.square[0], hand(state, 0)) == (7, "")
    assert [to_roll(state), *(to_roll(play(state, "roll 1 2")) for _ in range(3))] == [1, 1, 1, 0]


def test_missed_turns_are_struck_off_in_order_when_everyone_is_in_liaj():
    state = play(position("", "", squares=[18, 4]), "roll 1 2", "roll 1 2")
    assert (to_roll(state), state._position.misses.tolist()) == (1, [0, 0, 0, 0])


def test_passing_og_on_the_way_to_liaj_still_gives_the_allowance():
    state = play(position("", "", squares=[27], nests={4: "r3"}), "roll 4 4")
    assert (hand(state, 0), to_roll(state), state._position.misses[0]) == ("r1 r2 r3", 1, 1)


def test_eerfgnikrap_gives_the_centres_pieces():
    state = play(position("r1", "", squares=[11], centre="r1 b3 b3"), "roll 1 2")
    assert (hand(state, 0), centre(state)) == ("r1 r1 b3 b3", "")


# Lots


@pytest.mark.parametrize(("top", "left"), [("g3", {2: "g2"}), ("g2", {2: "g1"}), ("g1", {})])
def test_a_nest_gives_its_3_then_its_2_then_its_1(top, left):
    state = play(position("", "", nests={2: top}), TO_LOT_2)
    assert (hand(state, 0), tops(state)) == (top, (left, {}))


def test_a_3_must_be_built_on_an_empty_lot():
    state = play(position("r3 y2 b3", ""), TO_LOT_2)
    assert moves(state) == {"build r", "build b"}
    play(state, "build b")
    assert (hand(state, 0), tops(state)[1], to_roll(state)) == ("r3 y2", {2: "b3"}, 1)


def test_without_a_3_nothing_happens_on_an_empty_lot():
    state = play(position("r2 y1", ""), TO_LOT_2)
    assert (hand(state, 0), tops(state)[1], to_roll(state)) == ("r2 y1", {}, 1)


@pytest.mark.parametrize(("top", "placed", "left"), [("r3", "r2", "r1"), ("r2", "r1", "r2")])
@pytest.mark.parametrize("rival", ["", "r3 r3"])
def test_a_trees_next_piece_is_placed_whoever_owns_it(top, placed, left, rival):
    state = next_to_tree(top, "r1 r2", rival)
    assert (hand(state, 0), hand(state, 1), tops(state)[1]) == (left, rival, {2: placed})


# Rent


@pytest.mark.parametrize(("top", "rent"), [("r3", 3), ("r2", 5), ("r1", 6)])
def test_rent_is_the_trees_points_and_goes_to_the_most_points_of_its_colour(top, rent):
    state = next_to_tree(top, "y1 " * 5 + "g1 g1", "r1 r1", "r3")
    play(state, *["pay y1"] * (rent - 1), "pay g1")
    assert (hand(state, 2), to_roll(state)) == ("r3 " + "y1 " * (rent - 1) + "g1", 1)


@pytest.mark.parametrize(
    "hands", [("y3 y3", "", ""), ("y3 y3", "r3", "r1 r2"), ("r1 y3", "r1", "")]
)
def test_any_tie_for_owner_pays_the_centre(hands):
    assert centre(play(next_to_tree("r3", *hands), "pay y3")) == "y3"


def test_the_centre_never_owns_a_colour():
    state = play(next_to_tree("r3", "y3 y3", "r1", centre="r3"), "pay y3")
    assert hand(state, 1) == "r1 y3"


def test_the_owner_pays_nothing():
    state = next_to_tree("r1", "r2", "r1")
    assert (hand(state, 0), to_roll(state)) == ("r2", 1)


def test_the_owner_is_judged_before_payment():
    state = play(next_to_tree("r1", "r3 y3 y3", "r3", "r1"), "pay r3", "pay y3")
    assert (centre(state), hand(state, 1)) == ("r3 y3", "r3")


def test_no_change_is_given_and_one_may_overpay_by_choice():
    state = play(next_to_tree("r3", "y1 y2 g3", "r1"), "pay y2")
    assert moves(state) == {"pay y1", "pay g3"}
    play(state, "pay g3")
    assert (hand(state, 0), hand(state, 1), to_roll(state)) == ("y1", "r1 y2 g3", 1)


def test_exactly_enough_is_handed_over_at_once_and_the_seat_stays_in():
    state = next_to_tree("r3", "y1 y2", "r1")
    assert (hand(state, 0), hand(state, 1), to_roll(state)) == ("", "r1 y1 y2", 1)


def test_a_seat_that_cannot_pay_hands_over_everything_and_is_out():
    state = next_to_tree("r3", "y2", "", "r1")
    assert (hand(state, 2), state.returns(), to_roll(state)) == ("r1 y2", [-0.5, 0, 0], 1)


def test_a_seat_that_is_out_is_neither_robbed_nor_given_turns():
    state = next_to_tree("r3", "", "", "r1", squares=[0, 25, 10])
    assert moves(play(state, "roll 1 2")) == {"rob p2"}
    assert to_roll(play(state, "rob p2", "roll 1 2")) == 1


def test_the_last_seat_in_wins():
    state = next_to_tree("r3", "y2", "")
    assert state.is_over and state.returns() == [-1, 1]


# Doubles and the decision limit


def test_doubles_give_another_roll_as_often_as_they_come():
    state = position("r3", "")
    assert to_roll(play(state, "roll 1 1", "build r")) == 0
    assert to_roll(play(state, "roll 2 2", "roll 3 3", "roll 2 2")) == 0
    assert to_roll(play(state, "roll 1 2")) == 1


def test_doubles_give_nothing_to_a_seat_that_has_gone_out():
    assert to_roll(play(position("", "", "", trees={1: "r3"}), "roll 1 1")) == 1


def test_the_last_decision_still_settles_the_square():
    state = position("", "r3 r3", squares=[27], trees={1: "r1"}, max_decisions=2)
    play(state, "roll 1 2", "rob p1", "take r3")
    assert not state.is_truncated and state.returns() == [-1, 1]


def test_the_game_is_truncated_in_mid_payment():
    state = play(next_to_tree("r3", "y1 y3", "r1", max_decisions=1), "pay y1")
    assert state.is_truncated and state.returns() == [0, 0]


# Options, text and observations


@pytest.mark.parametrize(
    "nests",
    [[5, 5, 5], [5] * 5, [], [2] * 10, [21, -1], [10.0, 10], [True, 19], "5555", 20, [10**99]],
)
def test_invalid_nests_are_refused_by_name(nests):
    with pytest.raises(ValueError, match="nests"):
        pe.load("martianopoly", nests=nests)


@pytest.mark.parametrize("nests", [(10, 0, 10), np.array([10, 0, 10])])
def test_nests_may_be_any_sequence_and_may_skip_a_colour(nests):
    game = pe.load("martianopoly", nests=nests)
    assert game.options["nests"] == [10, 0, 10]
    assert game.new_state().chance_outcomes() == {"nest r": 0.5, "nest g": 0.5}


def test_the_text_shows_what_a_payer_needs():
    text = str(next_to_tree("r2", "y3 g3", "r1", nests={9: "b2"}, centre="y1"))
    for part in ("2 tree r3 r2 rent 5", "9 nest b1 b2", "p0: y3 g3 (worth 6)", "Centre: y1"):
        assert part in text
    assert "Rent left to pay to p1: 5" in text


def test_a_seat_sees_where_its_throws_and_the_next_seats_would_lead():
    trees = {0: "r3", 1: "r1", 2: "y3", 3: "g3"}
    view = seen(position("y1 g2", "g3", squares=[25, 0], nests={4: "b1"}, trees=trees))
    assert view["prospects"].tolist() == [[1, 1 + 3, 0, 4], [4, 2, 0, 0]]
    assert view["exposure"].T.tolist() == [[1 + 3 + 4, 3, 2, 0], [1, 2, 3, 0]]


def test_a_seat_sees_the_rent_that_awaits_it_after_its_allowance():
    state = play(position("", "y3 y3", squares=[27], trees={1: "y2"}), "roll 1 2")
    assert seen(state)["here"].tolist() == [*(np.arange(20) == 1), 0, 2, 0, 0, 5]
    assert not seen(state, 1)["here"].any()


def test_a_seat_sees_what_is_at_stake_in_each_lots_colour():
    state = position("r1 y1", "y3 g3", nests={4: "r3", 5: "y3", 6: "g3"}, trees={9: "g2", 8: "y3"})
    assert [np.flatnonzero(row).tolist() for row in seen(state)["lot_stakes"]] == [
        [4],
        [5, 8],
        [6, 9],
    ]


def test_a_seat_sees_which_sizes_would_waste_points():
    assert seen(next_to_tree("r3", "y2 y2 g3", "r1"))["waste"].tolist() == [0, 1, 0]
    state = reaching_og("", "", allowance=5, nests={4: "r3", 9: "y1"})
    assert seen(state)["waste"].tolist() == [1, 0, 0]


# The heuristic bot


def test_the_bot_pays_exactly():
    assert bot_moves(next_to_tree("r1", "y2 y2 y2 g3", "r1")) == ["pay y2"] * 3


def test_the_bot_pays_with_a_3_before_small_change():
    assert bot_moves(next_to_tree("r3", "y1 y2 y3", "r1")) == ["pay y3"]


def test_the_bot_keeps_the_colour_of_the_standing_trees():
    state = position("y3 g3", "r1 y1 g1", trees={2: "r3", 9: "g1", 10: "g1"})
    assert bot_moves(play(state, TO_LOT_2)) == ["pay y3"]


def test_the_bot_builds_in_a_colour_that_it_will_still_own():
    assert bot_moves(play(position("r3 y3 y2 y2", "r2 y2"), TO_LOT_2)) == ["build y"]


def test_the_bot_collects_the_colour_of_the_standing_trees():
    state = reaching_og("", "", allowance=3, nests={4: "r3", 9: "y3"}, trees={12: "y1"})
    assert bot_moves(state) == ["collect 9"]


def test_the_bot_robs_what_spares_it_the_rent_it_is_about_to_owe():
    state = position("", "r1 r1 r1 r1 y1 y1 y1 y1", squares=[27], trees={1: "y1", 9: "r1", 8: "y3"})
    assert bot_moves(play(state, "roll 1 2")) == ["rob p1", *["take y1"] * 3]


def test_the_bot_robs_the_richest():
    assert bot_moves(reaching_og("", "r3", "y3 y3", "", allowance=3))[0] == "rob p2"


def test_the_bot_beats_random_play():
    game = pe.load("martianopoly")
    assert pe.evaluate("heuristic", game, against="random", games=1000, seed=0).win_rate > 0.8
