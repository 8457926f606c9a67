import base64
import gzip
import json
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import pyramid_envs as pe
from pyramid_envs.engine.record_format import MAX_BYTES, save_record
from pyramid_envs.engine.scenes import scenes
from pyramid_envs.render import raster
from pyramid_envs.render.figures import percent
from pyramid_envs.render.opinion import Opinion
from pyramid_envs.web import page
from pyramid_envs.web.frames import frame
from pyramid_envs.web.notes import opinion_note
from tests.render.positions import fullest, played_out
from tests.support import replayed

MOVES = ["roll sm", "b1-b2", "c1-c2", "roll l", "b5-b4"]


@pytest.fixture
def state(command):
    state = replayed(pe.load("freeze_tag"), MOVES)
    save_record("game.json", state, ["Ada", "<img src=x onerror=alert(1)>\x1b[2J\ud800"])
    return state


def page_data(path):
    packed = re.search(r'application/gzip">([^<]*)', Path(path).read_text("utf-8"))[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))


def test_the_game_is_printed(command, state):
    printed = command("replay game.json")
    assert re.findall(r"\d\. \w+: (.*)", printed) == MOVES
    assert "5. p1: b5-b4" in printed
    assert printed.rstrip().endswith(str(state))
    assert "p0: Ada" in printed
    assert "\x1b" not in printed


def test_part_of_a_game_with_its_boards(command, state):
    printed = command("replay game.json --from 1 --to 3 --boards")
    assert re.findall(r"\d\. \w+: (.*)", printed) == MOVES[1:3]
    assert all(str(replayed(state.game, MOVES[:made])) in printed for made in (2, 3))


def test_one_position_as_a_picture(command, state):
    command("replay game.json --at 2 --out two.svg")
    command("replay game.json --at 2 --out two.PNG")
    svg = replayed(state.game, MOVES[:2])._repr_svg_()
    assert Path("two.svg").read_text("utf-8") == svg
    with Image.open("two.PNG") as image:
        assert (np.array(image.convert("RGB")) == raster.pixels(svg)).all()


def test_a_gif_has_a_frame_for_each_position(command, state):
    command("replay game.json --out game.gif")
    with Image.open("game.gif") as gif:
        assert gif.n_frames == len(MOVES) + 1
        gif.seek(len(MOVES))
        expected = raster._image(state._repr_svg_(), gif.width)
        assert np.abs(np.array(gif.convert("RGB"), int) - np.array(expected)).mean() < 2


@pytest.mark.parametrize("name", pe.list_games())
def test_a_page_holds_every_picture_and_the_policys_view(command, policy_for, name):
    state = played_out(pe.load(name, max_decisions=6))
    state.save("game.json")
    policy = policy_for(state.game)
    command("replay game.json --out game.html --policy policy.safetensors")
    data = page_data("game.html")
    notes, before = {note["number"]: note for note in data["notes"]}, None
    for number, (scene, packed) in enumerate(zip(scenes(state), data["frames"], strict=True)):
        board = [data["lines"][line] for line in json.loads(packed)["board"]["svg"]]
        assert "\n".join(board) == frame(scene)["board"]["svg"]
        assert (number in notes) == bool(before and before.legal_actions())
        if note := notes.get(number):
            chances = policy.probabilities(before.observation(), before.action_mask())
            expected = dict(zip(before.legal_moves(), chances[before.legal_actions()], strict=True))
            figures = {row["name"]: row["figure"].strip("<>%") for row in note["alternatives"]}
            shown = {name: float(figure) / 100 for name, figure in figures.items()}
            assert shown == pytest.approx(expected, abs=1e-3)
            assert note["played"] == scene.last.name
            assert note["remark"].endswith(f"{policy.value(before):+z.2f}")
            assert bool(note["mark"]) == (expected[note["played"]] < max(expected.values()))
        before = scene.state


@pytest.mark.parametrize(
    ("share", "written"),
    [(0.5, "50.0%"), (0.00104, "0.1%"), (2.7e-9, "<0.1%"), (0, "0%"), (0.9999, ">99.9%")],
)
def test_a_probability_reads_as_people_say_it(share, written):
    assert percent(share) == written


@pytest.mark.parametrize(
    ("value", "written"),
    [(-0.004, "+0.00"), (0.1349, "+0.13"), (0.1251, "+0.13"), (0.12496, "+0.12")],
)
def test_a_value_is_rounded_once_and_zero_has_no_minus(state, value, written):
    *_, scene = scenes(state)
    note = opinion_note(5, scene.last, Opinion("b5-b4", value, {"b5-b4": 1.0}, {}))
    assert note["remark"].endswith(f"p1: {written}")


