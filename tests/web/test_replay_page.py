"""Replay files in a browser."""

from pathlib import Path

import pytest

import pyramid_envs as pe
from pyramid_envs.engine.record_format import save_record
from pyramid_envs.engine.scenes import scene_svg, scenes
from tests.render.positions import crowded_games, played_out
from tests.support import replayed
from tests.web.browser import SCREENS

pytestmark = pytest.mark.full

MOVES = ["roll sm", "b1-b2", "c1-c2", "roll l", "b5-b4"]
NAME = "</script><img src=x onerror=alert(1)>$title\u00a0\u3000\U0001f469\u200d\U0001f4bb"

# Lists the writing in an element that is cut off, or that runs into other writing.
CLASHES = """
function clashes(picture) {
  const frame = picture.getBoundingClientRect(), found = [];
  const shown = [...picture.querySelectorAll("text")].filter((text) => !text.style.visibility);
  const texts = shown.map((text) => {
    const { left, right, top, bottom, height } = text.getBoundingClientRect();
    const leading = height / 5;
    return { words: text.textContent, left, right, top: top + leading, bottom: bottom - leading };
  });
  texts.forEach((a, index) => {
    const tooWide = a.left < frame.left || a.right > frame.right;
    if (tooWide || a.top < frame.top || a.bottom > frame.bottom)
      found.push(`${a.words} is cut off`);
    for (const b of texts.slice(0, index))
      if (a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)
        found.push(`${a.words} is on ${b.words}`);
  });
  return found;
}
"""

# Steps through a page, and gives its clashes and the size in pixels of its smallest text.
SURVEY = """
const [stride, done] = arguments, slider = document.getElementById("slider"), found = new Set();
let smallest = Infinity;
await document.fonts.ready;
for (let move = 0; move <= Number(slider.max); move += stride) {
  slider.value = move;
  slider.dispatchEvent(new Event("input"));
  await new Promise((next) => setTimeout(next));
  for (const clash of clashes(document.getElementById("picture"))) found.add(clash);
  for (const element of document.querySelectorAll("main *")) {
    const { fontSize, visibility } = getComputedStyle(element);
    if (element.firstChild?.nodeType === Node.TEXT_NODE && visibility === "visible")
      smallest = Math.min(smallest, parseFloat(fontSize) * (element.getScreenCTM?.().a ?? 1));
  }
}
done([[...found], smallest]);
"""

IN_VIEW = """
const [inner, outer] = [...arguments].map((one) => document.querySelector(one));
const a = inner.getBoundingClientRect();
const b = outer?.getBoundingClientRect() ?? new DOMRect(0, 0, innerWidth, innerHeight);
return a.top >= b.top - 1 && a.bottom <= b.bottom + 1 && a.left >= b.left && a.right <= b.right;
"""


@pytest.fixture
def visit(page, command):
    def write_and_open(arguments="", fragment=""):
        command(f"replay game.json --out game.html {arguments}")
        page.visit(Path("game.html").resolve().as_uri() + fragment)

    return write_and_open


@pytest.fixture
def state(command):
    state = replayed(pe.load("freeze_tag"), MOVES)
    save_record("game.json", state, [NAME, "random"])
    return state


@pytest.fixture
def seed_0(command):
    command("play freeze_tag --watch --seed 0 --save game.json")
    return pe.load_record("game.json")


def assert_at(page, made):
    assert page.text("#counter") == f"Move {made} of 5"
    assert page.find("#slider").get_property("value") == str(made)
    assert page.text("#moves [aria-current] .name") == (MOVES[made - 1] if made else "start")


def test_buttons_keys_slider_and_list_step_through_the_game(page, visit, state):
    visit()
    buttons = [("back", 0), ("next", 1), ("end", 5), ("next", 5), ("back", 4), ("start", 0)]
    for button, made in buttons:
        page.click(f"#{button}")
        assert_at(page, made)
    for key, made in [("RIGHT", 1), ("RIGHT", 2), ("LEFT", 1), ("END", 5), ("HOME", 0)]:
        page.press(key)
        assert_at(page, made)
    slider = page.find("#slider").rect
    page.tap(slider["x"] + 0.6 * slider["width"], slider["y"] + slider["height"] / 2)
    assert_at(page, 3)
    page.press("RIGHT")  # one step, although the slider has the focus
    assert_at(page, 4)
    page.click("#moves li:nth-child(3)")
    assert_at(page, 2)
    assert page.texts("#told p") == ["p0 moves the small pyramid on b1 to b2."]
    assert not page.find("#decision").is_displayed()
    page.click("#rules-tab")
    assert "The board has 25 cells" in page.text("#rules")


def test_play_runs_to_the_end_and_stops(page, visit, state):
    visit("--from 2")
    assert page.text("#counter") == "Move 2 of 5"
    page.press("SPACE")
    assert page.text("#play") == "Pause"
    page.wait_for("#counter", "Move 5 of 5")
    assert page.text("#play") == "Play"


def test_a_piece_glides_from_its_old_place_unless_motion_is_reduced(page, visit, state):
    if not page.is_chromium:
        pytest.skip("Firefox cannot change its wish for motion while it runs")
    step = """
    document.getElementById("next").click();
    await new Promise((next) => setTimeout(next));
    const middle = (element) => {
      const { y, height } = element.getBoundingClientRect();
      return y + height / 2;
    };
    const travels = document.getAnimations().map((glide) => {
      const start = (glide.pause(), (glide.currentTime = 0), middle(glide.effect.target));
      glide.finish();
      return middle(glide.effect.target) - start;
    });
    arguments[0](travels);
    """
    visit(fragment="#move=1")
    assert page.run(step) == []
    page.allow_motion(True)
    (up,) = page.run(step)  # c1-c2
    assert -1.1 < up / page.find("[data-spot=c2]").rect["height"] < -0.5


