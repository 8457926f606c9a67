"""A first attempt is wrong. Each mistake gets a short message that says where it is."""

import pickle
import re

import pytest

import pyramid_envs as pe
from tests.bounds.overruns import LOOPS

TAKE = "s.heap -= action + 1"  # line 18
PASS_ON = "s.player = s.turn = 1 - s.turn"
COUNT = "return min(3, s.heap)"
VIEW = "view[0], view[1] = s.heap, s.turn == seat"
IN_APPLY = r"apply_action \(nim.py, line 18\): "
DIE = """
def apply_chance(s, outcome):
    s.player = s.turn
PARTS.update(chance_names=["heads", "tails"], apply_chance=apply_chance)
"""


def play_a_game(game):
    env = pe.env(game)
    env.reset(seed=0)
    while not env.game_state.is_over:
        env.step(env.last()[0]["action_mask"].argmax())


def refused(pattern, action, kind=ValueError):
    with pytest.raises(kind) as caught:
        action()
    said = str(caught.value)
    assert isinstance(caught.value, ValueError)
    assert re.search(pattern, said), said
    assert len(said) < 350
    assert str(pickle.loads(pickle.dumps(caught.value))) == said  # as from a worker


RAISED = {
    "an index": ("s.spare[s.heap] = 1", IndexError, "IndexError: index.* out of bounds"),
    "a negative index": ("s.spare[-s.heap] = 1", IndexError, "IndexError: index.* out of bounds"),
    "a raise": ("raise KeyError('no')", KeyError, "KeyError: 'no'"),
    "a raise with a value": ("raise RuntimeError(s.heap)", RuntimeError, "RuntimeError: 21"),
    "an assert": ("assert s.heap < 5, 'big'", AssertionError, "AssertionError: big"),
    "a division": ("s.heap //= action", ZeroDivisionError, "ZeroDivisionError"),
    "an overflow": ("s.heap += 123", OverflowError, "OverflowError: int8 .* -128 to 127"),
    "a fraction": (
        "s.spare[0] = s.heap / 2",
        OverflowError,
        "OverflowError: int8 holds only whole",
    ),
}


@pytest.mark.parametrize(
    "plain", ["0", pytest.param("1", marks=pytest.mark.full)], ids=["compiled", "plain"]
)
@pytest.mark.parametrize(("line", "kind", "said"), RAISED.values(), ids=RAISED)
def test_an_error_in_a_rule_reaches_the_caller(nim, monkeypatch, plain, line, kind, said):
    monkeypatch.setenv("PYRAMID_ENVS_PLAIN", plain)
    game = nim(TAKE, line)
    pattern = f"{IN_APPLY}{said}.*\n    {re.escape(line)}"
    refused(pattern, lambda: game.new_state().apply(0), kind)


@pytest.mark.parametrize("loop", LOOPS.values(), ids=LOOPS)
def test_and_so_from_every_kind_of_loop(nim, loop):
    state = nim(TAKE, "raise KeyError('no')").new_state()
    refused(IN_APPLY + "KeyError", lambda: loop(state), KeyError)


