"""Each rule and ruling of Snowball Fight!, what its seats see, and its bot's good sense."""

from itertools import permutations

import numpy as np
import pytest

import pyramid_envs as pe
from pyramid_envs.engine import internals
from tests.games.snowball_fight_positions import hand, melee, position
from tests.support import play


def moves(state):
    return set(state.legal_moves())


def trees(state):
    return {move for move in moves(state) if move.startswith("tree")}


def deal_in_order(state, count=45):
    for _ in range(count):
        state.play(next(iter(state.chance_outcomes())))
    return state


def seen(state, seat=0):
    return state.game.unflatten(state.observation(seat))


def bot_turn(state):
    """The moves with which the heuristic plays out the turn."""
    bot, seat, made = pe.make_bot("heuristic", state.game, seed=0), state.current_player, []
    while state.current_player == seat:
        made.append(state.action_name(bot.act(state)))
        state.play(made[-1])
    return made


def estimates(state):
    returns = np.zeros((1, state.game.num_players))
    returns[:, : state.game.num_players] = internals.estimates(pe.Positions([state]))
    return returns[0]


# Set-up


def test_generals_are_dealt_first_then_captains_then_infantry():
    state = deal_in_order(pe.load("snowball_fight").new_state())
    assert "".join(move[-1] for move in state.history) == "3" * 15 + "2" * 15 + "1" * 15


def test_each_deal_is_drawn_from_what_is_left_of_its_size():
    state = play(pe.load("snowball_fight").new_state(), *["deal r3"] * 3, "deal y3")
    left = {"deal y3": 2 / 11, "deal g3": 3 / 11, "deal b3": 3 / 11, "deal k3": 3 / 11}
    assert state.chance_outcomes() == pytest.approx(left)


def test_the_deal_goes_on_round_the_table_from_one_size_to_the_next():
    state = deal_in_order(pe.load("snowball_fight", num_players=4).new_state(), 17)
    assert hand(state, 3) == "b3 g3 r2 y3"
    assert hand(state, 0) == "g3 k3 r2 r3 y3"


@pytest.mark.parametrize("seats", range(2, 9))
def test_seat_0_starts_with_the_most_pyramids_and_an_empty_melee(seats):
    state = deal_in_order(pe.load("snowball_fight", num_players=seats).new_state())
    counts = [len(hand(state, seat).split()) for seat in range(seats)]
    assert counts == [len(range(seat, 45, seats)) for seat in range(seats)]
    assert (state.current_player, melee(state)) == (0, [])


# Sending one fighter


def test_any_pyramid_in_hand_may_be_sent_and_there_is_no_pass():
    assert moves(position("r1 r1 y2 k3", "g1")) == {"send r1", "send y2", "send k3"}


def test_the_fighter_stays_in_the_melee_and_its_captures_join_the_hand():
    state = play(position("r2 k1", "g1", loose="b1"), "send r2", "take b1")
    assert (hand(state, 0), melee(state)) == ("b1 k1", ["r2"])


def test_an_infantryman_captures_nothing():
    state = play(position("r1 k1", "g1", loose="b1"), "send r1")
    assert (state.current_player, melee(state)) == (1, ["b1", "r1"])


def test_a_captain_captures_up_to_four_infantry():
    state = play(position("r2", "g1", loose="b1 b1 b1 y1 y1 g2"), "send r2")
    assert moves(state) == {"take b1", "take y1", "stop"}
    play(state, "take b1", "take b1", "take b1", "take y1")
    assert (state.current_player, melee(state)) == (1, ["g2", "r2", "y1"])


def test_a_general_captures_up_to_strength_24():
    state = position("r3", "g1", loose="b2 b2 b2 y2 y2 b1 b1 b1 y1 y1")
    play(state, "send r3", "take b2", "take b2", "take b2", "take y2")
    assert moves(state) == {"take b1", "take y1", "stop"}
    play(state, "take b1", "take b1", "take b1", "take y1")
    assert (state.current_player, melee(state)) == (1, ["r3", "y1", "y2"])


def test_a_captain_fits_a_budget_of_exactly_five():
    state = position("r3", "g1", loose="b2 b2 b2 y2 b1 b1 b1 y1 y1")
    play(state, "send r3", *["take b2"] * 3, *["take b1"] * 3, "take y1")
    assert moves(state) == {"take y2", "take y1", "stop"}
    assert play(state, "take y2").current_player == 1


def test_a_general_cannot_capture_a_general():
    assert play(position("r3 k1", "g1", loose="b3"), "send r3").current_player == 1


def test_a_fighter_never_captures_its_own_colour():
    state = play(position("r3", "g1", loose="r1 r2 b1"), "send r3")
    assert moves(state) == {"take b1", "stop"}


