"""What our other packages may know of games, states and positions, beyond what users are told."""

import ast
import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from pyramid_envs.engine.compiled_game import CompiledGame
from pyramid_envs.engine.concealing import information
from pyramid_envs.engine.fingerprints import RULES
from pyramid_envs.engine.game import Game
from pyramid_envs.engine.loops import scripted
from pyramid_envs.engine.meter import METER, Count
from pyramid_envs.engine.positions import Positions, from_bytes
from pyramid_envs.engine.state import SeenState, State
from pyramid_envs.games import GAMES
from pyramid_envs.kit.defaults import CONCEALED_FOR
from pyramid_envs.kit.definition import Feature, GameDefinition
from pyramid_envs.kit.position import Array, Header
from pyramid_envs.kit.seats import lowest_return
from pyramid_envs.user_code.fingerprints import changed


def definition_of(game: Game) -> GameDefinition[Any]:
    return game._compiled.definition


def versioned_title(game: Game) -> str:
    """With the version, where the game has several."""
    return definition_of(game).title + f" v{game.version}" * (len(GAMES[game.name]) > 1)


def fingerprints_of(game: Game) -> dict[str, str | None]:
    """Of a user's game, as it was registered. Ours have versions instead."""
    return dict(game._registration.fingerprints)


def lowest_return_in(game: Game) -> float:
    return float(lowest_return(game.new_state()._position))


def compiled_game(game: Game) -> CompiledGame:
    return game._compiled


def features_of(game: Game) -> tuple[Feature, ...]:
    return game._features


def observation_high(game: Game) -> Array:
    """The upper bound of each entry, as int8."""
    return game._compiled.limits.high


def header_of(state: State) -> Header:
    """To read, or to hand to the game's own functions."""
    return state._position


def moves_of(state: State) -> list[int]:
    """The history, as numbers."""
    return list(state._moves)


def replayed(game: Game, moves: Iterable[int]) -> State:
    """The state after moves from `moves_of`."""
    state = game.new_state()
    for move in moves:
        state._make(move)
    return state


def leads_to(earlier: State, later: State) -> bool:
    """Whether the history of one goes on from that of the other."""
    known = len(earlier._moves)
    return len(later._moves) > known and later._moves[:known] == earlier._moves


def states_between(earlier: State, later: State) -> Iterator[State]:
    """The state before each move that leads from one to the other, good until the next."""
    if isinstance(later, SeenState):
        seen = [later._at_start(), *(after for _, after in later._replay())]
        yield from seen[len(earlier._moves) : -1]
        return
    state = earlier.copy()
    for move in later._moves[len(earlier._moves) :]:
        if move not in state._choices():  # a history that began in mid-game
            return
        yield state
        state._make(move)


def whole_views(state: State) -> Array:
    """Each seat's observation in turn, made with nothing concealed."""
    whole = state._without_history()
    whole._position[CONCEALED_FOR] = -1  # type: ignore[index]  # as if that were done for all seats
    return np.concatenate([whole.observation(seat) for seat in range(state.game.num_players)])


def information_state(state: State, seat: int | None) -> str:
    return information(state.game._compiled, state.game._start, state._moves, seat)


def refuse_secrets(game: Game, what: str, instead: str) -> None:
    """For anything that tries moves on the whole position."""
    if game.has_secrets:
        raise ValueError(
            f"{what} would cheat at {definition_of(game).title}, which has secrets: "
            f"it looks ahead from the whole position. {instead}"
        )


def starts(game: Game, count: int) -> Positions:
    return from_bytes(game, game._start.repeat(count, axis=0))


def bytes_of(positions: Positions) -> Array:
    """The rows themselves, for a compiled loop."""
    return positions._bytes


def records_of(positions: Positions) -> Array:
    """The rows themselves, for the game's own code."""
    return positions._records


def are_in(positions: Positions) -> Array:
    """[row, seat]: whether the seat has yet to leave."""
    return positions._records["out"][:, None] >> np.arange(positions.game.num_players) & 1 == 0


def estimates(positions: Positions) -> Array:
    """The return that the game's standing predicts, as [row, seat]."""
    METER.note(Count.STANDINGS)
    values = np.empty((len(positions), positions.game.num_players))
    scripted.estimate(positions.game._compiled.heuristic, positions._bytes, values)
    return values


def layout_text(game: Game) -> str:
    """What to store beside the bytes of positions."""
    return str(game._compiled.layout)


def stored_positions(game: Game, content: Array, layout: str) -> Positions:
    """Positions from bytes that any release laid out. A field that they lack is as at the start."""
    described = ast.literal_eval(re.sub(r"^\(numpy\.record, ", "(", layout))
    stored = np.frombuffer(content.tobytes(), np.dtype(described))
    positions = starts(game, len(stored))
    for name in {*(stored.dtype.names or ())} & {*(game._compiled.layout.names or ())}:
        positions._records[name] = stored[name]
    return positions


def check_fit(what: str, made_for: Game, game: Game) -> None:
    """Refuse a game that differs in anything but `max_decisions`, naming the difference.

    A game's versions differ only in their default options, so equal options make the same game.
    """
    ours, theirs = ({"game": g.name, **g.options} for g in (made_for, game))
    for key, value in ours.items():
        if key != "max_decisions" and theirs[key] != value:
            misfit = f"{what} is for {key}={value!r}, not {key}={theirs[key]!r}"
            if key != "game" and made_for.version != game.version:
                misfit += f" (its game has version={made_for.version})"
            raise ValueError(misfit)
    if RULES in changed(fingerprints_of(made_for), fingerprints_of(game)):
        raise ValueError(f"{what} is for the rules that {game.name} had before they were edited")
