"""The dialog in which a game begins."""

import re

import pytest

import pyramid_envs as pe
from tests.web.serving import record
from tests.web.steps import (
    SLOW,
    await_requests,
    await_seats,
    await_turn,
    begin,
    choose_game,
    load,
    open_file,
    play_on,
    saved,
    seats,
    set_option,
    sit_down,
    visit,
)

pytestmark = pytest.mark.full

FAIL_ONCE = """
const real = window.fetch.bind(window);
window.fetch = () => ((window.fetch = real), Promise.reject(new TypeError()));
"""


def test_a_typed_bot_keeps_its_seat_when_an_option_changes(page, server):
    page.driver.get(server.address)
    await_seats(page, 2)
    page.choose("#seats label:nth-child(2) select", "another…")
    page.find("#seats label:nth-child(2) input").send_keys("mcts:9")
    set_option(page, "num_players", "3")
    await_seats(page, 3)
    begin(page)
    assert saved(page, "snowman_meltdown").players == ["human", "mcts:9", "heuristic"]


def test_tab_leads_from_a_changed_option_to_the_seats(page, server):
    page.driver.get(server.address)
    set_option(page, "suits", "moons")
    page.wait_for("#setup-problem", "suits")
    set_option(page, "suits", "moons,suns")
    page.until(lambda: not page.text("#setup-problem"))
    assert page.script("return document.activeElement.matches('#seats select')")


def seat(number):
    return f"#seats label:nth-child({number + 1}) select"


@pytest.fixture
def chosen(page, server):
    """A new game of three, in which two seats have been given to other bots than the usual."""
    choose_game(page, server, "freeze_tag")
    set_option(page, "num_players", "3")
    await_seats(page, 3)
    page.choose(seat(1), "random")
    await_requests(page)
    page.choose(seat(2), "mcts")
    await_requests(page)
    return ["human", "random", "mcts"]


@pytest.mark.parametrize("how", ["cancel", "reload", "another game first"])
def test_choices_that_were_not_played_at_once_are_shown_and_hold(page, chosen, how):
    if how == "reload":
        page.driver.refresh()
    else:
        page.click("#setup-cancel")
        if how == "another game first":
            open_file(page, record(players=["human", "human"], moves=["roll s"]))
        page.click("#new-game")
    await_seats(page, 3)
    assert seats(page) == chosen
    assert page.find("#options [name=num_players]").get_property("value") == "3"
    begin(page)
    assert saved(page).players == chosen


def test_a_seat_that_is_removed_and_added_again_has_its_bot(page, chosen):
    for count in (2, 4):
        set_option(page, "num_players", str(count))
        await_seats(page, count)
    assert seats(page) == [*chosen, "heuristic"]


@pytest.mark.parametrize("how", ["fails", "is cancelled"])
def test_the_bots_stay_when_a_request(page, chosen, how):
    page.click("#setup-cancel")
    if how == "fails":
        page.script(FAIL_ONCE)
    else:
        page.script(SLOW, "setup")
    page.click("#new-game")
    if how == "is cancelled":
        page.until(lambda: page.find_all(".task"))
        page.click(".task button")
        page.script("window.release()")
    page.wait_for("#setup-problem", "does not answer" if how == "fails" else "Cancelled")
    assert seats(page)[:2] == chosen[:2]
    begin(page)
    assert saved(page).players == chosen


def test_a_bot_stays_when_the_game_changes_and_says_if_it_cannot_play(page, server):
    choose_game(page, server, "snowman")
    page.choose(seat(1), "optimal")
    page.click("#games [value=freeze_tag]")
    page.wait_for("#setup-problem", "Who plays p1?")
    assert seats(page) == ["human", "optimal"]
    assert page.find(seat(1)).get_attribute("aria-invalid") == "true"
    page.click("#games [value=snowman]")
    page.until(lambda: not page.text("#setup-problem"))
    assert seats(page) == ["human", "optimal"]


def test_another_bot_with_no_name_is_an_error(page, server):
    choose_game(page, server, "freeze_tag")
    page.choose(seat(1), "another…")
    page.click("#begin")
    page.wait_for("#setup-problem", "Who plays p1? Type the name of a bot")


def test_a_remembered_option_that_will_not_do_can_be_mended(page, server):
    choose_game(page, server, "snowman")
    set_option(page, "circuit_length", "10")
    page.driver.refresh()
    page.wait_for("#setup-problem", "multiple of 4, not 10")
    set_option(page, "circuit_length", "8")
    begin(page)
    assert saved(page, "snowman").state.game.options["circuit_length"] == 8


