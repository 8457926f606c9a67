"""What a person does with the served page, a step at a time."""

import json
import time

from pyramid_envs.engine.records import read_record
from tests.web.serving import record

# Holds back one kind of request until `release()`, as a long compilation would.
SLOW = """
const [kind] = arguments, real = window.fetch.bind(window);
const held = new Promise((resume) => (window.release = resume));
window.fetch = async (address, request) => {
  if (address.includes(kind)) await ((window.preparing = request.signal), held);
  return real(address, request);
};
"""

# Lets that many requests for a review through, each cut short to a few moves. The rest wait
# until they are cancelled, or until `release()`.
RATIONED = """
let [allowed, moves] = arguments;
const real = (window.realFetch ??= window.fetch.bind(window));
const held = new Promise((resume) => (window.release = () => resume((allowed = Infinity))));
window.isHeld = false;
window.fetch = async (address, request) => {
  if (!address.includes("review")) return real(address, request);
  if (allowed-- <= 0) {
    window.isHeld = true;
    await Promise.race([held, new Promise((resume) => (request.signal.onabort = resume))]);
  }
  const reply = await (await real(address, request)).json();
  return Response.json({ ...reply, notes: reply.notes.slice(0, moves) });
};
"""


def saved(page, game="freeze_tag"):
    file = page.downloads / f"{game}.json"
    file.unlink(missing_ok=True)
    page.click("#download")
    page.until(lambda: file.exists() and file.stat().st_size)
    return read_record(file)


def await_turn(page):
    page.until(page.spots)


def load(page, address):
    """The page afresh, as far as the dialog for a new game."""
    page.driver.get("about:blank")
    page.driver.get(address)
    page.until(page.find("#setup").is_displayed)


def visit(page, server, content, address=None):
    """Open a record in a page that has just loaded."""
    load(page, address or server.address)
    open_file(page, content)


def sit_down(page, server, moves=("roll s",), players=("human", "heuristic"), **options):
    visit(page, server, record(players=players, moves=moves, **options))
    page.choose("#speed", "No pause")
    page.click("#headline")
    await_turn(page)


def moves(page):
    return page.texts("#moves .name")[1:]


def play(page, move):
    """A move of Freeze Tag, such as b1-b2."""
    source, target = move.split("-")
    page.until(lambda: source in page.spots())
    page.tap_spot(source)
    page.tap_spot(target)


def opening(page, action):
    """Do something that opens a line, and wait until that is in view."""
    page.script("document.getElementById('title').textContent = ''")
    action()
    page.until(lambda: page.text("#title"))


def undo(page):
    opening(page, lambda: page.press("u"))


def choose_line(page, place):
    if page.find("#lines").get_property("selectedIndex") != place:
        opening(page, lambda: page.choose("#lines", place))


def kept_games(page):
    page.click("#open-instead" if page.find("#setup").is_displayed() else "#open")
    page.until(page.find("#library").is_displayed)
    return page.texts("#kept a")


def upload(page, file):
    page.find("#file").send_keys(str(file))


def set_option(page, name, text):
    page.until(lambda: page.find_all(f"#options [name={name}]"))
    page.script("arguments[0].focus(), arguments[0].select()", page.find(f"#options [name={name}]"))
    page.press(*text, "TAB")


def open_file(page, content):
    file = page.downloads / "opened.json"
    file.write_text(json.dumps(content))
    opening(page, lambda: upload(page, file))


def await_seats(page, count):
    """Until the server has said who can sit in them."""
    page.until(lambda: len(seats(page)) == count and "mcts" in page.options("#seats select"))


def choose_game(page, server, name):
    load(page, server.address)
    await_seats(page, 2)
    page.click(f"#games [value={name}]")
    page.until(lambda: page.find_all("#options label"))


def seats(page):
    return page.script("return [...document.querySelectorAll('#seats select')].map((s) => s.value)")


def play_on(page):
    page.until(page.find("#play-on").is_displayed)
    page.click("#play-on")


def begin(page):
    opening(page, lambda: page.click("#begin"))


def plotted(page):
    """How many positions the review's chart has."""
    return page.script("return document.querySelector('polyline')?.points.length ?? 0")


def review(page, positions):
    page.until(page.find("#review").is_enabled)
    page.choose("#reviewer", "heuristic")
    page.click("#review")
    page.until(lambda: plotted(page) == positions)


def review_in_part(page, requests=1, moves=5):
    """It is left waiting for the next reply."""
    page.script(RATIONED, requests, moves)
    page.click("#review")
    page.until(lambda: page.script("return window.isHeld"))


def cancel(page):
    page.until(lambda: page.find_all(".task"))
    page.click(".task button")
    page.until(lambda: not page.find_all(".task"))


def await_requests(page):
    """Until the page has made none for a second and a half, to show that nothing more happens."""
    count = "return performance.getEntriesByType('resource').length"
    made = None
    while made != (made := page.script(count)):
        time.sleep(1.5)
