"""Replay pages in headless Chromium, which must be on PATH with its chromedriver."""

import os
import shutil
from pathlib import Path

import pytest

import pyramid_envs as pe
from pyramid_envs.engine.records import save_record
from tests.render.positions import crowded_games, played_out
from tests.support import replayed

pytestmark = pytest.mark.full

FLAGS = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking "
    "disable-component-update disable-sync window-size=1400,850"
)
MOVES = ["roll sm", "b1-b2", "c1-c2", "roll l", "b5-b4"]
NAME = "</script><img src=x onerror=alert(1)>$title"

# Steps through the whole page, and lists writing that is cut off or runs into other writing.
CLASHES = """
const picture = document.querySelector("svg"), found = new Set();
for (let step = 0; step <= Number(document.getElementById("slider").max); step++) {
  const frame = picture.getBoundingClientRect();
  const texts = [...picture.querySelectorAll("text")].map((text) => {
    const { left, right, top, bottom, height } = text.getBoundingClientRect();
    const leading = height / 5;
    return { words: text.textContent, left, right, top: top + leading, bottom: bottom - leading };
  });
  texts.forEach((a, index) => {
    const tooWide = a.left < frame.left || a.right > frame.right;
    if (tooWide || a.top < frame.top || a.bottom > frame.bottom)
      found.add(`${a.words} is cut off`);
    for (const b of texts.slice(0, index))
      if (a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)
        found.add(`${a.words} is on ${b.words}`);
  });
  document.getElementById("next").click();
}
return [...found];
"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    from selenium import webdriver

    chromium, chromedriver = shutil.which("chromium"), shutil.which("chromedriver")
    assert chromium and chromedriver, "install chromium and chromedriver"
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    as_root = ["no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    for flag in [*FLAGS.split(), *as_root, f"user-data-dir={tmp_path_factory.mktemp('profile')}"]:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(chromedriver)) as driver:
        yield driver


def wait_for(browser, counter):
    from selenium.webdriver.support.wait import WebDriverWait

    WebDriverWait(browser, 60, 0.05).until(lambda _: counter in find(browser, "#counter").text)


def find(browser, selector):
    return browser.find_element("css selector", selector)


def visit(browser, command, arguments=""):
    command(f"replay game.json --out game.html {arguments}")
    browser.get(Path("game.html").resolve().as_uri())
    wait_for(browser, "Move ")


@pytest.fixture
def state(command):
    state = replayed(pe.load("freeze_tag"), MOVES)
    save_record("game.json", state, [NAME, "random"])
    return state


def assert_at(browser, made):
    assert find(browser, "#counter").text == f"Move {made} of 5"
    assert find(browser, "#slider").get_property("value") == str(made)
    assert (MOVES[made - 1] if made else "p0 to roll") in find(browser, "#picture").text


def test_buttons_keys_slider_and_list_step_through_the_game(browser, command, state):
    from selenium.webdriver import ActionChains, Keys

    visit(browser, command)
    for button, made in [
        ("back", 0),
        ("next", 1),
        ("end", 5),
        ("next", 5),
        ("back", 4),
        ("start", 0),
    ]:
        find(browser, f"#{button}").click()
        assert_at(browser, made)
    for key, made in [
        (Keys.RIGHT, 1),
        (Keys.RIGHT, 2),
        (Keys.LEFT, 1),
        (Keys.END, 5),
        (Keys.HOME, 0),
    ]:
        ActionChains(browser).send_keys(key).perform()
        assert_at(browser, made)
    slider = find(browser, "#slider")
    ActionChains(browser).move_to_element_with_offset(
        slider, slider.size["width"] // 10, 0
    ).click().perform()
    assert_at(browser, 3)
    slider.send_keys(Keys.RIGHT)  # one step, although the slider has the focus
    assert_at(browser, 4)
    find(browser, "#moves li:nth-child(3)").click()
    assert_at(browser, 2)
    assert not find(browser, "#policy").is_displayed()
    assert browser.get_log("browser") == []


def test_play_runs_to_the_end_and_stops(browser, command, state):
    visit(browser, command, "--from 2")
    find(browser, "#play").click()
    wait_for(browser, "Move 5 of 5")
    assert find(browser, "#play").text == "Play"


def test_the_policys_view_is_shown(browser, command, state, policy_for):
    policy, now = policy_for(state.game), replayed(state.game, MOVES[:1])
    visit(browser, command, "--policy policy.safetensors")
    find(browser, "#next").click()
    chance = policy.probabilities(now.observation(), now.action_mask())[now.legal_actions()]
    played = chance[now.legal_moves().index("b1-b2")]
    assert find(browser, "#value").text.endswith(f"{policy.value(now):+.2f}")
    assert find(browser, ".played").text.split() == ["b1-b2", "(played)", f"{played:.1%}"]
    assert len(browser.find_elements("css selector", "#probabilities li")) == len(chance)


def test_names_stay_text_and_the_page_fetches_nothing(browser, command, state):
    visit(browser, command)
    assert find(browser, "#seating li").text == f"p0: {NAME}"
    assert browser.find_elements("css selector", "img") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


@pytest.mark.parametrize("game", crowded_games(), ids=lambda game: game.name)
def test_no_writing_overlaps_or_is_cut_off(browser, command, game):
    played_out(game).save("game.json")
    visit(browser, command)
    assert (
        browser.execute_script("return document.fonts.ready.then((fonts) => [...fonts][0].status)")
        == "loaded"
    )
    assert browser.execute_script(CLASHES) == []
