"""The default text and picture guess nothing, and a `Board` has pieces and clicks."""

from xml.etree import ElementTree

import numpy as np
import pytest

from pyramid_envs.engine.internals import definition_of
from pyramid_envs.engine.scenes import scenes
from pyramid_envs.kit.drawing.palette import GLOW, SEATS
from pyramid_envs.kit.drawing.shapes import Box
from tests.support import play

SPARE = "spare = stored(np.int8, 3)"
START = "s.heap = 21"
BOX = Box(0, 0, 600, 600)


def elements(painter):
    return list(ElementTree.fromstring(f"<g>{''.join(painter(BOX))}</g>"))


def picture(state):
    *_, scene = scenes(state)
    return definition_of(state.game).draw(scene)


def words(painter):
    return [element.text for element in elements(painter) if element.tag == "text"]


def box_of(element):
    return Box(*(float(element.get(name)) for name in Box._fields))


def test_every_number_is_shown_as_it_is(nim):
    fields = "pits = stored(np.int8, 2, 3); pair = stored(np.uint64, 2); part = stored(float)"
    start = "s.pits[:], s.pair[0], s.part = 4, 2**64 - 1, 1234567.25; s.pits[1, 2] = 1"
    state = nim(SPARE, fields, START, start).new_state()
    assert str(state).splitlines()[:5] == [
        *("pits:", "4 4 4", "4 4 1"),
        *("pair: 18446744073709551615 0", "part: 1234567.25"),
    ]
    drawn = picture(state)
    assert words(drawn.board) == [
        *("pits", *"444441", "pair", str(2**64 - 1), "0", "part", "1234567.25", "heap", "0")
    ]
    assert not {element.get("fill") for element in elements(drawn.board)} & {*SEATS}
    assert [words(card.body) for card in drawn.cards] == [[], []]


def test_a_field_for_each_seat_is_on_its_card(nim):
    hands = "hands = stored(np.int8, 3, 2, per_seat=True)"
    state = nim(SPARE, hands, START, "s.hands[:] = [[1, 2], [3, 4], [5, 6]]").new_state()
    assert [words(card.body) for card in picture(state).cards] == [
        ["hands", "1", "2"],
        ["hands", "3", "4"],
    ]
    assert "p0 hands: 1 2\np1 hands: 3 4\n" in str(state)


def test_connect_four_has_discs_in_the_seats_colours_and_marks_the_last(example):
    state = play(example("connect_four").new_state(), "column 4", "column 4", "column 1")
    drawn = elements(picture(state).board)
    discs = [element for element in drawn if element.tag == "circle"]
    assert [disc.get("fill") for disc in discs] == [SEATS[1], SEATS[0], SEATS[0]]
    (marked,) = (box_of(element) for element in drawn if element.get("fill") == GLOW)
    assert marked.centre == pytest.approx([float(discs[1].get(n)) for n in ("cx", "cy")], abs=0.1)


def test_and_a_move_is_a_click_anywhere_on_its_column(example):
    state = play(example("connect_four").new_state(), "column 4")
    drawn = elements(picture(state).board)
    (name,) = definition_of(state.game).choice(state._position, 3).spots
    (spot,) = (box_of(element) for element in drawn if element.get("data-spot") == name)
    (disc,) = (element for element in drawn if element.tag == "circle")
    assert spot.centre[0] == pytest.approx(float(disc.get("cx")), abs=0.1)
    assert spot.height == pytest.approx(6 * spot.width, rel=0.1)


def with_a_board(nim, board):
    start = "s.spare[:] = [[1, -1, 0], [2, 7, 0]]"
    return nim("np.int8, 3", "np.int8, 2, 3", START, start, "title=", f"boards=[{board}], title=")


def test_a_board_has_names_kinds_of_pieces_and_moves_of_several_clicks(nim):
    clicks = "cell_of=lambda n: [(0, 1), [(0, 0), (-1, 2)], None][n]"
    pieces = "empty=0, pieces={1: 0, 2: 0, -1: 1}, rows='AB', columns=['<i>', 'y', 'z']"
    state = with_a_board(nim, f"Board('spare', {pieces}, {clicks})").new_state()
    assert str(state).splitlines()[:4] == [
        "spare (1 is p0, 2 is p0, -1 is p1):",
        "  <i>   y   z",
        "A   1  -1   .",
        "B   2   7   .",
    ]
    assert words(picture(state).board)[:10] == ["spare", *"AB", "<i>", *"yz", *"1127"]
    assert [definition_of(state.game).choice(state._position, n).spots for n in range(3)] == [
        ("spare: row 1, column 2",),
        ("spare: row 1, column 1", "spare: row 2, column 3"),
        (),
    ]


@pytest.mark.parametrize("shape", [(40,), (64, 64), (30, 3, 3)])
def test_a_large_field_stays_inside_the_picture(nim, shape):
    state = nim("np.int8, 3", f"np.int8, *{shape}").new_state()
    boxes = [box_of(element) for element in elements(picture(state).board) if element.get("x")
             and element.tag == "rect"][2:]  # fmt: skip
    assert len(boxes) == np.prod(shape) + 1
    assert all(0 < box.x < box.right < 600 and 0 < box.y < box.bottom < 600 for box in boxes)


@pytest.mark.parametrize(
    ("board", "said"),
    [
        ("'spare'", "boards must be a list of Board"),
        ("Board('spar')", "did you mean 'spare'"),
        ("Board('heap')", "heap is one number"),
        ("Board('spare'), Board('spare')", "more than once"),
        ("Board('spare', pieces=[0, 1])", "pieces must map values to seats"),
        ("Board('spare', pieces={1: 2})", "seat of the piece 1 .* from 0 to 1"),
        ("Board('spare', pieces={'x': 0})", "no cell of it can be 'x'"),
        ("Board('spare', empty=200)", "no cell of it can be 200"),
        ("Board('spare', empty=0, pieces={0: 0})", "both a piece and an empty cell"),
        ("Board('spare', rows='abc')", "rows must name the 2 of spare"),
        ("Board('spare', cell_of=lambda n: (n, 0))", r"cell_of\(2\) gave \(2, 0\)"),
        ("Board('spare', cell_of=lambda n: n)", r"cell_of\(0\) gave 0, .* shape is \(2, 3\)"),
        ("Board('spare', cell_of=lambda n: (0, 1 // n))", r"nim.py, line \d+\): ZeroDivisionError"),
    ],
)
def test_a_board_is_checked(nim, board, said):
    with pytest.raises(ValueError, match=said):
        with_a_board(nim, board)