@pytest.mark.parametrize("taken", [0, 1])
def test_a_fighter_may_stop_at_any_point(taken):
    state = play(position("r2 k1", "g1", loose="b1 b1"), "send r2", *["take b1"] * taken, "stop")
    assert (state.current_player, melee(state).count("b1")) == (1, 2 - taken)


def test_the_turn_ends_by_itself_once_nothing_can_be_taken():
    state = play(position("r3", "g1", loose="b1 r1"), "send r3", "take b1")
    assert moves(state) == {"send g1"}


# Stacks


def test_only_the_top_of_a_stack_can_be_captured():
    state = play(position("k3", "g1", stacks=["b1 on y2 r3", "g2 on b3"]), "send k3")
    assert moves(state) == {"take b1 on y2 r3", "take g2 on b3", "stop"}


def test_a_top_of_the_fighters_colour_shields_the_whole_stack():
    state = play(position("r3 k1", "g1", stacks=["r1 on b2 y3"]), "send r3")
    assert state.current_player == 1


def test_one_fighter_can_capture_its_way_down_a_stack():
    state = play(position("r3", "g1", stacks=["b1 on y2 r3"]), "send r3", "take b1 on y2 r3")
    assert moves(state) == {"take y2 on r3", "stop"}


def test_a_general_with_nothing_on_it_is_loose():
    state = position("k3", "y3 g2 b1", stacks=["y2 on r3"])
    play(state, "send k3", "take y2 on r3")
    assert melee(state) == ["k3", "r3"]
    assert trees(state) == {"tree y g b"}


def test_equal_stacks_are_one_move_and_are_taken_one_at_a_time():
    state = play(position("k2", "g1", stacks=["b1 on y2 r3"] * 3), "send k2")
    assert state.legal_moves() == ["take b1 on y2 r3", "stop"]
    play(state, "take b1 on y2 r3")
    assert melee(state) == ["b1 on y2 r3", "b1 on y2 r3", "k2", "y2 on r3"]


# Trees


def test_a_tree_joins_the_melee_as_a_stack_and_captures_two_generals():
    state = position("r3 y2 b1", "g1", loose="g3 k3 k3 k1")
    play(state, "tree r y b", "take g3", "take k3")
    assert (hand(state, 0), melee(state)) == ("g3 k3", ["b1 on y2 r3", "k1", "k3"])
    assert state.current_player == 1


def test_a_tree_has_three_different_colours():
    state = position("r3 r2 y2 r1 y1 b1", "g1", loose="g3 k3")
    assert trees(state) == {"tree r y b"}


@pytest.mark.parametrize("loose", ["", "g3", "g3 r3", "g3 y3", "g3 b3", "r3 r3", "g3 k2 k1"])
def test_a_tree_needs_two_loose_generals_of_other_colours(loose):
    assert not trees(position("r3 y2 b1", "g1", loose=loose))


def test_the_two_generals_may_share_a_colour():
    state = play(position("r3 y2 b1", "g1", loose="g3 g3"), "tree r y b", "take g3", "take g3")
    assert hand(state, 0) == "g3 g3"


def test_a_covered_general_does_not_count_for_a_tree():
    assert not trees(position("r3 y2 b1", "g1", loose="g3", stacks=["y2 on k3"]))


def test_a_tree_must_take_both_generals_and_nothing_else():
    state = play(position("r3 y2 b1", "g1", loose="g3 k3 r3 y3 b3 k2 k1"), "tree r y b")
    assert moves(state) == {"take g3", "take k3"}
    assert moves(play(state, "take g3")) == {"take k3"}


def test_a_hand_of_every_pyramid_may_send_every_tree():
    everything = " ".join(colour + size for colour in "rygbk" for size in "123")
    state = position(everything, "g1", loose="r3 y3 g3 b3 k3")
    assert trees(state) == {"tree " + " ".join(colours) for colours in permutations("rygbk", 3)}
    assert len(moves(state)) == 75


# The end


def test_the_last_seat_with_pyramids_wins_although_the_melee_holds_some():
    state = play(position("r1", "g1", loose="b3"), "send r1")
    assert state.is_over
    assert state.returns() == [-1, 1]


def test_a_hand_that_is_empty_only_in_mid_turn_stays_in():
    state = play(position("r2", "g1", loose="b1"), "send r2")
    assert state.current_player == 0
    assert play(state.copy(), "stop").returns() == [-1, 1]
    assert play(state, "take b1").returns() == [0, 0]


