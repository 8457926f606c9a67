"""Games and reviews outlast whatever else a person does, and a review says where a game went."""

import json
import re
import shutil

import pytest

import pyramid_envs as pe
from pyramid_envs.evaluation.review.reviewers import Reviewer
from pyramid_envs.evaluation.review.verdicts import costliest, verdicts
from pyramid_envs.nn.shipped import PRETRAINED
from tests.release.support import STORED
from tests.render.positions import played_out
from tests.web.serving import record, unseated
from tests.web.steps import (
    SLOW,
    await_requests,
    await_seats,
    await_turn,
    begin,
    cancel,
    choose_line,
    kept_games,
    moves,
    open_file,
    opening,
    play,
    play_on,
    plotted,
    review,
    review_in_part,
    saved,
    seats,
    sit_down,
    undo,
    visit,
)
from tests.web.test_frames import TILES

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def finished():
    return played_out(pe.load("freeze_tag", max_decisions=30))


@pytest.fixture
def whole(page, server, finished):
    """The finished game is open. This is the number of its positions."""
    visit(page, server, record(moves=finished.history, max_decisions=30))
    page.choose("#reviewer", "heuristic")
    page.click("#headline")
    return len(finished.history) + 1


@pytest.fixture
def reviewed(page, whole):
    review(page, whole)


def branch(page, number):
    page.click(f"#moves li[value='{number}']")
    page.wait_for("#counter", f"Move {number} ")
    play_on(page)
    begin(page)
    await_turn(page)


def test_a_reload_while_a_bot_is_thinking_carries_on(page, server):
    sit_down(page, server)
    page.script(SLOW, "advance")
    play(page, "b1-b2")
    page.wait_for("#moves", "b1-b2")
    page.reload()
    await_turn(page)
    assert moves(page)[:2] == ["roll s", "b1-b2"] and len(moves(page)) > 3


def test_a_move_that_the_server_never_heard_of_outlasts_a_reload(page, server):
    sit_down(page, server)
    page.script(SLOW, "line")
    play(page, "b1-b2")
    page.until(lambda: page.script("return 'preparing' in window"))
    page.reload()
    assert moves(page)[:2] == ["roll s", "b1-b2"]


@pytest.mark.parametrize("then", [cancel, lambda page: page.reload()], ids=["cancel", "reload"])
def test_a_partial_review_says_so_and_carries_on(page, whole, finished, then):
    review_in_part(page)
    then(page)
    done = plotted(page)
    assert 0 < done <= 5
    assert page.text("#coverage") == f"A partial review: {done - 1} of {whole - 1} moves."
    assert page.text("#lost").endswith("so far") and "up to move" in page.text("#marks-title")
    assert (page.text("#remark"), page.text("#review")) == ("Not reviewed yet.", "Continue")
    page.reload()
    page.click("#review")
    page.until(lambda: plotted(page) == whole)
    asked = page.script("return performance.getEntriesByType('resource').map(({name}) => name)")
    assert next(name for name in asked if "api/review" in name).endswith(f"first={done}")
    found = verdicts(finished, Reviewer.called("heuristic", finished.game))
    lost = sum(verdict.loss for verdict in found if verdict.seat == 0)
    assert (page.text("#lost"), page.text("#coverage")) == (f"lost {lost:.1%} in all", "")


def test_a_review_is_partial_once_play_goes_on(page, server):
    sit_down(page, server)
    review(page, 2)
    assert page.text("#coverage") == ""
    play(page, "b1-b2")
    page.wait_for("#coverage", "A partial review: 1 of")


@pytest.mark.parametrize("then", [cancel, lambda page: page.reload(), undo], ids=list("cru"))
def test_reviewing_again_removes_nothing(page, reviewed, whole, then):
    review_in_part(page, requests=0)
    then(page)
    assert plotted(page) == len(moves(page)) + 1
    choose_line(page, 0)
    assert plotted(page) == whole


def test_reviewing_again_says_that_there_is_no_more_to_do(page, reviewed, whole):
    page.click("#review")
    page.wait_for("#coverage", "Every move has been reviewed by heuristic already.")
    assert plotted(page) == whole


def test_a_run_that_has_been_trained_further_reviews_again(page, server, policy_for, tmp_path):
    file = server.folder / "learner.safetensors"
    shutil.copy(PRETRAINED / "freeze_tag" / "two_players.safetensors", file)
    sit_down(page, server, ["roll s", "b1-b2", "roll s", "d5-d4", "roll s"])
    page.choose("#reviewer", file.name)
    page.click("#review")
    page.until(lambda: plotted(page) == 6)
    before = page.text("#legend")
    policy_for(pe.load("freeze_tag"))
    shutil.copy(tmp_path / "policy.safetensors", file)
    review_in_part(page)
    cancel(page)
    assert plotted(page) == 6 and "an earlier version of learner" in page.text("#coverage")
    page.reload()
    page.click("#review")
    page.until(lambda: not page.text("#coverage"))
    assert plotted(page) == 6 and page.text("#legend") != before
    file.unlink()


