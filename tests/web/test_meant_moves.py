"""The page makes no move that a person did not mean, and shows them all that they need."""

import re

import pytest

import pyramid_envs as pe
from pyramid_envs.engine.record_format import record_of
from pyramid_envs.engine.scenes import scenes
from tests.render.positions import played_out
from tests.web.browser import SIZES
from tests.web.serving import Server, record, unseated
from tests.web.steps import SLOW, await_requests, await_turn, moves, play, sit_down, visit
from tests.web.test_frames import TILES
from tests.web.test_wording_fits import OVERFLOWING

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
SMALLEST_TARGET = """
for (const _ of [1, 2, 3]) await new Promise((next) => requestAnimationFrame(next));
const spots = [...document.querySelectorAll("#cards [data-spot]")];
const boxes = spots.map((spot) => spot.getBoundingClientRect());
arguments[0](Math.min(...boxes.flatMap(({ width, height }) => [width, height])));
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


BESIDE_MY_OWN = ["roll ml", "c1-c2", "d1-d2", "roll l", "b5-c4", "roll sl"]


def test_a_click_that_could_select_or_move_selects_and_offers_the_move(page, server):
    sit_down(page, server, BESIDE_MY_OWN)
    play(page, "d1-d2")
    assert (page.spots("picked"), moves_made(page, 6)) == ({"d2"}, [])
    assert page.texts("#choices button") == ["Move the large pyramid on d1 to d2"]
    page.click("#choices button")
    assert moves_made(page, 6) == ["d1-d2"]


def test_a_quick_second_click_lets_go_of_a_piece(page, server):
    sit_down(page, server)
    page.tap_on("[data-spot=b1]", times=2)
    assert (page.spots("picked"), page.spots()) == (set(), {"b1"})


def test_a_finger_moves_by_hits_and_only_selects_by_a_tap_in_a_gap(page, server):
    page.resize("phone")
    sit_down(page, server, ["roll sm"])
    page.touch(*page.middle("[data-spot=b1]"))
    left, right = page.box("[data-spot=a2]"), page.box("[data-spot=b2]")
    page.touch((left["right"] + right["left"]) / 2, page.middle("[data-spot=b2]")[1])
    assert moves_made(page, 1) == [] and len(page.spots("picked")) == 2
    page.touch(*page.middle("#choices button"))
    page.until(lambda: page.spots() == {"c1"})
    page.touch(*page.middle("[data-spot=c1]"))
    page.touch(*page.middle("[data-spot=d2]"), after=0.4)
    assert moves_made(page, 2)[0] == "c1-d2"


def test_a_double_tap_on_a_piece_does_not_move_it_to_the_next_cell(page, server):
    page.resize("phone")
    sit_down(page, server)
    x, top = page.middle("[data-spot=b1]")[0], page.box("[data-spot=b1]")["top"]
    page.touch(x, top + 4)
    page.touch(x, top - 13, after=0.6)
    assert moves_made(page, 1) == [] and page.spots("picked") == {"b1", "b2"}


def select_a_snowman(page):
    await_turn(page)
    page.touch(*page.middle("[data-spot].open"))
    return page.until(lambda: page.texts("#choices button"))


@pytest.mark.parametrize("screen", ["phone", "landscape"])
def test_melt_fits_its_button_away_from_the_board_and_a_near_miss_is_no_press(page, server, screen):
    page.resize(screen)
    before = visit_meltdown(page, server)
    assert select_a_snowman(page)[0].startswith("Melt")
    button, table = page.box("#choices button"), page.box("#table")
    assert max(table["top"] - button["bottom"], button["left"] - table["right"]) >= 24
    assert page.run(OVERFLOWING, "#choices, #choices button, #dock") == []
    page.script("addEventListener('click', ({ target }) => (window.clicked = target), true)")
    x, y = page.middle("#choices button")
    for place in [(x, button["top"] - 3), (button["left"] - 3, y)]:
        page.touch(*place)
    assert page.script("return window.clicked.matches('.choice')")  # as the browser has it
    assert moves_made(page, before) == []
    page.touch(x, y)
    assert moves_made(page, before)[0].startswith("melt")


@pytest.mark.parametrize(("apart", "after"), [(17, 0.2), (0, 0.6), (60, 0.9)])
def test_a_double_tap_does_not_make_the_next_decision(page, server, apart, after):
    page.resize("phone")
    before = visit_meltdown(page, server, "move b1 3 a1")
    assert select_a_snowman(page)[-1].startswith("Hold up")
    x, y = page.middle("#choices button:last-child")
    page.touch(x, y)
    page.wait_for("#choices", "Refuse")
    page.touch(x + apart, y, after)
    assert moves_made(page, before) == ["holdup p1 3"]
    page.touch(x + apart, y)
    assert moves_made(page, before) == ["holdup p1 3", "refuse"]


@pytest.mark.parametrize("players", [2, 4])
def test_each_kind_of_piece_in_a_full_hand_is_a_target_of_24_pixels(page, server, players):
    state = played_out(pe.load("martianopoly", num_players=players, max_decisions=300))
    kinds = [(scene.position.hand[:players] > 0).sum(axis=1).max() for scene in scenes(state)]
    assert max(kinds) >= 11
    visit(page, server, record_of(state) | {"moves": state.history[: kinds.index(max(kinds))]})
    for screen in [*SIZES, (360, 640)]:
        page.resize(screen)
        assert page.run(SMALLEST_TARGET) >= 24, screen


COLUMNS = """
import numpy as np
import pyramid_envs as pe
from pyramid_envs.kit import Feature, GameDefinition, Header, stored, win