def test_space_on_a_button_presses_that_button_alone(page, visit, state):
    visit()
    page.click("#next")
    page.press("SPACE")
    assert_at(page, 2)
    assert page.text("#play") == "Play"


def test_the_address_holds_the_move(page, visit, state):
    visit(fragment="#move=3")
    assert_at(page, 3)
    page.press("RIGHT")
    page.until(lambda: page.driver.current_url.endswith("#move=4"))
    page.driver.refresh()
    page.wait_for("#counter", "Move 4")
    page.script("location.hash = 'move=1'")
    page.wait_for("#counter", "Move 1")


def test_names_stay_text_and_the_page_fetches_nothing(page, visit, state):
    visit()
    assert page.find(".card bdi").get_property("textContent") == NAME
    assert page.find_all("img") == []
    assert page.script("return performance.getEntriesByType('resource')") == []


def test_the_highlighted_move_and_the_policys_panel_are_one_decision(page, visit, seed_0):
    visit("--policy pretrained")
    policy, hidden_rows = pe.make_bot("pretrained", seed_0.game).policy, 0
    for number, move in enumerate(seed_0.history[:40], 1):
        page.press("RIGHT")
        before = replayed(seed_0.game, seed_0.history[: number - 1])
        assert page.text("#moves [aria-current] .name") == move
        rows = page.texts("#alternatives li")
        assert sorted(row.rsplit(" ", 1)[0] for row in rows) == sorted(
            f"{legal} (played)" if legal == move else legal for legal in before.legal_moves()
        )
        if rows:
            assert page.text("#remark").endswith(f"{policy.value(before):+z.2f}")
            assert not any(row.endswith(" 0.0%") or "e-" in row for row in rows)
            for scroll in (0, 9999):
                page.script(f"document.getElementById('alternatives').scrollTop = {scroll}")
                assert page.script(IN_VIEW, "#alternatives .played", "#alternatives")
            hidden_rows += not page.script(IN_VIEW, "#alternatives li", "#alternatives")
    assert hidden_rows  # some lists were long enough to scroll


def test_disagreements_are_marked_ranked_and_found(page, visit, seed_0):
    visit("--policy pretrained")
    bot, differing = pe.make_bot("pretrained", seed_0.game), {}
    for number, move in enumerate(seed_0.history, 1):
        before = replayed(seed_0.game, seed_0.history[: number - 1])
        if before.legal_actions() and (own := before.action_name(bot.act(before))) != move:
            differing[number] = own
    assert list(map(int, page.texts("#moves li:has(.mark) small"))) == list(differing)
    rows = [row.split() for row in page.texts("#marked li")]
    gaps = [float(row[-1].strip("<>%")) for row in rows]
    assert gaps == sorted(gaps, reverse=True) and gaps[0] > gaps[-1]
    first, second, *_ = ranked = [int(row[0]) for row in rows]
    assert sorted(ranked) == list(differing)
    for key, number in [("n", first), ("n", second), ("p", first)]:
        page.press(key)
        assert page.text("#counter").startswith(f"Move {number} ")
        assert page.text("#alternatives [aria-pressed=true] .name") == differing[number]
        assert page.find_all("#arrows .suggested rect")


def test_a_double_click_selects_the_move_under_it(page, visit, seed_0):
    from selenium.webdriver import ActionChains

    visit("--policy pretrained", "#move=30")
    row = page.find("#moves li[value='27']")
    place = row.rect
    ActionChains(page.driver).double_click(row).perform()
    assert page.text("#counter").startswith("Move 27 ")
    assert row.rect == place


@pytest.mark.parametrize("screen", SCREENS)
def test_the_slider_stays_put_as_the_counter_widens(page, visit, seed_0, screen):
    page.resize(screen)
    visit()
    places = [(page.find("#slider").rect["x"], page.find("#slider").rect["width"])]
    page.press("END")
    assert len(seed_0.history) >= 10
    assert places == [(page.find("#slider").rect["x"], page.find("#slider").rect["width"])]


@pytest.mark.parametrize("game", crowded_games(), ids=lambda game: game.name)
def test_every_screen_shows_the_whole_table_in_text_of_12_pixels(page, visit, game):
    played_out(game).save("game.json")
    visit("--to 120" if len(pe.load_record("game.json").history) > 120 else "")
    for screen in SCREENS:
        page.resize(screen)
        clashes, smallest = page.run(CLASHES + SURVEY, 7)
        assert smallest >= 11.99, screen
        assert clashes == [] or screen != "desktop"
        assert not [clash for clash in clashes if "cut off" in clash]
        for part in ("#board", "#cards", "#headline", "#next"):
            assert page.script(IN_VIEW, part), (screen, part)
        assert page.script("return document.documentElement.scrollWidth") <= SCREENS[screen][0]


@pytest.mark.parametrize("game", crowded_games(), ids=lambda game: game.name)
def test_no_writing_in_a_framed_picture_overlaps_or_is_cut_off(page, game):
    pictures = [scene_svg(scene) for scene in list(scenes(played_out(game)))[::5]]
    survey = """
    const [pictures, done] = arguments, found = [];
    for (const picture of pictures) {
      document.body.innerHTML = picture;
      await document.fonts.load("600 12px PyramidInter");
      found.push(...clashes(document.body.firstChild));
    }
    done(found);
    """
    assert page.run(CLASHES + survey, pictures) == []