def test_undoing_twice_and_a_branch_of_a_branch_keep_the_review(page, reviewed, whole, finished):
    for _ in range(2):
        before = len(moves(page))
        undo(page)
        assert plotted(page) == len(moves(page)) + 1 <= before
    for number in (12, 6):
        branch(page, number)
        assert plotted(page) > number
    page.reload()
    choose_line(page, 0)
    assert (moves(page), plotted(page)) == (finished.history, whole)


@pytest.mark.parametrize("when", ["with another reviewer", "before the first results"])
def test_undo_never_cuts_the_game(page, server, when):
    history = ["roll s", "b1-b2", "roll s", "d5-d4", "roll s"]
    sit_down(page, server, history)
    if when == "with another reviewer":
        review(page, 6)
        page.choose("#reviewer", "expert")
        assert page.text("#coverage") == "Not reviewed by expert yet, only by heuristic."
    else:
        review_in_part(page, requests=0)
    page.click("#headline")
    undo(page)
    page.reload()
    assert moves(page) == history[:1]
    play(page, "b1-a1")
    page.wait_for("#moves", "b1-a1")
    await_turn(page)
    assert moves(page)[2].startswith("roll")
    assert page.options("#lines")[1].startswith("2: from 2. b1-a1 · ")
    choose_line(page, 0)
    assert saved(page).state.history == history


def test_the_same_move_after_undo_retraces_the_line(page, server):
    history = ["roll s", "b1-b2", "roll s", "d5-d4", "roll s"]
    sit_down(page, server, history)
    undo(page)
    play(page, "b1-b2")
    page.wait_for("#counter", "Move 5 of 5")
    assert moves(page) == history and not page.find("#lines").is_displayed()


def test_undo_at_an_earlier_move_counts_from_there_and_keeps_the_players(page, server):
    history = ["roll s", "b1-b2", "roll s", "d5-d4", "roll s", "b2-b3", "roll s", "d4-d3", "roll s"]
    sit_down(page, server, history)
    page.press("LEFT", "LEFT", "LEFT", "LEFT")
    page.wait_for("#counter", "Move 5 ")
    play_on(page)
    page.choose("#seats label:nth-child(2) select", "random")
    begin(page)
    page.press("LEFT")
    page.wait_for("#status", "Earlier position")
    opening(page, lambda: page.click("#undo"))
    state, players = saved(page)
    assert (state.history, players) == (["roll s"], ["human", "random"])


def test_a_reload_keeps_the_alternative_in_view_and_where_play_goes_on(page, reviewed, whole):
    page.click("#marked button")
    number = int(page.text("#marked small"))
    page.wait_for("#told", "Instead")
    page.reload()
    assert "Instead" in page.text("#told") and page.find("#undo").is_enabled()
    play_on(page)
    assert page.text("#setup-title") == f"Play on after move {number - 1}"
    begin(page)
    assert plotted(page) == number
    page.driver.back()
    page.until(lambda: plotted(page) == whole)


def test_a_second_tab_with_another_reviewer_erases_nothing(page, whole):
    first, second = page.new_tab()
    page.driver.switch_to.window(first)
    review(page, whole)
    page.driver.switch_to.window(second)
    page.until(lambda: plotted(page) == whole)
    page.choose("#reviewer", "pretrained")
    review_in_part(page)
    page.driver.switch_to.window(first)
    page.reload()
    assert (page.text("#measure"), plotted(page)) == ("Winning chances, by heuristic", whole)


def test_two_tabs_that_make_different_moves_each_have_a_line(page, server):
    sit_down(page, server, ["roll sm"])
    for tab, move in zip(page.new_tab(), ["b1-a1", "b1-b2"], strict=True):
        page.driver.switch_to.window(tab)
        play(page, move)
        page.wait_for("#moves", move)
    page.reload()
    assert moves(page) == ["roll sm", "b1-b2"]
    choose_line(page, 0)
    assert moves(page) == ["roll sm", "b1-a1"]


def test_a_seat_has_its_total_and_its_costliest_decisions_in_order(page, reviewed, finished):
    expected = list(verdicts(finished, Reviewer.called("heuristic", finished.game)))
    assert {row.split()[1] for row in page.texts("#marked li")} == {"p0"}  # the person's
    page.choose("#whose", "p1 random")
    own = [verdict for verdict in expected if verdict.seat == 1]
    assert page.text("#lost") == f"lost {sum(verdict.loss for verdict in own):.1%} in all"
    ranked = [verdict.number for verdict in costliest(own)]
    assert list(map(int, page.texts("#marked small"))) == ranked != sorted(ranked)
    for key, place in [("n", 0), ("n", 1), ("n", 2), ("p", 1)]:
        page.press(key)
        page.wait_for("#counter", f"Move {ranked[place]} ")
    seats = [f"seat-{verdict.seat}" for verdict in expected if verdict.grade]
    assert [dot.get_attribute("class") for dot in page.find_all("#chart circle")] == seats
    assert "in its seat's colour" in page.text("#chances") and "4% inaccuracy" in page.text(
        "#grades"
    )


