"""Two-player Snowman, solved exactly. `pyramid_envs.bots.optimal` runs this and keeps the table.

A layout is the progress of one seat's three parts. No move takes a part backwards, so with the
layouts in order, a move leads to a later one or changes nothing: one backward pass solves them all.
"""

import itertools
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from pyramid_envs.core.game import Game
from pyramid_envs.core.position import Array, Position
from pyramid_envs.games.snowman import rules

IGNORED_OPTIONS = ("max_decisions", "play_on")
SOURCES = [Path(__file__).with_name(name) for name in ("rules.py", "solver.py", "sweeps.py")]
LONGEST_PIGGYBACK_CIRCUIT = 32  # up to 167 million positions, in 670 MB


def obstacle(game: Game) -> str | None:
    """Why a game with these options cannot be solved, if it cannot."""
    s = game._start[0]
    if s.num_players > 2:
        return f"Snowman is solved for two players only, not num_players={s.num_players}"
    if s.piggyback and s.circuit_length > LONGEST_PIGGYBACK_CIRCUIT:
        return (
            f"piggyback Snowman is solved up to circuit_length={LONGEST_PIGGYBACK_CIRCUIT}, "
            f"not {s.circuit_length}"
        )
    return None


class Solver:
    """Fills and reads a table of winning chances, laid out as `sweeps` describes."""

    def __init__(self, game: Game) -> None:
        self._game = game
        s = game._start[0]
        self._layouts = _layouts(s)
        self._numbers = np.zeros((rules.finish(s) + 1,) * rules.PARTS, np.int32)
        self._numbers[tuple(self._layouts.T)] = np.arange(len(self._layouts))
        self.shape = (1 if _is_symmetric(s) else 2, len(self._layouts), len(self._layouts))

    def fill(self, table: Array) -> Iterator[float]:
        """Solve into a zeroed table, yielding now and then the share that is done."""
        planes, unfinished = self.shape[0], len(self._layouts) - 1
        for done, first in enumerate(reversed(range(unfinished)), 1):
            self._sweeps.sweep(self._game._start, first, self._layouts, self._numbers, table)
            share = done / unfinished
            yield share**2 if planes == 1 else share  # one plane is filled as a growing square

    def action_values(self, table: Array, positions: Array, rows: Array) -> Array:
        values = np.full((len(rows), self._game.num_actions), -np.inf)
        self._sweeps.value_actions(positions, rows, self._numbers, table, values)
        return values

    def first_seat_chance(self, table: Array) -> float:
        return float(table[0, 0, 0])

    @cached_property
    def _sweeps(self) -> Any:
        return self._game._compiled(f"{__package__}.sweeps")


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
