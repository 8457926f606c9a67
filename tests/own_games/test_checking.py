"""`check_game` finds what no single call can show, and gives the moves that lead to it."""

import pytest

import pyramid_envs as pe

TAKE = "s.heap -= action + 1"
COUNT = "return min(3, s.heap)"
VIEW = "view[0], view[1] = s.heap, s.turn == seat"
PART = "def {0}(s, {1}):\n    {2}\nPARTS.update({0}={0}{3})"
INPUTS = "BLOCK = Blocks()(200)\n" + PART.format("encode", "inputs", "{}", ", input_count=100")
PASS_ON = "s.player = s.turn = 1 - s.turn"
LOCK = "import threading\nLOCK = threading.Lock()\n"
DRAW = """from pyramid_envs.kit.drawing.picture import *
PARTS["draw"] = lambda s: Picture("", lambda box: {}, [Card("", lambda box: [])] * 2)
"""
# A function that is one thing to Numba and another to Python.
TWO_FACED = """import numba.extending
def bonus(n): return 0
numba.extending.overload(bonus)(lambda n: lambda n: int(n == 7))
"""

FAULTS = {
    "no end": ((TAKE, "pass"), "", "none of 10 random games ended"),
    "a listing that writes": ((COUNT, f"s.spare[0] = 1; {COUNT}"), "", "legal_actions changed"),
    "a view that writes": ((VIEW, "s.spare[0] = 1"), "", "observe changed the position"),
    "returns of its own": ((TAKE, "s.returns[1], s.player = 1, OVER; return"), "", "sum to 0"),
    "dice in set_up": (("= 21\n", "= 21; s.spare = np.random.randint(99, size=3)\n"), "", "set_up"),
    "a text that is none": ((), PART.format("describe", "", "print(s)", ""), "must return text"),
    "a text that fails": ((), PART.format("describe", "", "s.heep", ""), r"describe \(nim.py"),
    "a standing": ((), PART.format("standing", "seat", "return np.nan", ""), "standing .* finite"),
    "a rating": (
        (),
        PART.format("rate_actions", "legal, count, ratings", "ratings[0] = np.inf", ""),
        "rate_actions .* not a finite number",
    ),
    "a player who stays": ((PASS_ON, "s.turn = 1 - s.turn"), "", "p1 never moved .* s.player"),
    "one view for all": ((VIEW, "view[0], view[1] = s.heap, s.turn"), "", "ignores its seat"),
    "no mover": ((VIEW, "view[0], view[1] = s.heap, seat"), "", "hides whose move .* same view"),
    "a lock": (
        (),
        LOCK + PART.format("describe", "", "return str(LOCK)", ""),
        "describe, or a global that it reads, cannot be sent to a worker",
    ),
    "a text that fails late": (
        (),
        PART.format("describe", "", "return str(1 // s.heap)", ""),
        r"describe \(nim.py, line 31\): ZeroDivisionError",
    ),
    "a picture that fails": ((), DRAW.format("[s.heep]"), r"<lambda> \(nim.py.* AttributeError"),
    "a picture that is no SVG": ((), DRAW.format("['<g>']"), "not valid SVG"),
    "a spot that is not drawn": (
        (),
        DRAW.format("[]") + PART.format("choice", "action", "return Choice('Take', ('a1',))", ""),
        "'Take' is made on 'a1', which the picture lacks",
    ),
    "words that the page cannot send": (
        (),
        DRAW.format("[]") + PART.format("choice", "action", "return Choice(np.int8(1))", ""),
        "choice, for its words and cost, must return text",
    ),
    "too many inputs": (
        (),
        INPUTS.format("for i in range(145): tick(inputs[0], BLOCK, (1,))"),
        r"encode \(nim.py, line 32\): .* limit of 144 inputs",
    ),
    "an unknown input": ((), INPUTS.format("tick(inputs[0], BLOCK, (150,))"), "input_count is 100"),
}


@pytest.mark.parametrize(("edits", "more", "said"), FAULTS.values(), ids=FAULTS)
def test_a_broken_promise_is_named(nim, edits, more, said):
    with pytest.raises(ValueError, match=said):
        pe.check_game(nim(*edits, more=more, max_decisions=30))


