"""Whether a game has a secret that it does not declare, and whether `conceal` hides too much."""

from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.internals import definition_of, replayed
from pyramid_envs.engine.state import State
from pyramid_envs.games import OURS
from pyramid_envs.jit.rule_errors import Place, RuleError
from pyramid_envs.kit.definition import UNDECLARED
from pyramid_envs.kit.position import Header, fields

_MOVES_TRIED = 30_000  # in all, which takes about a second
_FORKS_IN_A_GAME, _GAMES_FOR_A_FIELD = 8, 20
_ROUNDS_WATCHED = 2  # after a fork, for a seat that cannot tell its two sides apart


def check_own_moves(state: State) -> None:
    """A seat is to move, and must be able to work out its legal moves from what it sees."""
    seat, conceal = state.current_player, definition_of(state.game).conceal
    if not conceal:
        return
    try:
        seen: object = state.seen_by(seat).legal_moves()
    except RuleError as error:
        seen = f"an error ({error})"
    if seen != state.legal_moves():
        raise RuleError(
            f"{Place.of(conceal)} hides from p{seat} what its own legal moves depend on: "
            f"they are {state.legal_moves()}, and its concealed copy gives {seen}"
        )


@lru_cache(256)  # a refusal is not kept
def check_no_undeclared_secret(game: Game) -> None:
    """Raise if two positions look the same to the seat to move, and yet play on differently."""
    if game.name in OURS or definition_of(game).conceal is not UNDECLARED:
        return
    rng = np.random.default_rng(0)
    for found in islice(_search(game, rng), _MOVES_TRIED):
        if found:
            names = " and ".join(f"s.{name}" for name in _telling_fields(*found, rng))
            raise RuleError(
                f"{definition_of(game).title} seems to have a secret: two positions that differ in "
                f"{names} look the same to p{found[0].current_player}, who is to move, and play on "
                "differently. If a seat may not see that, blank it in a function conceal(s, seat). "
                "If it is no secret, show it in observe, or give conceal=None.\n"
                + "\n".join(f"after: {', '.join(state.history[-30:])}" for state in found)
            )


def _search(game: Game, rng: np.random.Generator) -> Iterator[tuple[State, State] | None]:
    """Fork random games at one move, and make the same moves on both sides.

    Yields None for each move that is made, and any two positions that show a secret.
    """
    while True:
        whole, forks = game.new_state(), []
        yield None
        while choices := whole._choices():
            move = whole._at_random(choices, rng)
            if others := sorted({*choices} - {move}):
                forks.append((len(whole._moves), move, others[rng.integers(len(others))]))
            whole._make(move)
            yield None
        for fork in rng.permutation(len(forks))[:_FORKS_IN_A_GAME]:
            made, *moves = forks[fork]
            first, second = (replayed(game, [*whole._moves[:made], move]) for move in moves)
            yield from [None] * (made // 4)  # replaying is quick
            yield from _follow(first, second, rng)


def _follow(
    first: State, second: State, rng: np.random.Generator
) -> Iterator[tuple[State, State] | None]:
    last = first._position.decisions + _ROUNDS_WATCHED * first.game.num_players
    while first.current_player == second.current_player and first._position.decisions < last:
        if first.is_over or not _differing_fields(first, second):
            return
        if _look_alike(first, second):
            differences = [*_differences(first, second, rng)]
            yield from [None] * len(differences)
            yield (first, second) if any(differences) else None
            return
        theirs = second._choices()
        shared = [move for move in first._choices() if move in theirs]
        move = first._at_random(shared or first._choices(), rng)
        first._make(move)
        second._make(move if shared else second._at_random(theirs, rng))
        yield None


def _look_alike(first: State, second: State) -> bool:
    legal = first.legal_actions()
    same_moves = bool(legal) and legal == second.legal_actions()
    return same_moves and np.array_equal(first.observation(), second.observation())


def _differences(first: State, second: State, rng: np.random.Generator) -> Iterator[bool]:
    """After each of the same random moves in copies of both: whether they have come apart."""
    seat = first.current_player
    first, second = first._without_history(), second._without_history()
    while (choices := first._choices()) and first._bytes.tobytes() != second._bytes.tobytes():
        move = first._at_random(choices, rng)
        first._make(move)
        second._make(move)
        apart = _outward(first, seat) != _outward(second, seat)
        yield apart
        if apart:
            return


def _outward(state: State, seat: int | None) -> tuple[Any, ...]:
    return state.current_player, state._choices(), state.returns(), state.observation(seat).data


def _differing_fields(first: State, second: State) -> list[str]:
    own = fields(definition_of(first.game).position).keys() - fields(Header).keys()
    one: Any = first._position
    other: Any = second._position
    return sorted(name for name in own if one[name].tobytes() != other[name].tobytes())


def _telling_fields(first: State, second: State, rng: np.random.Generator) -> list[str]:
    """Of the fields that differ, those that change play by themselves; or else all."""
    differing, telling = _differing_fields(first, second), []
    for name in differing:
        changed = first.copy()
        changed._position[name] = second._position[name]  # type: ignore[index]
        with suppress(RuleError):  # play cannot reach that position
            games = (any(_differences(first, changed, rng)) for _ in range(_GAMES_FOR_A_FIELD))
            telling += [name] * (_look_alike(first, changed) and any(games))
    return telling or differing
