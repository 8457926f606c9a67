"""Seeded random rules do the same compiled as they do as plain Python."""

import random
import re
from collections import Counter

import numpy as np
import pytest

from tests.own_games.small_rules import SmallRules

ARRAYS = {
    "coins": np.int8,
    "small": np.uint8,
    "shorts": np.int16,
    "counts": np.uint16,
    "words": np.uint32,
    "large": np.int64,
    "boards": np.uint64,
}
NUMBERS = {"n": np.int8, "x": np.int64, "bits": np.uint64}
CONSTANTS = [0, 1, 2, 3, 7, 50, 63, 255, -1, -100, 2**31, 2**63, 2**64 - 1]
OPERATORS = ["+", "-", "*", "//", "%", "&", "|", "^"]
SLICES = [("[1:]", "[:-1]"), ("[:-1]", "[1:]"), ("[:]", "[::-1]"), ("[::2]", "[:2]")]
# Compiled code may stop where Python's numbers would go on growing, or stay exact beside a float.
LIMITS = ("bits that compiled code has", "would lose digits", "int64 holds only")


class Writer:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.pick = self.rng.choice

    def entry(self):
        index = self.pick(["0", "1", "-1", "s.n % 4", "s.n % 9 - 4"])
        return self.pick(
            [f"s.{self.pick([*NUMBERS])}", *[f"s.{self.pick([*ARRAYS])}[{index}]"] * 3]
        )

    def number(self, depth, names):
        if not depth:
            constant, truth = f"({self.pick(CONSTANTS)})", f"s.flags[{self.pick('0123')}]"
            return self.pick([self.entry(), self.entry(), constant, f"+{truth}", *names])
        a, b = (self.number(self.rng.randrange(depth), names) for _ in range(2))
        return self.pick(
            [
                *[f"({a} {self.pick(OPERATORS)} {b})"] * 6,
                f"({a} {self.pick(['<<', '>>'])} {b} % 80 - 2)",
                f"{self.pick(['-', '~', 'abs'])}({a})",
                f"{self.pick(['min', 'max'])}({a}, {b})",
                f"int({a} {self.pick(['<', '==', '>='])} {b})",
                f"({a} if {b} else {self.entry()})",
                f"({a} {self.pick(['and', 'or'])} {b})",
                f"int({a} / 4)",
                f"int({a} * 0.125)",
            ]
        )

    def statement(self, names, depth=2):
        value, operator = self.number(2, names), self.pick(OPERATORS)
        to, source = (f"s.{self.pick([*ARRAYS])}" for _ in range(2))
        part, other = self.pick(SLICES)
        simple = [
            *[f"{self.entry()} {self.pick(['', operator])}= {value}"] * 2,
            f"{self.entry()} = {value} % 100",
            *[f"{self.pick('ab')} = {value}"] * 2,
            f"a, b = b, {value}",
            f"{to}{part} {operator}= {self.pick([to + other, source + other, value])}",
            f"{to}[:] = ({source} {operator} {self.number(0, names)}) % 100",
            f"{to}[{self.pick(['s.flags', '~s.flags', source + ' > 3'])}] = {value} % 200",
        ]
        if not depth or self.rng.random() < 0.7:
            return self.pick(simple)
        head = self.pick([f"if {value}:", f"for b in range({value} % 3):"])
        inner = "\n".join(self.statement(names, depth - 1) for _ in range(2))
        return head + "".join(f"\n  {line}" for line in inner.splitlines())

    def rule(self, number):
        """`b` is set only on some paths. Each rule has names of its own."""
        lines = [f"a = {self.number(1, [])}", f"if s.n % 8: b = {self.entry()}"]
        lines += [self.statement(["a", "b"]), self.statement(["a", "b"]), "s.x ^= a % 251"]
        return re.sub(r"\b([ab])\b", rf"\g<1>{number}", "\n".join(lines))

    def start(self):
        def value(kind):
            span = np.iinfo(kind)
            usual = self.rng.randint(1, 9)
            return self.pick(
                [span.min, span.max, self.rng.randint(span.min, span.max), *[usual] * 6]
            )

        arrays = {name: [value(kind) for _ in range(4)] for name, kind in ARRAYS.items()}
        flags = [self.pick([False, True]) for _ in range(4)]
        return {name: value(kind) for name, kind in NUMBERS.items()} | arrays | {"flags": flags}


def outcome(rules, body, start, as_python):
    try:
        return rules.run(body, as_python, **start)
    except (ArithmeticError, ValueError, IndexError, NameError) as error:
        return error


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.full) for n in range(1, 9))]
)
def test_random_rules_agree(seed):
    writer, tally = Writer(seed), Counter()
    rules = SmallRules(writer.rule(number) for number in range(10))
    for body in rules.bodies:
        for start in (writer.start() for _ in range(100)):
            compiled, python = (outcome(rules, body, start, plain) for plain in (False, True))
            if isinstance(compiled, dict):
                assert compiled == python, (body, start)
                tally["same"] += 1
                continue
            assert "small.py, line" in str(compiled), (body, start)
            is_at_a_limit = any(limit in str(compiled) for limit in LIMITS)
            assert isinstance(compiled, type(python)) or is_at_a_limit, (body, start, python)
            tally["both refuse" if isinstance(python, Exception) else "at a limit"] += 1
    assert tally["same"] > 200 and tally["both refuse"] > 50 > tally["at a limit"] / 3, tally