def test_the_moves_that_it_gives_lead_to_the_fault(nim):
    game = nim(VIEW, "view[1] = 2 * (s.heap == 7)")
    with pytest.raises(ValueError, match="observe") as caught:
        pe.check_game("nim")
    state = game.new_state()
    for move in str(caught.value).rpartition(" of: ")[2].split(", "):
        state.play(move)
    assert "heap: 7" in str(state)


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        ((TAKE, f"{TAKE}; s.spare[2] = bonus(s.heap)"), r"apply_action .* s.spare\[2\] is 1 .* 0"),
        pytest.param(
            (VIEW, f"{VIEW}; view[0] += bonus(s.heap)"),
            r"observe .* p0's view\[0\] is 8 compiled, and 7 plain",
            marks=pytest.mark.full,
        ),
        pytest.param(
            (COUNT, f"{COUNT} - bonus(s.heap)"),
            r"legal_actions .* is \[0, 1\] compiled, and \[0, 1, 2\] plain",
            marks=pytest.mark.full,
        ),
    ],
)
def test_the_first_move_and_field_in_which_plain_python_differs_are_named(nim, edit, said):
    game = nim(*edit, more=TWO_FACED)
    with pytest.raises(ValueError, match=said) as caught:
        pe.check_game(game)
    moves = str(caught.value).rpartition(" of: ")[2].split(", ")
    assert sum(int(move[-1]) for move in moves) == 21 - 7


@pytest.mark.full
@pytest.mark.parametrize(
    "edits",
    [
        (VIEW, "view[0], view[1] = 2 * s.turn + seat, s.heap > 0"),
        (TAKE, f"{TAKE}; s.spare[1] ^= 1", VIEW, "view[0], view[1] = s.spare[1], seat"),
        (VIEW, "view[0], view[1] = s.heap, s.decisions % 2 == seat"),
    ],
    ids=["as seats", "in a field of its own", "by the count of moves"],
)
def test_a_view_may_show_the_mover_in_any_way(nim, edits):
    leaves_out_the_heap = 'PARTS["conceal"] = None'
    assert pe.check_game(nim(*edits, more=leaves_out_the_heap), 10) is None


@pytest.mark.full
def test_a_hidden_mover_is_found_though_no_view_recurs(nim):
    game = nim(TAKE, f"{TAKE}; s.spare[0] += 1", VIEW, "view[0], view[1] = s.spare[0], seat")
    with pytest.raises(ValueError, match="hides whose move it is: write"):
        pe.check_game(game)


def test_a_name_is_checked_with_each_number_of_seats(nim):
    pe.check_game(
        nim(
            "title=", "max_players=3, title=", "1 - s.turn", "(1, 1 - s.turn, 5)[s.num_players - 1]"
        ),
        3,
    )
    with pytest.raises(ValueError, match="num_players=3"):
        pe.check_game("nim", 3)


def test_plain_rules_that_remember_outside_the_position_are_found(nim, monkeypatch):
    monkeypatch.setenv("PYRAMID_ENVS_PLAIN", "1")
    game = nim(TAKE, "SEEN.append(0); s.spare[0] = len(SEEN)", more="SEEN = []")
    with pytest.raises(ValueError, match="two copies of a position differ"):
        pe.check_game(game)


def test_plain_rules_print_and_play_as_compiled_ones_do(nim, monkeypatch, capsys):
    wide = f"{TAKE}; s.spare[-1] = s.heap * 100 // 99"  # in NumPy's int8 this would wrap round
    compiled = pe.random_playouts(nim(TAKE, wide), 20, 0)
    monkeypatch.setenv("PYRAMID_ENVS_PLAIN", "1")
    plain = pe.random_playouts(nim(TAKE, f"{wide}; print(s)"), 20, 0)
    assert (plain.moves, plain.returns.tolist()) == (compiled.moves, compiled.returns.tolist())
    assert "spare=[0, 0, 18], heap=18" in capsys.readouterr().out
