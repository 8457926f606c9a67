"""How large a game may be, and what each part of its definition must look like."""

import inspect
import math
import numbers
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from types import FunctionType
from typing import Any

import numpy as np

from pyramid_envs.io.checks import as_integer, one_of, short_repr, whole_number
from pyramid_envs.jit.rule_errors import Place
from pyramid_envs.kit.drawing.boards import Board
from pyramid_envs.kit.position import MAX_FEATURES, MAX_SEATS, Header, fields, layout

# Compiled loops keep lists and positions on the stack, in room of these two sizes.
MAX_MOVES = 1024  # in one list
MAX_POSITION_BYTES = 8192
MAX_ACTIONS = 2**15 - 1  # lists of moves are int16
MAX_ENTRIES = 2**16 - 1  # of an observation, whose offsets are uint16
MAX_HIGH = 127  # observations are int8
MAX_INPUT_COUNT = 2**20
MAX_DECISIONS = 10**9
MAX_NAME = 60
MAX_WEIGHT = 1e300  # so that a sum of weights is finite

COMPILED_PARTS = {
    "legal_actions": "s, legal",
    "apply_action": "s, action",
    "chance_outcomes": "s, outcomes",
    "apply_chance": "s, outcome",
    "observe": "s, seat, view",
    "conceal": "s, seat",
    "rate_actions": "s, legal, count, ratings",
    "standing": "s, seat",
    "encode": "s, inputs",
}
PYTHON_PARTS = {
    "set_up": "s, options",
    "action_name": "s, seat, action",
    "describe": "s",
    "choice": "s, action",
}
_NEEDED = ("legal_actions", "apply_action", "observe")
_GO_TOGETHER = [("chance_names", "apply_chance"), ("input_count", "encode")]
_OUR_KEYWORDS = {"name", "game", "version", "players", "seed", "seat", "dtype", "render_mode"}


def check_parts(game: Any) -> None:
    """All that can be said of a `GameDefinition` before its options are known."""
    check_names("title", [game.title])
    whole_number("min_players", game.min_players, 2, MAX_SEATS)
    whole_number("max_players", game.max_players, game.min_players, MAX_SEATS)
    whole_number("max_decisions", game.max_decisions, 1, MAX_DECISIONS)
    whole_number("input_count", game.input_count, 0, MAX_INPUT_COUNT)
    if game.most_moves is not None:
        whole_number("most_moves", game.most_moves, 1, MAX_MOVES)
    _check_position(game.position, game.max_players)
    check_names("chance_names", game.chance_names, MAX_MOVES)
    for part, parameters in (COMPILED_PARTS | PYTHON_PARTS).items():
        if getattr(game, part) not in (None, False) or part in _NEEDED:
            _check_function(part, getattr(game, part), parameters)
    for pair in _GO_TOGETHER:
        if bool(getattr(game, pair[0])) != bool(getattr(game, pair[1])):
            raise ValueError(f"{pair[0]} and {pair[1]} go together: give both or neither")
    for part in ("chance_outcomes", "chance_weights"):
        if getattr(game, part) is not None and not game.chance_names:
            raise ValueError(f"{part} needs chance_names and apply_chance")
    if game.chance_weights is not None:
        _check_weights(game.chance_weights, game.chance_names)
    if not (game.actions or (game.action_groups and game.action_name)):
        raise ValueError("actions must list the name of each action")
    if game.actions and not callable(game.actions):
        check_names("actions", game.actions, MAX_ACTIONS)
    if not callable(game.features):
        check_features(game.features)
    _check_options(game)
    _check_boards(game)
    for part in ("designers", "summary"):
        _check_text(part, getattr(game, part))


def check_names(part: str, names: Any, most: int = 1) -> None:
    """A record gives a move by its name, in any case and spacing."""
    if isinstance(names, str) or not isinstance(names, Sequence):
        raise ValueError(f"{part} must be a list of names, not {short_repr(names)}")
    if len(names) > most:
        raise ValueError(f"{part} has {len(names):,} names, and the limit is {most:,}")
    for name in names:
        if not (isinstance(name, str) and name.strip() and name.isprintable()):
            raise ValueError(f"{part} must be text on one line, not {short_repr(name)}")
        if len(name) > MAX_NAME:
            raise ValueError(
                f"{part} has {short_repr(name)}, past the limit of {MAX_NAME} characters"
            )
    _check_distinct(part, [" ".join(name.lower().split()) for name in names])


def check_features(features: Any) -> None:
    if not isinstance(features, Sequence) or not all(hasattr(f, "high") for f in features):
        raise ValueError(f"features must be a list of Feature, not {short_repr(features)}")
    whole_number("the number of features", len(features), 1, MAX_FEATURES)
    _check_distinct("features", [feature.name for feature in features])
    for name, shape, high, meaning in features:
        _check_text("a feature's name", name)
        _check_text(f"the meaning of the feature {name!r}", meaning)
        if not isinstance(shape, tuple) or any((as_integer(n) or 0) < (n != 0) for n in shape):
            raise ValueError(
                f"the feature {name!r} needs a shape such as (3,), not {short_repr(shape)}"
            )
        try:
            highs = np.broadcast_to(high, shape)
        except ValueError:
            raise ValueError(f"the high of the feature {name!r} does not fit its shape") from None
        if highs.dtype.kind not in "iub" or not ((highs >= 1) & (highs <= MAX_HIGH)).all():
            raise ValueError(
                f"the high of the feature {name!r} must be a whole number from 1 to {MAX_HIGH}, "
                f"not {short_repr(high)}: observations are int8, so scale a large one or split it"
            )
    entries = sum(math.prod(feature.shape) for feature in features)
    whole_number("the number of entries in all features", entries, 1, MAX_ENTRIES)


