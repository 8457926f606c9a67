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
    open_file,
    play_on,
    saved,
    seats,
    set_option,
    sit_down,
)

pytestmark = pytest.mark.full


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


def test_the_options_shown_on_a_second_opening_are_those_that_hold(page, server):
    page.driver.get(server.address)
    set_option(page, "num_players", "3")
    await_seats(page, 3)
    page.click("#setup-cancel")
    page.click("#new-game")
    await_seats(page, 2)
    assert page.find("#options [name=num_players]").get_property("value") == "2"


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
    page.driver.get(server.address)
    kept = {"id": "gone", "playing": True, "record": record(players=["human", "runs/gone"])}
    page.script("localStorage['pyramid-envs games 1'] = JSON.stringify(arguments[0])", [kept])
    page.visit(f"{server.address}#game=gone")
    page.wait_for("#setup-problem", "Who plays p1? there is no bot called 'runs/gone'")
    page.choose("#seats label:nth-child(2) select", "random")
    page.until(lambda: not page.text("#setup-problem"))
    begin(page)
    assert saved(page).players == ["human", "random"]


def test_playing_on_between_bots_seats_a_person_where_the_move_is(page, server):
    moves = ["roll s", "b1-b2", "roll s", "d5-d4"]
    tab = server.open(record(players=["random", "mcts"], moves=moves))
    page.visit(f"{tab.address}&move=3")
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
    page.driver.get(server.address)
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
