"""What a seat sees of Martianopoly: the position, itself first, and what follows at a glance."""

import numpy as np

from pyramid_envs.core.compiling import rule
from pyramid_envs.core.machine import copy_of, scratch
from pyramid_envs.core.position import Array, Position, is_in, mark, seat_after, steps_to
from pyramid_envs.core.spec import Feature, Options
from pyramid_envs.games.martianopoly.board import (
    HIGHEST_TOTAL,
    LOTS,
    NONE,
    SQUARES,
    WAYS_TO_THROW,
)
from pyramid_envs.games.martianopoly.outlook import MOST_WASTE, lot_ahead, on_offer, rent_due, waste
from pyramid_envs.games.martianopoly.pieces import CENTRE, MOST_COLOURS, lead, owner
from pyramid_envs.games.martianopoly.rules import (
    COLLECT,
    PAY,
    ROLL,
    SET_UP,
    TAKE,
    before_landing,
    mover,
    rolled_doubles,
)

PHASE, TURN, AMOUNT, PARTNER, DOUBLES, WASTE = range(6)
STATUS, SQUARE, HAND, WEALTH = range(6, 10)
POINTS, LEAD, OWNER, RENTS, WANTED = range(10, 15)
LOT_COLOUR, LOT_HEIGHT, LOT_LEAD, LOT_RENTS, LOT_CHANCE = range(15, 20)
AHEAD, RISK, HERE = range(20, 23)

PHASES = SET_UP + 1
CLEAR_LEAD = 7  # leads are cut off here, either way
LEADS = 2 * CLEAR_LEAD + 1
RICH = 40  # and sums of points here
TOTALS = HIGHEST_TOTAL - 1  # that two dice can throw


def features(options: Options) -> list[Feature]:
    n, colours = options["num_players"], len(options["nests"])
    copies = np.maximum(options["nests"], 1)
    points = np.minimum(6 * copies, RICH)
    return [
        Feature("phase", (PHASES,), 1, "Collect, rob, take, build, pay, roll or set-up."),
        Feature("turn", (n,), 1, "Whose turn it is."),
        Feature("amount", (HIGHEST_TOTAL,), 1, "The allowance or debt left, from 1 to 8."),
        Feature("partner", (n + 1,), 1, "Who is being robbed or paid; the centre comes last."),
        Feature("doubles", (1,), 1, "Whether the roll being settled is doubles."),
        Feature(
            "waste",
            (3,),
            MOST_WASTE,
            "Points overpaid or lost at best, if a 1, a 2 or a 3 is moved next.",
        ),
        Feature("status", (n, 3), 1, "Whether a seat is out, misses a turn, misses a second."),
        Feature("square", (n, SQUARES), 1, "Where each token stands."),
        Feature(
            "hand",
            (n + 1, colours, 3),
            copies[:, None],
            "Pieces by seat, colour and points; the centre comes last.",
        ),
        Feature("wealth", (n + 1,), RICH, f"Points in each hand and the centre, up to {RICH}."),
        Feature("points", (n, colours), points, f"Points by seat and colour, up to {RICH}."),
        Feature(
            "lead",
            (colours, LEADS),
            1,
            f"My lead over my best rival in each colour, from -{CLEAR_LEAD} to {CLEAR_LEAD}.",
        ),
        Feature("owner", (n + 1, colours), 1, "Who is paid each colour's rent; the centre last."),
        Feature("rents", (colours,), points, f"The rent of all a colour's trees, up to {RICH}."),
        Feature("wanted", (colours, 2), copies[:, None], "Trees that need a 1, or a 2, next."),
        Feature("lot_colour", (colours, LOTS), 1, "The colour of the nest or tree on each lot."),
        Feature("lot_height", (2, 3, LOTS), 1, "Nests, then trees, of 1, 2 and 3 pieces."),
        Feature(
            "lot_lead",
            (LOTS,),
            LEADS,
            f"For a nest, my lead in its colour plus {CLEAR_LEAD + 1}; 0 without a nest.",
        ),
        Feature("lot_rents", (LOTS,), points.max(), "For a nest, the `rents` of its colour."),
        Feature(
            "lot_chance",
            (n, LOTS),
            WAYS_TO_THROW[4:6].sum(),
            "Throws, out of 16, that take each seat next to each lot.",
        ),
        Feature(
            "ahead",
            (n, 3, TOTALS),
            np.array([[3], [1], [6]]),
            "For each seat and each total from 2 to 8: the points that a nest would give, "
            "whether the lot is empty, and the rent due.",
        ),
        Feature(
            "risk",
            (n, 2 + colours),
            [96] + [16] * (1 + colours),
            "Over each seat's 16 throws: the rent due in all, those that would put it out, "
            "and those that lead to a tree of each colour.",
        ),
        Feature(
            "here",
            (LOTS + colours + 1,),
            [1] * LOTS + [3] * colours + [6],
            "While an allowance is settled, the mover's square: its lot, "
            "the height of the tree there by colour, and the rent due.",
        ),
    ]


