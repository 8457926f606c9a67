"""A position: a NumPy record of fixed size, called `s` throughout. It holds the options too.

A game declares its fields in a subclass of `Header`. Such a class is never instantiated: it tells
the type checker what the record holds, and `layout` makes the record's type from it.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

CHANCE = -1
"""The player who makes the chance moves, such as die rolls. Its value is -1."""
OVER = -2
"""The player of a row of `Positions` whose game has ended. Its value is -2."""
NOBODY = -1
MAX_SEATS = 8
MAX_FEATURES = 24

Array: TypeAlias = NDArray[Any]


class Field(NamedTuple):
    kind: DTypeLike
    shape: tuple[int, ...]
    bears_on_play: bool
    per_seat: bool


def stored(kind: DTypeLike, *shape: int, bears_on_play: bool = True, per_seat: bool = False) -> Any:
    """Declare a field of a position, in a subclass of `Header`.

    Args:
        kind: A NumPy number type, such as `np.int8`, or `np.bool_`.
        *shape: The length of each axis. With none, the field is a single number.
        bears_on_play: Give False for a field that does not affect how play goes on, such as the
            last move, kept only for the picture. `Positions.hashes` then leaves it out.
        per_seat: Whether the first axis is the seat, with room for `max_players`. The picture
            then shows the field on each seat's card.

    Returns:
        The field's declaration. In a position `s`, the field is a number or a NumPy array.
    """
    return Field(kind, shape, bears_on_play, per_seat)


class Header:
    """The base class of a game's position, with the fields that every game has.

    Subclass it, and declare everything else that can change in your game with `stored`. You never
    make an instance. Your rules are given a position with these fields, which is called `s`.

    Attributes:
        player: Who moves next: a seat that is still in and has a legal action, or `CHANCE`.
            Your rules set it.
        turn: The seat whose turn it is, even while chance or another seat moves. Your rules set it.
        num_players: The number of seats. Only read it.
        seats_in: How many seats have not gone out. Only read it.
        decisions: How many actions the seats have made before this one. Only read it.

    Examples:
        >>> class Position(Header):
        ...     board = stored(np.int8, 6, 7)
        ...     score = stored(np.int16, 4, per_seat=True)
    """

    returns: Array = stored(np.float64, MAX_SEATS)  # what each seat has been paid so far
    offsets: Array = stored(np.uint16, MAX_FEATURES)  # where each feature starts in an observation
    decisions: int = stored(np.int32, bears_on_play=False)
    max_decisions: int = stored(np.int32, bears_on_play=False)
    out: int = stored(np.int16)  # the set of seats that have left, as losers or winners
    num_players: int = stored(np.int8)
    seats_in: int = stored(np.int8)
    turn: int = stored(np.int8)  # the seat whose turn it is
    player: int = stored(np.int8)  # who moves next: a seat (not always `turn`), CHANCE or OVER
    winner: int = stored(np.int8)  # the seat that is alone in first place, or NOBODY
    ranked: bool = stored(np.bool_)  # whether play goes on after a win, and pays by place
    truncated: bool = stored(np.bool_)

    def __init_subclass__(cls) -> None:
        _note_order(cls)


def _note_order(position: Any) -> None:
    """A class that is sent to a worker arrives with its attributes sorted, and with this list."""
    position.__declared__ = list(vars(position))


_note_order(Header)


def fields(position: type[Header]) -> dict[str, Field]:
    """In order, the header's first."""
    found = {}
    for members in map(vars, reversed(position.__mro__)):
        for name in (*members.get("__declared__", ()), *sorted(members)):
            if isinstance(members.get(name), Field):
                found[name] = members[name]
    return found


def layout(position: type[Header]) -> np.dtype[Any]:
    parts = [(name, part.kind, part.shape) for name, part in fields(position).items()]
    return np.dtype((np.record, np.dtype(parts, align=True)), align=True)
