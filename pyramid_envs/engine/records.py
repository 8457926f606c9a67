"""Game records: a game's name, version, options and moves, as JSON."""

import json
import os
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from pyramid_envs.engine.game import Game
from pyramid_envs.engine.state import State
from pyramid_envs.support.checks import as_path, check_format_version, shown
from pyramid_envs.support.file_kinds import RECORD, check_kind
from pyramid_envs.support.files import decoded, read_file, write_file

FORMAT = "pyramid-envs record"
FORMAT_VERSION = 1
MAX_BYTES = 8 * 2**20
MAX_MOVES = 250_000
MAX_DEPTH = 8
MAX_NAME = 200

_STRING = r'"(?:[^"\\]|\\.)*+"'


class Record(NamedTuple):
    state: State
    players: list[str] | None  # who sat in each seat, where the record says


def record_of(state: State, players: Sequence[str] | None = None) -> dict[str, Any]:
    game = state.game
    return {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "game": game.name,
        "version": game.version,
        "options": game.options,
        **({"players": [name[:MAX_NAME] for name in players]} if players else {}),
        "moves": state.history,
    }


def save_record(
    path: str | os.PathLike[str], state: State, players: Sequence[str] | None = None
) -> None:
    if len(state._moves) > MAX_MOVES:
        raise ValueError(f"this game is longer than a record's limit of {MAX_MOVES:,} moves")
    write_file(path, json.dumps(record_of(state, players), indent=1) + "\n")


def load_record(path: str | os.PathLike[str]) -> State:
    """The state at the end of a saved game."""
    return read_record(path).state


def read_record(path: str | os.PathLike[str]) -> Record:
    check_kind(as_path(path), RECORD)
    content = read_file(path, MAX_BYTES)
    try:
        return parse_record(content)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def parse_record(content: bytes) -> Record:
    return _replay(_parse(decoded(content)))


def tidy_move(text: str) -> str:
    """A move's name, from how a person typed it."""
    return " ".join(text.lower().split())


def _parse(text: str) -> Any:
    if not text.lstrip().startswith(("{", "[")):
        raise ValueError("not a game record: it is not JSON")
    depth = 0
    for token in re.finditer(rf"{_STRING}?|[][{{}}]", text):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if depth > MAX_DEPTH:
            raise ValueError(f"nested deeper than the limit of {MAX_DEPTH} levels")
    try:
        return json.loads(text, object_pairs_hook=_without_duplicates)
    except json.JSONDecodeError as error:
        where = ""
        if moves := re.search(r'"moves"\s*:\s*\[([^]]*+)\Z', text[: error.pos]):
            where = f" at move {len(re.findall(_STRING, moves[1])) + 1}"
        raise ValueError(
            f"not a game record, or damaged or cut off{where} (line {error.lineno}: {error.msg})"
        ) from None


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if key in mapping:
            raise ValueError(f"the key {shown(key)} appears twice")
        mapping[key] = value
    return mapping


def _replay(record: Any) -> Record:
    found = record.get("format") if isinstance(record, dict) else None
    if found != FORMAT:
        raise ValueError(f'not a game record: "format" must be {FORMAT!r}, not {shown(found)}')
    check_format_version(record.get("format_version"), FORMAT_VERSION)
    for key, kind in {"game": str, "version": int, "options": dict, "moves": list}.items():
        if not isinstance(record.get(key), kind):
            raise ValueError(f'"{key}" must be a {kind.__name__}, not {shown(record.get(key))}')
    if len(record["moves"]) > MAX_MOVES:
        raise ValueError(f"longer than the limit of {MAX_MOVES:,} moves")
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
            state.play(tidy_move(move) if isinstance(move, str) else move)
        except ValueError as error:
            raise ValueError(f"at move {number}: {error}") from None
    return Record(state, players)