def _check_text(what: str, text: Any) -> None:
    if not isinstance(text, str):
        raise ValueError(f"{what} must be text, not {short_repr(text)}")


def _check_distinct(part: str, names: list[str]) -> None:
    for name, count in Counter(names).most_common(1):
        if count > 1:
            raise ValueError(f"{part} has {short_repr(name)} more than once")


def _check_weights(weights: Any, names: Sequence[str]) -> None:
    if not isinstance(weights, Sequence | np.ndarray) or not np.iterable(weights):
        raise ValueError(f"chance_weights must be a list of numbers, not {short_repr(weights)}")
    if len(weights) != len(names):
        raise ValueError(
            f"chance_weights has {len(weights):,} weights, but chance_names has {len(names):,}"
        )
    for name, weight in zip(names, weights, strict=True):
        if not (isinstance(weight, numbers.Real) and 0 <= weight < MAX_WEIGHT):  # type: ignore[operator]
            raise ValueError(
                f"chance_weights must be finite numbers of at least 0, "
                f"but that of {name!r} is {short_repr(weight)}"
            )
    if not any(weights):
        raise ValueError("chance_weights must have a weight above 0")


def _check_position(position: Any, seats: int) -> None:
    if not (isinstance(position, type) and issubclass(position, Header)):
        raise ValueError(f"position must be a subclass of Header, not {short_repr(position)}")
    header = fields(Header)
    for name in header:
        if getattr(position, name) is not header[name]:
            raise ValueError(f"every position has {name} already: remove or rename your own")
    for name, field in fields(position).items():
        kind = np.dtype(field.kind)
        if kind.kind not in "iufb" or kind == np.float16:
            raise ValueError(f"the field {name} must hold numbers, such as np.int8, not {kind}")
        for length in field.shape:
            whole_number(f"each length of the field {name}", length, 1, MAX_POSITION_BYTES)
        if field.per_seat and field.shape[:1] < (seats,):
            raise ValueError(
                f"the field {name} is per_seat, so its first length must be at least "
                f"max_players, which is {seats}"
            )
    if (size := layout(position).itemsize) > MAX_POSITION_BYTES:
        raise ValueError(
            f"{position.__name__} takes {size:,} bytes with the header, "
            f"and a position's limit is {MAX_POSITION_BYTES:,}"
        )


def _check_function(part: str, function: Any, parameters: str) -> None:
    if not (isinstance(function, FunctionType) if part in COMPILED_PARTS else callable(function)):
        raise ValueError(
            f"{part} must be a plain function of ({parameters}), not {short_repr(function)}"
        )
    try:
        inspect.signature(function).bind(*parameters.split(", "))
    except TypeError:
        who = Place.of(function) if isinstance(function, FunctionType) else part
        raise ValueError(f"{who} must take the arguments ({parameters})") from None


def _check_options(game: Any) -> None:
    own = game.own_options
    if not isinstance(own, Sequence) or not all(hasattr(option, "resolve") for option in own):
        raise ValueError(f"own_options must be a list of Option, not {short_repr(own)}")
    _check_distinct("the list of options", [option.name for option in game.options])
    for option in own:
        _check_text(f"the meaning of the option {short_repr(option.name)}", option.meaning)
        _check_function(
            f"the resolve of {short_repr(option.name)}", option.resolve, "value, earlier"
        )
        if option.name in _OUR_KEYWORDS or not re.fullmatch(r"[a-z]\w*", option.name):
            raise ValueError(f"an option cannot be called {short_repr(option.name)}")


def _check_boards(game: Any) -> None:
    boards = game.boards
    if not isinstance(boards, Sequence) or not all(isinstance(each, Board) for each in boards):
        raise ValueError(f"boards must be a list of Board, not {short_repr(boards)}")
    own = {name: f for name, f in fields(game.position).items() if name not in fields(Header)}
    for board in boards:
        name = one_of("field for a Board", board.field, own)
        shape = own[name].shape[own[name].per_seat :]
        if not shape:
            raise ValueError(f"a Board needs an array of cells, and {name} is one number")
        for part, length in zip(("columns", "rows"), (*shape[::-1], 1), strict=False):
            names = getattr(board, part)
            if not isinstance(names, Sequence) or len(names) not in (0, length):
                raise ValueError(
                    f"{part} must name the {length} of {name}, not be {short_repr(names)}"
                )
        if not isinstance(board.pieces or {}, Mapping):
            raise ValueError(f"pieces must map values to seats, not be {short_repr(board.pieces)}")
        for value, seat in (board.pieces or {}).items():
            _check_cell(name, own[name].kind, value)
            whole_number(f"the seat of the piece {value}", seat, 0, game.max_players - 1)
            if value == board.empty:
                raise ValueError(f"on {name}, {value} cannot be both a piece and an empty cell")
        if board.empty is not None:
            _check_cell(name, own[name].kind, board.empty)
        if board.cell_of is not None:
            _check_function("cell_of", board.cell_of, "action")
    _check_distinct("boards", [board.field for board in boards])


def _check_cell(name: str, kind: Any, value: Any) -> None:
    is_number = isinstance(value, numbers.Real | np.bool_)
    if not (is_number and np.array(value).astype(kind) == value):
        raise ValueError(
            f"{name} holds {np.dtype(kind)}, so no cell of it can be {short_repr(value)}"
        )
