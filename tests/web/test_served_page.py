"""Playing and reviewing in a browser."""

import json
import random
import subprocess
import sys
from pathlib import Path

import pytest

import pyramid_envs as pe
from pyramid_envs.engine.internals import definition_of
from pyramid_envs.engine.record_format import MAX_BYTES, save_record
from tests.render.positions import played_out
from tests.web.serving import Server, record, unseated
from tests.web.steps import (
    await_turn,
    begin,
    choose_game,
    moves,
    play,
    play_on,
    review,
    saved,
    set_option,
    sit_down,
    upload,
    visit,
)

pytestmark = pytest.mark.full

# Waits until there is something to click, and gives its middle; or null once the game is over.
NEXT_CLICK = """
const [lot, done] = arguments;
(function look() {
  const targets = [...document.querySelectorAll("[data-spot].open, .choice")];
  if (document.getElementById("prompt").textContent === "Game over") return done(null);
  if (!targets.length) return setTimeout(look, 5);
  const ranked = targets.filter((one) => /way off|f\\d|finish/.test(one.dataset.spot ?? ""));
  const pool = ranked.length ? ranked : targets;
  const target = pool[Math.floor(lot * pool.length)];
  target.scrollIntoView({ block: "nearest" });
  const { x, y, width, height } = target.getBoundingClientRect();
  const down = target.matches("button") ? 0.5 : 0.2; // above the pieces that stand on a cell
  done([x + width / 2, y + height * down]);
})();
"""


def play_by_clicks(page):
    page.driver.set_script_timeout(120)
    lots, clicks = random.Random(0), 0
    while place := page.run(NEXT_CLICK, lots.random()):
        page.tap(*place)
        clicks += 1
    return clicks


@pytest.mark.parametrize("name", pe.list_games())
def test_a_game_is_set_up_and_played_to_its_end_by_clicks(page, server, name):
    page.resize("phone" if name == "snowman_meltdown" else "desktop")
    choose_game(page, server, name)
    page.script("document.getElementById('speed').value = 0")
    if name == "snowman":
        set_option(page, "circuit_length", "8")
    page.click("#begin")
    page.wait_for("#title", definition_of(pe.load(name)).title)
    clicks = play_by_clicks(page)
    state, players = saved(page, name)
    assert clicks and state.is_over and not state.is_truncated
    assert players == ["human", "heuristic"]
    assert state.game.options.get("circuit_length", 8) == 8
    assert page.text("#headline") == f"p{state.returns().index(1)} wins"
    assert not page.find("#message").is_displayed()


def test_the_dialog_explains_bad_options_and_follows_good_ones(page, server):
    page.driver.get(server.address)
    set_option(page, "num_players", "9")
    page.wait_for("#setup-problem", "players must be a whole number from 2 to 4")
    set_option(page, "num_players", "3")
    page.until(lambda: len(page.find_all("#seats select")) == 3)
    assert page.find("#options [name=suits]").get_property("value") == "suns, moons, crowns"
    page.choose("#seats label:nth-child(3) select", "another…")
    page.find("#seats label:nth-child(3) input").send_keys("mcts:9999999")
    page.click("#begin")
    page.wait_for("#setup-problem", "limit of 20,000 simulations")
    page.click("#seats label:nth-child(3) input")
    page.press("END", *["BACKSPACE"] * 6)
    page.click("#begin")
    page.wait_for("#counter", "Move")
    assert saved(page, "snowman_meltdown").players == ["human", "heuristic", "mcts:9"]


def test_what_can_move_is_marked_and_then_where_it_can_go(page, server):
    sit_down(page, server, ["roll sm"])
    assert page.spots() == {"b1", "c1"}
    page.tap_spot("b1")
    assert (page.spots("picked"), page.spots()) == ({"b1"}, {"a1", "a2", "b2", "c2"})
    page.tap_spot("c1")
    assert page.spots("picked") == {"c1"}
    page.press("ESCAPE")
    assert page.spots() == {"b1", "c1"}


def test_a_move_a_hint_and_an_undo_by_keyboard(page, server):
    sit_down(page, server)
    page.until(page.find("#review").is_enabled)
    page.press("h")
    page.wait_for("#told", "Hint from expert: Move the small pyramid on b1")
    assert len(page.find_all("#arrows .suggested rect")) == 2
    page.press("m", "ENTER", "UP", "RIGHT", "SPACE")
    page.wait_for("#moves", "b1-b2")
    await_turn(page)
    assert page.script("return document.activeElement.matches('.open, .choice')")
    page.press("u")
    page.wait_for("#counter", "Move 1 of 1")
    assert moves(page) == ["roll s"]


def test_a_game_outlives_a_reload_and_its_server(page, tmp_path):
    with Server(tmp_path) as first:
        sit_down(page, first, ["roll sm"])
        play(page, "b1-b2")
        page.wait_for("#counter", "Move 2")
        page.driver.refresh()
        page.until(lambda: page.spots() == {"c1"})
    play(page, "c1-c2")
    page.wait_for("#message", "The server does not answer")
    assert saved(page).state.history == ["roll sm", "b1-b2"]
    with Server(tmp_path, "--token", first.token, port=first.port):
        page.click("#retry")
        page.wait_for("#moves", "c1-c2")
        await_turn(page)
        assert not page.find("#message").is_displayed()


