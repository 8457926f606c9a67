"""What a seat sees of Martianopoly: the position, itself first, and what follows at a glance."""

import numpy as np

from pyramid_envs.core.bits import pop
from pyramid_envs.core.compiling import rule
from pyramid_envs.core.machine import copy_of, count_of
from pyramid_envs.core.position import Array, Position, is_in, mark, seat_after, steps_to
from pyramid_envs.core.spec import Feature, Options
from pyramid_envs.games.martianopoly.board import HIGHEST_TOTAL, LOTS, NONE, SQUARES, TOTALS
from pyramid_envs.games.martianopoly.change import MOST_WASTE, waste
from pyramid_envs.games.martianopoly.outlook import (
    HITS,
    WAYS,
    costly_lots,
    lot_here,
    rent_ahead,
    rent_due,
    window,
)
from pyramid_envs.games.martianopoly.pieces import CENTRE, lead, piece_of
from pyramid_envs.games.martianopoly.rules import (
    ROLL,
    SET_UP,
    before_landing,
    mover,
    rolled_doubles,
)

PHASE, TURN, AMOUNT, PARTNER, DOUBLES, WASTE, HERE = range(7)
STATUS, SQUARE, WEALTH, HOLDING, CENTRE_PIECES, AHEAD, RISK = range(7, 14)
LEAD, TREES, LOT_COLOUR, LOT_HEIGHT, LOT_STAKES = range(14, 19)

CLEAR_LEAD = 7  # leads are cut off here, either way
LEADS = 2 * CLEAR_LEAD + 1
RICH = 40  # and wealth here
REACH = len(TOTALS)
MOST_WAYS = int(WAYS.max())

# A set of lots is written as a row of 0s and 1s by copying a line of this table for each half.
HALF = LOTS // 2
SPREAD = (np.arange(2**HALF)[:, None] >> np.arange(HALF) & 1).astype(np.int8)


def features(options: Options) -> list[Feature]:
    n, colours = options["num_players"], len(options["nests"])
    copies = np.maximum(options["nests"], 1)
    points = np.maximum(6 * np.array(options["nests"]), 1)
    ones = np.ones(colours, int)
    return [
        Feature("phase", (SET_UP + 1,), 1, "Collect, rob, take, build, pay, roll or set-up."),
        Feature("turn", (n,), 1, "Whose turn it is."),
        Feature("amount", (HIGHEST_TOTAL,), 1, "The allowance or debt left, from 1 to 8."),
        Feature("partner", (n + 1,), 1, "Who is being robbed or paid; the centre comes last."),
        Feature("doubles", (1,), 1, "Whether the roll being settled is doubles."),
        Feature(
            "waste",
            (3,),
            MOST_WASTE,
            "Points overpaid or lost at best if a 1, a 2 or a 3 is chosen next.",
        ),
        Feature(
            "here",
            (LOTS + colours + 1,),
            [1] * LOTS + [3] * colours + [6],
            "During an allowance, what awaits the mover: the lot next to its token, "
            "the height of the tree there (by colour), and the rent due.",
        ),
        Feature("status", (n, 3), 1, "Whether a seat is out, misses a turn, misses a second."),
        Feature("square", (n, SQUARES), 1, "Where each token stands."),
        Feature("wealth", (n + 1,), RICH, f"Points in each hand and the centre, up to {RICH}."),
        Feature(
            "holding",
            (n, colours, 6),
            np.stack([copies, copies, copies, points, ones, MOST_WAYS * ones], axis=1),
            "By seat and colour: the 1s, 2s and 3s in hand, their points, whether the seat is "
            "the owner, and its throws (of 16) that lead to a tree of that colour.",
        ),
        Feature(
            "centre", (colours, 3), copies[:, None], "The centre's pieces, by colour and size."
        ),
        Feature(
            "ahead",
            (n, 3, REACH),
            1,
            "For each seat, the totals from 2 to 8 that lead to a nest, to a rent of 3, "
            "and to a higher rent.",
        ),
        Feature("risk", (n,), 6 * MOST_WAYS, "The rent due, summed over each seat's 16 throws."),
        Feature(
            "lead",
            (colours, LEADS),
            1,
            f"My lead over my best rival in each colour, from -{CLEAR_LEAD} to {CLEAR_LEAD}.",
        ),
        Feature(
            "trees",
            (colours, 3),
            np.stack([copies, copies, points], axis=1),
            "By colour: the trees that need a 2 next, those that need a 1, and the rent of all.",
        ),
        Feature("lot_colour", (colours, LOTS), 1, "The colour of the nest or tree on each lot."),
        Feature("lot_height", (2, 3, LOTS), 1, "Nests, then trees, of 1, 2 and 3 pieces."),
        Feature(
            "lot_stakes",
            (3, LOTS),
            1,
            "Lots of a colour that I own, of one that I trail in by less than 3, "
            "and of those with the most rent standing.",
        ),
    ]


@rule
def observe(position: Position, me: int, view: Array) -> None:
    s = copy_of(position)  # the compiler then knows that writing to `view` cannot change it
    observe_turn(s, me, view)
    observe_seats(s, me, view)
    observe_board(s, view)
    observe_leads(s, me, view)