def test_a_seat_that_is_out_is_paid_at_once_and_then_skipped():
    state = play(position("r1", "g1 g1", "b1 b1 b1"), "send r1")
    assert state.returns() == [-0.5, 0, 0]
    assert play(state, "send g1", "send b1").current_player == 1
    assert play(state, "send g1").returns() == [-0.5, -0.5, 1]


def test_truncation_in_mid_turn_shares_the_balance_among_the_seats_in():
    state = play(position("r1", "g2", "b1", max_decisions=2), "send r1", "send g2")
    assert state.is_truncated
    assert state.returns() == [-0.5, 0.25, 0.25]


def test_a_win_on_the_last_decision_is_no_truncation():
    state = play(position("r1", "g1", max_decisions=1), "send r1")
    assert (state.is_truncated, state.returns()) == (False, [-1, 1])


# Options


def test_by_default_two_play_for_at_most_10000_decisions():
    assert pe.load("snowball_fight").options == {"num_players": 2, "max_decisions": 10_000}


@pytest.mark.parametrize(
    ("name", "value"), [("num_players", 1), ("num_players", 9), ("max_decisions", 0), ("suits", 2)]
)
def test_an_invalid_option_is_refused_by_name(name, value):
    with pytest.raises(ValueError, match=name):
        pe.load("snowball_fight", **{name: value})


# What is seen


def test_the_observation_shows_what_each_fighter_could_capture():
    state = position("r3 b2", "y3", loose="r1 g2", stacks=["b1 on y2 r3"])
    assert seen(state)["capture"].tolist() == [[1, 2, 2, 1, 2], [11, 7, 7, 6, 12]]
    assert seen(state)["best_capture"].tolist() == [[1, 11], [0, 7]]
    assert seen(state, 1)["best_capture"].tolist() == [[0, 7], [1, 11]]


def test_the_observation_shows_which_generals_would_open_a_tree():
    view = seen(position("k3", "r3 y2 b1", loose="g3"))
    assert view["has_tree"].tolist() == [0, 1]
    assert view["can_send_tree"].tolist() == [0, 0]
    assert view["opens_tree"].tolist() == [[0, 0, 0, 0, 0], [0, 0, 1, 0, 1]]


def test_the_text_shows_the_melee_the_hands_and_the_capture_under_way():
    state = position("r1", "k3 k3 y2", "b1", loose="g3 b1", stacks=["b1 on y2 r3", "g2 on b3"])
    assert str(play(state, "send r1", "send k3", "take b1")).splitlines() == [
        "Loose in the melee: g3 k3 | r1",
        "Stacks in the melee: b1 on y2 r3, g2 on b3",
        "p0 is out",
        "p1 (strength 31): k3 | y2 | b1",
        "p2 (strength 1): b1",
        "(sizes 3, 2 and 1 have strength 25, 5 and 1)",
        "After send k3, p1 captures from colours r y g b; strength left: 23",
        "p1 to move",
    ]


# The heuristic

SPARE = "r1 y1 g1 b1 k1"


def test_the_heuristic_waits_with_infantry_when_there_is_nothing_to_capture():
    assert bot_turn(position("r3 y2 b1 g1 k1", SPARE))[0].endswith("1")


def test_the_heuristic_sends_a_tree():
    assert bot_turn(position("r3 y2 b1 b1 k1", SPARE, loose="g3 k3"))[0] == "tree r y b"


def test_the_heuristic_picks_the_colour_that_makes_a_full_capture():
    made = bot_turn(position("r2 y2 k1", SPARE, loose="r1 r1 r1 g1"))
    assert (made[0], len(made)) == ("send y2", 5)


def test_the_heuristic_digs_out_a_buried_captain():
    state = position("k3 g3 k1", SPARE, loose="r2 r2 b2 g1 g1 g1 r1 r1", stacks=["b1 on y2 r3"])
    assert "take y2 on r3" in bot_turn(play(state, "send k3"))


def test_the_heuristic_stays_in_when_it_can():
    state = position("r2", SPARE, loose="b1")
    assert bot_turn(state) == ["send r2", "take b1"]


def test_the_standing_favours_the_richer_hand_and_ranks_every_seat():
    first, second, third = estimates(position(SPARE, f"r3 y2 {SPARE}", f"y2 {SPARE}"))
    assert first < third < second


def test_the_standing_counts_what_a_half_finished_turn_can_still_capture():
    state = play(position("r3 k1", "g3 y2 g1", loose="b2 b2 y2 b1"), "send r3")
    finished = play(state.copy(), "take b2", "take b2", "take y2", "take b1")
    assert estimates(state) == pytest.approx(estimates(finished))
    assert estimates(state)[0] > estimates(play(state, "stop"))[0]
