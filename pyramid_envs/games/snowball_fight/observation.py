"""What a seat sees of Snowball Fight!: the hands, its own first, the melee, and what it offers."""

from pyramid_envs.kit import (
    Array,
    Feature,
    Options,
    has,
    is_in,
    mark,
    mark_set,
    mark_values,
    only,
    rule,
    seat_after,
    steps_to,
)

from .pieces import CAPTAIN, COLOURS, COPIES, FOES, GENERAL, KINDS, NONE, PILES, SIZES, STRENGTH
from .position import Position, colours_held, loose_generals
from .prospects import count_size, full_capture
from .rules import GENERALS_PER_TREE
from .trees import trees_in_hand, trees_with_prey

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
def observe_hands(s: Position, me: int, view: Array) -> None:
    for place in range(s.num_players):
        seat = seat_after(s, me, place)
        hand = s.hand[seat]
        mark_values(s, view, HAND, place * KINDS, hand, KINDS)
        mark_set(s, view, HELD, place * KINDS, s.held[seat], KINDS)
        for size in range(SIZES):
            mark(s, view, FORCES, place * SIZES + size, count_size(hand, size))
        mark(s, view, SEATS_IN, place, is_in(s, seat))


@rule
def observe_turn(s: Position, me: int, view: Array) -> None:
    mark(s, view, TURN, steps_to(s, me, s.turn), 1)
    foes = 0 if s.sent == NONE else FOES[s.sent]
    mark_set(s, view, FOE_COLOURS, 0, foes, COLOURS)
    mark(s, view, BUDGET, 0, s.budget)
    for count in range(GENERALS_PER_TREE):
        mark(s, view, GENERALS_DUE, count, s.generals_due > count)


@rule
def observe_captures(s: Position, me: int, size: int, view: Array) -> None:
    row = size - CAPTAIN
    strengths = view[s.offsets[CAPTURE] + row * COLOURS :]
    for colour in range(COLOURS):
        infantry, captains = full_capture(s.tally, size, colour)
        strengths[colour] = infantry + captains * STRENGTH[CAPTAIN]
    for place in range(s.num_players):
        colours, best = colours_held(s, seat_after(s, me, place), size), 0
        for colour in range(COLOURS):
            best = max(best, strengths[colour] * has(colours, colour))
        mark(s, view, BEST_CAPTURE, 2 * place + row, best)


@rule
def observe_trees(s: Position, me: int, view: Array) -> None:
    singles, doubles = loose_generals(s, 1), loose_generals(s, 2)
    for place in range(s.num_players):
        trees = trees_in_hand(s, seat_after(s, me, place))
        mark(s, view, HAS_TREE, place, trees != 0)
        mark(s, view, CAN_SEND_TREE, place, trees & trees_with_prey(singles, doubles) != 0)
        opens = view[s.offsets[OPENS_TREE] + place * COLOURS :]
        for colour in range(COLOURS):
            added = only(colour)
            opens[colour] = trees & trees_with_prey(singles | added, doubles | singles & added) != 0


@rule
def observe(s: Position, me: int, view: Array) -> None:
    observe_hands(s, me, view)
    mark_values(s, view, MELEE, 0, s.melee, PILE_KINDS)
    observe_turn(s, me, view)
    observe_captures(s, me, CAPTAIN, view)
    observe_captures(s, me, GENERAL, view)
    observe_trees(s, me, view)
