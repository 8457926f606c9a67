"""Perfect play, in the games that have an exact solver.

Such a game's folder has a `solver` module with `IGNORED_OPTIONS` (those that a solution does not
depend on), `SOURCES` (the files that it does depend on), `obstacle(game)` and `Solver(game)`.
"""

import hashlib
import importlib.util
import sys
import warnings
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from pyramid_envs.bots.base import BuiltInBot
from pyramid_envs.bots.solution_file import CHANCE_TYPE, read_table, write_table
from pyramid_envs.console import progress_bar
from pyramid_envs.core.files import cache_folder
from pyramid_envs.core.game import Game, load
from pyramid_envs.core.position import Array


class Solution:
    """Winning chances when both seats play perfectly. An endless game counts as half a win."""

    def __init__(self, solver: Any, table: Array) -> None:
        self._solver, self._table = solver, table
        self.first_seat_chance: float = solver.first_seat_chance(table)

    def action_values(self, positions: Array, rows: Array) -> Array:
        """For each of `positions[rows]`, the mover's chance after each action; -inf if illegal."""
        rows = np.require(rows, np.int64, ["C_CONTIGUOUS", "WRITEABLE"])
        return self._solver.action_values(self._table, positions, rows)


class OptimalBot(BuiltInBot):
    """Makes a move with the highest winning chance. Ties are drawn by lot."""

    _name = "optimal"

    def __init__(self, game: Game, seed: int | None = None) -> None:
        super().__init__(game, seed)
        solution_for(game)  # refuse or solve now; a copy of the bot need not carry the table

    def _choose(self, positions: Array, rows: Array, streams: Array) -> Array:
        values = solution_for(self._game).action_values(positions, rows)
        best_so_far = np.cumsum(values == values.max(axis=1, keepdims=True), axis=1)
        lots = np.empty(len(rows))
        self._game._scripted.draw_uniform(streams, rows, lots)
        return np.argmax(best_so_far > lots[:, None] * best_so_far[:, -1:], axis=1)


def is_solvable(game: Game) -> bool:
    return _obstacle(game) is None


@lru_cache(maxsize=8)
def solution_for(game: Game) -> Solution:
    """The game's solution, from the user's cache folder, or else solved now and kept there."""
    if obstacle := _obstacle(game):
        raise ValueError(f"no perfect play: {obstacle}")
    module = game._module("solver")
    options = {k: v for k, v in game.options.items() if k not in module.IGNORED_OPTIONS}
    game = load(game.name, version=game.version, **options)
    solver, folder = module.Solver(game), cache_folder()
    if folder is None:
        return Solution(solver, _solve(game, solver))
    path = folder / "solutions" / f"{game.name}-{_digest(repr(game).encode())}.table"
    key = _digest(repr(game).encode(), *(source.read_bytes() for source in module.SOURCES))
    table = read_table(path, key, solver.shape)
    return Solution(solver, _solve_and_keep(game, solver, path, key) if table is None else table)


def _obstacle(game: Game) -> str | None:
    if importlib.util.find_spec(f"{game._package.__name__}.solver") is None:
        return f"{game._spec.title} has no exact solver; the strongest search is 'mcts'"
    return game._module("solver").obstacle(game)


def _digest(*contents: bytes) -> str:
    return hashlib.sha256(b"\0".join(contents)).hexdigest()[:20]


def _solve_and_keep(game: Game, solver: Any, path: Path, key: str) -> Array:
    """One process solves while any others wait. Trouble with the disk costs only the copy."""
    table = None
    try:
        path.parent.mkdir(exist_ok=True)
        with _locked(path.with_suffix(".lock"), game):
            if (kept := read_table(path, key, solver.shape)) is None:
                table = _solve(game, solver)
                write_table(path, key, table)
                kept = read_table(path, key, solver.shape)
            if kept is not None:
                return kept
    except OSError as error:
        warnings.warn(f"the solution will not be kept: {error}", stacklevel=3)
    return _solve(game, solver) if table is None else table


def _locked(path: Path, game: Game) -> Any:
    lock = FileLock(path)
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        print(f"Waiting for another process to solve {game._spec.title}", file=sys.stderr)
        return lock.acquire()


def _solve(game: Game, solver: Any) -> Array:
    table = np.zeros(solver.shape, CHANCE_TYPE)
    print(f"Solving {game._spec.title} on this board", file=sys.stderr)
    with progress_bar("Solving", 1) as show:
        for share in solver.fill(table):
            show(share)
    table.flags.writeable = False  # like a table read from a file: compiled code wants one type
    return table
