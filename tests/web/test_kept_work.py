"""Games and reviews outlast whatever else a person does, and a review says where a game went."""

import re

import pytest

import pyramid_envs as pe
from pyramid_envs.arena.review import costliest, verdicts
from pyramid_envs.arena.reviewers import Reviewer
from tests.render.positions import played_out
from tests.web.serving import record, unseated
from tests.web.steps import (
    SLOW,
    await_seats,
    await_turn,
    begin,
    open_file,
    play_on,
    plotted,
    review,
    saved,
    sit_down,
)
from tests.web.test_frames import TILES

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def finished():
    return played_out(pe.load("freeze_tag", max_decisions=30))


@pytest.fixture
def reviewed(page, server, finished):
    tab = server.open(record(moves=finished.history, max_decisions=30))
    page.visit(tab.address)
    review(page, len(finished.history) + 1)
    return tab


def test_a_reload_while_a_bot_is_thinking_carries_on(page, server):
    tab = server.open(record(moves=["roll s", "b1-b2", "roll s"]))
    page.driver.get(server.address)
    page.script(SLOW, "advance")
    page.visit(tab.address)
    tab.ask("advance")  # the answer that the page never got
    page.driver.refresh()
    await_turn(page)


def test_undo_in_a_review_leaves_the_game_whole(page, reviewed, finished):
    page.click("#undo")
    await_turn(page)
    assert len(saved(page).state.history) < len(finished.history)
    assert reviewed.ask("")["record"]["moves"] == finished.history
    page.click("#parent")
    page.until(lambda: plotted(page) == len(finished.history) + 1)


def test_a_review_outlasts_a_reload_another_reviewer_and_playing_on(page, reviewed, finished):
    whole = len(finished.history) + 1
    page.driver.refresh()
    page.until(lambda: plotted(page) == whole)
    page.choose("#reviewer", "expert")
    assert plotted(page) == 0
    page.choose("#reviewer", "heuristic")
    assert plotted(page) == whole
    page.click("#marked button")
    number = int(page.text("#marked small"))
    page.wait_for("#counter", f"Move {number} ")
    play_on(page)
    await_seats(page, 2)
    begin(page)
    page.until(lambda: plotted(page) == number)
    page.driver.back()
    page.until(lambda: plotted(page) == whole)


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
    page.visit(server.open(unseated(record("snowman_meltdown", moves=moves))).address)
    review(page, len(moves) + 1)
    page.click("#alternatives li:not(.played) button")
    page.wait_for("#told", "Instead")
    assert not page.find_all("#arrows rect") and not re.search("red|green", page.text("#told"))


def test_opened_records_push_out_no_game_under_way_and_games_can_be_told_apart(page, server):
    mine = sit_down(page, server)
    for _ in range(21):
        open_file(page, record(players=["human", "human"], moves=["roll s"]))
    page.click("#new-game")
    listed = page.find(f"#recent [value='{mine.name}']").get_property("text")
    assert listed.startswith("Freeze Tag · person v heuristic · move 1 · p0 to move · ")
    assert len(page.find_all("#recent option")) == 1 + 1 + 20


def test_back_returns_to_the_game_before(page, server):
    page.driver.get(server.address)
    await_seats(page, 2)
    begin(page)
    open_file(page, record(moves=["roll s"]))
    page.driver.back()
    page.wait_for("#title", "Snowman Meltdown")
    page.driver.back()
    await_seats(page, 2)
    assert page.driver.current_url == server.address
