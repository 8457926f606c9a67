"""Each construct gives Python's value, compiled and plain, or an error with its file and line."""

import re
from functools import cache

import pytest

from tests.own_games.small_rules import SmallRules

BITS = 2**63 + 5
# A rule, with the fields that it changes or the error that it raises.
COMMON = {
    "s.x = abs(s.small[0] - s.small[1]) - (s.words[1] - s.words[0])": {"x": 2**32 + 1},
    "b = s.bits\nif s.n < 0: b = 0\ns.x = b - 2**63": {"x": 5},
    "s.bits = 1 << 60 + s.n": {"bits": 2**63},
    "s.x |= 1 << s.coins[1]": OverflowError,
    "s.bits = s.bits << 8 & 2**64 - 1": {"bits": 1280},
    "s.bits = ~s.bits": OverflowError,
    "s.bits &= -s.bits": {"bits": 1},
    "s.x = s.bits * 0x9E3779B97F4A7C15 % 1000": {"x": BITS * 0x9E3779B97F4A7C15 % 1000},
    "s.x = -s.bits // 9 + -s.bits % 9": {"x": -BITS // 9 + -BITS % 9},
    "s.x = s.bits.bit_count() + 100 * s.bits.bit_length()": {"x": 6403},
    "for step, mask in MASKS: s.x += (mask >> 60) * step": {"x": -8},
    "for a in (1, 2, 3, 4):\n  for b in (5, 6):\n    if a + b == 8: continue\n    s.x += a * b\n"
    "  if a == s.n: break\nelse: s.x = 0": {"x": 39},
    "for i in (0, 2, 4): s.x += s.coins[i]": IndexError,
    "s.x = (s.coins[0] == 353 + s.n) + 2 * (s.small[2] != 2 - s.n) + (s.n == s.coins[3])": {"x": 3},
    "s.x = s.large[0] + s.large[1]": OverflowError,
    "s.x = 1 + (s.coins[2] >> 70)": {},
    "s.x = 1 >> -s.n": ValueError,
    "s.f = s.single * 3": {"f": 0.30000000447034836},
    "s.f = math.sqrt(-s.n)": ValueError,
    "s.x = int(s.single * 1e30)": OverflowError,
    "s.x = TABLE[0] + TABLE[1] * HUNDRED": {"x": 10_100},
    "s.x = np.int8(s.coins[0] * 3)": OverflowError,
    "s.x = s.flags[1] + s.flags[2] + s.coins[s.n > 0]": {"x": 72},
    "for purse in range(2):\n  if s.coins[purse] == 0: empty = purse\ns.x = empty": NameError,
    "for i in range(6):\n  if (k := i * 2) > 2 and k < 8: s.x += k": {"x": 10},
    "s.coins[:] += 50": OverflowError,
    "s.coins += 20": {"coins": [120, 90, -108, 23]},
    "s.x = (s.small - 3)[0] + np.abs(s.coins)[2]": {"x": 127},
    "s.coins[1:] = s.coins[:-1]": {"coins": [100, 100, 70, -128]},
    "s.grid[0, 1:] += s.grid[0, :-1]": {"grid": [[1, 3, 5], [4, 5, 6]]},
    "s.coins = s.coins[::-1]": {"coins": [3, -128, 70, 100]},
    "s.coins = s.small": OverflowError,
    "s.coins = s.small[:2]": ValueError,
    "s.coins.fill(300 if s.n else 0)": OverflowError,
    "s.x = sum(s.large if s.n else s.large[:2])": OverflowError,
    "s.grid.flat[6] = 1": IndexError,
    "s.grid.flat[-1] = s.grid.flat[-2] * 100 // 99": {"grid": [[1, 2, 3], [4, 5, 5]]},
    "s.coins[~s.flags] = 9": {"coins": [9, 70, -128, 9]},
    "s.coins[s.flags[:3]] = 9": IndexError,
    "s.x = seat_after(s, 0, 5) + 10 * seat_after(s, 0, -1) + 100 * is_in(s, 5)": {"x": 11},
    "s.x = next_seat_in(s, -1)": ValueError,
}
# These take longer to compile.
RARER = {
    "s.x = s.large[0] * 6364136223846793005 & 0xFFFF": {"x": 0x7F2D},
    "s.x = 3 ** s.n + s.n ** 2\ns.f = s.n ** -1": {"x": 36, "f": 1 / 3},
    "q, r = divmod(-s.n, 2)\ns.x = q * 10 + r": {"x": -19},
    "s.x = min(s.small[0], s.coins[2], 7) + max(s.bits, 1) // 2**60": {"x": -120},
    "s.x = math.floor(-2.5) + round(2.5) + int(-s.single * 35)": {"x": -4},
    "s.bits = np.uint64(1) << np.uint64(63)": {"bits": 2**63},
    "s.n = Phase.SECOND\ns.x = s.coins[Phase.FIRST] + Phase.FIRST": {"n": 2, "x": 71},
    "s.x = if_positive(s.n) + jitted(s.small[0], s.small[1]) - 1": {"x": -1},
    "s.x = if_positive(-s.n) + 1": TypeError,
    "try:\n  s.x = s.coins[9]\nexcept Exception:\n  s.x = 7": {"x": 7},
    "s.x = TABLE.sum() + sum(s.small) + np.sum(s.flags) + s.grid.prod()": {"x": 1181},
    "s.x = s.boards.sum() - 2**63": {"x": 2**60 + 2},
    "s.x = s.large.sum()": OverflowError,
    "s.x = np.diff(s.small)[2] + s.coins.cumsum()[1] + s.grid.sum(axis=0)[1]": {"x": -78},
    "s.boards >>= 60": {"boards": [8, 1, 0, 0]},
    "s.x = (s.coins // s.x)[0]": ZeroDivisionError,
    "s.coins[s.coins > 50] -= 100": {"coins": [0, -30, -128, 3]},
    "s.coins[s.coins > 50] += 100": OverflowError,
    "s.x = s.coins[s.flags].sum() + s.coins[s.flags * (s.coins > 0)].sum()": {"x": 12},
    "s.coins[np.array([0, 9])] = 1": IndexError,
    "s.grid += s.coins[:3] // 50": {"grid": [[3, 3, 0], [6, 6, 3]]},
    "for i in range(2):\n  s.x += (s.flags if i else s.coins > 0)[0]": {"x": 1},
    "s.grid[s.grid > 3] -= 4": {"grid": [[1, 2, 3], [0, 1, 2]]},
    "s.grid[s.grid.T > 3] = 0": IndexError,
    "s.coins[[0, 1]] = 5": {"coins": [5, 5, -128, 3]},
    "s.x = any([c > 99 for c in s.coins]) + all(s.small) + np.ones(2, int)[0]": {"x": 2},
    "for i in reversed(range(1, 8, s.n)): s.x = 10 * s.x + i": {"x": 741},
    "for c in reversed(s.small): s.x = c": {"x": 2},
    "s.f = s.n / s.f": ZeroDivisionError,
    "s.f = float(s.bits * 2**40 + 2**51)": {"f": float(BITS * 2**40 + 2**51)},
    "s.grid += s.coins[:2]": ValueError,
    "s.coins[:] = 1, 2, 3, 400": OverflowError,
    "s.small[:] = s.coins.astype(np.uint8)": OverflowError,
    "s.coins[:] = np.where(s.flags, s.coins, 300)": OverflowError,
    "s.coins[:] = np.argsort(s.flags.astype(np.int8))": {"coins": [0, 3, 1, 2]},
    "np.fill_diagonal(s.grid, 300)": OverflowError,
    "a = np.zeros(3, np.int8)\na[0] = 100\ns.x = a[0] * 100": {"x": 10_000},
    "s.x = np.full(3, 300, np.int8)[0]": OverflowError,
    "s.x = np.array([c * 2 for c in s.coins], np.int8)[0]": OverflowError,
    "s.boards[:2] = np.array([s.bits, 1], np.uint64)": {"boards": [BITS, 1, 0, 0]},
    "for (row, column), n in np.ndenumerate(s.grid): s.x += n * 100": {"x": 2100},
    "xs = sorted(s.coins)\nxs[0] = 300\ns.x = xs[0] + (356 in set(s.coins))": {"x": 300},
    "cells = [1 << c for c in range(62, 64)]\ns.x = cells.index(s.bits - 5)": {"x": 1},
    "s.x = max([c for c in s.coins if c > 120])": ValueError,
    "s.x = count_of(s.bits) + 100 * lowest(s.bits - 5) + has(s.bits, 63) + has(3, 70)": {"x": 6304},
    "t = copy_of(s)\nt.n = 9\ns.x = t.n + s.n": {"x": 12},
}


@cache
def small_rules(are_common):
    return SmallRules(COMMON if are_common else RARER)


@pytest.mark.parametrize(
    "body", [*COMMON, *(pytest.param(body, marks=pytest.mark.full) for body in RARER)]
)
def test_a_rule_means_what_its_python_says(body):
    rules, expected = small_rules(body in COMMON), (COMMON | RARER)[body]
    if isinstance(expected, dict):
        assert rules.run(body) == rules.run(body, as_python=True) == expected
        return
    with pytest.raises(expected):
        rules.run(body, as_python=True)
    with pytest.raises(expected, match=r"apply_action \(small.py, line \d+\)") as caught:
        rules.run(body)
    assert isinstance(caught.value, ValueError)
    assert str(caught.value).splitlines()[-1].strip() == body.splitlines()[-1]


REFUSED = {
    "s.x = ~s.flag": "write `not`",
    "for c in set(s.coins): s.x = c": "a set has another order",
    "np.add(s.coins, 1, s.coins)": "in place of its argument `out`",
}
RARELY_REFUSED = {
    "s.x = (s.flags + s.flags).sum()": "adds two arrays of truths as `or`",
    "s.x = s.f in {1, 2}": "look this float up as a whole number",
    "s.x = sum(c for c in s.coins)": "a generator cannot be compiled",
    "s.f = round(s.f, 2)": "rounds to digits differently",
    "s.x = sorted([1, 2], key=lambda n: 0)[0]": "sorts ties by a key in another order",
    "s.f = 2 ** -s.n": "a negative power is a float",
    "s.x = (1 << 200 * s.n) >> 600": "more than the 192 bits",
    "s.x = s.large[0] * 4 // 8": "more than the 64 bits",
    "s.x = 0.5 if s.n < 0 else s.large[0]": "above 2**53 would lose digits",
    "s.x = s.large.cumsum()[3] // 4": "cumsum could overflow",
    "win(s, 0.5)": "win cannot be compiled with these arguments",
}


@pytest.mark.parametrize(
    "body", [*REFUSED, *(pytest.param(body, marks=pytest.mark.full) for body in RARELY_REFUSED)]
)
def test_what_compiled_code_would_get_wrong_is_refused(body):
    said = re.escape((REFUSED | RARELY_REFUSED)[body])
    with pytest.raises(ValueError, match=rf"small.py, line \d+\): .*{said}.*\n +{re.escape(body)}"):
        SmallRules([body]).run(body)
