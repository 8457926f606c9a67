"""What a seat sees of Martianopoly: the position, itself first, and what follows at a glance."""

from collections.abc import Iterator

import numpy as np

from pyramid_envs.kit import (
    Array,
    Feature,
    Options,
    is_in,
    next_seat_in,
    rule,
    seat_after,
    steps_to,
)
from pyramid_envs.kit.machine import count_of
from pyramid_envs.kit.marks import mark, mark_row, mark_set, mark_values
from pyramid_envs.kit.sets import has, only, pop, when

from .board import HIGHEST_TOTAL, LOTS, NONE, SQUARES
from .change import LEAST_WASTE, MOST_WASTE, case_of
from .outlook import WAYS, costly_lots, lot_here, throws_to
from .pieces import CENTRE, MOST_COLOURS, RENT
from .position import ROLL, SET_UP, Position, lead
from .rules import before_landing, rolled_doubles

LOT_COLOUR, LOT_HEIGHT, LOT_STAKES, HAND, RENTS, HERE = range(6)
PHASE, TURN, AMOUNT, PARTNER, DOUBLES, WASTE = range(6, 12)
STATUS, SQUARE, WEALTH, LEAD, TREES, EXPOSURE, PROSPECTS = range(12, 19)

CLEAR_LEAD = 7  # leads are cut off here, either way
LEADS = 2 * CLEAR_LEAD + 1
RICH = 40  # and wealth here
THREE_PLANES = 3 * LOTS
MOST_WAYS = int(WAYS.sum(axis=1).max())


def features(options: Options) -> list[Feature]:
    n, colours = options["num_players"], len(options["nests"])
    copies = np.maximum(options["nests"], 1)
    return [
        Feature("lot_colour", (colours, LOTS), 1, "The colour of the nest or tree on each lot."),
        Feature("lot_height", (2, 3, LOTS), 1, "Nests, then trees, of 1, 2 and 3 pieces."),
        Feature(
            "lot_stakes",
            (3, LOTS),
            1,
            "Lots of a colour that I own, of one that I trail in by less than 3, "
            "and of those with the most rent standing.",
        ),
        Feature(
            "hand",
            (n + 1, colours, 3),
            copies[:, None],
            "The 1s, 2s and 3s of each colour in each hand; the centre comes last.",
        ),
        Feature(
            "rents",
            (colours,),
            np.maximum(6 * np.array(options["nests"]), 1),
            "The rent of all the trees of each colour.",
        ),
        Feature(
            "here",
            (LOTS + colours + 1,),
            [1] * LOTS + [3] * colours + [6],
            "During my allowance, what awaits me: the lot next to my token, "
            "the height of the tree there (by colour), and the rent due.",
        ),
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
        Feature("status", (n, 3), 1, "Whether a seat is out, misses a turn, misses a second."),
        Feature("square", (n, SQUARES), 1, "Where each token stands."),
        Feature("wealth", (n + 1,), RICH, f"Points in each hand and the centre, up to {RICH}."),
        Feature(
            "lead",
            (colours, LEADS),
            1,
            f"My lead over my best rival in each colour, from -{CLEAR_LEAD} to {CLEAR_LEAD}.",
        ),
        Feature(
            "trees",
            (colours, 2),
            copies[:, None],
            "By colour: the trees that need a 2 next, and those that need a 1.",
        ),
        Feature(
            "exposure",
            (colours, 2),
            MOST_WAYS,
            "By colour: the throws (of 16) that lead to its trees, for me and the next seat in.",
        ),
        Feature(
            "prospects",
            (2, 4),
            MOST_WAYS,
            "My throws that lead to a nest, and to a rent of 3, 5 and 6; "
            "the next seat's that lead to a nest, and to my trees of those rents.",
        ),
    ]


@rule
def observe(s: Position, me: int, view: Array) -> None:
    squares = s.square[me], s.square[next_seat_in(s, me)]
    owned, in_reach, dearest, costly = observe_colours(s, me, squares, view)
    mark_planes(s, view, LOT_HEIGHT, 0, (s.nests[1], s.nests[2], s.nests[3]))
    mark_planes(s, view, LOT_HEIGHT, 3, (s.trees[1], s.trees[2], s.trees[3]))
    mark_planes(s, view, LOT_STAKES, 0, (owned, in_reach & ~owned, dearest))
    observe_holders(s, me, view)
    mark_values(s, view, RENTS, 0, s.rents, s.colours)
    observe_landing(s, me, costly, view)
    observe_turn(s, me, view)
    observe_prospects(s, 0, squares[0], costly, view)
    observe_prospects(s, 1, squares[1], owned, view)


@rule
def mark_planes(s: Position, view: Array, feature: int, row: int, lots: tuple[int, ...]) -> None:
    """Three sets of lots, which fit in one word."""
    planes = lots[0] | lots[1] << LOTS | lots[2] << 2 * LOTS
    mark_set(s, view, feature, row * LOTS, planes, THREE_PLANES)