@rule
def observe_turn(s: Position, me: int, view: Array) -> None:
    mark(s, view, PHASE, s.phase, 1)
    mark(s, view, TURN, steps_to(s, me, s.turn), 1)
    mark(s, view, DOUBLES, 0, (s.phase < ROLL) & rolled_doubles(s))
    mark(s, view, AMOUNT, max(s.amount - 1, 0), s.amount > 0)
    mark(s, view, PARTNER, s.num_players, s.partner == CENTRE)
    for size in range(3):
        mark(s, view, WASTE, size, waste(s, size + 1))
    lot = lot_here(s, mover(s))
    if before_landing(s) & (lot != NONE):
        mark(s, view, HERE, lot, 1)
        if s.tree[lot]:
            mark(s, view, HERE, LOTS + s.colour[lot], s.tree[lot])
            mark(s, view, HERE, LOTS + s.colours, rent_due(s, mover(s), lot))


@rule
def observe_seats(s: Position, me: int, view: Array) -> None:
    for row in range(s.num_players):
        seat = seat_after(s, me, row)
        if is_in(s, seat):
            observe_seat(s, seat, row, view)
        else:
            mark(s, view, STATUS, 3 * row, 1)
    mark(s, view, WEALTH, s.num_players, min(s.wealth[CENTRE], RICH))
    pieces = s.held[CENTRE]
    while pieces:
        piece, pieces = pop(pieces)
        mark(s, view, CENTRE_PIECES, piece, s.hand[CENTRE, piece])


@rule
def observe_seat(s: Position, seat: int, row: int, view: Array) -> None:
    square = s.square[seat]
    mark(s, view, PARTNER, row, seat == s.partner)
    mark(s, view, STATUS, 3 * row + 1, s.misses[seat] > 0)
    mark(s, view, STATUS, 3 * row + 2, s.misses[seat] > 1)
    mark(s, view, SQUARE, row * SQUARES + square, 1)
    mark(s, view, WEALTH, row, min(s.wealth[seat], RICH))
    costly, trees = 0, s.trees[1] | s.trees[2] | s.trees[3]
    for colour in range(s.colours):
        entry = 6 * (row * s.colours + colour)
        for size in range(3):
            mark(s, view, HOLDING, entry + size, s.hand[seat, piece_of(colour, size + 1)])
        mark(s, view, HOLDING, entry + 3, s.points[seat, colour])
        mark(s, view, HOLDING, entry + 4, lead(s, seat, colour) > 0)
        mark(s, view, HOLDING, entry + 5, WAYS[window(square, trees & s.lots[colour])])
        costly |= costly_lots(s, seat, colour)
    mark(s, view, RISK, row, rent_ahead(s, square, costly))
    mark_totals(s, view, 3 * row, window(square, all_nests(s)))
    mark_totals(s, view, 3 * row + 1, window(square, costly & s.trees[1]))
    mark_totals(s, view, 3 * row + 2, window(square, costly & ~s.trees[1]))


@rule
def observe_board(s: Position, view: Array) -> None:
    for colour in range(s.colours):
        mark(s, view, TREES, 3 * colour, count_of(s.lots[colour] & s.trees[1]))
        mark(s, view, TREES, 3 * colour + 1, count_of(s.lots[colour] & s.trees[2]))
        mark(s, view, TREES, 3 * colour + 2, s.rents[colour])
        mark_lots(s, view, LOT_COLOUR, colour, s.lots[colour])
    for height in range(1, 4):
        mark_lots(s, view, LOT_HEIGHT, height - 1, s.nests[height])
        mark_lots(s, view, LOT_HEIGHT, height + 2, s.trees[height])


@rule
def observe_leads(s: Position, me: int, view: Array) -> None:
    owned = in_reach = dearest = most_rent = 0
    for colour in range(s.colours):
        ahead, lots, rent = lead(s, me, colour), s.lots[colour], s.rents[colour]
        mark(
            s, view, LEAD, colour * LEADS + CLEAR_LEAD + max(-CLEAR_LEAD, min(ahead, CLEAR_LEAD)), 1
        )
        owned |= lots * (ahead > 0)
        in_reach |= lots * (ahead > -3)
        dearest = dearest * (rent <= most_rent) | lots * (rent >= most_rent)
        most_rent = max(most_rent, rent)
    mark_lots(s, view, LOT_STAKES, 0, owned)
    mark_lots(s, view, LOT_STAKES, 1, in_reach & ~owned)
    mark_lots(s, view, LOT_STAKES, 2, dearest)


@rule
def all_nests(s: Position) -> int:
    return s.nests[1] | s.nests[2] | s.nests[3]


@rule
def mark_totals(s: Position, view: Array, row: int, seen: int) -> None:
    for total in range(REACH):
        mark(s, view, AHEAD, row * REACH + total, HITS[seen, total])


@rule
def mark_lots(s: Position, view: Array, feature: int, row: int, lots: int) -> None:
    for half in range(2):
        pattern = (lots >> half * HALF) & (len(SPREAD) - 1)
        for lot in range(HALF):
            mark(s, view, feature, row * LOTS + half * HALF + lot, SPREAD[pattern, lot])
