"""Reading a game record, which is checked by replaying it."""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.record_format import (
    FORMAT,
    FORMAT_VERSION,
    MAX_BYTES,
    MAX_LENGTH,
    MAX_NAME,
    parsed_json,
)
from pyramid_envs.engine.state import State
from pyramid_envs.io.checks import as_path, check_format_version, short_repr
from pyramid_envs.io.file_kinds import RECORD, check_kind
from pyramid_envs.io.files import decoded, read_file


class Record(NamedTuple):
    state: State
    players: list[str] | None  # who sat in each seat, where the record says


def load_record(path: str | os.PathLike[str]) -> State:
    """Open a saved game, and check it by replaying its moves.

    Args:
        path: A record written by `State.save`, or by the commands `play`, `serve` or `eval`.

    Returns:
        The `State` after the record's last move, with its history.

    Raises:
        ValueError: If the file is not a record, or holds an illegal move, whose number is given.
    """
    return read_record(path).state


def read_record(path: str | os.PathLike[str]) -> Record:
    check_kind(as_path(path), RECORD)
    content = read_file(path, MAX_BYTES)
    try:
        return parse_record(content)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def tidy_move(text: str) -> str:
    """A move's name, from how a person typed it."""
    return " ".join(text.lower().split())


def play_named(record: Record, move: Any) -> str:
    """In any case and spacing: the record's, and that of the game's own names. Gives the latter."""
    state, wanted = record.state, tidy_move(move) if isinstance(move, str) else move
    for choice in state._choices():
        if tidy_move(name := state._name(choice)) == wanted:
            state._make(choice)
            return name
    raise state._refusal(f"move {short_repr(wanted)}")


def parse_record(content: bytes, play: Callable[[Record, Any], object] = play_named) -> Record:
    record = parsed_json(decoded(content))
    found = record.get("format") if isinstance(record, dict) else None
    if found != FORMAT:
        raise ValueError(f'not a game record: "format" must be {FORMAT!r}, not {short_repr(found)}')
    check_format_version(record.get("format_version"), FORMAT_VERSION)
    for key, kind in {"game": str, "version": int, "options": dict, "moves": list}.items():
        if not isinstance(record.get(key), kind):
            raise ValueError(
                f'"{key}" must be a {kind.__name__}, not {short_repr(record.get(key))}'
            )
    if len(record["moves"]) > MAX_LENGTH:
        raise ValueError(f"longer than the limit of {MAX_LENGTH:,} moves")
    state = Game(record["game"], record["version"], record["options"]).new_state()
    players = record.get("players")
    if players is not None and not (
        isinstance(players, list)
        and len(players) == state.game.num_players
        and all(isinstance(name, str) and len(name) <= MAX_NAME for name in players)
    ):
        raise ValueError(f'"players" must name each seat, in at most {MAX_NAME} characters')
    for number, move in enumerate(record["moves"], 1):
        try:
            play(Record(state, players), move)
        except ValueError as error:
            raise ValueError(f"at move {number}: {error}") from None
    return Record(state, players)
