"""What a seat sees of Snowball Fight!: its own hand first, the melee, and what each could capture."""

from pyramid_envs.core.bits import has, pop
from pyramid_envs.core.compiling import rule
from pyramid_envs.core.position import Array, Position, is_in, mark, seat_after, steps_to
from pyramid_envs.core.spec import Feature, Options
from pyramid_envs.games.snowball_fight.pieces import (
    CAPTAIN,
    COLOURS,
    COPIES,
    FOES,
    GENERAL,
    HALF,
    KINDS,
    NONE,
    PILES,
    SIZES,
    STRENGTH,
    pyramid_of,
)
from pyramid_envs.games.snowball_fight.prospects import (
    full_capture,
    generals_that_open,
    tally_melee,
)
from pyramid_envs.games.snowball_fight.rules import (
    GENERALS_PER_TREE,
    open_trees,
    trees_in_hand,
)

HAND, HELD, FORCES, SEATS_IN, TURN, MELEE, FOE_COLOURS, BUDGET, GENERALS_DUE = range(9)
CAPTURE, BEST_CAPTURE, HAS_TREE, CAN_SEND_TREE, OPENS_TREE = range(9, 14)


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
def observe_hand(s: Position, seat: int, place: int, view: Array) -> None:
    for size in range(SIZES):
        total = 0
        for colour in range(COLOURS):
            pyramid = pyramid_of(size, colour)
            copies = s.hand[seat, pyramid]
            mark(s, view, HAND, place * KINDS + pyramid, copies)
            mark(s, view, HELD, place * KINDS + pyramid, copies > 0)
            total += copies
        mark(s, view, FORCES, place * SIZES + size, total)
    mark(s, view, SEATS_IN, place, is_in(s, seat))


@rule
def observe_melee(s: Position, view: Array) -> None:
    for half in range(2):
        piles = s.piles[half]
        while piles:
            pile, piles = pop(piles)
            mark(s, view, MELEE, half * HALF + pile, s.melee[half * HALF + pile])


@rule
def observe_turn(s: Position, me: int, view: Array) -> None:
    mark(s, view, TURN, steps_to(s, me, s.turn), 1)
    foes = 0 if s.sent == NONE else FOES[s.sent]
    for colour in range(COLOURS):
        mark(s, view, FOE_COLOURS, colour, has(foes, colour))
    mark(s, view, BUDGET, 0, s.budget)
    for count in range(GENERALS_PER_TREE):
        mark(s, view, GENERALS_DUE, count, s.generals_due > count)


@rule
def observe_captures(s: Position, me: int, view: Array) -> None:
    tally = tally_melee(s)
    for size in range(CAPTAIN, GENERAL + 1):
        for colour in range(COLOURS):
            mark(
                s, view, CAPTURE, pyramid_of(size - CAPTAIN, colour), strength(tally, size, colour)
            )
        for place in range(s.num_players):
            held, best = s.held[seat_after(s, me, place)], 0
            for colour in range(COLOURS):
                best = max(
                    best, strength(tally, size, colour) * has(held, pyramid_of(size, colour))
                )
            mark(s, view, BEST_CAPTURE, 2 * place + size - CAPTAIN, best)


@rule
def strength(tally: int, size: int, colour: int) -> int:
    infantry, captains = full_capture(tally, size, colour)
    return infantry + captains * STRENGTH[CAPTAIN]


@rule
def observe_trees(s: Position, seat: int, place: int, view: Array) -> None:
    trees = trees_in_hand(s, seat)
    mark(s, view, HAS_TREE, place, trees != 0)
    mark(s, view, CAN_SEND_TREE, place, trees & open_trees(s) != 0)
    colours = generals_that_open(s, trees)
    for colour in range(COLOURS):
        mark(s, view, OPENS_TREE, place * COLOURS + colour, has(colours, colour))


@rule
def observe(s: Position, me: int, view: Array) -> None:
    for place in range(s.num_players):
        observe_hand(s, seat_after(s, me, place), place, view)
        observe_trees(s, seat_after(s, me, place), place, view)
    observe_melee(s, view)
    observe_turn(s, me, view)
    observe_captures(s, me, view)