def test_colours_are_named_only_for_what_is_drawn(page, server):
    moves = [*TILES, "move b1 3 a1", "holdup p1 3", "refuse"]
    visit(page, server, unseated(record("snowman_meltdown", moves=moves)))
    review(page, len(moves) + 1)
    page.click("#alternatives li:not(.played) button")
    page.wait_for("#told", "Instead")
    assert not page.find_all("#arrows rect") and not re.search("red|green", page.text("#told"))


def test_opening_files_pushes_out_no_game_and_lists_each_once(page, reviewed, whole):
    for limit in [*range(100, 121), 100, 100]:
        open_file(page, record(players=["human"] * 2, moves=["roll s"], max_decisions=limit))
    *others, mine = kept_games(page)
    assert len(others) == 21
    assert mine.startswith(f"Freeze Tag · person v random move {whole - 1} · No winner · ")
    opening(page, lambda: page.click("#kept li:last-child a"))
    assert plotted(page) == whole


def test_a_game_is_deleted_only_when_the_person_confirms_it(page, server):
    sit_down(page, server)
    open_file(page, record(moves=["roll sm"]))
    for is_sure, left in [(False, 2), (True, 1)]:
        kept_games(page)
        page.script("window.confirm = () => arguments[0]", is_sure)
        page.click("#kept button:enabled")
        await_requests(page)
        page.reload()
        assert len(kept_games(page)) == left
        page.click("#library-close")


def test_a_game_deleted_in_another_tab_is_kept_whole_if_it_is_played_on(page, server):
    sit_down(page, server, ["roll sm"])
    first, _ = page.new_tab()
    open_file(page, record(moves=["roll s"]))
    kept_games(page)
    page.script("window.confirm = () => true")
    page.click("#kept button:enabled")
    page.until(lambda: len(page.find_all("#kept li")) == 1)
    page.driver.switch_to.window(first)
    play(page, "b1-b2")
    page.wait_for("#moves", "b1-b2")
    page.reload()
    assert moves(page) == ["roll sm", "b1-b2"]


def test_full_storage_is_reported_and_caught_up_with(page, server):
    sit_down(page, server, ["roll sm"])
    page.script("window.put = IDBObjectStore.prototype.put; IDBObjectStore.prototype.put = null")
    play(page, "b1-b2")
    page.until(page.find("#unkept").is_displayed)
    page.script("IDBObjectStore.prototype.put = window.put")
    page.click("#noted")
    play(page, "c1-c2")
    page.wait_for("#moves", "c1-c2")
    page.reload()
    assert moves(page)[:3] == ["roll sm", "b1-b2", "c1-c2"]


AS_RELEASE_0_3 = """
const [stored, done] = arguments, request = indexedDB.open("pyramid-envs", 1);
Object.assign(localStorage, stored.localStorage);
request.onupgradeneeded = () => {
  const store = request.result.createObjectStore("reviews");
  for (const [id, { by, reviews }] of Object.entries(stored.reviews))
    store.put({ by, reviews: new Map(reviews) }, id);
};
request.onsuccess = () => done(request.result.close());
"""


def test_the_games_reviews_and_settings_that_release_0_3_kept_still_open(page, server):
    stored = json.loads((STORED / "0.3" / "browser.json").read_text("utf-8"))
    snowman, undone, finished = json.loads(stored["localStorage"]["pyramid-envs games 1"])
    page.driver.get(server.address)
    await_seats(page, 2)
    page.run(AS_RELEASE_0_3, stored)
    page.driver.refresh()
    page.until(lambda: seats(page) == ["human", "random"])
    assert page.find("#options [name=circuit_length]").get_property("value") == "8"
    assert [row.split(" · ")[0] for row in kept_games(page)] == ["Snowman", *["Freeze Tag"] * 2]
    assert page.script("return localStorage['pyramid-envs games 1']") == "null"
    for old, positions in [(finished, 12), (undone, 11), (snowman, 0)]:
        page.script("location.hash = arguments[0]", f"game={old['id']}&move=1")
        page.reload()
        state, players = saved(page, old["record"]["game"])
        assert (state.history, players) == (old["record"]["moves"], old["record"]["players"])
        assert (state.game.version, plotted(page)) == (0, positions)
        assert "partial" not in page.text("#coverage")


def test_back_returns_to_the_game_before(page, server):
    page.driver.get(server.address)
    await_seats(page, 2)
    begin(page)
    open_file(page, record(moves=["roll s"]))
    page.driver.back()
    page.wait_for("#title", "Snowman Meltdown")
    page.driver.back()
    await_seats(page, 2)
    assert page.driver.current_url == server.root