@rule
def observe_colours(
    s: Position, me: int, squares: tuple[int, int], view: Array
) -> tuple[int, int, int, int]:
    """Give the sets of lots that I own, that are in my reach, dearest, and costly to me."""
    most_rent = owned = in_reach = dearest = costly = 0
    for colour in range(MOST_COLOURS):
        most_rent = max(most_rent, s.rents[colour])
    trees, colours = s.trees[1] | s.trees[2] | s.trees[3], only(s.colours) - 1
    while colours:
        colour, colours = pop(colours)
        ahead, lots = lead(s, me, colour), s.lots[colour]
        costly |= costly_lots(s, me, colour)
        owned |= when(ahead > 0, lots)
        in_reach |= when(ahead > -3, lots)
        dearest |= when(s.rents[colour] == most_rent, lots)
        shown = max(-CLEAR_LEAD, min(ahead, CLEAR_LEAD))
        mark(s, view, LEAD, colour * LEADS + CLEAR_LEAD + shown, 1)
        mark_set(s, view, LOT_COLOUR, colour * LOTS, lots, LOTS)
        mark_row(s, view, TREES, colour, (count_of(lots & s.trees[1]), count_of(lots & s.trees[2])))
        exposure = throws_to(squares[0], lots & trees), throws_to(squares[1], lots & trees)
        mark_row(s, view, EXPOSURE, colour, exposure)
    return owned, in_reach, dearest, costly


@rule
def observe_holders(s: Position, me: int, view: Array) -> None:
    n, pieces = s.num_players, 3 * s.colours
    for row in range(n):
        seat = seat_after(s, me, row)
        mark_values(s, view, HAND, row * pieces, s.hand[seat], pieces)
        mark(s, view, WEALTH, row, min(s.wealth[seat], RICH))
        mark(s, view, SQUARE, row * SQUARES + s.square[seat], is_in(s, seat))
        status = (not is_in(s, seat), s.misses[seat] > 0, s.misses[seat] > 1)
        mark_row(s, view, STATUS, row, status)
    mark_values(s, view, HAND, n * pieces, s.hand[CENTRE], pieces)
    mark(s, view, WEALTH, n, min(s.wealth[CENTRE], RICH))


@rule
def observe_landing(s: Position, me: int, costly: int, view: Array) -> None:
    awaits = before_landing(s) & (s.turn == me) & (lot_here(s, me) != NONE)
    lot = max(lot_here(s, me), 0)
    height = s.tree[lot] * awaits
    mark(s, view, HERE, lot, awaits)
    mark(s, view, HERE, LOTS + max(s.colour[lot], 0), height)
    mark(s, view, HERE, LOTS + s.colours, RENT[height * has(costly, lot)])


@rule
def observe_turn(s: Position, me: int, view: Array) -> None:
    mark(s, view, PHASE, s.phase, 1)
    mark(s, view, TURN, steps_to(s, me, s.turn), 1)
    partner = s.num_players if s.partner == CENTRE else steps_to(s, me, s.partner)
    mark(s, view, PARTNER, max(partner, 0), s.partner != NONE)
    mark(s, view, DOUBLES, 0, (s.phase < ROLL) & rolled_doubles(s))
    mark(s, view, AMOUNT, max(s.amount - 1, 0), s.amount > 0)
    mark_values(s, view, WASTE, 0, LEAST_WASTE[case_of(s)], 3)


@rule
def observe_prospects(s: Position, row: int, square: int, feared: int, view: Array) -> None:
    mark(s, view, PROSPECTS, 4 * row, throws_to(square, s.nests[1] | s.nests[2] | s.nests[3]))
    for height in range(1, 4):
        mark(s, view, PROSPECTS, 4 * row + height, throws_to(square, feared & s.trees[height]))


def action_facts(entries: dict[str, Array]) -> Iterator[dict[str, Array]]:
    """Which entries of an observation are about which action: see `nn.policy.action_facts`."""
    seats, colours = len(entries["turn"]), range(len(entries["rents"]))

    def of_piece(colour: int, size: int) -> dict[str, Array]:
        of_colour = [entries[name][colour] for name in ("lead", "rents", "trees", "exposure")]
        return {
            f"piece of {size + 1}": np.hstack(
                [*of_colour, entries["here"][LOTS + colour], *entries["hand"][:seats, colour]]
            )
        }

    for lot in range(LOTS):  # collect
        yield {
            "colour": entries["lot_colour"][:, lot],
            "height": entries["lot_height"][0, :, lot],
            "stakes": entries["lot_stakes"][:, lot],
            "here": entries["here"][lot],
        }
    pieces = [of_piece(colour, size) for colour in colours for size in range(3)]
    yield from [{}] * (seats - 1)  # rob
    yield from pieces  # take
    yield from (of_piece(colour, 2) for colour in colours)  # build
    yield from pieces  # pay