IN_PLAY = {
    "a helper without @rule": (
        (TAKE, "take(s)", "# more", "def take(s): pass"),
        IN_APPLY + "a rule calls take, so that needs @rule",
    ),
    "a mistake in a helper": (
        (TAKE, "take(s)", "# more", "@rule\ndef take(s):\n    s.heep -= 1"),
        r"take \(nim.py, line 32\): the position has no field heep",
    ),
    "an overrun in a helper": (
        (TAKE, "take(s, 3)", "# more", "@rule\ndef take(s, i):\n    s.spare[i] = 1"),
        r"take \(nim.py, line 32\): IndexError",
    ),
    "a helper's arguments": (
        (TAKE, "take(s)", "# more", "@rule\ndef take(s, count): pass"),
        IN_APPLY + "take cannot be compiled with these arguments",
    ),
    "recursion": (
        (TAKE, "take(s)", "# more", "@rule\ndef take(s): take(s)"),
        r"take \(nim.py, line 30\) calls itself",
    ),
    "a list outside": ((TAKE, "s.heap -= N[0]", "# more", "N = [1]"), IN_APPLY + "N is a list"),
    "state outside": (
        (TAKE, "N[0] += 1", "# more", "N = np.zeros(2)"),
        IN_APPLY + "a rule cannot change an array outside",
    ),
    "an unknown name": ((TAKE, "s.heap -= some"), IN_APPLY + "name 'some' is not defined"),
    "a new field": ((TAKE, "s.heep = 1"), IN_APPLY + "the position has no field heep"),
    "text and a number": ((TAKE, "s.heap -= 'a'"), IN_APPLY + "it cannot be compiled"),
    "an import": ((TAKE, "import os"), IN_APPLY + "it cannot be compiled"),
    "its own dice": ((TAKE, "s.heap -= np.random.randint(2)"), IN_APPLY + ".*s.player = CHANCE"),
    "a winner who is no seat": (
        (TAKE, "return win(s, 2)"),
        IN_APPLY + ".* 2 is not one from 0 to 1",
    ),
    "a winner far from a seat": ((TAKE, "win(s, -1)"), IN_APPLY + "the seat -1 is not one"),
    "play after a win": (("return win", "win"), "apply_action .* after the game had ended"),
    "play after a tie": ((TAKE, "tie(s)"), "apply_action .* after the game had ended"),
    "a player that is no seat": ((PASS_ON, "s.player = 2"), "apply_action .* s.player to 2"),
    "a turn that is no seat": ((PASS_ON, "s.turn = 5"), "apply_action .* s.turn to 5"),
    "chance without outcomes": ((PASS_ON, "s.player = CHANCE"), "has no chance_names"),
    "chance for ever": (
        (PASS_ON, "s.player = CHANCE", "# more", DIE.replace("s.player = s.turn", "pass")),
        r"apply_chance \(nim.py, line 31\) left chance to move",
    ),
    "no legal action": ((COUNT, "return 0"), r"legal_actions \(nim.py, line 12\) listed no action"),
    "no count": ((COUNT, "pass"), "legal_actions .* must return"),
    "a list for a count": ((COUNT, "return legal"), "legal_actions .* must return"),
    "an unknown action": (("] = action", "] = action + 1"), "legal_actions .* action 3, but"),
    "an action twice": (("] = action", "] = 1"), "legal_actions .* action 1 twice"),
    "too many actions": (
        ("title=", "most_moves=2, title="),
        "listed 3 actions, and most_moves is 2",
    ),
    "a view too high": (
        (VIEW, "view[1] = 2"),
        r"observe \(nim.py, line 23\) wrote 2 to view\[1\], in the feature 'mine'",
    ),
    "a view below zero": ((VIEW, "view[0] = -1"), r"wrote -1 to view\[0\], in the feature 'heap'"),
    "a view too long": ((VIEW, "view[2] = 1"), r"observe \(nim.py, line 24\): IndexError"),
}


@pytest.mark.parametrize(("edits", "said"), IN_PLAY.values(), ids=IN_PLAY)
def test_a_mistake_that_shows_in_play(nim, edits, said):
    more = edits[edits.index("# more") + 1] if "# more" in edits else ""
    game = nim(*edits[:2], more=more)
    refused(said, lambda: play_a_game(game))


IN_THE_DEFINITION = {
    "a high over 127": ("(1,), 21", "(1,), 144", "feature 'heap' .* from 1 to 127, not 144"),
    "a shape": ("(1,), 21", "1, 21", r"feature 'heap' needs a shape such as \(3,\)"),
    "features": ("features=[", "features=[Feature(str(i), (1,), 1) for i in range(23)] + [", "24"),
    "entries": ("(1,), 21", "(256, 256), 21", "entries in all features .* to 65,535"),
    "actions": ("actions=[", "actions=[*map(str, range(2**15)), ", "limit is 32,767"),
    "equal names": ('"Take 2"', '"take  1"', "actions has 'take 1' more than once"),
    "most_moves": ("title=", "most_moves=1025, title=", "most_moves .* to 1,024"),
    "a position": ("np.int8, 3", "np.int8, 91, 91", "Position takes .* limit is 8,192"),
    "a header's field": ("spare =", "turn =", "every position has turn already"),
    "a field of text": ("np.int8, 3", "str", "the field spare must hold numbers"),
    "seats": ("title=", "max_players=9, title=", "max_players .* from 2 to 8"),
    "arguments": ("(s, seat, view)", "(s, view)", r"observe \(nim.py, line 23\) must take"),
    "half of chance": ("title=", "chance_names=['a'], title=", "chance_names and apply_chance"),
    "an option": ("title=", "own_options=[Option('n', '', lambda v: v)], title=", "value, earlier"),
    "a typo in set_up": ("s.heap = 21", "s.heep = 21", r"set_up \(nim.py, line 10\): .* heep"),
    "a start too large": ("s.heap = 21", "s.heap = 210", r"set_up \(nim.py, line 10\): Overflow"),
    "a first player": ("s.heap = 21", "s.player = 2", "set_up set s.player to 2"),
    "one of ours": ('register("nim"', 'register("Snowman"', "snowman is a built-in game"),
    "a name": ('register("nim"', 'register("../nim"', "a game's name is like"),
}


@pytest.mark.parametrize(("old", "new", "said"), IN_THE_DEFINITION.values(), ids=IN_THE_DEFINITION)
def test_a_mistake_that_shows_at_once(nim, old, new, said):
    refused(said, lambda: nim(old, new))
