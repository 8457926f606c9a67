"""Lists, sets and new arrays are kept on the stack where that is safe, and mean what they say."""

import textwrap
from contextlib import contextmanager
from functools import cache

import pytest
from numba.core.runtime import _nrt_python as allocator

import pyramid_envs as pe
from tests.own_games.small_rules import SmallRules

SMALL = (
    "xs = [c for c in s.coins if c > s.n]\nxs.append(9)\ns.x = 10 * len(xs) + xs[-1]",
    "seen = set()\nfor c in s.coins: seen.add(c % 10)\ns.x = len(seen) + 10 * (2 in seen)",
    "s.x = (s.coins // 2)[s.n] + np.zeros(s.n, np.int8).size",
    "for i in range(s.n):\n  s.x += len([k for k in range(i + 5)])",
)
TOO_MUCH_FOR_A_SLOT = (
    "xs = [i * i for i in range(100 * s.n)]\nwhile len(xs) > 2: s.x += xs.pop()\ns.x += xs[1]",
    "s.x = (np.arange(100 * s.n) + 1)[-1]",
    """\
    seen = set()
    for i in range(100 * s.n): seen.add(7 * i)
    s.x = len(seen) + 1000 * (14 in seen)
    seen.clear()
    seen.add(5)
    s.x += len(seen)""",
    """\
    last = [0]
    for i in range(s.n + 2):  # each list is made while the one before it is still in use
      new = [i]
      new.append(last[0] + last[-1])
      last = new
    s.x = last[1]""",
    "xs = [[r * c for c in range(40 * r + 2)] for r in range(s.n)]\ns.x = xs[1][-1] + xs[2][1]",
)


@cache
def small_rules():
    return SmallRules(map(textwrap.dedent, (*SMALL, *TOO_MUCH_FOR_A_SLOT)))


@contextmanager
def counted_blocks():
    """Gives a list, which ends as the numbers of the heap's blocks that were taken and freed."""
    allocator.memsys_enable_stats()
    try:
        counters = allocator.memsys_get_stats_alloc, allocator.memsys_get_stats_free
        counts = [-counter() for counter in counters]
        yield counts
        counts[:] = [count + counter() for count, counter in zip(counts, counters, strict=True)]
    finally:
        allocator.memsys_disable_stats()


@pytest.mark.parametrize("body", [*SMALL, *map(textwrap.dedent, TOO_MUCH_FOR_A_SLOT)])
def test_only_what_does_not_fit_its_slot_is_on_the_heap_and_all_of_that_is_freed(body):
    expected = small_rules().run(body, as_python=True)
    assert small_rules().run(body) == expected != {}
    with counted_blocks() as counts:
        small_rules().run(body)
    taken, freed = counts
    assert taken == freed and (taken == 0) == (body in SMALL)


def test_an_array_that_leaves_in_an_error_outlives_its_rule():
    body = "if s.n: raise ValueError(s.coins + s.n)"
    rules = SmallRules([body])
    with pytest.raises(ValueError) as caught:
        rules.run(body)
    with pytest.raises(ValueError):
        rules.run(body, n=9)
    assert caught.value.args[0].tolist() == [103, 73, -125, 6]


def test_a_set_comprehension_holds_what_pythons_does(nim):
    seen = "{(n % 2, m) for n in range(s.heap) for m in (1, 2) if n < 3 * m}"
    game = nim("view[0], view[1] = s.heap,", f"view[0], view[1] = len({seen}),")
    assert game.new_state().observation()[0] == 4


def test_a_list_of_unknown_type_gets_advice_that_works(nim):
    helper = "@rule\ndef some(s):\n    found = []\n    if s.heap < 0:\n        return found\n"
    helper += "    {}\n    return found\n\ndef observe"
    use = "view[0], view[1] = s.heap,", "view[0], view[1] = len(some(s)),"
    with pytest.raises(ValueError, match="what the list found holds: fill it with append"):
        nim(*use, "def observe", helper.format("found += [1]")).new_state().observation()
    game = nim(*use, "def observe", helper.format("found.append(1)"))
    assert game.new_state().observation()[0] == 1


def test_lists_stay_off_the_heap_however_deep_the_rule_that_makes_them(example):
    pe.random_playouts(game := example("goofspiel"), 1)  # its secrets put a guard round each rule
    with counted_blocks() as counts:
        pe.random_playouts(game, 100)
    assert counts[0] < 20  # of the call itself
