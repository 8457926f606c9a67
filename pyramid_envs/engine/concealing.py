"""What a viewer sees of positions and moves, in a game with secrets.

A move is hidden if another would have left the viewer seeing the same. The viewer does not know the
true position, so that is asked of each position that fits all that it has seen: its belief.
"""

import hashlib
import random
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from pyramid_envs.engine.compiled_game import CompiledGame
from pyramid_envs.engine.loops import play, rows
from pyramid_envs.jit.rule_errors import RuleError
from pyramid_envs.kit.drawing.scene import HIDDEN, HIDDEN_NAME
from pyramid_envs.kit.position import CHANCE, Array, Header

Viewer: TypeAlias = int | None  # a seat, or None for what all the seats can see
_BELIEF_BYTES, _MOST_CHILDREN = 2**17, 2**15  # past these, a belief is a sample


class SeenMove(NamedTuple):
    number: int  # or HIDDEN
    name: str
    after: bytes  # the position, concealed


@dataclass(frozen=True, eq=False)
class _Belief:
    positions: Array  # as rows of bytes. The true one is first
    is_whole: bool


def concealed(game: CompiledGame, positions: Array, viewer: Viewer) -> Array:
    """Copies of rows of bytes."""
    seen = positions.copy()
    for seat in range(_header(game, seen).num_players) if viewer is None else [viewer]:
        rows.conceal_rows(game.concealer, seen, np.full(len(seen), seat, np.int64))
    return seen


def seen_moves(
    game: CompiledGame, start: bytes, moves: Iterable[int], viewer: Viewer
) -> Iterator[SeenMove]:
    belief = _first_belief(start)
    for move in moves:
        belief, seen = _step(game, belief, move, viewer)
        yield seen


def information(game: CompiledGame, start: Array, moves: Iterable[int], viewer: Viewer) -> str:
    """Text that two games share just if the viewer has seen and done the same in both."""
    position, views, own = start.copy(), hashlib.blake2b(digest_size=8), []
    for move in moves:
        own += [move] * int(_header(game, position).player == viewer)
        play.move_one(game.plain_rules, position, move)
        views.update(concealed(game, position, viewer).data)
    return f"viewer {viewer}, actions {own}, views {views.hexdigest()}"


@lru_cache(256)
def _first_belief(start: bytes) -> _Belief:
    return _Belief(np.frombuffer(start, np.uint8)[None].copy(), True)


@lru_cache(512)  # a bot asks for much the same history at each of its moves
def _step(
    game: CompiledGame, belief: _Belief, move: int, viewer: Viewer
) -> tuple[_Belief, SeenMove]:
    before, after = belief.positions[:1], _after(game, belief.positions[:1], move)
    seen, s = concealed(game, after, viewer), _header(game, concealed(game, before, viewer))
    children, moves = _children(game, belief.positions)
    fits = (concealed(game, children, viewer) == seen).all(axis=1)
    if s.player == viewer:
        fits &= moves == move
    is_hidden = (moves[fits] != move).any()
    if not (is_hidden or belief.is_whole or s.player == viewer):
        is_hidden = _may_be_hidden(game, before, move, viewer)
    belief = _narrowed(game, after, children[fits], belief.is_whole)
    if is_hidden:
        return belief, SeenMove(HIDDEN, HIDDEN_NAME, seen.tobytes())
    if s.player == CHANCE:
        return belief, SeenMove(move, game.definition.chance_names[move], seen.tobytes())
    name = game.definition.action_name(s, int(s.player), move)
    return belief, SeenMove(move, name, seen.tobytes())


def _narrowed(game: CompiledGame, true: Array, fitting: Array, was_whole: bool) -> _Belief:
    widest = max(game.limits.most_moves, game.limits.outcomes)
    room = min(_BELIEF_BYTES // true.size, _MOST_CHILDREN // widest)
    others = [*dict.fromkeys(map(bytes, [true[0], *fitting]))][1:]
    kept = others if len(others) < room else random.Random(0).sample(others, room - 1)
    positions = np.frombuffer(b"".join([true.tobytes(), *kept]), np.uint8).reshape(-1, true.size)
    return _Belief(positions.copy(), was_whole and len(kept) == len(others))


def _may_be_hidden(game: CompiledGame, before: Array, move: int, viewer: Viewer) -> bool:
    """A sample may lack the position in which another move was legal, so this tries illegal ones.

    It is only for a move that touches a secret. If no other can be tried, it is taken as hidden.
    """
    after = _after(game, before, move)
    seen_before, seen = concealed(game, before, viewer), concealed(game, after, viewer)
    if (before ^ after == seen_before ^ seen).all():
        return False
    count = game.limits.outcomes if _header(game, before).player == CHANCE else game.limits.actions
    views = []
    for other in {*range(count)} - {move}:
        with suppress(RuleError):
            views.append(concealed(game, _after(game, before, other), viewer))
    return not views or any((view == seen).all() for view in views)


def _children(game: CompiledGame, positions: Array) -> tuple[Array, Array]:
    """And the move that led to each."""

    def room_for(count: int) -> tuple[Array, ...]:
        numbers = (np.empty(count, kind) for kind in (np.int64, np.int64, np.float64))
        return np.empty((count, positions.shape[1]), np.uint8), *numbers

    room = room_for(rows.children(game.rules, positions, *room_for(0)))
    rows.children(game.rules, positions, *room)
    return room[0], room[2]


def _after(game: CompiledGame, position: Array, move: int) -> Array:
    play.move_one(game.plain_rules, moved := position.copy(), move)
    return moved


def _header(game: CompiledGame, positions: Array) -> Header:
    return np.frombuffer(positions, game.layout, 1)[0]
