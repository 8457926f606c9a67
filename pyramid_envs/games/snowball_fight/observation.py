"""What a seat sees of Snowball Fight!: the hands, its own first, the melee, and what it offers."""

import numpy as np

from pyramid_envs.kit import Array, Feature, Options, is_in, rule, seat_after, steps_to
from pyramid_envs.kit.machine import scratch
from pyramid_envs.kit.marks import mark, mark_row, mark_set, mark_values

from .pieces import (
    CAPTAIN,
    COLOURS,
    COPIES,
    FOES,
    GENERAL,
    KINDS,
    NONE,
    PILES,
    SIZES,
    STRENGTH,
)
from .position import Position, colours_held, loose_generals
from .prospects import SETS_OF_COLOURS, by_size, capture_strengths, tabulate_best
from .rules import GENERALS_PER_TREE
from .trees import opened_by, trees_in_hand, trees_with_prey

HAND, HELD, FORCES, SEATS_IN, TURN, MELEE, FOE_COLOURS, BUDGET, GENERALS_DUE = range(9)
CAPTURE, BEST_CAPTURE, HAS_TREE, CAN_SEND_TREE, OPENS_TREE = range(9, 14)
PILE_KINDS = len(PILES)


def features(options: Options) -> list[Feature]:
    n = options["num_players"]
    budgets = STRENGTH[CAPTAIN:] - 1
    return [
        Feature("hand", (n, SIZES, COLOURS), COPIES, "Pyramids in hand, by seat, size and colour."),
        Feature("held", (n, SIZES, COLOURS), 1, "Whether there are any, likewise."),
        Feature("forces", (n, SIZES), COLOURS * COPIES, "Pyramids in hand, by seat and size."),
        Feature("seats_in", (n,), 1, "Whether each seat is still in."),
        Feature("turn", (n,), 1, "Whose turn it is."),
        Feature("melee", (len(PILES),), COPIES, "Piles of each kind, ordered like the captures."),
        Feature("foes", (COLOURS,), 1, "The colours open to capture; none before sending."),
        Feature("budget", (1,), budgets[-1], "The strength that the fighter may still capture."),
        Feature("generals_due", (GENERALS_PER_TREE,), 1, "Whether a tree is owed 1, 2 generals."),
        Feature(
            "capture",
            (2, COLOURS),
            budgets[:, None],
            "The most strength that a captain, then a general, of each colour could capture.",
        ),
        Feature("best_capture", (n, 2), budgets, "The best of those among each seat's own."),
        Feature("has_tree", (n,), 1, "Whether each seat holds the pyramids for a tree."),
        Feature("can_send_tree", (n,), 1, "Whether such a tree would find its two generals."),
        Feature(
            "opens_tree",
            (n, COLOURS),
            1,
            "Whether it would with one more loose general, by seat and that general's colour.",
        ),
    ]


@rule
def observe_turn(s: Position, me: int, view: Array) -> None:
    mark(s, view, TURN, steps_to(s, me, s.turn), 1)
    foes = 0 if s.sent == NONE else FOES[s.sent]
    mark_set(s, view, FOE_COLOURS, 0, foes, COLOURS)
    mark(s, view, BUDGET, 0, s.budget)
    for count in range(GENERALS_PER_TREE):
        mark(s, view, GENERALS_DUE, count, s.generals_due > count)


@rule
def observe_hand(s: Position, seat: int, row: int, view: Array) -> None:
    hand = s.hand[seat]
    mark_values(s, view, HAND, row * KINDS, hand, KINDS)
    mark_set(s, view, HELD, row * KINDS, s.held[seat], KINDS)
    mark_row(s, view, FORCES, row, by_size(hand))
    mark(s, view, SEATS_IN, row, is_in(s, seat))


@rule
def observe_captures(s: Position, size: int, best: Array, view: Array) -> None:
    """Leaves in `best` the strongest capture for each set of colours."""
    strengths = capture_strengths(s.tally, size)
    mark_row(s, view, CAPTURE, size - CAPTAIN, strengths)
    tabulate_best(strengths, best)


@rule
def observe_trees(s: Position, seat: int, row: int, view: Array) -> None:
    trees, singles, doubles = trees_in_hand(s, seat), loose_generals(s, 1), loose_generals(s, 2)
    mark(s, view, HAS_TREE, row, trees != 0)
    mark(s, view, CAN_SEND_TREE, row, trees & trees_with_prey(singles, doubles) != 0)
    for colour in range(COLOURS):
        opened = opened_by(colour, singles, doubles)
        mark(s, view, OPENS_TREE, row * COLOURS + colour, trees & opened != 0)


@rule
def observe(s: Position, me: int, view: Array) -> None:
    mark_values(s, view, MELEE, 0, s.melee, PILE_KINDS)
    observe_turn(s, me, view)
    by_captain, by_general = scratch(np.int8, SETS_OF_COLOURS), scratch(np.int8, SETS_OF_COLOURS)
    observe_captures(s, CAPTAIN, by_captain, view)
    observe_captures(s, GENERAL, by_general, view)
    for row in range(s.num_players):
        observe_hand(s, seat_after(s, me, row), row, view)
    for row in range(s.num_players):
        seat = seat_after(s, me, row)
        captains, generals = colours_held(s, seat, CAPTAIN), colours_held(s, seat, GENERAL)
        mark_row(s, view, BEST_CAPTURE, row, (by_captain[captains], by_general[generals]))
        observe_trees(s, seat, row, view)