def test_the_players_chosen_to_play_on_wait_until_they_play(page, server):
    sit_down(page, server)
    page.press("HOME")
    play_on(page)
    page.choose(seat(1), "random")
    page.click("#setup-cancel")
    play_on(page)
    begin(page)
    assert saved(page).players == ["human", "random"]


def test_a_saved_games_bot_goes_on_in_its_seat_and_in_a_line_from_it(page, server):
    sit_down(page, server)
    open_file(page, record(players=["human", "mcts:9"], moves=["roll s", "b1-b2"]))
    page.until(lambda: re.search("Move [4-9]", page.text("#counter")))  # the dice go on from 4
    await_turn(page)
    assert page.texts(".card bdi") == ["person", "mcts:9"]
    page.press("HOME")
    play_on(page)
    await_seats(page, 2)
    begin(page)
    assert saved(page).players == ["human", "mcts:9"]


def test_a_bot_that_cannot_play_the_options_keeps_its_seat_and_says_so(page, server):
    page.driver.get(server.address)
    await_seats(page, 2)
    page.choose("#seats label:nth-child(2) select", "expert")
    set_option(page, "suits", "moons,arms")
    page.wait_for("#setup-problem", "Who plays p1? expert was not trained")
    page.click("#begin")
    page.until(page.find("#begin").is_enabled)
    assert page.find("#setup").is_displayed() and seats(page) == ["human", "expert"]


def test_a_game_whose_run_has_gone_opens_and_asks_who_takes_the_seat(page, server):
    visit(page, server, record(players=["human", "runs/gone"]))
    page.wait_for("#setup-problem", "Who plays p1? there is no bot called 'runs/gone'")
    page.choose("#seats label:nth-child(2) select", "random")
    page.until(lambda: not page.text("#setup-problem"))
    begin(page)
    assert saved(page).players == ["human", "random"]


def test_playing_on_between_bots_seats_a_person_where_the_move_is(page, server):
    moves = ["roll s", "b1-b2", "roll s", "d5-d4"]
    visit(page, server, record(players=["random", "mcts"], moves=moves))
    page.click("#moves li[value='3']")
    page.wait_for("#counter", "Move 3 ")
    play_on(page)
    await_seats(page, 2)
    assert seats(page) == ["random", "human"]


def test_an_emptied_list_is_the_default_and_the_settings_are_remembered(page, server):
    choose_game(page, server, "snowman")
    set_option(page, "suns", ["BACKSPACE"])
    set_option(page, "num_players", "3")
    await_seats(page, 3)
    page.choose("#seats label:nth-child(3) select", "random")
    begin(page)
    assert saved(page, "snowman").state.game == pe.load("snowman", num_players=3)
    load(page, server.address)
    await_seats(page, 3)
    assert seats(page) == ["human", "heuristic", "random"]
    assert page.find_all("#options [name=suns]")


@pytest.mark.parametrize("screen", ["low laptop", "low phone"])
def test_an_options_error_is_in_view_and_uses_the_fields_name(page, server, screen):
    page.resize(screen)
    choose_game(page, server, "snowman")
    set_option(page, "circuit_length", "10")
    page.until(lambda: page.text("#setup-problem"))
    assert page.can_see("#setup-problem")
    assert page.text("#setup-problem") == "circuit length must be a multiple of 4, not 10"


def test_cancel_while_the_options_are_being_checked_starts_nothing(page, server):
    sit_down(page, server)
    page.click("#new-game")
    await_seats(page, 2)
    page.script(SLOW, "setup")
    set_option(page, "num_players", "3")
    page.click("#begin")
    page.click("#setup-cancel")
    page.script("window.release()")
    await_requests(page)
    assert page.text("#title") == "Freeze Tag"


def test_leaving_the_dialog_cancels_the_game_being_prepared(page, server):
    sit_down(page, server)
    page.script(SLOW, "prepare")
    page.click("#new-game")
    await_seats(page, 2)
    page.click("#begin")
    page.until(lambda: page.find_all(".task"))
    page.click("#setup-cancel")
    page.until(lambda: page.script("return window.preparing.aborted"), seconds=5)
    page.script("window.release()")
    page.until(lambda: not page.find_all(".task"))
    assert page.text("#title") == "Freeze Tag"