@rule
def as_seen(s: Position, me: int, holder: int) -> int:
    return s.num_players if holder == CENTRE else steps_to(s, me, holder)


@rule
def observe(position: Position, me: int, view: Array) -> None:
    s = copy_of(position)  # the compiler then knows that writing to `view` cannot change it
    observe_turn(s, me, view)
    for other in range(s.num_players):
        observe_seat(s, seat_after(s, me, other), other, view)
    observe_hand(s, CENTRE, np.int64(s.num_players), view)
    observe_board(s, me, view)


@rule
def observe_turn(s: Position, me: int, view: Array) -> None:
    mark(s, view, PHASE, s.phase, 1)
    mark(s, view, TURN, steps_to(s, me, s.turn), 1)
    mark(s, view, DOUBLES, 0, s.phase < ROLL and rolled_doubles(s))
    if s.amount:
        mark(s, view, AMOUNT, s.amount - 1, 1)
    if s.partner != NONE:
        mark(s, view, PARTNER, as_seen(s, me, s.partner), 1)
    if s.phase in (COLLECT, TAKE, PAY):
        offered = on_offer(s)
        for points in range(1, 4):
            mark(s, view, WASTE, points - 1, waste(s, offered, points))
    lot = lot_ahead(s, mover(s), 0)
    if before_landing(s) and lot != NONE:
        mark(s, view, HERE, lot, 1)
        if s.tree[lot]:
            mark(s, view, HERE, LOTS + s.colour[lot], s.tree[lot])
            mark(s, view, HERE, LOTS + s.colours, rent_due(s, mover(s), lot))


@rule
def observe_hand(s: Position, holder: int, row: int, view: Array) -> None:
    for piece in range(3 * s.colours):
        mark(s, view, HAND, row * 3 * s.colours + piece, s.hand[holder, piece])
    mark(s, view, WEALTH, row, min(s.wealth[holder], RICH))


@rule
def observe_seat(s: Position, seat: int, row: int, view: Array) -> None:
    if not is_in(s, seat):
        mark(s, view, STATUS, 3 * row, 1)
        return
    mark(s, view, STATUS, 3 * row + 1, s.misses[seat] > 0)
    mark(s, view, STATUS, 3 * row + 2, s.misses[seat] > 1)
    mark(s, view, SQUARE, row * SQUARES + s.square[seat], 1)
    observe_hand(s, seat, row, view)
    for colour in range(s.colours):
        mark(s, view, POINTS, row * s.colours + colour, min(s.points[seat, colour], RICH))
    observe_next_roll(s, seat, row, view)


@rule
def tally(s: Position, view: Array, feature: int, index: int, value: int) -> None:
    view[np.uint64(s.offsets[feature] + index)] += value


@rule
def observe_next_roll(s: Position, seat: int, row: int, view: Array) -> None:
    risk = row * (2 + s.colours)
    for total in range(2, HIGHEST_TOTAL + 1):
        lot = lot_ahead(s, seat, total)
        if lot == NONE:
            continue
        ways, rent, ahead = (
            WAYS_TO_THROW[total],
            rent_due(s, seat, lot),
            row * 3 * TOTALS + total - 2,
        )
        tally(s, view, LOT_CHANCE, row * LOTS + lot, ways)
        mark(s, view, AHEAD, ahead, s.nest[lot])
        mark(s, view, AHEAD, ahead + TOTALS, s.colour[lot] == NONE)
        mark(s, view, AHEAD, ahead + 2 * TOTALS, rent)
        tally(s, view, RISK, risk, ways * rent)
        tally(s, view, RISK, risk + 1, ways * (rent > s.wealth[seat]))
        tally(s, view, RISK, risk + 2 + s.colour[lot], ways * (s.tree[lot] > 0))


@rule
def observe_board(s: Position, me: int, view: Array) -> None:
    leads = scratch(np.int64, MOST_COLOURS)
    for colour in range(s.colours):
        leads[colour] = CLEAR_LEAD + max(-CLEAR_LEAD, min(lead(s, me, colour), CLEAR_LEAD))
        mark(s, view, LEAD, colour * LEADS + leads[colour], 1)
        mark(s, view, OWNER, as_seen(s, me, owner(s, colour)) * s.colours + colour, 1)
        mark(s, view, RENTS, colour, min(s.rents[colour], RICH))
    for lot in range(LOTS):
        colour = s.colour[lot]
        if s.nest[lot]:
            mark(s, view, LOT_COLOUR, colour * LOTS + lot, 1)
            mark(s, view, LOT_HEIGHT, (s.nest[lot] - 1) * LOTS + lot, 1)
            mark(s, view, LOT_LEAD, lot, leads[colour] + 1)
            mark(s, view, LOT_RENTS, lot, min(s.rents[colour], RICH))
        elif s.tree[lot]:
            mark(s, view, LOT_COLOUR, colour * LOTS + lot, 1)
            mark(s, view, LOT_HEIGHT, (s.tree[lot] + 2) * LOTS + lot, 1)
            if s.tree[lot] < 3:
                tally(s, view, WANTED, 2 * colour + 2 - s.tree[lot], 1)
