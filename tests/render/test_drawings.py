import re
from collections import Counter
from itertools import combinations
from xml.etree import ElementTree

import pytest
from fontTools.ttLib import TTFont
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import pyramid_envs as pe
from pyramid_envs.engine.scenes import drawing, scene_of, scene_svg, scenes
from pyramid_envs.kit.drawing.layout import FONT, document
from pyramid_envs.kit.drawing.palette import SEATS
from pyramid_envs.kit.drawing.pieces import Sprite
from pyramid_envs.kit.drawing.shapes import Box, text
from pyramid_envs.kit.drawing.tray import tray
from pyramid_envs.kit.seats import forfeit
from pyramid_envs.render.raster import pixels
from tests.render.positions import crowded_games, played_out
from tests.support import every_game, play
from tools import gallery

FONT_CHARACTERS = set(map(chr, TTFont(FONT).getBestCmap()))


def words(svg):
    return [text.text for text in ElementTree.fromstring(svg).findall(".//{*}text")]


@pytest.mark.parametrize(("name", "players"), every_game())
def test_pictures_name_the_seats_the_mover_and_the_last_move(name, players):
    *shown, end = scenes(played_out(pe.load(name, num_players=players, max_decisions=20)))
    for scene in [*shown[::7], end]:
        written = words(scene_svg(scene))
        assert {f"p{seat}" for seat in range(players)} <= set(written)
        assert set("".join(written)) <= FONT_CHARACTERS
        if scene.state.legal_actions():
            assert f"p{scene.state.current_player} to move" in written
        for move in filter(None, [scene.last, scene.decision]):
            assert any(move.name in line for line in written)


@pytest.mark.parametrize("game", crowded_games(), ids=lambda game: game.name)
def test_positions_that_read_differently_look_different(game):
    """Even without the last move to tell them apart."""
    described = {}
    for scene in list(scenes(played_out(game)))[:150]:
        picture = drawing(scene_of(scene.state))
        assert described.setdefault(picture, str(scene.state)) == str(scene.state)
    assert len(described) > 20


def test_every_pyramid_of_freeze_tag_shows_its_seat_wherever_it_is():
    """Covered, lifted and escaped pyramids included."""
    for scene in list(scenes(played_out(pe.load("freeze_tag", num_players=4))))[::20]:
        labels = re.findall(r'y="-9.96" font-size="14"[^>]*>(\d)<', drawing(scene))
        assert Counter(labels) == dict.fromkeys("0123", 6)


def test_cells_are_where_their_labels_say():
    state = play(pe.load("freeze_tag").new_state(), "roll l", "d1-e2")
    svg = state._repr_svg_()
    labels = ElementTree.fromstring(svg).findall("{*}text[@font-size='18']")
    x = {label.text: round(float(label.get("x"))) for label in labels}
    y = {label.text: round(float(label.get("y"))) for label in labels}
    image, orange = pixels(svg), list(bytes.fromhex(SEATS[0][1:]))
    held_by_p0 = {
        file + rank
        for file in "abcde"
        for rank in "12345"
        if (image[y[rank] - 40 : y[rank] + 40, x[file]] == orange).all(axis=1).any()
    }
    assert held_by_p0 == {"b1", "c1", "d1", "e2"}


def test_endings():
    won = played_out(pe.load("snowman_meltdown"))
    assert f"p{won.returns().index(1)} wins" in words(won._repr_svg_())
    cut_short = played_out(pe.load("freeze_tag", max_decisions=2))
    assert "The decision limit was reached" in words(cut_short._repr_svg_())
    given_up = play(pe.load("freeze_tag").new_state(), "roll s")
    forfeit(given_up._position, 0)
    assert {"Game over", "lost"} <= set(words(given_up._repr_svg_()))


def test_text_is_drawn_with_the_shipped_font_alone():
    blank, written = (pixels(document([text((32, 32), word, 40)], 64, 64)) for word in " W")
    assert (blank != written).any(axis=2).sum() > 200


@given(st.lists(st.tuples(st.integers(30, 70), st.integers(30, 100)), min_size=1, max_size=60))
def test_a_tray_holds_every_piece_without_overlap(sizes):
    pieces = [Sprite(f"<piece{index}/>", *size) for index, size in enumerate(sizes)]
    drawn = tray(Box(0, 0, 130, 90), pieces)
    places = re.findall(r"translate\((\S+) (\S+)\) scale\((\S+)\)", drawn)
    boxes = []
    for piece, place in zip(pieces, places, strict=True):
        x, y, scale = map(float, place)
        width, height = scale * piece.width, scale * piece.height
        boxes.append(Box(x - width / 2, y - height, width, height).inset(0.5))  # for rounding
    assert all(b.x >= 0 and b.y >= 0 and b.right <= 130 and b.bottom <= 90 for b in boxes)
    for a, b in combinations(boxes, 2):
        assert a.right <= b.x or b.right <= a.x or a.bottom <= b.y or b.bottom <= a.y


def test_a_full_tray_counts_pieces_that_are_alike():
    drawn = tray(Box(0, 0, 130, 90), [Sprite("<piece/>", 50, 60)] * 17)
    assert drawn.count("<piece/>") == 1
    assert ">\N{MULTIPLICATION SIGN}17<" in drawn


@pytest.mark.full
def test_the_gallery_has_every_game(tmp_path):
    gallery.write_gallery(tmp_path)
    assert {file.stem for file in tmp_path.iterdir()} == {*pe.list_games(), "games"}
    with Image.open(tmp_path / "games.png") as montage:
        assert montage.width > 2 * montage.height
