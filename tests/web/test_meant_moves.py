"""The page makes no move that a person did not mean, and shows them all that they need."""

import pytest

import pyramid_envs as pe
from pyramid_envs.engine.record_format import record_of
from pyramid_envs.engine.scenes import scenes
from tests.render.positions import played_out
from tests.web.serving import record, unseated
from tests.web.steps import await_requests, await_turn, moves, sit_down, visit
from tests.web.test_frames import TILES

pytestmark = pytest.mark.full

# For each pyramid with a letter, how far the letter's line reaches down over its pips.
OVER_THE_PIPS = """
return [...document.querySelectorAll("#cards text")]
  .filter((text) => /^[a-z]$/.test(text.textContent))
  .map((letter) => {
    const size = parseFloat(letter.style.fontSize);
    const pip = (letter.closest("[data-label]") ?? letter).previousSibling;
    const foot = Number(letter.getAttribute("y")) + Number(letter.getAttribute("dy")) + 0.2 * size;
    return foot - (pip.getAttribute("cy") - pip.getAttribute("r"));
  });
"""


def visit_meltdown(page, server, *moves):
    visit(page, server, record("snowman_meltdown", ["human"] * 2, [*TILES, *moves]))
    return len(TILES) + len(moves)


def visit_first(page, server, game, wanted):
    """The first position of a random game that is `wanted`, with a person in every seat."""
    state = played_out(game)
    made = next(number for number, scene in enumerate(scenes(state)) if wanted(scene.state))
    whole = record_of(state, ["human"] * game.num_players)
    visit(page, server, whole | {"moves": whole["moves"][:made]})
    await_turn(page)
    return made


def moves_made(page, before):
    await_requests(page)
    return moves(page)[before:]


def test_a_double_click_makes_one_move(page, server):
    before = visit_meltdown(page, server, "move b1 3 a1")
    await_turn(page)
    page.tap_on("[data-spot].open")
    page.until(lambda: page.texts("#choices button")[-1].startswith("Hold up"))
    page.tap_on("#choices button:last-child", times=2)
    assert moves_made(page, before) == ["holdup p1 3"]


def test_a_key_held_down_makes_one_move(page, server):
    sit_down(page, server, ["roll s", "b1-b2", "roll s", "d5-d4", "roll s"])
    held = "new KeyboardEvent('keydown', {key: 'u', repeat: true, bubbles: true})"
    page.script(f"document.body.dispatchEvent({held})")
    await_requests(page)
    assert len(moves(page)) == 5


def test_a_click_on_another_of_my_snowmen_changes_the_selection(page, server):
    before = visit_meltdown(page, server)
    await_turn(page)
    snowmen = sorted(spot for spot in page.spots() if "snowman" in spot)
    for first in snowmen:
        page.press("ESCAPE")
        page.tap_spot(first)
        if reachable := [one for one in snowmen if one[-2:] in page.spots()]:
            break
    page.tap_spot(reachable[0])
    assert page.spots("picked") == {reachable[0]}
    assert moves_made(page, before) == []


def test_a_small_target_is_confirmed_and_its_letter_leaves_the_pips_clear(page, server):
    page.resize("phone")

    def can_pay_several(state):
        return sum(move.startswith("pay") for move in state.legal_moves()) > 2

    before = visit_first(page, server, pe.load("martianopoly", num_players=4), can_pay_several)
    assert page.box("[data-spot].open")["width"] < 44
    page.tap_on("[data-spot].open")
    assert moves_made(page, before) == []
    assert max(page.script(OVER_THE_PIPS)) < 0
    assert page.box("#choices button")["height"] >= 44
    page.click("#choices button")
    assert len(moves_made(page, before)) >= 1


def test_no_hand_lies_behind_the_bar(page, server):
    page.resize("phone")
    visit_first(page, server, pe.load("snowball_fight", num_players=8), pe.State.legal_moves)
    dock, cards = page.box("#dock"), page.box("#cards")
    assert dock["bottom"] <= cards["top"] or cards["bottom"] <= dock["top"]
    assert page.can_see(".card:last-child")


def test_a_past_position_and_a_pause_say_so_and_offer_the_way_on(page, server):
    sit_down(page, server)
    page.press("HOME")
    page.wait_for("#status", "Earlier position")
    page.click("#resume")
    await_turn(page)
    assert page.text("#status") == ""
    visit(page, server, record(players=["random", "random"]))
    page.wait_for("#play", "Pause")
    page.choose("#speed", "Slow")
    page.click("#play")
    page.until(lambda: page.text("#status") and page.can_see("#resume"))
    page.click("#resume")
    page.wait_for("#play", "Pause")
    visit(page, server, unseated(record()))
    page.wait_for("#status", "Empty seat")


def test_the_page_tells_all_since_my_move(page, server):
    sit_down(page, server, ["roll s", "b1-b2", "roll sm", "d5-d4", "c5-c4", "roll l"])
    assert sum(line.startswith("p1 moves") for line in page.texts("#told p")) == 2


def test_keys_work_as_capitals_and_are_explained(page, server):
    sit_down(page, server, ["roll s", "b1-b2", "roll s", "d5-d4", "roll s"])
    page.until(page.find("#review").is_enabled)
    page.press("H")
    page.wait_for("#told", "Hint from")
    page.press("U")
    page.wait_for("#counter", "Move 1 of 1")
    page.press("?")
    assert "Hint, undo" in page.find("#help").text


def test_a_message_needs_no_popover(page, server):
    """Firefox has had those only since April 2024."""
    sit_down(page, server)
    page.script("delete HTMLElement.prototype.showPopover; location.hash = 'game=unknown'")
    page.until(lambda: page.can_see("#message"))
    assert "does not have that game" in page.text("#message")
