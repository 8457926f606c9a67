"""What a viewer sees of positions and moves, in a game with secrets."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from pyramid_envs.engine.compiled_game import CompiledGame
from pyramid_envs.engine.loops import play, rows
from pyramid_envs.jit.rule_errors import RuleError
from pyramid_envs.kit.definition import MAX_MOVES
from pyramid_envs.kit.drawing.scene import HIDDEN, HIDDEN_NAME
from pyramid_envs.kit.position import CHANCE, Array, Header

Viewer: TypeAlias = int | None  # a seat, or None for what all the seats can see


class SeenMove(NamedTuple):
    number: int  # or HIDDEN
    name: str
    after: bytes  # the position, concealed


def concealed(game: CompiledGame, position: bytes, viewer: Viewer) -> bytes:
    row = _as_row(position)
    seats = range(_header(game, position).num_players) if viewer is None else [viewer]
    for seat in seats:
        rows.conceal_rows(game.concealer, row, np.array([seat], np.int64))
    return row.tobytes()


def seen_moves(
    game: CompiledGame, start: bytes, moves: Iterable[int], viewer: Viewer
) -> Iterator[SeenMove]:
    position = start
    for move in moves:
        position, seen = _step(game, position, move, viewer)
        yield seen


@lru_cache(2**14)  # a bot asks for much the same history at each of its moves
def _step(game: CompiledGame, before: bytes, move: int, viewer: Viewer) -> tuple[bytes, SeenMove]:
    after, s = _after(game, before, move), _header(game, concealed(game, before, viewer))
    seen = concealed(game, after, viewer)
    if s.player != viewer and _is_hidden(game, before, move, viewer):
        return after, SeenMove(HIDDEN, HIDDEN_NAME, seen)
    if s.player == CHANCE:
        return after, SeenMove(move, game.definition.chance_names[move], seen)
    return after, SeenMove(move, game.definition.action_name(s, int(s.player), move), seen)


def _is_hidden(game: CompiledGame, before: bytes, move: int, viewer: Viewer) -> bool:
    """Whether another move would have left the viewer seeing the same.

    The viewer does not know which moves were legal. So where the move touches a secret, as when the
    last card of a hand is put face down, the illegal ones count too.
    """
    after = _after(game, before, move)
    seen_before, seen = concealed(game, before, viewer), concealed(game, after, viewer)
    legal = np.empty(MAX_MOVES, np.int16)
    others = {*legal[: play.list_one(game.plain_rules, _as_row(before), legal)].tolist()}
    if (_as_row(before) ^ _as_row(after) != _as_row(seen_before) ^ _as_row(seen)).any():
        by_chance = _header(game, before).player == CHANCE
        others = {*range(game.limits.outcomes if by_chance else game.limits.actions)}
    for other in others - {move}:
        with suppress(RuleError):  # from an illegal move
            if concealed(game, _after(game, before, other), viewer) == seen:
                return True
    return False


def _after(game: CompiledGame, position: bytes, move: int) -> bytes:
    play.move_one(game.plain_rules, row := _as_row(position), move)
    return row.tobytes()


def _as_row(position: bytes) -> Array:
    return np.frombuffer(position, np.uint8)[None].copy()


def _header(game: CompiledGame, position: bytes) -> Header:
    return np.frombuffer(position, game.layout)[0]
