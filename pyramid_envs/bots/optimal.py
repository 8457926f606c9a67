"""Perfect play, in the games that have an exact solver."""

import hashlib
import sys
import warnings
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from pyramid_envs.bots.base import BuiltInBot
from pyramid_envs.engine.game import Game, load
from pyramid_envs.engine.internals import definition_of, records_of, starts
from pyramid_envs.engine.meter import METER, Count
from pyramid_envs.engine.positions import Positions
from pyramid_envs.engine.streams import draw_uniforms
from pyramid_envs.io.checksummed import read_checksummed, write_checksummed
from pyramid_envs.io.console import progress_bar
from pyramid_envs.io.files import cache_folder, read_only_caches
from pyramid_envs.kit.definition import Solver
from pyramid_envs.kit.position import Array


class Solution:
    """Winning chances when both seats play perfectly. An endless game counts as half a win."""

    def __init__(self, solver: Solver, table: Array) -> None:
        self._solver, self._table = solver, table
        self.first_seat_chance: float = solver.first_seat_chance(table)

    def action_values(self, positions: Positions) -> Array:
        """The mover's chance after each action, as [row, action]; -inf if it is illegal."""
        values = np.full((len(positions), positions.game.num_actions), -np.inf)
        self._solver.value_actions(self._table, records_of(positions), values)
        return values


class OptimalBot(BuiltInBot):
    """Makes a move with the highest winning chance. Ties are drawn at random."""

    name = "optimal"

    def __init__(self, game: Game, seed: int | None = None) -> None:
        super().__init__(game, seed)
        solution_for(game)  # refuse or solve now; a copy of the bot need not carry the table

    def choose(self, positions: Positions, streams: Array) -> Array:
        METER.note(Count.BOTS)
        values = solution_for(self.game).action_values(positions)
        best_so_far = np.cumsum(values == values.max(axis=1, keepdims=True), axis=1)
        uniforms = draw_uniforms(streams)
        return np.argmax(best_so_far > uniforms[:, None] * best_so_far[:, -1:], axis=1)


def is_solvable(game: Game) -> bool:
    return _obstacle(game) is None


@lru_cache(maxsize=8)
def solution_for(game: Game) -> Solution:
    """The game's solution, from the user's cache folder, or else solved now and kept there."""
    if obstacle := _obstacle(game):
        raise ValueError(f"no perfect play: {obstacle}")
    kind = definition_of(game).solver
    assert kind
    options = {k: v for k, v in game.options.items() if k not in kind.ignored_options}
    game = load(game.name, version=game.version, **options)
    solver, folder = kind(records_of(starts(game, 1))), cache_folder()
    name = Path("solutions", f"{game.name}-{_digest(repr(game).encode())}.table")
    key = _digest(repr(game).encode(), *(source.read_bytes() for source in kind.sources))
    for other in read_only_caches():
        if (table := _read(other / name, key)) is not None:
            return Solution(solver, table)
    if folder is None:
        return Solution(solver, _solve(game, solver))
    return Solution(solver, _kept(game, solver, folder / name, key))


def _obstacle(game: Game) -> str | None:
    if (solver := definition_of(game).solver) is None:
        return f"{definition_of(game).title} has no exact solver; the strongest search is 'mcts'"
    return solver.obstacle(records_of(starts(game, 1)))


def _digest(*contents: bytes) -> str:
    return hashlib.sha256(b"\0".join(contents)).hexdigest()[:20]


def _kept(game: Game, solver: Solver, path: Path, key: str) -> Array:
    """One process solves while any others wait. Trouble with the disk costs only the copy."""
    table = _read(path, key)
    try:
        if table is None:
            path.parent.mkdir(exist_ok=True)
            with _locked(path.with_suffix(".lock"), game):
                if (table := _read(path, key)) is None:
                    table = _solve(game, solver)
                    write_checksummed(path, {"key": key, "table": table})
    except OSError as error:
        warnings.warn(f"the solution will not be kept: {error}", stacklevel=3)
    return _solve(game, solver) if table is None else table


def _read(path: Path, key: str) -> Array | None:
    """None if the file is missing, damaged or for other rules. Mapped, so that workers share it."""
    with suppress(OSError, ValueError):
        if (stored := read_checksummed(path))["key"] == key:
            table = stored["table"]  # a file's only array is its last bytes
            start = path.stat().st_size - table.nbytes
            return np.asarray(np.memmap(path, table.dtype, "r", start, table.shape))
    return None


def _locked(path: Path, game: Game) -> Any:
    lock = FileLock(path)
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        print(f"Waiting for another process to solve {definition_of(game).title}", file=sys.stderr)
        return lock.acquire()


def _solve(game: Game, solver: Solver) -> Array:
    table = np.zeros(solver.shape, np.float32)
    print(f"Solving {definition_of(game).title} on this board", file=sys.stderr)
    with progress_bar("Solving", 1) as show:
        for share in solver.fill(table):
            show(share)
    table.flags.writeable = False  # like a table read from a file: compiled code wants one type
    return table
