"""What a seat sees of Freeze Tag: the board turned so that it sits south, and itself first."""

from collections.abc import Iterator

import numpy as np

from pyramid_envs.kit import Array, Feature, Options, rule, seat_after, steps_to
from pyramid_envs.kit.machine import lowest
from pyramid_envs.kit.marks import mark
from pyramid_envs.kit.sets import has, pop, when

from .board import CELLS, DROPS, EXITS, SEEN, STEPS, WIDTH
from .rules import NONE, PIECES_TO_WIN, Position, piece_of

UNCOVERED, FROZEN, STACKS, ESCAPED, SIDE, TURN, TO_MOVE, LIFTED = range(8)

# The `lowest` of no cells is 64, which this takes to a corner.
SEEN_OR_CORNER = np.pad(SEEN, ((0, 0), (0, 65 - CELLS))).astype(np.int8)


def features(options: Options) -> list[Feature]:
    n = options["num_players"]
    planes = (n, 3, WIDTH, WIDTH)
    return [
        Feature("uncovered", planes, 1, "Pieces on top, by seat, size, row and column."),
        Feature("frozen", planes, 1, "Pieces underneath, likewise."),
        Feature("stacks", (WIDTH, WIDTH), 1, "Cells that hold two pieces."),
        Feature("escaped", (n, PIECES_TO_WIN), 1, "Whether a seat has 1, 2, 3 pieces off."),
        Feature("side", (n - 1, 3), 1, "Whether each opponent sits left, opposite or right."),
        Feature("turn", (n,), 1, "Whose turn it is."),
        Feature("to_move", (3,), 1, "Sizes rolled and not yet moved."),
        Feature("lifted", (n, 3), 1, "The piece to be dropped, by seat and size."),
    ]


@rule
def as_seen(s: Position, me: int, piece: int) -> int:
    """The piece's number, with the seats counted from mine."""
    return piece - piece_of(me, 0) + when(piece < piece_of(me, 0), piece_of(s.num_players, 0))


@rule
def observe_pair(s: Position, cells: int, plane: int, seen: Array, view: Array) -> None:
    """At most two pieces are alike. Always marking two cells leaves no branch to guess wrong."""
    for left in (pop(cells)[1], cells):
        mark(s, view, UNCOVERED, plane * CELLS + seen[lowest(left)], left != 0)


@rule
def observe(s: Position, me: int, view: Array) -> None:
    seen = SEEN_OR_CORNER[s.side[me]]
    for other in range(s.num_players):
        seat = seat_after(s, me, other)
        for size in range(3):
            observe_pair(s, s.uncovered[piece_of(seat, size)], piece_of(other, size), seen, view)
        for count in range(PIECES_TO_WIN):
            mark(s, view, ESCAPED, other * PIECES_TO_WIN + count, s.escaped[seat] > count)
        if other:
            mark(s, view, SIDE, (other - 1) * 3 + (s.side[seat] - s.side[me]) % 4 - 1, 1)
    cells = s.stacks
    while cells:
        cell, cells = pop(cells)
        mark(s, view, FROZEN, as_seen(s, me, s.frozen[cell]) * CELLS + seen[cell], 1)
        mark(s, view, STACKS, seen[cell], 1)
    mark(s, view, TURN, steps_to(s, me, s.turn), 1)
    for size in range(3):
        mark(s, view, TO_MOVE, size, has(s.to_move, size))
    mark(s, view, LIFTED, as_seen(s, me, max(s.lifted, 0)), s.lifted != NONE)


def action_facts(entries: dict[str, Array]) -> Iterator[dict[str, Array]]:
    """Which entries of an observation are about which action: see `nn.policy.action_facts`."""
    uncovered, frozen = (entries[name].reshape(-1, CELLS) for name in ("uncovered", "frozen"))
    for source, target in STEPS + EXITS + DROPS:
        facts: dict[str, Array] = {}
        if source < CELLS:
            facts |= {"mover": uncovered[:3, source], "freed": frozen[:, source]}
        if target < CELLS:
            facts["met"] = uncovered[:, target]
        yield facts