class Position(Header):
    cells = stored(np.int8, 2, 7)

def legal_actions(s, actions):
    count = 0
    for column in range(7):
        if not s.cells[0, column]:
            actions[count] = column
            count += 1
    return count

def apply_action(s, column):
    s.cells[0 if s.cells[1, column] else 1, column] = 1 + s.turn
    if s.decisions == 9:
        return win(s, s.turn)
    s.player = s.turn = 1 - s.turn

def observe(s, seat, view):
    view[0] = s.turn == seat

pe.register("columns", GameDefinition(
    title="Columns", position=Position, actions=[f"column {n + 1}" for n in range(7)],
    legal_actions=legal_actions, apply_action=apply_action, observe=observe,
    features=[Feature("mine", (1,), 1, "It is my move.")]))
"""
KEYS_AND_COLUMNS = """
for (const _ of [1, 2, 3]) await new Promise((next) => requestAnimationFrame(next));
const boxes = (all) => [...document.querySelectorAll(all)].map((e) => e.getBoundingClientRect());
const plain = (found) => found.map((box) => box.toJSON());
arguments[0]([plain(boxes("#keypad button")), plain(boxes("#board rect").slice(-7))]);
"""


def test_a_game_with_nothing_to_click_has_buttons_that_stay_under_its_columns(page, tmp_path):
    (tmp_path / "columns.py").write_text(COLUMNS)
    blank = record(players=["human"] * 2) | {"game": "columns", "version": 0, "options": {}}
    with Server(tmp_path, before=["--import", "columns.py"]) as own:
        visit(page, own, blank | {"moves": ["column 2"]})
        for screen in ("phone", "landscape", "low laptop", "desktop"):
            page.resize(screen)
            keys, columns = page.run(KEYS_AND_COLUMNS)
            for key, column in zip(keys, columns, strict=True):
                assert column["left"] < key["x"] + key["width"] / 2 < column["right"], screen
            assert page.can_see("#keypad button:last-child")
        page.click("#keypad button:nth-child(2)")
        page.until(lambda: len(page.find_all("#keypad button:enabled")) == 6)
        assert page.run(KEYS_AND_COLUMNS)[0] == keys
        page.press("?")
        assert "a button under the board" in page.text("#help")
        assert not re.search("green|mark,", page.text("#help"))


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
    assert min(page.box("[data-spot].open")[side] for side in ("width", "height")) < 44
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


def test_a_move_that_comes_after_a_pause_is_counted(page, server):
    sit_down(page, server)
    page.script(SLOW, "advance")
    play(page, "b1-b2")
    page.wait_for("#play", "Pause")
    page.click("#play")
    page.script("window.release()")
    page.wait_for("#counter", "Move 2 of 3")
    assert page.text("#status") == "Earlier position"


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
    assert "Hint, undo" in page.find("#help").text and "marked in green" in page.text("#help")


def test_a_message_needs_no_popover(page, server):
    """Firefox has had those only since April 2024."""
    sit_down(page, server)
    page.script("delete HTMLElement.prototype.showPopover; location.hash = 'game=unknown'")
    page.until(lambda: page.can_see("#message"))
    assert "does not have that game" in page.text("#message")
