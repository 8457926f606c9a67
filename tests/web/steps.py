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


def saved(page, game="freeze_tag"):
    file = page.downloads / f"{game}.json"
    file.unlink(missing_ok=True)
    page.click("#download")
    page.until(lambda: file.exists() and file.stat().st_size)
    return read_record(file)


def await_turn(page):
    page.until(page.spots)


def sit_down(page, server, moves=("roll s",), players=("human", "heuristic")):
    tab = server.open(record(players=players, moves=moves))
    page.visit(tab.address)
    page.choose("#speed", "No pause")
    page.click("#standing")
    await_turn(page)
    return tab


def upload(page, file):
    page.find("#file").send_keys(str(file))


def set_option(page, name, text):
    page.until(lambda: page.find_all(f"#options [name={name}]"))
    page.script("arguments[0].focus(), arguments[0].select()", page.find(f"#options [name={name}]"))
    page.press(*text, "TAB")


def open_file(page, content):
    file = page.downloads / "opened.json"
    file.write_text(json.dumps(content))
    before = page.driver.current_url
    upload(page, file)
    page.until(lambda: page.driver.current_url.split("&")[0] != before.split("&")[0])


def await_seats(page, count):
    page.until(lambda: page.can_see("#begin") and len(seats(page)) == count)


def choose_game(page, server, name):
    page.driver.get(server.address)
    await_seats(page, 2)
    page.click(f"#games [value={name}]")
    page.until(lambda: page.find_all("#options label"))


def seats(page):
    return [field.get_property("value") for field in page.find_all("#seats select")]


def play_on(page):
    page.until(page.find("#play-on").is_displayed)
    page.click("#play-on")


def begin(page):
    page.click("#begin")
    page.until(lambda: not page.find("#setup").is_displayed())


def plotted(page):
    """How many positions the review's chart has."""
    return page.script("return document.querySelector('polyline')?.points.length ?? 0")


def review(page, positions):
    page.until(page.find("#review").is_enabled)
    page.choose("#reviewer", "heuristic")
    page.click("#review")
    page.until(lambda: plotted(page) == positions)


def await_requests(page):
    """Until the page has made none for a second and a half, to show that nothing more happens."""
    count = "return performance.getEntriesByType('resource').length"
    made = None
    while made != (made := page.script(count)):
        time.sleep(1.5)
