"""A game record as text: a game's name, version, options and moves, in JSON."""

import json
import os
import re
from collections.abc import Sequence
from typing import Any, Protocol

from pyramid_envs.io.checks import short_repr
from pyramid_envs.io.files import write_file

FORMAT = "pyramid-envs record"
FORMAT_VERSION = 1
MAX_BYTES = 8 * 2**20
MAX_LENGTH = 250_000
MAX_DEPTH = 8
MAX_NAME = 200

_STRING = r'"(?:[^"\\]|\\.)*+"'


class Played(Protocol):
    """What a record keeps of a `State`."""

    game: Any

    @property
    def history(self) -> list[str]: ...


def record_of(state: Played, players: Sequence[str] | None = None) -> dict[str, Any]:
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
    path: str | os.PathLike[str], state: Played, players: Sequence[str] | None = None
) -> None:
    if len(state.history) > MAX_LENGTH:
        raise ValueError(f"this game is longer than a record's limit of {MAX_LENGTH:,} moves")
    write_file(path, json.dumps(record_of(state, players), indent=1) + "\n")


def parsed_json(text: str) -> Any:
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
            raise ValueError(f"the key {short_repr(key)} appears twice")
        mapping[key] = value
    return mapping