def test_a_users_own_bot_or_a_search_can_be_the_policy(command, state):
    Path("last_mover.py").write_text(
        "class Last:\n"
        "    def act(self, state): return state.legal_actions()[-1]\n"
        "def make(): return Last()\n"
    )
    favourite = replayed(state.game, MOVES[:1]).legal_moves()[-1]
    assert f"b1-b2  prefers {favourite}\n" in command("replay game.json --policy last_mover:make")
    command("replay game.json --policy last_mover:make --out game.html")
    assert page_data("game.html")["notes"][0]["preferred"] == favourite
    printed = command("replay game.json --policy search:0:heuristic")
    assert re.search(r"b1-b2  \(value [+-]\d\.\d\d\)", printed)


def test_spaces_and_joiners_in_names_are_kept(command, state):
    name = "Ada\u00a0L\u3000\U0001f469\u200d\U0001f4bb \u0645\u06cc\u200c\u0631"
    save_record("game.json", state, [name, "a\u202eb\nc"])
    assert f"p0: {name}\np1: a?b?c\n" in command("replay game.json")
    command("replay game.json --out game.html")
    assert page_data("game.html")["players"] == [name, "a?b?c"]


def test_a_policys_view_is_printed_too(command, state, policy_for):
    value = policy_for(state.game).value(replayed(state.game, MOVES[:1]))
    printed = command("replay game.json --policy policy.safetensors")
    assert f"value {value:+.2f})" in re.search("b1-b2.*probability.*", printed)[0]


def test_names_in_a_page_are_data_and_never_markup(command, state):
    command("replay game.json --out game.html")
    html = Path("game.html").read_text("utf-8")
    assert page_data("game.html")["players"][1].startswith("<img src=x")
    assert "<img" not in html


def stalled_game(game):
    """Random play in which nobody leaves the board."""
    rng, state = np.random.default_rng(0), game.new_state()
    while not state.is_over:
        moves = list(state.chance_outcomes()) or state.legal_moves()
        state.play(str(rng.choice([move for move in moves if "off" not in move] or moves)))
    return state


def test_a_page_of_1000_decisions_is_under_5_mb(command, policy_for):
    state = stalled_game(fullest("freeze_tag", max_decisions=1000))
    assert state.is_truncated
    state.save("long.json")
    policy_for(state.game)
    command("replay long.json --out long.html --policy policy.safetensors")
    assert Path("long.html").stat().st_size < 5_000_000


@pytest.mark.parametrize(
    ("module", "limit", "out"),
    [(raster, "MAX_GIF_MOVES", "x.gif"), (page, "MAX_PAGE_MOVES", "x.html")],
)
def test_a_replay_past_its_limit_is_refused(command, state, monkeypatch, module, limit, out):
    monkeypatch.setattr(module, limit, 1)
    assert "limit of 1 moves" in command(f"replay game.json --out {out}", fails=True)
    assert not Path(out).exists()
    command(f"replay game.json --out {out} --from 4")
    assert Path(out).exists()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[: text.index("c1-c2") + 2], "cut off at move 3"),
        (lambda text: text.replace("c1-c2", "c1-c4"), "at move 3: move 'c1-c4' is illegal"),
        (lambda text: text + " " * MAX_BYTES, "larger than the limit"),
        (lambda text: "", "not a game record"),
    ],
)
def test_a_bad_record_is_refused(command, state, damage, cause):
    Path("bad.json").write_text(damage(Path("game.json").read_text()))
    assert cause in command("replay bad.json --out game.html", fails=True)
    assert not Path("game.html").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--out game.mp4", ".html, .gif, .png, .svg"),
        ("--out game.json/game.svg", "a folder is needed"),
        ("--at 6", "from 0 to 5"),
        ("--from 4 --to 2", "--from must be"),
        ("--policy heuristic", "takes a run"),
        ("--policy policy.safetensors", "num_players=3"),
        ("--policy policy.safetensors --out game.gif", "not in .gif"),
    ],
)
def test_bad_arguments(command, state, policy_for, arguments, cause):
    policy_for(pe.load("freeze_tag", num_players=3))
    assert cause in command(f"replay game.json {arguments}", fails=True)
