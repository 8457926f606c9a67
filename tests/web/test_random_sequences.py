"""Seeded sequences of all that a person can do, in two tabs. Nothing shown goes missing."""

import json
import random

import pytest

from pyramid_envs.render.figures import percent
from tests.web.steps import (
    RATIONED,
    begin,
    choose_line,
    load,
    moves,
    opening,
    play_on,
    plotted,
    saved,
    sit_down,
    undo,
)

pytestmark = pytest.mark.full

REVIEWERS = ["heuristic", "pretrained"]
AT_REST = """
const over = /wins|No winner/.test(document.getElementById("headline").textContent);
return over || Boolean(document.querySelector("[data-spot].open, .choice"));
"""
# For each move: each seat's chances, and the alternatives with theirs.
READ_REVIEW = """
const texts = (selector) => [...document.querySelectorAll(selector)].map((one) => one.textContent);
const found = [];
const [counter, slider] = ["counter", "slider"].map((id) => document.getElementById(id));
for (let move = 0; move <= Number(slider.max); move++) {
  slider.value = move;
  slider.dispatchEvent(new Event("input"));
  while (!counter.textContent.startsWith(`Move ${move} `))
    await new Promise((next) => setTimeout(next, 5));
  found.push([texts("#legend > span"), texts("#alternatives button > span")]);
}
arguments[0](found);
"""


class Person:
    """Each action ends at the head of a line, with a person to move or the game over."""

    def __init__(self, page, seed):
        self.page, self.lots = page, random.Random(seed)
        self.tabs = page.new_tab()
        self.lines, self.reviewed = set(), set()  # all that has been shown

    def act(self, action):
        action(self)
        self.page.script("document.activeElement.blur()")
        self.page.press("END")
        self.page.until(lambda: self.page.script(AT_REST))
        self.look()

    def look(self):
        page = self.page
        line, by = tuple(moves(page)), page.find("#reviewer").get_property("value")
        known = sum((by, line[:made]) in self.reviewed for made in range(len(line) + 1))
        shown = plotted(page)
        assert shown >= known
        assert ("A partial review" in page.text("#coverage")) == (0 < shown <= len(line))
        assert not page.find("#message").is_displayed()
        self.lines.add(line)
        self.reviewed |= {(by, line[:made]) for made in range(shown)}

    def play(self):
        page, before = self.page, len(moves(self.page))
        while len(moves(page)) == before and "to move" in page.text("#headline"):
            targets = page.find_all(".open[tabindex], .choice")
            page.script("arguments[0].focus()", self.lots.choice(targets))
            page.press("ENTER")
            page.until(lambda: page.script(AT_REST))

    def undo(self):
        if self.page.find("#undo").is_enabled():
            undo(self.page)

    def step_back(self):
        number = self.lots.randrange(len(moves(self.page)))
        self.page.script("document.querySelectorAll('#moves li')[arguments[0]].click()", number)
        self.page.wait_for("#counter", f"Move {number} ")

    def undo_earlier(self):
        self.step_back()
        self.undo()

    def branch(self):
        self.step_back()
        dice = self.lots.randrange(2**32)
        self.page.script("crypto.getRandomValues = (all) => all.fill(arguments[0])", dice)
        play_on(self.page)
        begin(self.page)

    def review_in_part(self):
        """It may end by itself. If not, it is cancelled, or cut short by a reload."""
        page, how = self.page, self.lots.choice(["cancel", "reload"])
        page.script(RATIONED, self.lots.randrange(3), 3)
        page.click("#review")
        page.until(lambda: page.script("return window.isHeld") or self.is_reviewed())
        if how == "cancel":
            page.until(lambda: page.find_all(".task") or self.is_reviewed())
            page.script("document.querySelector('.task button')?.click()")
        else:
            self.reload()

    def review(self):
        self.page.script("window.fetch = window.realFetch ?? window.fetch")
        self.page.click("#review")
        self.page.until(self.is_reviewed)

    def is_reviewed(self):
        return plotted(self.page) == len(moves(self.page)) + 1

    def change_reviewer(self):
        self.page.choose("#reviewer", self.lots.choice(REVIEWERS))

    def change_line(self):
        choose_line(self.page, self.lots.randrange(len(self.page.options("#lines"))))

    def change_tab(self):
        self.tabs = self.tabs[::-1]
        self.page.driver.switch_to.window(self.tabs[1])

    def reload(self):
        """It may catch up with the other tab."""
        before = moves(self.page)
        self.page.reload()
        assert moves(self.page)[: len(before)] == before


ACTIONS = [
    *[Person.play] * 5,
    *[Person.undo, Person.review_in_part, Person.change_tab] * 2,
    Person.undo_earlier,
    Person.branch,
    Person.review,
    Person.change_reviewer,
    Person.change_line,
    Person.reload,
]


def as_shown(report):
    decisions = {decision["move"]: decision for decision in report["decisions"]}
    for number, chances in enumerate(report["chances"]):
        decision = decisions.get(number, {"values": {}})
        rows = [
            (f"{move} (played)" if move == decision["played"] else move, percent(value))
            for move, value in decision["values"].items()
        ]
        legend = [f"p{seat} {percent(chance)}" for seat, chance in enumerate(chances)]
        yield [legend, [text for row in rows for text in row]]


@pytest.mark.parametrize("seed", range(3))
def test_no_move_or_result_goes_missing_and_a_review_equals_the_commands(
    page, server, command, tmp_path, seed
):
    history = ["roll sm", "b1-b2", "c1-c2", "roll l", "b5-b4", "roll s"]
    sit_down(page, server, history, max_decisions=14)
    page.choose("#reviewer", "heuristic")
    person = Person(page, seed)
    for action in person.lots.choices(ACTIONS, k=40):
        person.act(action)

    load(page, server.address)
    page.click("#open-instead")
    page.until(lambda: page.find_all("#kept a"))
    opening(page, lambda: page.click("#kept a"))
    kept = set()
    for place in range(sum(row[0].isdigit() for row in page.options("#lines"))):
        choose_line(page, place)
        for by in REVIEWERS:
            person.act(lambda _, by=by: page.choose("#reviewer", by))
        kept |= {tuple(moves(page)[:made]) for made in range(len(moves(page)) + 1)}
    assert person.lines <= kept and len(person.lines) > 5 and person.reviewed

    by = REVIEWERS[seed % 2]
    page.choose("#reviewer", by)
    person.review()
    saved(page).state.save("game.json")
    command(f"review game.json --by {by} --json review.json")
    report = json.loads((tmp_path / "review.json").read_text())
    assert page.run(READ_REVIEW) == list(as_shown(report))
