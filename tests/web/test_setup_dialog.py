"""The dialog in which a game begins."""

import pytest

from tests.web.serving import record
from tests.web.test_served_page import saved, set_option, sit_down

pytestmark = pytest.mark.full

# Holds back the answer about a bot until `release()`, as a long compilation would.
SLOW_PREPARING = """
const real = fetch, held = new Promise((resume) => (window.release = resume));
window.fetch = async (address, request) => {
  if (address.includes("prepare")) await ((window.preparing = request.signal), held);
  return real(address, request);
};
"""


def await_seats(page, count):
    page.until(lambda: len(page.find_all("#seats select")) == count)


def begin(page):
    page.click("#begin")
    page.until(lambda: not page.find("#setup").is_displayed())


def test_a_typed_bot_keeps_its_seat_when_an_option_changes(page, server, tmp_path):
    page.driver.get(server.address)
    await_seats(page, 2)
    page.choose("#seats label:nth-child(2) select", "another…")
    page.find("#seats label:nth-child(2) input").send_keys("mcts:9")
    set_option(page, "num_players", "3")
    await_seats(page, 3)
    begin(page)
    assert saved(page, tmp_path, "snowman_meltdown").players == ["human", "mcts:9", "heuristic"]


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


def test_playing_on_keeps_a_typed_bot_and_replaces_a_mere_name(page, server, tmp_path):
    for name, playing, seated in [("mcts:9", True, "mcts:9"), ("Alice", False, "heuristic")]:
        tab = server.open(record(players=["human", name], moves=["roll s"]), playing)
        page.driver.get("about:blank")
        page.visit(f"{tab.address}&move=0")
        page.click("#play-on")
        await_seats(page, 2)
        begin(page)
        assert saved(page, tmp_path, "freeze_tag").players == ["human", seated]


def test_leaving_the_dialog_cancels_the_game_being_prepared(page, server):
    sit_down(page, server)
    page.script(SLOW_PREPARING)
    page.click("#new-game")
    await_seats(page, 2)
    page.click("#begin")
    page.until(lambda: page.find_all(".task"))
    page.click("#setup-cancel")
    page.until(lambda: page.script("return preparing.aborted"), seconds=5)
    page.script("release()")
    page.until(lambda: not page.find_all(".task"))
    assert page.text("#title") == "Freeze Tag"
