"""`check_game` finds what no single call can show, and gives the moves that lead to it."""

import pytest

import pyramid_envs as pe

TAKE = "s.heap -= action + 1"
COUNT = "return min(3, s.heap)"
VIEW = "view[0], view[1] = s.heap, s.turn == seat"
PART = "def {0}(s, {1}):\n    {2}\nPARTS.update({0}={0}{3})"
INPUTS = "BLOCK = Blocks()(200)\n" + PART.format("encode", "inputs", "{}", ", input_count=100")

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


def test_a_name_is_checked_with_each_number_of_seats(nim):
    pe.check_game(
        nim("title=", "max_players=3, title=", "1 - s.turn", "(1, 0, 5)[s.num_players - 1]"), 3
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
    assert "heap=18, spare=[0, 0, 18]" in capsys.readouterr().out
