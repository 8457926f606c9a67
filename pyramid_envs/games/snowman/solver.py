"""Two-player Snowman, solved exactly. The `optimal` bot runs this and keeps the table.

A layout is the progress of one seat's three parts. No move takes a part backwards, so with the
layouts in order, a move leads to a later one or changes nothing: one backward pass solves them all.
"""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np

from pyramid_envs.kit import Array

from . import backward_pass, rules
from .rules import Position

LONGEST_PIGGYBACK_CIRCUIT = 32  # up to 167 million positions, in 670 MB


class Solver:
    """Fills and reads a table of winning chances, laid out as `backward_pass` describes."""

    ignored_options: ClassVar[Sequence[str]] = ("max_decisions", "play_on")
    sources: ClassVar[Sequence[Path]] = [
        Path(file) for file in (rules.__file__, backward_pass.__file__, __file__)
    ]

    def __init__(self, start: Array) -> None:
        self._start, s = start, start[0]
        self._layouts = _layouts(s)
        self._numbers = np.zeros((rules.finish(s) + 1,) * rules.PARTS, np.int32)
        self._numbers[tuple(self._layouts.T)] = np.arange(len(self._layouts))
        self.shape: tuple[int, ...] = (
            1 if _is_symmetric(s) else 2,
            len(self._layouts),
            len(self._layouts),
        )

    @staticmethod
    def obstacle(start: Array) -> str | None:
        s = start[0]
        if s.num_players > 2:
            return f"Snowman is solved for two players only, not num_players={s.num_players}"
        if s.piggyback and s.circuit_length > LONGEST_PIGGYBACK_CIRCUIT:
            return (
                f"piggyback Snowman is solved up to circuit_length={LONGEST_PIGGYBACK_CIRCUIT}, "
                f"not {s.circuit_length}"
            )
        return None

    def fill(self, table: Array) -> Iterator[float]:
        planes, unfinished = self.shape[0], len(self._layouts) - 1
        for done, first in enumerate(reversed(range(unfinished)), 1):
            backward_pass.solve_layout(self._start, first, self._layouts, self._numbers, table)
            share = done / unfinished
            yield share**2 if planes == 1 else share  # one plane is filled as a growing square

    def value_actions(self, table: Array, positions: Array, values: Array) -> None:
        backward_pass.value_actions(positions, self._numbers, table, values)

    def first_seat_chance(self, table: Array) -> float:
        return float(table[0, 0, 0])


def _layouts(s: Position) -> Array:
    """Every layout that the rules allow, from all at the start to all on the finish."""
    orderly = itertools.combinations_with_replacement(range(rules.finish(s), -1, -1), rules.PARTS)
    allowed = [
        layout
        for layout in orderly
        if all(
            behind == rules.START or rules.may_follow(s, ahead)
            for ahead, behind in itertools.pairwise(layout)
        )
    ]
    return np.array(sorted(allowed), np.int64)


def _is_symmetric(s: Position) -> bool:
    road = range(rules.finish(s))
    return all(rules.has_sun(s, 0, progress) == rules.has_sun(s, 1, progress) for progress in road)
