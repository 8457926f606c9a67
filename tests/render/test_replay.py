import base64
import gzip
import json
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import pyramid_envs as pe
from pyramid_envs.engine.records import MAX_BYTES, save_record
from pyramid_envs.engine.scenes import drawing, scenes
from pyramid_envs.render import raster
from pyramid_envs.web import page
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
    for scene, picture, view in zip(scenes(state), data["pictures"], data["opinions"], strict=True):
        assert "\n".join(data["lines"][int(line)] for line in picture.split()) == drawing(scene)
        now = scene.state
        assert bool(view) == bool(now.legal_actions())
        if view:
            chances = policy.probabilities(now.observation(), now.action_mask())
            expected = dict(zip(now.legal_moves(), chances[now.legal_actions()], strict=True))
            assert dict(view["moves"]) == pytest.approx(expected, abs=1e-3)
            assert view["value"] == pytest.approx(policy.value(now), abs=1e-3)


def test_a_policys_view_is_printed_too(command, state, policy_for):
    value = policy_for(state.game).value(replayed(state.game, MOVES[:1]))
    printed = command("replay game.json --policy policy.safetensors")
    assert f"value {value:+.2f})" in re.search("b1-b2.*probability.*", printed)[0]


def test_names_in_a_page_are_escaped(command, state):
    command("replay game.json --out game.html")
    html = Path("game.html").read_text("utf-8")
    assert "&lt;img src=x" in html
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
        ("--out nowhere/game.svg", "cannot write"),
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