def test_a_bad_upload_is_explained_and_the_game_stays(page, server, tmp_path):
    sit_down(page, server)
    whole = json.dumps(record(moves=["roll s", "b1-b2"]))
    for text, cause in [(whole[:-5], "cut off at move 2"), (" " * (MAX_BYTES + 1), "larger than")]:
        (tmp_path / "<b>bad.json").write_text(text)
        upload(page, tmp_path / "<b>bad.json")
        page.wait_for("#message", cause)
        assert "<b>bad.json" in page.text("#message")
        assert page.spots() == {"b1"}


def test_a_review_finds_the_costliest_decision_and_play_goes_on_from_it(page, server, tmp_path):
    state = played_out(pe.load("freeze_tag", max_decisions=30))
    save_record(tmp_path / "game.json", state, ["<img src=x>", "trap:Bot"])
    sit_down(page, server)
    upload(page, tmp_path / "game.json")
    page.wait_for(".card", "<img src=x>")
    page.until(page.find("#review").is_enabled)
    page.choose("#reviewer", "heuristic")
    page.click("#review")
    points = "return [...document.querySelectorAll('polyline')].map((line) => line.points.length)"
    page.until(lambda: page.script(points) == [len(state.history) + 1] * 2)
    costs = [float(row.split()[-1][:-1]) for row in page.texts("#marked li")]
    assert costs == sorted(costs, reverse=True) != []
    number, *_, better, _ = page.texts("#marked li")[0].replace("drop ", "drop_").split()
    page.click("#marked button")
    page.wait_for("#counter", f"Move {number} ")
    assert page.texts("#alternatives .name")[0] == better.replace("_", " ")
    assert page.find_all("#arrows .suggested rect") and page.find_all("#arrows .played rect")
    play_on(page)
    page.until(lambda: page.find_all("#seats select"))
    for seat in (1, 2):
        page.choose(f"#seats label:nth-child({seat}) select", "a person")
    page.click("#begin")
    await_turn(page)
    assert saved(page).state.history == state.history[: int(number) - 1]


def test_a_long_review_shows_progress_and_can_be_cancelled(page, server):
    state = played_out(pe.load("freeze_tag"))
    visit(page, server, unseated(record(moves=state.history)))
    page.until(page.find("#review").is_enabled)
    page.choose("#reviewer", "pretrained")
    page.script(
        "document.getElementById('reviewer').selectedOptions[0].value = 'search:9000:heuristic'"
    )
    page.click("#review")
    page.wait_for(".task", f" of {len(state.history)}")
    page.press("HOME", "RIGHT")
    page.wait_for("#counter", "Move 1 ")
    page.click(".task button")
    page.until(lambda: not page.find_all(".task"))
    assert (
        0
        < page.script("return document.querySelector('polyline').points.length")
        < len(state.history)
    )
    assert not page.find("#message").is_displayed()


def test_in_a_narrow_window_the_focus_is_never_behind_the_sentence(page, server):
    page.resize((390, 500))
    visit(page, server, record(moves=["roll s"]))
    await_turn(page)
    page.script("scrollTo(0, 9999)")
    page.press("m")
    mark, dock = page.script(
        "return [document.activeElement, dock].map((one) => one.getBoundingClientRect().toJSON())"
    )
    assert mark["top"] >= dock["bottom"]


@pytest.mark.parametrize("name", ["pig", "connect_four"])
def test_a_users_game_is_played_reviewed_and_replayed(page, tmp_path, name):
    before = ["--import", str(Path(__file__).parents[2] / "examples" / "games" / f"{name}.py")]
    target = "[data-spot].open, .choice"
    with Server(tmp_path, before=before) as own:
        choose_game(page, own, name)
        page.script("document.getElementById('speed').value = 0")
        begin(page)
        page.until(lambda: page.find_all(target))
        for screen in ("phone", "landscape", "low laptop"):
            page.resize(screen)
            page.until(lambda: page.can_see(target) and page.can_see("#undo"))
            assert min(page.box(target)[side] for side in ("width", "height")) >= 36
        play_by_clicks(page)
        length = int(page.text("#counter").split()[-1])
        review(page, length + 1)
        assert page.texts("#marked li") and "1st place" in page.texts(".card .note")
        page.click("#download")
        file = page.downloads / f"{name}.json"
        page.until(lambda: file.exists() and file.stat().st_size)
    replay = [sys.executable, "-m", "pyramid_envs", *before, "replay", file, "--out", "game.html"]
    subprocess.run(replay, cwd=tmp_path, check=True)
    page.visit((tmp_path / "game.html").as_uri())
    page.press("END")
    page.wait_for("#headline", "wins")
