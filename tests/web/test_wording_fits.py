"""The longest notes, sentences and buttons have room on every screen."""

import pytest

import pyramid_envs as pe
from pyramid_envs.engine.record_format import record_of
from pyramid_envs.engine.scenes import scenes
from pyramid_envs.web.frames import frame
from tests.render.positions import played_out
from tests.web.browser import LAPTOPS, SCREENS
from tests.web.serving import unseated
from tests.web.steps import visit

pytestmark = pytest.mark.full

OVERFLOWING = """
const [selector, done] = arguments;
const spills = (box) =>
  box.scrollHeight > box.clientHeight + 1 || box.scrollWidth > box.clientWidth + 1;
for (const _ of [1, 2, 3]) await new Promise((next) => requestAnimationFrame(next));
done([...document.querySelectorAll(selector)].filter(spills).map((box) => box.innerText));
"""


def longest_note(drawn):
    return max(len(card["note"]) for card in drawn["cards"])


def longest_telling(drawn):
    return len("".join(drawn["told"]))


def fullest_dock(drawn):
    buttons = [choice["words"] for choice in drawn["choices"]]
    return len("".join(drawn["told"] + buttons)) if len(buttons) == 2 else 0


@pytest.mark.parametrize("name", ["martianopoly", "freeze_tag"])
def test_no_words_spill_out_of_their_place(page, server, name):
    state = played_out(pe.load(name, num_players=4, max_decisions=100))
    frames = [frame(scene) for scene in scenes(state)]
    whole = record_of(state, ["human"] * 4)
    for length in (longest_note, longest_telling, fullest_dock):
        made = frames.index(max(frames, key=length))
        part = whole | {"moves": whole["moves"][:made]}
        visit(page, server, part if frames[made]["choices"] else unseated(part))
        for screen in SCREENS | LAPTOPS:
            page.resize(screen)
            spilt = page.run(OVERFLOWING, ".card h3, #dock, #dock button")
            assert spilt == [], screen
            if made:
                told, last = page.box("#told"), page.box("#told p:last-child")
                assert told["top"] - 2 <= last["top"] < last["bottom"] <= told["bottom"] + 2, screen
